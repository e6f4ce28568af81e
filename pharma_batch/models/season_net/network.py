"""season_net's network: it mixes the candidate seasons, then forecasts what they leave."""

import numpy as np
import torch
from torch.nn import Linear, ReLU, Sequential

from pharma_batch.models.pooled_training import silent_layer, tensor
from pharma_batch.models.quantile_training import GAPS, horizon_curves, offsets
from pharma_batch.models.season_net.inputs import (
    ALL_YEARS,
    CLASS,
    OWN,
    PAST_MONTHS,
    RECENCY,
    SOURCES,
    Windows,
)

WIDTH = 32
LAGS = 9
SEASONS = 2 * SOURCES
# Shares before any evidence: each source's last year, each source's years together, no season.
SEASON_PRIOR = tensor(np.log([0.4, 0.2, 0.1, 0.2, 0.1, 2.0, 0.6, 0.3, 0.6, 0.3, 0.7]))
MISFIT_COST = 6
SMOOTHED = [ALL_YEARS + OWN, ALL_YEARS + CLASS]
GROWTH_PRIOR = tensor(np.array([0.5, 1, 1, 1, 0.5]))
DAMPING = 0.97

_AGE = np.arange(PAST_MONTHS)[::-1]
# Ways to average the past into a level. The first is the centre that the inputs are measured from.
AVERAGES = tensor(np.stack([*(decay**_AGE for decay in (0.65, 0.1, 0.4, 0.82, 0.95)), _AGE < 12]).T)


class SeasonNetwork(torch.nn.Module):
    """Untrained, it favours the seasons that fitted best, and averages the levels."""

    def __init__(self, traits: int, horizon: int) -> None:
        super().__init__()
        self.mixes = (SEASONS + 1, SEASONS, len(SMOOTHED))
        self.mixer = Sequential(Linear(traits, WIDTH), ReLU(), silent_layer(WIDTH, sum(self.mixes)))
        self.outputs = (3 * AVERAGES.shape[1], len(GROWTH_PRIOR), 3, 3 * GAPS)
        self.forecaster = Sequential(
            Linear(traits + LAGS + AVERAGES.shape[1], 2 * WIDTH),
            ReLU(),
            Linear(2 * WIDTH, WIDTH),
            ReLU(),
            silent_layer(WIDTH, sum(self.outputs)),
        )
        self.curves = horizon_curves(horizon)
        self.ahead = PAST_MONTHS + torch.arange(horizon) % 12
        # A level lags the last month by about two.
        self.reach = 2 + tensor(DAMPING ** np.arange(horizon)).cumsum(0)
        self.smoother, self.recency = _smoother(), tensor(RECENCY)

    def forward(self, windows: Windows, noise: float = 0.0) -> torch.Tensor:
        """(windows, horizon, quantiles), in the windows' scaled logs."""
        traits = windows.traits + noise * torch.randn(windows.traits.shape)
        season = self._season(windows, traits)
        rest, known = windows.past - season[:, :PAST_MONTHS], windows.known
        levels = (rest * known) @ AVERAGES / (known @ AVERAGES + 1e-30)
        with torch.no_grad():
            pairs = known[:, 1:] * known[:, :-1] * self.recency
            change = ((rest.diff().abs() * pairs).sum(1) + 2)[:, None] / (pairs.sum(1) + 2)[:, None]
            landmarks = torch.hstack([rest[:, -LAGS:], levels[:, 1:]]) - levels[:, :1]
            inputs = torch.hstack([torch.asinh(landmarks / change), 2 * change.log()])
            inputs += noise * torch.randn(inputs.shape)

        outputs = self.forecaster(torch.hstack([inputs, traits]))
        speeds, growths, shift, gaps = outputs.split(self.outputs, dim=1)
        shares = torch.softmax(self.curves @ speeds.view(len(speeds), 3, -1), dim=2)
        growth = ((0.1 + 0.2 * growths) * GROWTH_PRIOR * windows.growth).sum(1, keepdim=True)
        median = (shares * levels[:, None]).sum(2) + season[:, self.ahead] + growth * self.reach
        median = median + change * (shift @ self.curves.T) / 2
        return median[..., None] + change[..., None] * offsets(gaps, self.curves)

    def _season(self, windows: Windows, traits: torch.Tensor) -> torch.Tensor:
        liking, extra, smooth = self.mixer(traits).split(self.mixes, dim=1)
        misfit = torch.nn.functional.pad(windows.misfit, (0, 1))
        shares = torch.softmax(SEASON_PRIOR + liking - MISFIT_COST * misfit, dim=1)[:, :-1]
        season = ((shares + 0.075 * extra)[:, None] @ windows.seasons)[:, 0]
        smoothed = (smooth[:, None] @ windows.seasons[:, SMOOTHED])[:, 0] @ self.smoother
        return season + 0.15 * smoothed


def _smoother() -> torch.Tensor:
    """A five-month triangular average. Past either end it takes the same month of the next year."""
    span = np.arange(PAST_MONTHS + 12)
    matrix = np.zeros((len(span), len(span)))
    for shift in range(-2, 3):
        source = span + shift
        matrix[source + 12 * (source < 0) - 12 * (source > span[-1]), span] += (3 - abs(shift)) / 9
    return tensor(matrix)
