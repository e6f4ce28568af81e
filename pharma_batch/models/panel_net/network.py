"""panel_net's network: ordered quantiles for every horizon at once."""

import torch

from pharma_batch.models.pooled_training import silent_layer
from pharma_batch.models.quantile_training import GAPS, horizon_curves, offsets

WIDTH = 64


class QuantileNetwork(torch.nn.Module):
    """Untrained, it gives a normal spread around the centre that widens with the horizon."""

    def __init__(self, inputs: int, horizon: int) -> None:
        super().__init__()
        self.body = torch.nn.Sequential(
            torch.nn.Linear(inputs, WIDTH),
            torch.nn.ReLU(),
            torch.nn.Linear(WIDTH, WIDTH),
            torch.nn.ReLU(),
        )
        self.median = silent_layer(WIDTH + inputs, 3)
        self.gaps = silent_layer(WIDTH, 3 * GAPS)
        self.curves = horizon_curves(horizon)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """(cases, horizon, LEVELS)"""
        hidden = self.body(inputs)
        median = self.median(torch.hstack([hidden, inputs / 2])) @ self.curves.T
        return median[..., None] + offsets(self.gaps(hidden), self.curves)
