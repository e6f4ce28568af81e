"""What the pooled quantile networks share: their examples, ordered outputs and training."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.special import ndtri

from pharma_batch.arrays import Flags, Floats, Ints, divide, known_mean
from pharma_batch.models.contract import Prediction
from pharma_batch.models.pooled_training import Adam, tensor
from pharma_batch.models.spread import bounded_tail, mean_of_quantiles
from pharma_batch.outlook import LEVELS, MEDIAN

FEWEST_WINDOWS = 24
BATCH_WINDOWS = 256
EPOCHS = 8
WARM_UP_STEPS = 20
TAIL_PEAKS = 1.5  # how far past the median the upper tail may reach, in the series' best months
PEAK_MONTHS = 36
GAPS = len(LEVELS) - 1

_GAP, _LEVEL = np.indices((GAPS, len(LEVELS)))
_OUTWARDS = tensor(((_GAP < _LEVEL) * 1.0 - (_GAP < MEDIAN)) * np.diff(ndtri(LEVELS))[:, None])
_LEVELS = tensor(LEVELS)


def window_chances(history: Floats, usable: Flags, size_power: float, recency: float) -> Floats:
    """(series, months - 1): `usable` months with a known next one; large and recent ones first."""
    # Size so far, not size in the end, which would favour the months before a surge.
    size = np.fmax.accumulate(np.nan_to_num(history[:, :-1]), axis=1) ** size_power
    age = np.arange(history.shape[1] - 1)[::-1]
    chances = (usable[:, :-1] & np.isfinite(history[:, 1:])) * recency**age
    chances *= 1 + divide(size, known_mean(size.ravel()))
    return divide(chances, chances.sum())


def draw_windows(chances: Floats, most: int, random: np.random.Generator) -> tuple[Ints, Ints]:
    """The series and last months of the windows to learn from."""
    count = min(most, 4 * int(np.count_nonzero(chances)))
    return np.divmod(random.choice(chances.size, count, p=chances.ravel()), chances.shape[1])


def step_count(chances: Floats, most: int) -> int:
    return min(most, WARM_UP_STEPS + EPOCHS * int(np.count_nonzero(chances)) // BATCH_WINDOWS)


def horizon_curves(horizon: int) -> torch.Tensor:
    """(horizon, 3). Outputs weight these, so a far month with few examples follows near ones."""
    steps = np.arange(1.0, horizon + 1)[:, None]
    return tensor(np.hstack([steps**0, 0.5 ** (steps - 1), np.log(steps) / 2]))


def offsets(gaps: torch.Tensor, curves: torch.Tensor) -> torch.Tensor:
    """(cases, horizon, LEVELS) ordered distances from the median, for (cases, 3 * GAPS) outputs.

    Outputs of zero give a normal spread that widens with the horizon.
    """
    gaps = torch.einsum("hc,bcg->bhg", curves, gaps.view(len(gaps), 3, GAPS))
    widening = 1.3 * torch.arange(1.0, len(curves) + 1)[:, None] ** 0.2
    return (torch.nn.functional.softplus(gaps) * widening) @ _OUTWARDS


def pinball_pull(
    quantiles: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor
) -> torch.Tensor:
    """A number with the gradient of the weighted pinball loss; unknown targets add nothing."""
    slope = ((quantiles > targets[..., None]).float() - _LEVELS) * weights
    return (quantiles * slope * targets.isfinite()[..., None]).sum() / len(quantiles)


def descend(
    network: torch.nn.Module,
    loss_at: Callable[[int], torch.Tensor],
    steps: int,
    learning_rate: float,
    weight_decay: float,
) -> None:
    optimiser = Adam(network.parameters(), weight_decay)
    for step in range(steps):
        share = min(1, (step + 1) / WARM_UP_STEPS) * (1 - step / steps)
        optimiser.step(loss_at(step), learning_rate * share)
    network.requires_grad_(False)


def with_bounded_tail(quantiles: Floats, history: Floats) -> Prediction:
    quantiles = bounded_tail(quantiles, history[:, -PEAK_MONTHS:], TAIL_PEAKS)
    return Prediction(mean_of_quantiles(quantiles), quantiles)
