"""Generated panels, as the problems that methods are given."""

import numpy as np
import polars as pl

from pharma_batch.facts import SIDE_FILES
from pharma_batch.graphs.build import build_graphs
from pharma_batch.models.contract import Problem
from pharma_batch.settings.forecast import CalendarSettings
from pharma_batch.structure.calendar import build_calendar

NO_RELATIONS = SIDE_FILES["relations"].to_frame()


def keys_of(series, **columns):
    named = {"sku": [f"{row:05}" for row in range(series)], "location": "all"}
    return pl.DataFrame(named | {"class_code": "", "ingredient": ""} | columns)


def problem_of(history, horizon=6, **columns):
    series, months = history.shape
    return Problem(
        history=history,
        effect=np.ones((series, months + horizon)),
        calendar_effect=np.ones((series, months + horizon)),
        season=np.ones((series, months + horizon)),
        calendar=build_calendar(2020 * 12, months + horizon, CalendarSettings(country="DK")),
        graphs=build_graphs(history, keys_of(series, **columns), NO_RELATIONS),
        groups=np.zeros((series, 3), dtype=int),
        seeds=np.random.default_rng(0).integers(2**32, size=series),
        rows=np.arange(series),
        horizon=horizon,
    )


def wandering(series, months, seed=0):
    """Independent random walks under noise, of many sizes."""
    random = np.random.default_rng(seed)
    walks = random.normal(0, 0.04, (series, months)).cumsum(axis=1)
    return np.exp(random.normal(6, 1, (series, 1)) + walks + random.normal(0, 0.04, walks.shape))


def leaders_and_followers(pairs, months, lead, persistence=0.7):
    """Each odd row repeats the row before it, `lead` months later and with a little noise."""
    random = np.random.default_rng(1)
    swings = random.normal(0, 0.12, (pairs, months + lead))
    for month in range(1, months + lead):
        swings[:, month] += persistence * swings[:, month - 1]
    logs = np.stack([swings[:, lead:], swings[:, :-lead]], axis=1).reshape(2 * pairs, months)
    return 500 * np.exp(logs + random.normal(0, 0.02, logs.shape))


def awkward(months):
    random = np.random.default_rng(months)
    history = wandering(12, months)
    history[0, :-1] = np.nan
    history[1] = 7
    history[2] = 0
    history[2, -2:] = [2, 150][-months:]
    history[3] = np.linspace(100, -30, months).clip(0)
    history[4] = random.poisson(0.5, months)
    history[5, random.random(months) < 0.4] = np.nan
    history[6, 1:][-4:] = np.nan
    history[7] *= 1e9
    history[8] *= 1e-6
    history[9, months // 2] *= 1000
    history[10] = np.nan
    return history
