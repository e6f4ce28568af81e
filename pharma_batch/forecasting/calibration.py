"""Widens or narrows quantiles until past forecasts would have covered what they claim.

A quantile's distance from the median is stretched by a factor for its demand pattern, horizon,
time of year and level. Then two errors that members cannot see are added: the market's own noise,
which was taken out of the history, and how far the members disagree.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri, stdtrit

from pharma_batch.arrays import Floats, Ints, Texts, divide, known_mean
from pharma_batch.outlook import BANDS, LEVELS, MEDIAN
from pharma_batch.panel import PATTERNS, REGULAR_PATTERNS

PENALTY = 0.03
MARKET_ERROR = 1.3  # times the noise seen in the fit, before any evidence
LEAST_NOISE = 0.003
OFF_SEASON_DOUBT = 0.25  # relative errors grow by this power as the season falls
SWING_MARGIN = 0.4  # of the standard deviation of a month's coverage
LOWER, UPPER = BANDS[80]
NORMAL = ndtri(LEVELS)
# The added errors are shared by many series and seen in few months, so their tails are heavy.
HEAVY = (stdtrit(4, LEVELS) * NORMAL[UPPER] / stdtrit(4, LEVELS[UPPER])).astype(np.float32)
# A stretch has a part for all levels, one that leans upwards, and one for the tails.
BY_LEVEL = np.stack([NORMAL**0, np.sign(NORMAL) / 12, np.abs(NORMAL) - 1], dtype=np.float32)
SIDE = np.sign(NORMAL).astype(np.float32)


@dataclass(frozen=True)
class Blended:
    """Forecasts before calibration. The other fields broadcast to the shape of `disagreement`."""

    quantiles: Floats  # (..., LEVELS)
    disagreement: Floats  # the weighted mean distance of the members' medians from the blend's
    pattern: Texts
    step: Ints
    month: Ints
    market_noise: Floats
    season: Floats  # the month's log factor

    @property
    def median(self) -> Floats:
        return self.quantiles[..., MEDIAN]

    @property
    def width(self) -> Floats:
        return self.quantiles[..., UPPER] - self.quantiles[..., LOWER]

    @property
    def log_relative_width(self) -> Floats:
        return np.log(divide(self.width, self.median + 0.3 * self.width, 1) + 0.01)


@dataclass(frozen=True)
class Calibration:
    stretch: Floats  # (terms, 3) in logs; see _Terms.stretch and BY_LEVEL
    added: Floats  # (2, 2) in logs; see _Terms.horizon and _Terms.added
    usual_width: float
    widening: float = 1.0  # of everything

    def apply(self, blended: Blended) -> Floats:
        reach = self.widening * SIDE * _reach(*self.variances(_terms(blended, self.usual_width)))
        return np.sort((blended.median[..., None] + reach).clip(0), axis=-1)

    def variances(self, terms: "_Terms") -> tuple[Floats, Floats]:
        stretch, added = self.stretch.astype(np.float32), self.added.astype(np.float32)
        return (
            (terms.own * np.exp(terms.stretch @ stretch @ BY_LEVEL)) ** 2,
            (terms.added * np.exp(terms.horizon @ added)) ** 2,
        )


@dataclass(frozen=True)
class _Terms:
    own: Floats  # (..., LEVELS) each quantile's distance from the median
    added: Floats  # (..., 2) the market's error and the members' disagreement
    stretch: Floats  # (..., terms) a larger term is freer to move
    horizon: Floats  # (..., 2)


def learn_calibration(
    blended: Blended, actual: Floats, weights: Floats, trust: float
) -> Calibration:
    """From (cells,) past forecasts. With no `trust` in them, nothing is stretched."""
    weights = weights * (blended.width + blended.median > 0)
    usual_width = float(known_mean(blended.log_relative_width, weights))
    terms = _terms(blended, usual_width)

    def calibration(flat: Floats) -> Calibration:
        return Calibration(flat[4:].reshape(-1, 3), flat[:4].reshape(2, 2), usual_width)

    start = np.zeros(4 + 3 * terms.stretch.shape[-1])
    if not weights.any():
        return calibration(start)
    # In units of the forecast's own width, the lowest loss is also the right coverage.
    width = np.hypot(blended.width, 3 * np.hypot(*terms.added.T))
    sized = weights * (1 + 0.3 * divide(np.sqrt(width), known_mean(np.sqrt(width), weights)))
    tail = np.minimum(LEVELS, 1 - LEVELS)
    importance = divide(sized / sized.sum(), width)[:, None] * SIDE**2 / np.sqrt(tail) / len(tail)
    missed_by = (actual - blended.median)[:, None] * SIDE
    if (actual % 1 == 0).all():  # whole packs: a bound of 7.6 covers a demand of 8
        missed_by -= 0.5 * (np.abs(NORMAL) > 1)
    room = np.where((SIDE > 0) | (actual[:, None] > 0), np.inf, blended.median[:, None])
    penalty = PENALTY / trust

    def objective(flat: Floats) -> tuple[float, Floats]:
        own, added = calibration(flat).variances(terms)
        reach = _reach(own, added) + 1e-12
        slope = importance * (tail - (reach < missed_by)) * (reach < room)
        loss = (slope * (reach - missed_by)).sum()
        slope /= reach
        for_added = terms.horizon.T @ (added * (slope @ HEAVY**2)[:, None])
        for_stretch = terms.stretch.T @ ((slope * own) @ BY_LEVEL.T)
        gradient = np.concatenate([for_added.ravel(), for_stretch.ravel()])
        return loss + penalty * flat @ flat / 2, gradient + penalty * flat

    best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxfun": 25})
    fitted = calibration(best.x)
    widening = _widening(blended, fitted.apply(blended), missed_by, weights)
    return replace(fitted, widening=widening**trust)


def _reach(own: Floats, added: Floats) -> Floats:
    """Each quantile's distance from the median, from Calibration.variances."""
    return np.sqrt(own + added.sum(axis=-1, keepdims=True) * HEAVY**2)


