"""What season_net sees at one month: its past, and the seasons that earlier years suggested.

Every candidate season for a month comes from the years before it. So the network learns from real
forecast errors how far to believe each, which a season fitted on the whole history cannot show.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from pharma_batch.arrays import Floats, Ints, divide, fill_gaps, known_mean, trailing_sum
from pharma_batch.models.contract import Problem
from pharma_batch.models.own_season import demand_in_season
from pharma_batch.models.pooled_training import tensor
from pharma_batch.structure.changes import steadiness, without_one_offs
from pharma_batch.structure.peers import group_peers

YEARS = 5
PAST_MONTHS = 36
YEAR_DECAY = 0.7
LEAST_CHANGE = 0.003
FASTEST_GROWTH = 0.15  # a month; a launch does not go on doubling
FEWEST_MONTHS = 13
LEAST_SELLING_SHARE = 0.75

# A season is suggested by each of these sources twice: from last year alone, then from all years.
OWN, MARKET, SKU, CLASS, LOCATION = range(5)
SOURCES = 5
ALL_YEARS = SOURCES
RECENCY = (0.93 ** np.arange(PAST_MONTHS - 1)[::-1]).astype(np.float32)


class Windows(NamedTuple):
    """Logs are relative to the window's last month, and in units of `scale`."""

    traits: torch.Tensor  # (windows, traits)
    misfit: torch.Tensor  # (windows, seasons) the log of each one's error over that of no season
    seasons: torch.Tensor  # (windows, seasons, PAST_MONTHS + 12)
    past: torch.Tensor  # (windows, PAST_MONTHS)
    known: torch.Tensor  # (windows, PAST_MONTHS)
    growth: torch.Tensor  # (windows, 5) a month, from the same months a year apart
    last: torch.Tensor  # (windows, 1) the last month's log, unscaled
    usual: torch.Tensor  # (windows, 1) the log of the last year's mean, unscaled
    scale: torch.Tensor  # (windows, 1)

    def logs(self, scaled: torch.Tensor) -> torch.Tensor:
        return self.last[..., None] + self.scale[..., None] * scaled


class Sales:
    """The panel's demand with the calendar's effect taken out, and its season left in."""

    def __init__(self, problem: Problem) -> None:
        self.demand = demand_in_season(problem)
        self.age = np.isfinite(self.demand).cumsum(axis=1)
        self.selling = divide(
            trailing_sum(self.demand > 0, 12), trailing_sum(np.isfinite(self.demand), 12)
        )
        self.regular = (self.age >= FEWEST_MONTHS) & (self.selling >= LEAST_SELLING_SHARE)


class Logs:
    """`offset` is the share of a series' level that is added before the log."""

    def __init__(self, problem: Problem, sales: Sales, offset: float) -> None:
        self._sales = sales
        self.offset = offset * known_mean(sales.demand[:, -24:])[:, None] + 1e-9
        logs = np.log(sales.demand + self.offset).astype(np.float32)
        padded = np.pad(logs, ((0, 0), (PAST_MONTHS - 1, problem.horizon)), constant_values=np.nan)
        self._spans = sliding_window_view(padded, PAST_MONTHS + problem.horizon, axis=1)
        changes = _changes_by_source(logs, known_mean(sales.demand[:, -12:]), problem.groups)
        self._changes = sliding_window_view(changes, 12 * YEARS, axis=2)

    def followed(self, rows: Ints, months: Ints) -> torch.Tensor:
        return tensor(self._spans[rows, months, PAST_MONTHS:])

    def windows(self, rows: Ints, months: Ints) -> Windows:
        logs = self._spans[rows, months, :PAST_MONTHS]
        filled = fill_gaps(logs)
        last, usual = filled[:, -1:], np.log(np.exp(filled[:, -12:]).mean(axis=1, keepdims=True))

        expected, foreseen = _expected_changes(self._changes[rows, :, months])
        drift = known_mean(expected[..., PAST_MONTHS:])
        expected = np.nan_to_num(expected - drift[..., None])
        plain_error, misfit = _misfit(np.diff(logs), expected[..., 1:PAST_MONTHS], foreseen[:, 1:])
        scale = plain_error * np.exp(misfit.min(axis=1, keepdims=True).clip(max=0))
        seasons = expected.cumsum(axis=2)
        seasons = (seasons - seasons[..., PAST_MONTHS - 1, None]) / scale[..., None]

        yearly = (logs[:, 12:] - logs[:, :-12]) / 12
        growth = np.column_stack(
            [
                *(known_mean(yearly[:, -latest:]) for latest in (3, 12)),
                drift[:, ALL_YEARS + np.array([OWN, MARKET, CLASS])],
            ]
        )
        growth = FASTEST_GROWTH * np.tanh(growth / FASTEST_GROWTH) / scale
        swings = seasons[:, ALL_YEARS + np.array([OWN, MARKET, CLASS, LOCATION]), -12:].std(axis=2)
        traits = [
            2 * misfit,
            np.log(swings + 0.1),
            np.log(scale) + 2,
            np.arcsinh(6 * growth[:, :3]),
            self._sales.age[rows, months, None].clip(max=48) / 12 - 2.5,
            np.logaddexp(usual, 0) / 3 - 1.5,
            4 * (1 - self._sales.selling[rows, months, None]),
        ]
        past, known = (filled - last) / scale, np.isfinite(logs)
        parts = (np.hstack(traits), misfit, seasons, past, known, growth, last, usual, scale)
        return Windows(*map(tensor, parts))


