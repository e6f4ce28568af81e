"""The calendar effect and season of every series.

They are estimated from the widest group to the narrowest: the market, the location, the class, the
SKU, the graph neighbours, and last the series itself. Each stage sees what the earlier ones left.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pharma_batch.arrays import Floats, Ints, divide, known_mean
from pharma_batch.structure.calendar import Calendar
from pharma_batch.structure.changes import (
    FEWEST_CHANGES,
    OFFSET,
    loadings,
    log_changes,
    steadiness,
    typical_size,
    without_one_offs,
    yearly_mean,
)
from pharma_batch.structure.decomposition import Part, decompose, movement, regressor, seasons
from pharma_batch.structure.peers import group_peers, neighbour_peers

EFFECTS = ("calendar", "season")
REPEATS_FOR_TRUST = 4  # months seen in two years running, before a season counts in full
NEIGHBOUR_TRUST = 0.6  # neighbours are picked for their likeness, which flatters them
LOWEST_SEASON = 0.02
OFF_SEASON = 0.6
FAINT_SEASON_DOUBT = 0.3


@dataclass(frozen=True)
class Structure:
    """Factors of shape (series, months + horizon)."""

    calendar: Floats
    season: Floats
    market_noise: Floats  # what the whole market did for one month only; 1 in the future

    @property
    def effect(self) -> Floats:
        return self.calendar * self.season * self.market_noise


def estimate_structure(
    history: Floats, calendar: Calendar, groups: Ints, blocks: list[Ints]
) -> Structure:
    series, months = history.shape
    if months <= FEWEST_CHANGES:
        return Structure(*np.ones((3, series, len(calendar.holidays))))
    ledger = _Ledger(history, len(calendar.holidays))
    _take_out_market(ledger, _market_parts(calendar, months))

    parts = _group_parts(calendar, months)
    for group in groups.T[::-1]:
        if 0 < group.max() < series - 1:
            changes = ledger.remainder()
            peers = group_peers(changes, steadiness(changes), group)
            _take_out_peers(ledger, peers, parts, _trust(_lengths(peers) - 12))

    trust = _trust(((history[:, 12:] > 0) & (history[:, :-12] > 0)).sum(axis=1))
    peers = neighbour_peers(ledger.remainder(), blocks)
    _take_out_peers(ledger, peers, parts, trust * NEIGHBOUR_TRUST)
    for name, effect in _effects(ledger.remainder(), parts, EFFECTS, candidates=96).items():
        ledger.take_out(name, trust * effect)
    _lend_to_newcomers(ledger, trust, groups)
    _doubt_faint_seasons(ledger)
    return Structure(*ledger.factors())


def take_out(demand: Floats, effect: Floats) -> tuple[Floats, Floats]:
    """Demand without its effect, and the factor that puts it back.

    A month far off season says little about the level, so it leans on its year.
    """
    past, future = np.split(effect, [demand.shape[1]], axis=1)
    level = divide(yearly_mean(demand), yearly_mean(np.where(np.isnan(demand), np.nan, past)))
    lean = 2 * (OFF_SEASON - past).clip(0)
    history = (demand + lean * level) / (past + lean)
    return history, np.hstack([divide(demand, history, otherwise=past), future])


class _Ledger:
    """The log effects found so far, and the changes that they leave unexplained."""

    def __init__(self, history: Floats, span: int) -> None:
        self.months = history.shape[1]
        self._changes = log_changes(history)
        self.effects = {name: np.zeros((len(history), span)) for name in (*EFFECTS, "noise")}
        # A standing order follows nobody's calendar.
        moves = np.nan_to_num(np.diff(history)).any(axis=1)
        self._follows = (moves | (np.isfinite(history).sum(axis=1) < 3))[:, None]

    def remainder(self) -> Floats:
        return without_one_offs(self._changes)

    def steps(self, effect: Floats) -> Floats:
        return np.diff(effect[:, : self.months])

    def take_out(self, name: str, effect: Floats) -> None:
        effect = effect * self._follows
        self.effects[name] += effect
        self._changes -= self.steps(effect)

    def factors(self) -> tuple[Floats, Floats, Floats]:
        """Calendar, season and market noise, with the logarithm's offset undone."""
        calendar, season, noise = (np.exp(logs.clip(-4, 4)) for logs in self.effects.values())
        season /= season[:, : self.months][:, -12:].mean(axis=1, keepdims=True)
        season = np.maximum(season + OFFSET * (season - 1), LOWEST_SEASON)
        return calendar ** (1 + OFFSET), season, noise ** (1 + OFFSET)


