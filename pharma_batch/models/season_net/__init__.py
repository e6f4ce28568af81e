"""A quantile network for regular sellers that finds their season itself, from earlier years.

The other members share one estimate of the season, and so share its mistakes. This one does not.
"""

import numpy as np
import torch

from pharma_batch.arrays import Floats, Ints
from pharma_batch.models.contract import Prediction, Problem
from pharma_batch.models.own_season import out_of_season
from pharma_batch.models.pooled import nothing_served
from pharma_batch.models.pooled_training import seeded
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
from pharma_batch.models.season_net.inputs import Logs, Sales, Windows
from pharma_batch.models.season_net.network import SeasonNetwork
from pharma_batch.outlook import LEVELS, MEDIAN

OFFSETS = (0.05, 2.0)  # a network each: in one a season multiplies, in the other it nearly adds
MAX_WINDOWS = 30_000
MAX_STEPS = 200
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.3
INPUT_NOISE = 0.4
SIZE_POWER = 0.6
CHUNK_WINDOWS = 2048


def forecast(problem: Problem) -> Prediction:
    sales, random = Sales(problem), np.random.default_rng(0)
    chances = window_chances(sales.demand, sales.regular, SIZE_POWER, recency=0.98)
    served = sales.regular[problem.rows, -1]
    if np.count_nonzero(chances) < FEWEST_WINDOWS or not served.any():
        return nothing_served(problem)

    def view(offset: float) -> Floats:
        logs = Logs(problem, sales, offset)
        return _quantiles(_trained(logs, chances, random), logs, problem.rows[served])

    quantiles = np.full((len(served), problem.horizon, len(LEVELS)), np.nan)
    with seeded():
        quantiles[served] = np.mean([view(offset) for offset in OFFSETS], axis=0)
    return out_of_season(with_bounded_tail(quantiles, sales.demand[problem.rows]), problem)


def _trained(logs: Logs, chances: Floats, random: np.random.Generator) -> SeasonNetwork:
    drawn = np.stack(draw_windows(chances, MAX_WINDOWS, random))
    (rows, months), repeats = np.unique(drawn, axis=1, return_inverse=True)
    chunks = [logs.windows(rows[part], months[part]) for part in _chunks(len(rows))]
    past = Windows(*map(torch.cat, zip(*chunks, strict=True)))
    targets = (logs.followed(rows, months) - past.last) / past.scale
    network = SeasonNetwork(past.traits.shape[1], targets.shape[1])

    def loss_at(step: int) -> torch.Tensor:
        batch = torch.from_numpy(random.choice(repeats, BATCH_WINDOWS))
        windows = Windows(*(part.index_select(0, batch) for part in past))
        quantiles = network(windows, INPUT_NOISE)
        # Errors count in units, so a miss off season matters less than one at the peak.
        size = windows.logs(quantiles.detach()[..., MEDIAN, None]) - windows.usual[..., None]
        return pinball_pull(quantiles, targets[batch], size.clip(-3, 1).exp())

    descend(network, loss_at, step_count(chances, MAX_STEPS), LEARNING_RATE, WEIGHT_DECAY)
    return network


def _quantiles(network: SeasonNetwork, logs: Logs, rows: Ints) -> Floats:
    windows = (logs.windows(rows[part], np.full(len(part), -1)) for part in _chunks(len(rows)))
    found = torch.cat([now.logs(network(now)) for now in windows]).double().exp().numpy()
    return (found - logs.offset[rows, None]).clip(0)


def _chunks(count: int) -> list[Ints]:
    return np.split(np.arange(count), range(CHUNK_WINDOWS, count, CHUNK_WINDOWS))
