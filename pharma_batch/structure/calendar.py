"""What the calendar says about each month, past and future."""

from dataclasses import dataclass

import holidays
import numpy as np
from dateutil.easter import EASTER_ORTHODOX, EASTER_WESTERN, easter

from pharma_batch.arrays import Flags, Floats, Ints
from pharma_batch.errors import UserError
from pharma_batch.months import Month, first_day
from pharma_batch.settings.forecast import CalendarSettings

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
SOUTHERN_COUNTRIES = {
    *("AO", "AR", "AU", "BO", "BR", "BW", "CL", "FJ", "LS", "MG", "MU", "MW", "MZ"),
    *("NA", "NZ", "PE", "PG", "PY", "SZ", "TZ", "UY", "ZA", "ZM", "ZW"),
}
NORTHERN_FLU_MONTHS = (10, 11, 0, 1)  # November to February


@dataclass(frozen=True)
class Calendar:
    """Each array has one value a month; all but the first two count days."""

    month_of_year: Ints  # 0 is January
    flu_season: Flags
    weekdays: Floats  # (months, 7) Mondays to Sundays
    working_days: Floats
    weekend_days: Floats
    holidays: Floats  # public holidays that fall on a working day
    around_holidays: Floats  # (months, 2) the week before and the week after each of those
    easter_days: Floats  # Palm Sunday to Easter Monday
    ramadan_days: Floats


def build_calendar(first_month: Month, months: int, settings: CalendarSettings) -> Calendar:
    # A month to spare at each end, whose holidays reach into the span.
    start, end = first_day(first_month - 1), first_day(first_month + months + 1)
    years = range(start.year, end.year + 1)
    days = np.arange(str(start), str(end), dtype="datetime64[D]")
    month = (days.astype("datetime64[M]") - days[0].astype("datetime64[M]")).astype(int)
    weekday = (days.astype(int) + 3) % 7  # day 0 was a Thursday

    def per_month(chosen: Flags | Floats) -> Floats:
        return np.bincount(month, weights=chosen).astype(float)[1:-1]

    closed = public_holidays(settings.country, years)
    if settings.weekend is None:
        weekend = np.array([closed.is_weekend(day) for day in days.tolist()])
    else:
        weekend = np.isin(weekday, [WEEKDAYS.index(name) for name in settings.weekend])
    holiday = np.isin(days, np.array(sorted(closed), dtype="datetime64[D]")) & ~weekend
    before, after = (
        np.sum([np.roll(holiday, way * day) for day in range(1, 8)], axis=0) for way in (-1, 1)
    )

    orthodox = sum(easter(year, EASTER_ORTHODOX) in closed for year in years)
    western = sum(easter(year, EASTER_WESTERN) in closed for year in years)
    rite = EASTER_ORTHODOX if orthodox > western else EASTER_WESTERN
    sundays = np.array([easter(year, rite) for year in years], dtype="datetime64[D]")

    southern = settings.country[:2].upper() in SOUTHERN_COUNTRIES
    if settings.hemisphere:
        southern = settings.hemisphere == "south"
    month_of_year = (first_month + np.arange(months)) % 12
    return Calendar(
        month_of_year=month_of_year,
        flu_season=np.isin((month_of_year + 6 * southern) % 12, NORTHERN_FLU_MONTHS),
        weekdays=np.stack([per_month(weekday == number) for number in range(7)], axis=1),
        working_days=per_month(~weekend & ~holiday),
        weekend_days=per_month(weekend),
        holidays=per_month(holiday),
        around_holidays=np.stack([per_month(before), per_month(after)], axis=1),
        easter_days=per_month(np.isin(days, sundays[:, None] + np.arange(-7, 2))),
        ramadan_days=per_month(_in_ramadan(days)),
    )


def public_holidays(country: str, years: range) -> holidays.HolidayBase:
    if not country:
        return holidays.HolidayBase()
    code, _, region = country.upper().partition("-")
    try:
        return holidays.country_holidays(code, subdiv=region or None, years=years)
    except NotImplementedError:
        raise UserError(
            f"There is no holiday calendar for {country!r}. Use an ISO code, such as DK or GB-ENG."
        ) from None


def _in_ramadan(days: np.ndarray) -> Flags:
    """The ninth mean lunar month of the Islamic year; sightings differ from it by about a day."""
    lunations = (days - np.datetime64("2024-03-10")).astype(float) / 29.530589  # Ramadan 1445
    return np.floor(lunations - 0.02) % 12 == 0
