"""Methods with nothing to train."""

import numpy as np
from scipy.special import ndtri

from pharma_batch.arrays import divide, known_mean
from pharma_batch.models.contract import Prediction, Problem
from pharma_batch.models.own_season import coming_season, demand_in_season
from pharma_batch.models.spread import with_spread
from pharma_batch.outlook import LEVELS
from pharma_batch.structure.changes import yearly_mean

MONTHLY_DECAY = 0.85
YEARLY_WEIGHTS = 0.7 ** np.arange(4)[::-1, None]
REGULAR_MONTHS = 18
SHORT_SERIES_SPREAD = 0.6  # the log-normal doubt about a level seen only once


def seasonal_naive(problem: Problem) -> Prediction:
    """The same month of the last year, as it was recorded: with its calendar and season."""
    history, effect = problem.history[problem.rows], problem.effect[problem.rows]
    months = history.shape[1]
    year = np.pad(history * effect[:, :months], ((0, 0), (12, 0)), constant_values=np.nan)[:, -12:]
    return with_spread(problem, year[:, np.arange(problem.horizon) % 12] / effect[:, months:])


def year_on_year(problem: Problem) -> Prediction:
    """The last six months' level in the series' own, unshrunk season, with the calendar's effect.

    It hedges the shared season, which is slow to follow a pattern that is changing.
    """
    recorded = demand_in_season(problem)[problem.rows]
    demand, shares = (
        np.pad(values, ((0, 0), (48, 0)), constant_values=np.nan)[:, -48:]
        for values in (recorded, divide(recorded, yearly_mean(recorded), np.nan))
    )
    index = known_mean(shares.reshape(-1, 4, 12), YEARLY_WEIGHTS, axis=1)
    level = divide(demand[:, -6:].sum(axis=1), index[:, -6:].sum(axis=1))
    level[~(demand[:, -REGULAR_MONTHS:] > 0).all(axis=1)] = np.nan
    mean = level[:, None] * index[:, np.arange(problem.horizon) % 12]
    return with_spread(problem, mean / coming_season(problem))


def recent_average(problem: Problem) -> Prediction:
    """The last two years' own distribution, recent months first. Sound on any series."""
    recent = problem.history[problem.rows, -24:]
    weights = np.isfinite(recent) * MONTHLY_DECAY ** np.arange(recent.shape[1])[::-1]
    mean = known_mean(recent, weights)

    order = np.argsort(recent, axis=1, kind="stable")  # unknown months sort last
    shares = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    place = (shares[:, None] < LEVELS[:, None] * shares[:, -1:, None]).sum(axis=2)
    quantiles = np.take_along_axis(np.take_along_axis(recent, order, axis=1), place, axis=1)

    doubt = SHORT_SERIES_SPREAD / np.isfinite(recent).sum(axis=1, keepdims=True).clip(1)
    quantiles = quantiles * np.exp(doubt * ndtri(LEVELS))
    return Prediction(
        np.repeat(mean[:, None], problem.horizon, axis=1),
        np.repeat(quantiles[:, None], problem.horizon, axis=1),
    )
