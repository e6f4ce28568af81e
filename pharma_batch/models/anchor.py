"""The recent level that the published methods forecast changes from, and its error scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pharma_batch.arrays import Flags, Floats, Ints, divide, fill_gaps, known_mean, lots
from pharma_batch.metrics import typical_change
from pharma_batch.models.contract import Problem

WINDOW_MONTHS = 60
MIN_MONTHS = 6
MIN_SELLING_MONTHS = 4
GAINS = np.array([0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0])
GAIN_MEMORY = 0.95
GAIN_EVIDENCE = 0.45
SCALE_MEMORY = 0.88
MIN_RELATIVE_SCALE = 0.003
MAX_SCALES = 12.0  # inputs and targets are cut off this far from the level
LUMPY_SCALES = (0.2, 0.7)  # over the level: where lumps begin to matter, and where they are all
FENCE = 3.0  # Tukey's outer fence: lumpy demand is not an error


@dataclass(frozen=True)
class Anchor:
    """Each array is (series, months), and each month's value uses no later month."""

    demand: Floats  # as given, NaN included
    level: Floats
    scale: Floats  # the level's recent mean absolute error; positive
    gain: Floats  # the share of a surprise that the level takes up
    months_known: Ints

    @cached_property
    def filled(self) -> Floats:
        """Demand, with the level in place of unknown months, or the first month's before it."""
        return fill_gaps(np.where(np.isnan(self.demand) & self.settled, self.level, self.demand))

    @property
    def settled(self) -> Flags:
        """Whether a month's level and scale rest on enough months to learn from."""
        return self.months_known >= 3

    @cached_property
    def surprises(self) -> Floats:
        """How far each month fell from the level before it, scaled; 0 where that is unknown."""
        missed = self.demand - np.pad(self.level[:, :-1], ((0, 0), (1, 0)))
        return np.nan_to_num(missed / self.scale * self.settled).clip(-MAX_SCALES, MAX_SCALES)

    def ahead(self, rows: Ints, months: Ints, steps: int) -> Floats:
        """(..., steps) what followed each row's month, scaled; NaN where it is unknown."""
        later = months[..., None] + np.arange(1, steps + 1)
        last = self.demand.shape[1] - 1
        following = self._scaled(self.demand[rows[..., None], later.clip(max=last)], rows, months)
        return np.where((later <= last) & self.settled[rows, months, None], following, np.nan)

    def behind(self, rows: Ints, months: Ints, lags: int) -> Floats:
        """(..., lags) each row's month and those before it, scaled, the latest first."""
        earlier = (months[..., None] - np.arange(lags)).clip(0)
        return self._scaled(self.filled[rows[..., None], earlier], rows, months)

    def _scaled(self, values: Floats, rows: Ints, months: Ints) -> Floats:
        distance = (values - self.level[rows, months, None]) / self.scale[rows, months, None]
        return distance.clip(-MAX_SCALES, MAX_SCALES)

    def in_units(self, changes: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """(series, horizon) demand from scaled distances to the last level."""
        return np.maximum(self.level[rows, -1:] + self.scale[rows, -1:] * changes, 0)

    def expected(self, typical: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """The mean that goes with a forecast of the typical month.

        A robust loss passes over the rare large orders of a lumpy series. The level counts them.
        """
        level = self.level[rows, -1:]
        lumpiness = np.interp(divide(self.scale[rows, -1:], level), LUMPY_SCALES, (0, 1))
        return typical + lumpiness * (level - typical)


def anchor(demand: Floats) -> Anchor:
    """Exponential smoothing at several speeds, averaged by how well each has done so far."""
    series, months = demand.shape
    known = np.isfinite(demand)
    months_known = known.cumsum(axis=1)
    level, scale, gain = (np.zeros((series, months)) for _ in range(3))
    levels, losses = np.zeros((2, series, len(GAINS)))
    evidence, error, error_weight, last_level = np.zeros((4, series))
    for month in range(months):
        seen, count = known[:, month], months_known[:, month]
        judged = seen & (count > 1)
        value = np.nan_to_num(demand[:, month])
        surprises = (value[:, None] - levels) * seen[:, None]
        levels = levels + np.maximum(GAINS, 1 / np.maximum(count, 1)[:, None]) * surprises
        losses = GAIN_MEMORY * losses + np.abs(surprises) * judged[:, None]
        evidence = GAIN_MEMORY * evidence + judged
        merit = divide(losses.min(axis=1, keepdims=True), losses, 1.0)
        weights = merit ** (GAIN_EVIDENCE * evidence[:, None])
        weights /= weights.sum(axis=1, keepdims=True)
        error = SCALE_MEMORY * error + np.abs(value - last_level) * judged
        error_weight = SCALE_MEMORY * error_weight + judged
        level[:, month] = last_level = (weights * levels).sum(axis=1)
        gain[:, month] = (weights * GAINS).sum(axis=1)
        scale[:, month] = divide(error, error_weight)
    scale = np.maximum(scale, MIN_RELATIVE_SCALE * level + 1e-9)
    return Anchor(demand, level, scale, gain, months_known)


def recent(problem: Problem) -> Floats:
    """(series, months) the part of the history that is trained on."""
    return problem.history[:, -WINDOW_MONTHS:]


def learnable(demand: Floats) -> Flags:
    """The series with enough months, sales and movement to learn from."""
    enough = np.isfinite(demand).sum(axis=1) >= MIN_MONTHS
    selling = (demand[:, -24:] > 0).sum(axis=1) >= MIN_SELLING_MONTHS
    return enough & selling & (typical_change(demand) > 1e-9 * known_mean(demand))


def smooth_outliers(demand: Floats) -> Floats:
    """Months beyond the interquartile fences become the median of themselves and both sides.

    The fences are those of the monthly changes, around that median, so a trend or a lasting step
    is no outlier. The last month has no later side, and stays.
    """
    padded = np.pad(fill_gaps(demand), ((0, 0), (1, 1)), mode="edge")
    median = np.median([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], axis=0)
    changes = np.sort(np.diff(demand, axis=1, prepend=np.nan), axis=1)
    last = np.maximum(np.isfinite(changes).sum(axis=1, keepdims=True) - 1, 0)
    lower, upper = np.take_along_axis(changes, np.rint(last * [0.25, 0.75]).astype(int), 1).T
    fence = (0.5 + FENCE) * (upper - lower)[:, None]
    regular = known_mean(np.where(np.isfinite(demand), demand > 0, np.nan)) > 0.75
    outlier = (np.abs(demand - median) > fence) & (fence > 0) & regular[:, None]
    return np.where(outlier, median, demand)


def importance(demand: Floats) -> Floats:
    """A series' weight in pooled losses: between counting series and counting units."""
    return np.sqrt(typical_change(demand[:, -24:]))


def tuning_sample(problem: Problem, size: int) -> Ints:
    """Rows drawn by importance from the whole panel, whichever rows are being forecast."""
    demand = recent(problem)
    rows = np.flatnonzero(learnable(demand))
    lot = lots(problem.seeds[rows])
    return np.sort(rows[np.argsort(-importance(demand[rows]) / lot, kind="stable")[:size]])
