"""Weights over the members, learnt from their errors at past origins.

A member's log weight is a prior, plus a part common to all series, a part for the demand pattern,
and a part that grows with the horizon. Each part pays a penalty that few origins or few series
cannot outweigh.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from pharma_batch.arrays import Flags, Floats, Ints, Texts, divide
from pharma_batch.forecasting.evidence import Evidence
from pharma_batch.models.registry import family
from pharma_batch.outlook import LEVELS
from pharma_batch.panel import PATTERNS, REGULAR_PATTERNS

SCORED_LEVELS = [2, 4, 6, 8, 10]
MAX_CELLS = 20_000
PENALTY = 0.02
# Prior weights where sales are regular, and where they are sparse or new. Other members have 1.
PRIOR_WEIGHTS = {
    "panel_net": (5.5, 11.0),
    "season_net": (8.0, 4.0),
    "chronos2": (7.0, 5.0),
    "year_on_year": (2.0, 1.0),
    "recent_average": (0.3, 4.0),
    "seasonal_naive": (0.1, 0.1),
}


@dataclass(frozen=True)
class Blend:
    weights: Floats  # (PATTERNS, horizon, members), adding up to 1

    def shares(self, pattern: Texts, step: Ints, served: Flags) -> Floats:
        """(..., members): the weights, shared out among the members that served the series."""
        weights = self.weights[np.searchsorted(PATTERNS, pattern), step - 1] * served
        return divide(weights, weights.sum(axis=-1, keepdims=True)).astype(np.float32)


def learn_blend(evidence: Evidence, names: list[str], horizon: int) -> Blend:
    """`evidence.served` marks the members that take part in each cell."""
    regular, sparse = np.log([PRIOR_WEIGHTS.get(family(name), (1, 1)) for name in names]).T
    prior = np.where(np.isin(PATTERNS, REGULAR_PATTERNS)[:, None, None], regular, sparse)
    design = _design(horizon)  # (PATTERNS, horizon, parts)
    cells = evidence.where(evidence.served.sum(axis=1) > 1).thinned(MAX_CELLS)
    if not cells.actual.any():
        return Blend(softmax(prior + 0 * design[..., :1], axis=-1))

    place = np.searchsorted(PATTERNS, cells.pattern) * horizon + cells.step - 1
    cell_design = design.reshape(-1, design.shape[2])[place]
    quantiles, levels = cells.quantiles[..., SCORED_LEVELS], LEVELS[SCORED_LEVELS]
    actual = cells.actual[:, None].astype(np.float32)

    def blended(parts: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        weights = softmax(prior + design @ parts, axis=-1).reshape(-1, len(names))
        shares = weights.astype(np.float32)[place] * cells.served
        shares /= shares.sum(axis=1, keepdims=True)
        blend = (shares[:, None] @ quantiles)[:, 0]
        slope = (blend > actual) - levels.astype(np.float32)
        return shares, blend, slope, (slope * (blend - actual)).sum(axis=1)

    start = np.zeros((design.shape[2], len(names)))
    importance = cells.importance(blended(start)[3])
    penalty = PENALTY / cells.trust

    def objective(flat: Floats) -> tuple[float, Floats]:
        parts = flat.reshape(start.shape)
        shares, blend, slope, loss = blended(parts)
        pull = (quantiles @ slope[..., None])[..., 0] - (slope * blend).sum(axis=1)[:, None]
        gradient = cell_design.T @ (importance[:, None] * shares * pull) + penalty * parts
        return float(importance @ loss + penalty * flat @ flat / 2), gradient.ravel()

    best = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options={"maxfun": 20})
    return Blend(softmax(prior + design @ best.x.reshape(start.shape), axis=-1))


def _design(horizon: int) -> Floats:
    pattern, step = np.indices((len(PATTERNS), horizon))
    own = np.eye(len(PATTERNS))[pattern]
    distance = np.log((step[..., None] + 1) / 3) / 2
    return np.concatenate([np.ones_like(distance), distance, own, own * distance], axis=-1)
