import numpy as np
import pytest

from pharma_batch.errors import UserError
from pharma_batch.months import parse_month
from pharma_batch.settings.forecast import CalendarSettings
from pharma_batch.structure.calendar import build_calendar


def year(number, **settings):
    return build_calendar(parse_month(f"{number}-01"), 12, CalendarSettings(**settings))


def test_english_working_days_leave_out_bank_holidays():
    expected = [22, 21, 20, 21, 21, 20, 23, 21, 21, 23, 21, 20]
    assert year(2024, country="GB-ENG").working_days.tolist() == expected


def test_every_day_is_counted_once():
    calendar = year(2024, country="TR")
    days = calendar.working_days + calendar.weekend_days + calendar.holidays
    assert days.tolist() == calendar.weekdays.sum(axis=1).tolist()
    assert days.sum() == 366


def test_weekend_follows_the_country_unless_it_is_set():
    # March 2024 has five Fridays, Saturdays and Sundays; May has five Fridays only.
    assert year(2024, country="SA").weekend_days[[2, 4]].tolist() == [10, 9]
    assert year(2024, country="SA", weekend=["sun"]).weekend_days[[2, 4]].tolist() == [5, 4]


@pytest.mark.parametrize(
    ("number", "days"), [(2016, {5: 25, 6: 5}), (2021, {3: 18, 4: 12}), (2024, {2: 21, 3: 9})]
)
def test_ramadan_is_within_a_day_of_the_observed_dates(number, days):
    expected = [days.get(month, 0) for month in range(12)]
    assert np.abs(year(number).ramadan_days - expected).max() <= 1


def test_easter_follows_the_countrys_rite():
    assert year(2024, country="DK").easter_days[2:5].tolist() == [8, 1, 0]
    assert year(2024, country="RS").easter_days[2:5].tolist() == [0, 3, 6]


def test_the_weeks_around_a_holiday_reach_into_other_months_and_years():
    # New Year's Day 2024 and 2025, Good Friday on 29 March, Easter Monday on 1 April, 6 and 27 May.
    before, after = year(2024, country="GB-ENG").around_holidays.T
    assert before[[0, 2, 3, 4, 11]].tolist() == [0, 14, 2, 12, 21]
    assert after[[0, 2, 3]].tolist() == [7 + 1 + 2, 2, 12]


def test_flu_months_follow_the_hemisphere():
    assert np.flatnonzero(year(2024, country="DK").flu_season).tolist() == [0, 1, 10, 11]
    assert np.flatnonzero(year(2024, country="AU").flu_season).tolist() == [4, 5, 6, 7]
    assert year(2024, hemisphere="south").flu_season[6]


def test_unknown_country_is_refused_with_an_example():
    with pytest.raises(UserError, match="GB-ENG"):
        year(2024, country="England")
