"""From members' forecasts to one: the blend, the fallback, then calibration."""

from dataclasses import dataclass, replace

import numpy as np

from pharma_batch.arrays import Flags, Floats, Texts
from pharma_batch.forecasting.blend import Blend, learn_blend
from pharma_batch.forecasting.calibration import Blended, Calibration, learn_calibration
from pharma_batch.forecasting.evidence import Evidence, Members
from pharma_batch.models.registry import FALLBACK
from pharma_batch.outlook import MEDIAN, Outlook

DECIMALS = 4
PART_ORDER = 0.7
CALIBRATION_CELLS = 12_000


@dataclass(frozen=True)
class Combination:
    names: list[str]  # every fitted member, in the order of the members' axis
    chosen: Flags  # (members,) those that take part; the fallback serves what they all leave
    blend: Blend
    calibration: Calibration

    def shares(self, members: Members) -> Floats:
        """(series, horizon, members)"""
        steps = np.arange(1, members.mean.shape[2] + 1)
        serving = _serving(members.served.T, self.names, self.chosen)
        return self.blend.shares(members.pattern[:, None], steps, serving[:, None])

    def outlook(self, members: Members) -> Outlook:
        shares = self.shares(members)
        mean = np.einsum("shm,msh->sh", shares, members.mean)
        quantiles = np.einsum("shm,mshq->shq", shares, members.quantiles)
        steps = np.arange(1, mean.shape[1] + 1)
        blended = Blended(
            quantiles,
            _disagreement(shares, members.quantiles[..., MEDIAN].transpose(1, 2, 0)),
            members.pattern[:, None],
            steps,
            members.origin + steps,
            members.market_noise[:, None],
            members.season,
        )
        quantiles = self.calibration.apply(blended)
        # A slow mover sells a whole order or nothing, but averaging lands in between.
        quantiles[quantiles < PART_ORDER * members.smallest_sale[:, None, None]] = 0
        method = _method_names(_serving(members.served.T, self.names, self.chosen), self.names)
        mean, quantiles = (values.astype(float).round(DECIMALS) for values in (mean, quantiles))
        return Outlook(members.keys, members.origin, mean, quantiles, method, members.pattern)


def learn_combination(
    evidence: Evidence, names: list[str], chosen_names: list[str], horizon: int
) -> Combination:
    chosen = np.isin(names, chosen_names)
    evidence = replace(evidence, served=_serving(evidence.served, names, chosen))
    blend = learn_blend(evidence, names, horizon)
    cells = evidence.thinned(CALIBRATION_CELLS)
    shares = blend.shares(cells.pattern, cells.step, cells.served)
    blended = Blended(
        (shares[:, None] @ cells.quantiles)[:, 0],
        _disagreement(shares, cells.quantiles[..., MEDIAN]),
        cells.pattern,
        cells.step,
        cells.origin + cells.step,
        cells.market_noise,
        cells.season,
    )
    weights = cells.represents * cells.relevance
    calibration = learn_calibration(blended, cells.actual, weights, cells.trust)
    return Combination(names, chosen, blend, calibration)


def _disagreement(shares: Floats, medians: Floats) -> Floats:
    """Both are (..., members)."""
    middle = (shares * medians).sum(axis=-1, keepdims=True)
    return (shares * np.abs(medians - middle)).sum(axis=-1)


def _serving(served: Flags, names: list[str], chosen: Flags) -> Flags:
    serving = served & chosen
    serving[:, names.index(FALLBACK)] |= ~serving.any(axis=1)
    return serving


def _method_names(serving: Flags, names: list[str]) -> Texts:
    sets, which = np.unique(serving, axis=0, return_inverse=True)
    return np.array(["+".join(np.array(names)[members]) for members in sets])[which]