def _changes_by_source(logs: Floats, level: Floats, groups: Ints) -> Floats:
    """(series, SOURCES, months), after enough unknown months to fill the first window."""
    own = np.diff(logs, prepend=np.float32("nan"))
    weights, clipped = steadiness(own) * np.sqrt(level)[:, None], without_one_offs(own)
    changes = np.full((len(logs), SOURCES, 12 * YEARS - 1 + logs.shape[1]), np.nan, np.float32)
    recorded = changes[..., 12 * YEARS - 1 :]
    recorded[:, OWN] = own
    recorded[:, MARKET] = group_peers(clipped, weights, np.zeros(len(logs), dtype=int))
    for source, group in zip((SKU, CLASS, LOCATION), groups.T, strict=True):
        peers = group_peers(clipped, weights, group)
        recorded[:, source] = np.where(np.isnan(peers), recorded[:, MARKET], peers)
    return changes


def _expected_changes(changes: Floats) -> tuple[Floats, Floats]:
    """(windows, seasons, PAST_MONTHS + 12), and the past months that its own last year foresaw.

    A month without an earlier year stands for itself.
    """
    padded = np.pad(changes, ((0, 0), (0, 0), (0, 12)), constant_values=np.nan)
    years = padded.reshape(len(changes), SOURCES, YEARS + 1, 12)
    kept = PAST_MONTHS // 12 + 1
    apart = np.arange(YEARS + 1)[-kept:, None] - np.arange(YEARS + 1)
    weights = np.where(apart > 0, YEAR_DECAY ** apart.clip(0), 0).astype(np.float32)
    known = np.isfinite(years)
    totals, counts = weights @ np.where(known, years, 0), weights @ known.astype(np.float32)
    all_years = divide(totals, counts, years[:, :, -kept:])
    last_year = np.where(known[:, :, -kept - 1 : -1], years[:, :, -kept - 1 : -1], all_years)
    expected = np.concatenate([last_year, all_years], axis=1).reshape(len(changes), -1, 12 * kept)
    return expected, known[:, OWN, -kept - 1 : -2].reshape(len(changes), PAST_MONTHS)


def _misfit(changes: Floats, expected: Floats, foreseen: Floats) -> tuple[Floats, Floats]:
    """The typical change (windows, 1), and each season's log error relative to it."""
    missed = np.abs(np.nan_to_num(changes)[:, None] - expected)

    def judged_on(months: Floats) -> tuple[Floats, Floats, Floats]:
        weights = (months * RECENCY)[..., None]
        total = weights.sum(axis=1)
        plain = divide((np.abs(np.nan_to_num(changes))[:, None] @ weights)[:, 0], total)
        errors = divide((missed @ weights)[..., 0], total)
        return plain + LEAST_CHANGE, np.log((errors + LEAST_CHANGE) / (plain + LEAST_CHANGE)), total

    plain, misfit, _ = judged_on(np.isfinite(changes))
    _, own_misfit, months = judged_on(np.isfinite(changes) & foreseen)
    misfit[:, OWN::SOURCES] = own_misfit[:, OWN::SOURCES] * months / (months + 2)
    return plain, misfit
