"""The number of clusters, the numbers that they get, and seeds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.arguments import Seed, generator, whole_number
from textflock._kernels.arrays import Labels, inverse_of


def cluster_count(n_clusters: object, n_rows: int) -> int:
    k = whole_number("n_clusters", n_clusters, 1)
    if k > n_rows:
        raise ValueError(f"n_clusters={k} is more than there are to cluster (n_samples={n_rows})")
    return k


def draw_seed(random_state: Seed) -> int:
    return int(generator(random_state).integers(2**32))


def by_size(labels: Labels, weights: NDArray[Any] | None = None) -> Labels:
    """A new number for each cluster: 0 for the largest, and so on."""
    return inverse_of(np.argsort(-np.bincount(labels, weights), kind="stable")).astype(np.int64)


def close_up(labels: Labels) -> Labels:
    """Without the numbers that nothing has. For small ones, this is quicker than `np.unique`."""
    used = np.zeros(labels.max(initial=0) + 1, bool)
    used[labels] = True
    return (np.cumsum(used, dtype=np.int64) - 1)[labels]


def number_by_size(labels: Labels) -> Labels:
    """The labels under those numbers. -1 stays."""
    return np.append(by_size(labels[labels >= 0]), -1)[labels]
