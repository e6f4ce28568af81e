"""Demand as a series x month array."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pharma_batch.arrays import Flags, Floats, Ints, Texts, divide, known_mean
from pharma_batch.months import Month, first_day

KEY = ["sku", "location"]
LIVE_MONTHS = 12
NEW_MONTHS = 6
PATTERNS = np.array(["erratic", "intermittent", "lumpy", "new", "smooth"])  # sorted
REGULAR_PATTERNS = ("erratic", "smooth")


@dataclass(frozen=True)
class Panel:
    """Every series that has sold by the panel's last month, sorted by sku and location."""

    keys: pl.DataFrame  # sku, location, class_code, ingredient; the last two are "" if unknown
    first_month: Month
    quantity: Floats  # (series, months); never negative; NaN before the first sale or if unknown

    @property
    def last_month(self) -> Month:
        return self.first_month + self.quantity.shape[1] - 1

    @property
    def live(self) -> Flags:
        """The series that get a forecast."""
        return np.nansum(self.quantity[:, -LIVE_MONTHS:], axis=1) > 0

    def window(self, keys: pl.DataFrame, first_month: Month, months: int) -> Floats:
        """(keys, months) from `first_month` on; NaN for series and months outside the panel."""
        rows = positions(keys, self.keys)
        columns = np.arange(months) + first_month - self.first_month
        inside = (rows >= 0)[:, None] & (columns >= 0) & (columns < self.quantity.shape[1])
        values = np.full(inside.shape, np.nan)
        row, column = np.nonzero(inside)
        values[inside] = self.quantity[rows[row], columns[column]]
        return values


def positions(keys: pl.DataFrame, among: pl.DataFrame) -> Ints:
    """The row of `among` that holds each series of `keys`, or -1."""
    numbered = among.select(KEY).with_row_index("row")
    found = keys.select(KEY).join(numbered, on=KEY, how="left", maintain_order="left")
    return found["row"].cast(pl.Int64).fill_null(-1).to_numpy()


def long_frame(keys: pl.DataFrame, first_month: Month, **columns: np.ndarray) -> pl.DataFrame:
    """(series, months) arrays as one row for each series and month."""
    months = next(iter(columns.values())).shape[1]
    dates = pl.DataFrame({"month": [first_day(first_month + step) for step in range(months)]})
    cells = keys.select(KEY).join(dates, how="cross", maintain_order="left_right")
    return cells.with_columns(pl.Series(name, values.ravel()) for name, values in columns.items())


def demand_patterns(history: Floats) -> Texts:
    """Syntetos and Boylan's classes over the last two years, and `new` for short series."""
    recent = history[:, -24:]
    known, sold = np.isfinite(recent).sum(axis=1), (recent > 0).sum(axis=1)
    sizes = np.where(recent > 0, recent, np.nan)
    size = known_mean(sizes)
    uneven = divide(known_mean((sizes - size[:, None]) ** 2), size**2) > 0.49
    sparse = known > 1.32 * sold
    return np.select(
        [known < NEW_MONTHS, sparse & uneven, sparse, uneven],
        ["new", "lumpy", "intermittent", "erratic"],
        "smooth",
    )
