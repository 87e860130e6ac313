"""Flat groups from a tree."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from textflock._kernels import merge_trees
from textflock._kernels.arrays import Int64s
from textflock._validation.arguments import Whole, whole_number
from textflock._validation.memory import require_memory
from textflock._validation.trees import MergeTree


def cut(Z: ArrayLike, n_clusters: Whole | Iterable[Whole], *, min_size: int = 1) -> Int64s:
    """Labels for exactly `n_clusters` groups, numbered from 0 in order of first appearance.

    The last merges of the linkage matrix `Z` are undone, whatever their heights, so ties and
    inversions cannot change the count. Several values of `n_clusters` give a column each.

    With `min_size`, merges are undone until `n_clusters` groups have at least that many points.
    The points of smaller groups are labelled -1.
    """
    tree = MergeTree.of(Z)
    n, min_size = tree.n, whole_number("min_size", min_size, 1, tree.n)
    wanted = n_clusters.tolist() if isinstance(n_clusters, np.ndarray) else n_clusters
    counts = [
        whole_number("n_clusters", count, 1, n)
        for count in (wanted if isinstance(wanted, Iterable) else [wanted])
    ]
    # Undoing a merge adds at most one large group, so every count up to the greatest occurs.
    large = tree.sizes >= min_size
    gained = large[tree.children].sum(axis=1) - large[n:]
    most_so_far = np.maximum.accumulate(np.cumsum(np.append(1, gained[::-1])))
    if max(counts, default=1) > most_so_far[-1]:
        raise ValueError(
            f"no cut of this tree has {max(counts)} groups of at least {min_size} points: "
            f"the most is {most_so_far[-1]}"
        )
    require_memory(8 * n * len(counts), f"cutting {n:,} points {len(counts):,} times")
    labels, work = np.empty((len(counts), n), np.int64), np.empty((2, 2 * n), np.int64)
    for row, undone in zip(labels, np.searchsorted(most_so_far, counts), strict=True):
        merge_trees.label_groups(tree.children, tree.sizes, n - 1 - undone, min_size, work, row)
    return labels.T if isinstance(wanted, Iterable) else labels[0]
