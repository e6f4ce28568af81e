"""What panel_net sees of a series at one month: its own past, free of its size."""

from dataclasses import dataclass

import numpy as np

from pharma_batch.arrays import Floats, divide

WINDOW_MONTHS = 36
LAGS = 9  # not 12: the season taken out was fitted on the very month that lag 12 would predict
LEVEL_DECAYS = (0.75, 0.4, 0.87, 0.97)  # the first gives the centre
CHANGE_DECAYS = (0.92, 0.7, 1.0)  # the first gives the scale
DISTANCES = (3, 6)  # months; a series that wanders moves further in these than in one


@dataclass(frozen=True)
class Described:
    inputs: Floats  # (windows, inputs), free of the series' size
    centre: Floats  # (windows, 1) the network forecasts (demand - centre) / scale
    scale: Floats  # (windows, 1)


def describe(windows: Floats) -> Described:
    """`windows` is (windows, WINDOW_MONTHS), the latest month last, NaN where unknown."""
    known, zero = np.isfinite(windows), windows == 0
    months = known.sum(axis=1, keepdims=True)
    levels = _decayed_means(windows, LEVEL_DECAYS)
    changes = _decayed_means(np.abs(np.diff(windows)), CHANGE_DECAYS)
    centre = levels[:, :1]
    scale = changes[:, :1] + levels[:, 2:3] * (0.004 + 0.3 * np.exp(1.0 - months)) + 1e-9
    turns = np.sign(np.diff(windows))
    wandering = [
        _decayed_means(np.abs(windows[:, apart:] - windows[:, :-apart]), (0.95,))
        for apart in DISTANCES
    ]
    landmarks = [
        windows[:, -LAGS:],
        levels[:, 1:],
        _order_statistics(windows[:, -12:], [0, 0.25, 0.5, 0.75, 1]),
        _order_statistics(windows[:, -5:], [0.5]),
    ]
    inputs = [
        np.nan_to_num(np.arcsinh((np.hstack(landmarks) - centre) / scale)),
        np.log(changes[:, 1:] / scale + 0.1),
        3 * np.log(divide(np.hstack(wandering), changes[:, :1], 1).clip(0.4, 4)) * (months > 6),
        3 * _decayed_means(turns[:, 1:] * turns[:, :-1] + 0.3, (0.95,)),
        np.log1p(centre / scale) - 1.5,
        np.log1p(scale) / 3 - 1,
        2 * zero[:, -3:],
        3 * _decayed_means(np.where(known, zero, np.float32("nan")), LEVEL_DECAYS),
        6 / np.sqrt(months.clip(1, 18)) - 1.5,
    ]
    return Described(np.hstack(inputs, dtype=np.float32), centre, scale)


def _decayed_means(values: Floats, decays: tuple[float, ...]) -> Floats:
    weights = (np.array(decays) ** np.arange(values.shape[1])[::-1, None]).astype(np.float32)
    known = np.isfinite(values)
    return divide(np.where(known, values, 0) @ weights, known.astype(np.float32) @ weights)


def _order_statistics(values: Floats, shares: list[float]) -> Floats:
    last = (np.isfinite(values).sum(axis=1, keepdims=True) - 1).clip(0)
    return np.take_along_axis(np.sort(values), np.rint(last * shares).astype(int), axis=1)
