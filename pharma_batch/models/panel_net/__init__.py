"""One quantile network trained on all series, new and intermittent ones included."""

from dataclasses import replace

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from pharma_batch.arrays import Floats, Ints, trailing_sum
from pharma_batch.models.contract import Prediction, Problem
from pharma_batch.models.panel_net.inputs import WINDOW_MONTHS, describe
from pharma_batch.models.panel_net.network import QuantileNetwork
from pharma_batch.models.panel_net.peers import peer_movements, standing_among_peers
from pharma_batch.models.pooled import nothing_served
from pharma_batch.models.pooled_training import seeded, tensor
from pharma_batch.models.quantile_training import (
    BATCH_WINDOWS,
    FEWEST_WINDOWS,
    descend,
    draw_windows,
    pinball_pull,
    step_count,
    window_chances,
    with_bounded_tail,
)
from pharma_batch.outlook import MEDIAN
from pharma_batch.panel import LIVE_MONTHS

NETWORKS = 2
MAX_WINDOWS = 60_000
MAX_STEPS = 500
LEARNING_RATE = 0.005
WEIGHT_DECAY = 0.5
INPUT_NOISE = 0.4  # series share their shocks, so there is less to learn from than it seems
SHORTENED_SHARE = 0.15  # of windows lose their older months, to teach it new products


def forecast(problem: Problem) -> Prediction:
    history, horizon = problem.history, problem.horizon
    random = np.random.default_rng(0)
    live = trailing_sum(history > 0, LIVE_MONTHS) > 0
    chances = window_chances(history, live, size_power=0.25, recency=0.99)
    if np.count_nonzero(chances) < FEWEST_WINDOWS:
        return nothing_served(problem)

    rows, months = draw_windows(chances, MAX_WINDOWS, random)
    padded = np.pad(history, ((0, 0), (WINDOW_MONTHS - 1, horizon)), constant_values=np.nan)
    spans = sliding_window_view(padded.astype(np.float32), WINDOW_MONTHS + horizon, axis=1)
    windows, followed = np.split(spans[rows, months], [WINDOW_MONTHS], axis=1)
    past = describe(_some_shortened(windows, random))
    now = describe(spans[problem.rows, -1, :WINDOW_MONTHS])

    peers, standing = peer_movements(problem), standing_among_peers(problem)
    inputs = tensor(np.hstack([past.inputs, standing[rows, months], peers[rows, months]]))
    targets = tensor((followed - past.centre) / past.scale)
    floors = tensor(np.where(followed == 0, -past.centre / past.scale, -np.inf))
    batches = (NETWORKS, step_count(chances, MAX_STEPS), BATCH_WINDOWS)
    with seeded():
        networks = [
            _trained(inputs, targets, floors, drawn)
            for drawn in random.integers(len(rows), size=batches)
        ]

    def quantiles_given(peers_now: Floats) -> Floats:
        given = tensor(np.hstack([now.inputs, standing[problem.rows, -1], peers_now]))
        scaled = torch.stack([network(given) for network in networks]).mean(dim=0).numpy()
        return (now.centre[..., None] + now.scale[..., None] * scaled).clip(0)

    quantiles = quantiles_given(peers[problem.rows, -1])
    alone = quantiles_given(np.zeros_like(peers[problem.rows, -1]))
    related = quantiles[..., MEDIAN] - alone[..., MEDIAN]
    return replace(with_bounded_tail(quantiles, history[problem.rows]), related=related)


def _some_shortened(windows: Floats, random: np.random.Generator) -> Floats:
    kept = random.integers(1, WINDOW_MONTHS, (len(windows), 1))
    chosen = (random.random(kept.shape) < SHORTENED_SHARE) & (windows[:, -1:] > 0)
    return np.where(chosen & (np.arange(WINDOW_MONTHS)[::-1] >= kept), np.float32("nan"), windows)


def _trained(
    inputs: torch.Tensor, targets: torch.Tensor, floors: torch.Tensor, batches: Ints
) -> QuantileNetwork:
    network = QuantileNetwork(inputs.shape[1], targets.shape[1])
    noise = INPUT_NOISE * torch.randn(len(batches) + BATCH_WINDOWS, inputs.shape[1])

    def loss_at(step: int) -> torch.Tensor:
        batch = torch.from_numpy(batches[step])
        quantiles = network(inputs[batch] + noise[step : step + BATCH_WINDOWS])
        # Below zero a quantile is published as zero, so against a sale of none it is right.
        return pinball_pull(quantiles, targets[batch], quantiles > floors[batch, :, None])

    descend(network, loss_at, len(batches), LEARNING_RATE, WEIGHT_DECAY)
    return network
