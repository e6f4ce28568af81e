"""Training cases drawn from the whole panel, for the methods that share their weights."""

from dataclasses import dataclass

import numpy as np

from pharma_batch.arrays import Floats, Ints
from pharma_batch.models.anchor import Anchor, learnable
from pharma_batch.models.contract import Prediction, Problem
from pharma_batch.models.spread import with_spread
from pharma_batch.models.trust import caution

STEPS = 9  # months ahead that are trained on; the shapes carry on from there
MAX_CASES = 24_000
MEMORY = 0.98
SHAPES = 5
TREND_DAMPING = 0.9


@dataclass(frozen=True)
class Cases:
    """Each case is one series as it stood in one month."""

    rows: Ints
    months: Ints
    weights: Floats  # their mean is 1
    targets: Floats  # (cases, STEPS) in error scales from that month's level; NaN if unknown


def draw_cases(problem: Problem, base: Anchor) -> Cases:
    """At most MAX_CASES, by priority sampling that favours large sellers and recent months."""
    followed = base.settled[:, :-1] & np.isfinite(base.demand[:, 1:])
    rows, months = np.nonzero(followed & learnable(base.demand)[:, None])
    weights = np.sqrt(base.scale[rows, months]) * MEMORY ** (followed.shape[1] - months)
    if len(rows) > MAX_CASES:
        priority = weights / np.random.default_rng(0).uniform(1e-9, 1, len(rows))
        order = np.argpartition(-priority, MAX_CASES)
        kept = np.sort(order[:MAX_CASES])
        rows, months = rows[kept], months[kept]
        weights = np.maximum(weights[kept], priority[order[MAX_CASES]])
    weights = weights * len(weights) / max(weights.sum(), 1e-300)
    return Cases(rows, months, weights, base.ahead(rows, months, STEPS))


def shapes(horizon: int) -> Floats:
    """(SHAPES, horizon) what a forecast is a sum of: three single months, a step and a trend."""
    trend = np.cumsum(TREND_DAMPING ** np.arange(horizon)) / 4
    return np.vstack([0.5 * np.eye(3, horizon), np.ones(horizon), trend])


def own_past(base: Anchor, rows: Ints, months: Ints) -> Floats:
    """(cases, 5) the last three months and longer means, in error scales from the level."""
    lags = base.behind(rows, months, 24)
    spans = [(0, 1), (1, 2), (2, 3), (3, 12), (12, 24)]
    return np.column_stack([lags[:, start:end].mean(axis=1) for start, end in spans])


def character(base: Anchor, rows: Ints, months: Ints) -> Floats:
    """(cases, 4) how noisy, how restless, how young and how often idle a series is."""
    level, scale = base.level[rows, months], base.scale[rows, months]
    last_year = base.filled[rows[:, None], (months[:, None] - np.arange(12)).clip(0)]
    return np.column_stack(
        [
            np.log(scale / (level + scale)) / 1.5 + 1,
            4 * base.gain[rows, months] - 1.5,
            6 / base.months_known[rows, months].clip(3),
            3 * (last_year == 0).mean(axis=1),
        ]
    )


def latest(problem: Problem, base: Anchor) -> tuple[Ints, Ints]:
    """The cases to forecast."""
    return problem.rows, np.full(len(problem.rows), base.demand.shape[1] - 1)


def as_prediction(problem: Problem, base: Anchor, shared: Floats, alone: Floats) -> Prediction:
    """From the (rows, SHAPES) forecasts made with and without other drugs' inputs."""
    served = learnable(base.demand[problem.rows])[:, None]
    paths = caution(problem) * shapes(problem.horizon)
    typical, own = (
        np.where(served, base.in_units(amounts @ paths, problem.rows), np.nan)
        for amounts in (shared, alone)
    )
    mean, own_mean = (base.expected(path, problem.rows) for path in (typical, own))
    return Prediction(mean, with_spread(problem, typical).quantiles, mean - own_mean)


def nothing_served(problem: Problem) -> Prediction:
    return with_spread(problem, np.full((len(problem.rows), problem.horizon), np.nan))
