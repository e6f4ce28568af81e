"""Array types, and statistics that pass over unknown months."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.str_]


def divide(top: Any, bottom: Any, otherwise: Any = 0.0) -> Floats:
    """top / bottom where bottom is positive, and `otherwise` elsewhere."""
    positive = np.asarray(bottom) > 0
    return np.where(positive, top / np.where(positive, bottom, 1), otherwise)


def known_mean(values: Floats, weights: Any = 1, axis: int = -1, otherwise: Any = 0.0) -> Floats:
    """The weighted mean of the values that are not NaN, and `otherwise` where there is none."""
    known = np.isfinite(values)
    weights = known.astype(values.dtype) * weights
    return divide((np.where(known, values, 0) * weights).sum(axis), weights.sum(axis), otherwise)


def fill_gaps(history: Floats) -> Floats:
    """(series, months) with each NaN replaced by the last known value, or else the first."""
    known = np.isfinite(history)
    last_known = np.maximum.accumulate(np.where(known, np.arange(history.shape[1]), 0), axis=1)
    source = np.maximum(last_known, known.argmax(axis=1)[:, None])
    return np.nan_to_num(np.take_along_axis(history, source, axis=1))


def trailing_sum(values: Floats | Flags, months: int) -> Floats:
    """(series, months): each month's sum with those just before it, `months` in all."""
    totals = np.pad(values, ((0, 0), (months, 0))).cumsum(axis=1)
    return totals[:, months:] - totals[:, :-months]


def lots(seeds: Ints) -> Floats:
    """A fixed draw from (0, 1] for each series, so that samples do not depend on row order."""
    return (seeds % 65521 + 1) / 65521
