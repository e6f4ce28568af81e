"""Members' forecasts side by side, and how those from past origins turned out."""

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from pharma_batch.arrays import Flags, Floats, Ints, Texts, divide, known_mean, lots
from pharma_batch.forecasting.origins import Origin
from pharma_batch.metrics import typical_change
from pharma_batch.models.contract import Prediction
from pharma_batch.months import Month
from pharma_batch.outlook import LEVELS
from pharma_batch.panel import Panel, demand_patterns, positions
from pharma_batch.structure.shared import REPEATS_FOR_TRUST

SERIES_AN_ORIGIN = 1500  # enough to learn a few weights from, so that the cost stays flat
FEW_CELLS, FEW_MONTHS = 700, 6  # either alone halves the trust in what was learnt
ORIGIN_DECAY = 0.95  # a month; older origins also had less history to learn from


@dataclass(frozen=True)
class Members:
    """Every member's forecast from one origin, in units, with the shared structure put back."""

    origin: Month
    history_months: int
    keys: pl.DataFrame
    seeds: Ints  # (series,)
    pattern: Texts  # (series,)
    level: Floats  # (series,) the last year's mean
    change: Floats  # (series,) the last two years' typical monthly change
    smallest_sale: Floats  # (series,) of the last two years if sales are sparse, else 0
    market_noise: Floats  # (series,) see Origin
    season: Floats  # (series, horizon) the log of each month's seasonal factor
    seasonality: Floats  # (series,) the season's swing over the typical change without it
    served: Flags  # (members, series)
    mean: Floats  # (members, series, horizon); 0 where not served
    related: Floats  # (members, series, horizon) the part of the mean due to other drugs
    quantiles: Floats  # (members, series, horizon, LEVELS); 0 where not served


@dataclass(frozen=True)
class Evidence:
    """One cell for each past forecast of a month that has since closed."""

    origin: Ints  # (cells,)
    step: Ints  # (cells,) 1 is the month after the origin
    pattern: Texts
    actual: Floats
    represents: Floats  # how many cells this sampled one stands for
    relevance: Floats  # from 0 to 1: how much its error says about today's forecast
    change: Floats
    market_noise: Floats
    season: Floats
    served: Flags  # (cells, members)
    mean: Floats  # (cells, members)
    quantiles: Floats  # (cells, members, LEVELS)

    def where(self, chosen: Flags) -> "Evidence":
        return Evidence(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def thinned(self, most: int) -> "Evidence":
        """An even sample of about `most` cells."""
        lot = np.random.default_rng(0).random(len(self.actual))
        return self.where(lot * len(self.actual) < most)

    @property
    def trust(self) -> float:
        """From 0 to 1, with the number of cells and of months: series share a month's luck."""
        if not (months := len(np.unique(self.origin + self.step))):
            return 0.0
        return float(1 / (1 + FEW_CELLS / self.relevance.sum() + FEW_MONTHS / months))

    def importance(self, loss: Floats) -> Floats:
        """Weights under which `loss` adds up to 1: half by units, half with all series alike."""
        weights = self.represents * self.relevance
        alike = divide(weights, np.maximum(self.change, loss / 50))
        return (divide(weights, weights @ loss) + divide(alike, alike @ loss)) / 2


def gather_members(origin: Origin, predictions: Iterable[Prediction], count: int) -> Members:
    """`predictions` are taken one at a time, so that memory holds them only once."""
    problem = origin.problem
    history = problem.history[problem.rows]
    months = history.shape[1]
    effect = problem.effect[problem.rows].astype(np.float32)
    mean, related = np.zeros((2, count, len(history), problem.horizon), dtype=np.float32)
    quantiles = np.empty((*mean.shape, len(LEVELS)), dtype=np.float32)
    for member, prediction in enumerate(predictions):
        mean[member], quantiles[member] = prediction.mean, prediction.quantiles
        if prediction.related is not None:
            related[member] = prediction.related
    served = np.isfinite(mean[..., 0])
    mean[~served] = quantiles[~served] = related[~served] = 0
    for values in (mean[..., None], related[..., None], quantiles):
        values *= effect[:, months:, None]
    level = known_mean(history[:, -12:])
    season = problem.season[problem.rows]
    last_year, coming = season[:, :months][:, -12:], season[:, months:]
    swing = level * last_year.std(axis=1)
    pattern, sales = demand_patterns(history), (history * effect[:, :months])[:, -24:]
    sparse = np.isin(pattern, ["intermittent", "lumpy"]) & ((sales > 0).sum(axis=1) > 1)
    return Members(
        origin=origin.month,
        history_months=months,
        keys=origin.keys[problem.rows],
        seeds=problem.seeds[problem.rows],
        pattern=pattern,
        level=level,
        change=typical_change(sales),
        smallest_sale=np.where(sparse, np.where(sales > 0, sales, np.inf).min(axis=1), 0),
        market_noise=origin.market_noise[problem.rows],
        season=np.log(coming) - np.log(last_year).mean(axis=1, keepdims=True),
        seasonality=divide(swing, typical_change(history[:, -24:])),
        served=served,
        mean=mean,
        related=related,
        quantiles=quantiles,
    )


def outcomes(members: Members, today: Members, panel: Panel) -> Evidence:
    """What came of one origin's forecasts, for a sample of series that favours large sellers."""
    share = (members.level / members.level.sum() + 1 / len(members.level)) / 2
    chance = np.minimum(share * SERIES_AN_ORIGIN, 1)
    if len(chance) <= SERIES_AN_ORIGIN:
        chance[:] = 1
    sampled = lots(members.seeds) <= chance
    actual = panel.window(members.keys, members.origin + 1, members.mean.shape[2])
    series, step = np.nonzero(np.isfinite(actual) & sampled[:, None])
    relevance = np.full(len(chance), ORIGIN_DECAY ** (today.origin - members.origin - 1))
    if members.history_months < 12 + REPEATS_FOR_TRUST:
        # That origin could not yet see a season that today's forecast has.
        rows = positions(members.keys, today.keys)
        relevance /= 1 + np.where(rows < 0, 0, 4 * today.seasonality[rows]) ** 2
    return Evidence(
        origin=np.full(len(series), members.origin),
        step=step + 1,
        pattern=members.pattern[series],
        actual=actual[series, step],
        represents=1 / chance[series],
        relevance=relevance[series],
        change=members.change[series],
        market_noise=members.market_noise[series],
        season=members.season[series, step],
        served=members.served[:, series].T,
        mean=members.mean[:, series, step].T,
        quantiles=members.quantiles[:, series, step].transpose(1, 0, 2),
    )


def pooled(parts: list[Evidence]) -> Evidence:
    names = [field.name for field in fields(Evidence)]
    return Evidence(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))
