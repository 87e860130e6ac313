"""Flat groups from a tree."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arguments import Whole, real_number, whole_number
from textflock._core.checks.arrays import as_numbers
from textflock._core.checks.ram import require_ram
from textflock._core.checks.trees import MergeTree
from textflock._core.public import public
from textflock._kernels import merge_trees
from textflock._kernels.arrays import Floats, Int64s, by_first_use


@public
def cut(
    Z: ArrayLike,
    n_clusters: Whole | Iterable[Whole] | None = None,
    *,
    height: float | Iterable[float] | None = None,
    min_size: int = 1,
) -> Int64s:
    """Labels for the groups of a linkage matrix, numbered from 0 in order of first appearance.

    Args:
        Z: The linkage matrix.
        n_clusters: Gives exactly this many groups. The last merges are undone, whatever their
            heights, so ties and inversions cannot change the count.
        height: Gives instead the largest groups that have no merge above this, as SciPy's
            `fcluster(Z, height, "distance")` does.
        min_size: The points of smaller groups are labelled -1. Such groups do not count towards
            `n_clusters`.

    Several values of `n_clusters` or of `height` give a column each.
    """
    tree = MergeTree.of(Z)
    min_size = whole_number("min_size", min_size, 1, tree.n)
    if n_clusters is not None and height is not None:
        raise ValueError("give n_clusters or height, not both")
    if n_clusters is None and height is None:
        raise ValueError(f"without a height, n_clusters must be a whole number from 1 to {tree.n}")
    given = n_clusters if height is None else height
    wanted = given.tolist() if isinstance(given, np.ndarray) else given
    values = list(wanted) if isinstance(wanted, Iterable) else [wanted]
    require_ram(8 * tree.n * len(values), f"cutting {tree.n:,} points {len(values):,} times")
    if height is None:
        counts = [whole_number("n_clusters", value, 1, tree.n) for value in values]
        labels = _cut_by_count(tree, counts, min_size)
    else:
        limits = [real_number("height", value) for value in values]
        labels = _cut_by_height(tree, as_numbers("Z", Z)[:, 2].astype(float), limits, min_size)
    return labels.T if isinstance(wanted, Iterable) else labels[0]


def _cut_by_count(tree: MergeTree, counts: list[int], min_size: int) -> Int64s:
    n = tree.n
    # Undoing a merge adds at most one large group, so every count up to the greatest occurs.
    large = tree.sizes >= min_size
    gained = large[tree.children].sum(axis=1) - large[n:]
    most_so_far = np.maximum.accumulate(np.cumsum(np.append(1, gained[::-1])))
    if max(counts, default=1) > most_so_far[-1]:
        raise ValueError(
            f"no cut of this tree has {max(counts)} groups of at least {min_size} points: "
            f"the most is {most_so_far[-1]}"
        )
    labels, work = np.empty((len(counts), n), np.int64), np.empty((2, 2 * n), np.int64)
    for row, undone in zip(labels, np.searchsorted(most_so_far, counts), strict=True):
        merge_trees.label_groups(tree.children, tree.sizes, n - 1 - undone, min_size, work, row)
    return labels


def _cut_by_height(tree: MergeTree, heights: Floats, limits: list[float], min_size: int) -> Int64s:
    if (missing := np.isnan(heights)).any():
        raise ValueError(f"the height in row {missing.argmax()} of Z is NaN")
    n, labels = tree.n, np.empty((len(limits), tree.n), np.int64)
    # In the order of the leaves, each merge closes the gap before its second child's first point.
    gaps, firsts = tree.starts[tree.children[:, 1]], tree.starts[n:]
    for row, limit in zip(labels, limits, strict=True):
        is_open = np.zeros(n, bool)
        is_open[gaps] = heights > limit
        # After an inversion, a low merge is undone for the sake of a higher one inside it.
        opened = np.cumsum(is_open)
        is_open[gaps] = opened[firsts + tree.sizes[n:] - 1] > opened[firsts]
        groups = np.cumsum(is_open)[tree.starts[:n]]
        large = np.bincount(groups)[groups] >= min_size
        row[:] = -1
        row[large] = by_first_use(groups[large])[0]
    return labels
