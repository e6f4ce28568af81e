"""Quantiles for methods that give only a central forecast. Calibration later corrects them."""

import numpy as np
from scipy.special import ndtri

from pharma_batch.arrays import Floats, divide, known_mean
from pharma_batch.models.contract import Prediction, Problem
from pharma_batch.outlook import LEVELS, MEDIAN


def with_spread(problem: Problem, mean: Floats) -> Prediction:
    """Surround (rows, horizon) forecasts with each series' own recent changes at that distance."""
    history = problem.history[problem.rows]
    mean = np.maximum(mean, 0)
    level = known_mean(history[:, -3:])
    deviation = 0.5 * level  # all that one month of history allows
    deviations = []
    for distance in range(1, problem.horizon + 1):
        changes = np.abs(history[:, distance:] - history[:, :-distance])
        recency = 0.9 ** np.arange(changes.shape[1])[::-1]
        measured = known_mean(changes, recency, otherwise=deviation)
        deviation = measured if distance == 1 else np.maximum(deviation, (deviation + measured) / 2)
        deviations.append(deviation)
    spread = np.stack(deviations, axis=1)[..., None]
    # Log-normal in shape: the noisier a series is for its size, the more it leans upwards.
    lean = divide(spread, mean[..., None] + spread) + 1e-6
    offsets = spread * (np.expm1(lean * ndtri(LEVELS)) / lean - lean / 2)
    return Prediction(mean, np.maximum(mean[..., None] + offsets, 0))


def bounded_tail(quantiles: Floats, history: Floats, peaks: float) -> Floats:
    """No quantile further above the median than `peaks` times the series' best month."""
    peak = np.nan_to_num(history).max(axis=1)[:, None, None]
    return np.minimum(quantiles, quantiles[..., MEDIAN, None] + peaks * peak)


def mean_of_quantiles(quantiles: Floats) -> Floats:
    """The area under the quantile function, with an exponential upper tail."""
    inner = np.trapezoid(quantiles, LEVELS, axis=-1)
    beyond = (quantiles[..., -1] - quantiles[..., -2]) / np.log(2)
    below = np.minimum((quantiles[..., 1] - quantiles[..., 0]) / np.log(2), quantiles[..., 0])
    return inner + LEVELS[0] * (quantiles[..., 0] - below + quantiles[..., -1] + beyond)
