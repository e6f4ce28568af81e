"""What panel_net sees of a series' peers."""

import numpy as np
from scipy.signal import lfilter
from scipy.sparse import coo_array

from pharma_batch.arrays import Floats, divide, fill_gaps, known_mean
from pharma_batch.metrics import typical_change
from pharma_batch.models.contract import Problem
from pharma_batch.structure.peers import group_peers


def peer_movements(problem: Problem) -> Floats:
    """(series, months, 8): quick and slow movement of its SKU, class, location and neighbours.

    The market's own movement is left out: it would only tell the network which month it is.
    """
    history = problem.history
    filled = fill_gaps(history)
    fast, medium, slow = (
        lfilter([gain], [1, gain - 1], filled - filled[:, :1]) for gain in (0.8, 0.3, 0.1)
    )
    edges = problem.graphs.correlation
    links = coo_array((edges.weight, (edges.source, edges.target)), shape=(len(history),) * 2)
    links = (links + links.T).tocsr()
    columns = []
    for movement in (fast - medium, medium - slow):
        movement = np.arcsinh(divide(movement, typical_change(history)[:, None]))
        movement[np.isnan(history)] = np.nan
        movement -= known_mean(movement, axis=0)
        for group in problem.groups.T:
            others = np.bincount(group)[group, None] - 1
            peers = np.nan_to_num(group_peers(movement, np.ones((len(group), 1)), group))
            columns.append(peers * others / (others + 3) * (group.max() > 0))
        columns.append(links @ np.nan_to_num(movement) / (abs(links).sum(axis=1)[:, None] + 3))
    return 2 * np.stack(columns, axis=-1, dtype=np.float32)


def standing_among_peers(problem: Problem) -> Floats:
    """(series, months, 2): its log level over its SKU's elsewhere, then allowing for its location.

    A noisy series far from its peers tends to come back towards them.
    """
    history, alike = problem.history, np.ones((len(problem.history), 1))
    level = np.log(_running_mean(history, 0.8) + 0.1 * _running_mean(history, 0.97) + 0.1)
    over_sku = level - group_peers(level, alike, problem.groups[:, 0])
    over_both = over_sku - group_peers(over_sku, alike, problem.groups[:, 2])
    return np.nan_to_num(np.stack([over_sku, over_both], axis=-1, dtype=np.float32)) / 1.5


def _running_mean(history: Floats, decay: float) -> Floats:
    total, count = lfilter([1], [1, -decay], [np.nan_to_num(history), np.isfinite(history)])
    return divide(total, count, np.nan)
