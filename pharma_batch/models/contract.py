"""What every method is given, and what it gives back.

A method is a function `forecast(problem: Problem) -> Prediction`. It is deterministic, uses one
thread, and reads no file and no clock.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from pharma_batch.arrays import Floats, Ints
from pharma_batch.graphs.types import Graphs
from pharma_batch.structure.calendar import Calendar


@dataclass(frozen=True)
class Problem:
    """The whole panel up to the origin. The future's demand is not here, so it cannot leak."""

    history: Floats  # (series, months), shared structure taken out; NaN as in Panel.quantity
    effect: Floats  # (series, months + horizon) the factor that demand was divided by
    calendar_effect: Floats  # (series, months + horizon) the part of it due to the calendar
    season: Floats  # (series, months + horizon) the part of it due to the season
    calendar: Calendar  # months + horizon
    graphs: Graphs
    groups: Ints  # (series, 3) numbers shared by series of one sku, one class, one location
    seeds: Ints  # (series,) from each series' key
    rows: Ints  # the series to forecast; a series' result does not depend on the others listed
    horizon: int
    pretrained: str = ""  # the hub name or folder that a pretrained method loads


@dataclass(frozen=True)
class Prediction:
    """Forecasts of `history` for `Problem.rows`. NaN marks a series that the method leaves."""

    mean: Floats  # (rows, horizon)
    quantiles: Floats  # (rows, horizon, LEVELS)
    related: Floats | None = None  # (rows, horizon) the part of the mean due to other drugs


Method: TypeAlias = Callable[[Problem], Prediction]