def _take_out_market(ledger: _Ledger, parts: list[Part]) -> None:
    changes = ledger.remainder()
    market = known_mean(changes, steadiness(changes), axis=0, otherwise=np.nan)[None]
    effects = _effects(market, parts, (*EFFECTS, "noise"), candidates=1024)
    calendar, season, noise = (ledger.steps(effect) for effect in effects.values())
    ledger.take_out(
        "calendar", effects["calendar"] * loadings(changes - season, calendar, calendar)
    )
    market = market - calendar
    ledger.take_out("season", effects["season"] * loadings(ledger.remainder(), market, season))
    ledger.take_out(
        "noise", effects["noise"] * loadings(ledger.remainder(), market - season, noise)
    )


def _take_out_peers(ledger: _Ledger, peers: Floats, parts: list[Part], trust: Floats) -> None:
    effects = _effects(peers, parts, EFFECTS, candidates=48)
    steps = ledger.steps(effects["calendar"] + effects["season"])
    loading = trust * loadings(ledger.remainder(), peers, steps)
    for name, effect in effects.items():
        ledger.take_out(name, loading * effect)


def _lend_to_newcomers(ledger: _Ledger, trust: Floats, groups: Ints) -> None:
    """A series too new or sparse to show a season takes that of its class at its location."""
    group = np.unique(groups[:, 1:], axis=0, return_inverse=True)[1]
    lenders = np.bincount(group, trust[:, 0])[group, None] - trust
    share = (1 - trust) * lenders / (lenders + 2)
    for name in EFFECTS:
        own = ledger.effects[name]
        ledger.take_out(name, share * np.nan_to_num(group_peers(own, trust, group) - own))


def _doubt_faint_seasons(ledger: _Ledger) -> None:
    """A season that is small beside the noise is partly noise, so less of it is carried forward."""
    past, future = np.split(ledger.effects["season"], [ledger.months], axis=1)
    clarity = past[:, -12:].std(axis=1, keepdims=True) / typical_size(ledger.remainder())
    usual = past[:, -12:].mean(axis=1, keepdims=True)
    future -= (future - usual) * FAINT_SEASON_DOUBT / (1 + clarity**2)


def _effects(
    changes: Floats, parts: list[Part], names: Sequence[str], candidates: int
) -> dict[str, Floats]:
    size = typical_size(changes)
    logs = np.pad(np.nan_to_num(changes).cumsum(axis=1), ((0, 0), (1, 0)))
    found = decompose(logs / size, _lengths(changes), parts, list(names), candidates)
    return {name: effect * size for name, effect in found.items()}


def _lengths(changes: Floats) -> Ints:
    """Months since the first known one."""
    known = np.isfinite(changes)
    return np.where(known.any(axis=1), changes.shape[1] + 1 - known.argmax(axis=1), 1)


def _trust(repeats: Ints) -> Floats:
    return (repeats[:, None] / REPEATS_FOR_TRUST).clip(0, 1)


def _market_parts(calendar: Calendar, months: int) -> list[Part]:
    span = len(calendar.holidays)
    return [
        *movement(months, span),
        *seasons(span, 0.1, 6, chance=0.9),
        regressor(calendar.working_days, 0.1, 8),
        regressor(calendar.weekdays.sum(axis=1), 0.1, 4),
        regressor(calendar.holidays, 0.05, 2),
        regressor(calendar.around_holidays[:, 0] / 7, 0.1, 4, chance=0.6),
        regressor(calendar.around_holidays[:, 1] / 7, 0.05, 2, chance=0.5),
        regressor(calendar.weekdays, 0.03, 1),
        regressor(calendar.easter_days / 9, 0.05, 3),
        regressor(calendar.ramadan_days / 30, 0.5, 30, chance=0.1),
    ]


def _group_parts(calendar: Calendar, months: int) -> list[Part]:
    span = len(calendar.holidays)
    return [
        *movement(months, span),
        *seasons(span, 0.07, 6, chance=0.7),
        regressor(calendar.working_days, 0.1, 1, chance=0.4),
        regressor(calendar.ramadan_days / 30, 0.5, 10, chance=0.08),
    ]