def _widening(blended: Blended, quantiles: Floats, missed_by: Floats, weights: Floats) -> float:
    """The factor that would have given regular sellers their 80% coverage, with a margin.

    The more that coverage swung from month to month, the less those few months say of the next.
    """
    regular = np.isin(blended.pattern, REGULAR_PATTERNS) & (weights > 0)
    if not regular.any():
        return 1.0
    reach = np.abs(quantiles[:, [LOWER, UPPER]] - quantiles[:, MEDIAN, None])
    needed = divide(missed_by[:, [LOWER, UPPER]], reach).max(axis=1)[regular]
    weights, inside = weights[regular], needed <= 1
    forecast_months = np.stack([blended.month, blended.step])[:, regular]
    group = np.unique(forecast_months, axis=1, return_inverse=True)[1]
    totals, overall = np.bincount(group, weights), np.average(inside, weights=weights)
    by_chance = overall * (1 - overall) * np.bincount(group, weights**2) / totals**2
    swings = (np.bincount(group, weights * inside) / totals - overall) ** 2 - by_chance
    margin = SWING_MARGIN * np.sqrt(max(np.average(swings, weights=totals), 0))
    factor = np.quantile(needed, 0.8 + margin, weights=weights, method="inverted_cdf")
    return float(np.clip(factor, 2 / 3, 3 / 2))


def _terms(blended: Blended, usual_width: float) -> _Terms:
    def stacked(*columns: Floats | float) -> Floats:
        spread = np.broadcast_arrays(blended.disagreement, *columns)[1:]
        return np.stack(spread, axis=-1, dtype=np.float32)

    distance, angle = np.log(blended.step / 3), blended.month % 12 * np.pi / 6
    patterns = [blended.pattern == pattern for pattern in PATTERNS]
    market = MARKET_ERROR * (blended.market_noise + LEAST_NOISE) * np.exp(0.3 * distance)
    own = blended.quantiles - blended.median[..., None]
    own *= np.exp(-OFF_SEASON_DOUBT * blended.season)[..., None]
    return _Terms(
        own=own,
        added=stacked(market * blended.median, blended.disagreement),
        stretch=stacked(
            *(2, distance),
            *patterns,
            *(chosen * distance for chosen in patterns),
            *(np.sin(angle), np.cos(angle), (blended.log_relative_width - usual_width) / 2),
        ),
        horizon=stacked(1, distance),
    )
