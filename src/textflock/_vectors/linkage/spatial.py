"""Single and Ward linkage in few dimensions, on a k-d tree.

Points are distinct, finite rows of float64, with magnitudes under 1e140. Distances are Euclidean.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from textflock._core.execution.progress import progress
from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels.arrays import Floats, Int64s, Reals
from textflock._kernels.kd_boruvka import Boruvka
from textflock._kernels.kd_order import LEAF_SIZE
from textflock._kernels.kd_ward import WardClusters
from textflock._vectors.linkage.merging import prims_merges
from textflock._vectors.neighbours.kd_trees import (
    in_tree_order,
    number_rows,
    over_leaves,
    suits_tree,
)
from textflock._vectors.pairwise.points import is_plain_scale, largest_magnitude

_REBUILD_AT = 0.6  # the share of a tree's clusters that is left when a new tree pays
_POOR_ROUND = 0.03  # a round that merges a smaller share of the clusters is slower than chains
# The crowds at which a k-d tree took as long as the screen, on Gaussian clusters.
_MOST_CROWD = {"single": 2000, "ward": 800}


class _TooManyTies(Exception):
    """Listing them all would take more than linear memory."""


def suits_index(X: Reals, distinct: Int64s, method: str) -> bool:
    """Whether a k-d tree of these rows is a better bet than comparing all pairs."""
    if method not in _MOST_CROWD or (method == "ward" and not is_plain_scale(largest_magnitude(X))):
        return False
    return suits_tree(X, distinct, _MOST_CROWD[method])


def spatial_edges(points: Floats, n_threads: int, squared: bool = False) -> tuple[Int64s, Floats]:
    """Pairs of points, and their distances with SciPy's bits, as `tree_of_edges` takes them.

    `points` must keep the order of the rows that they came from.
    """
    if len(points) < 2:
        return np.empty((0, 2), np.int64), np.empty(0)
    try:
        parts = _shortest_edges(points, n_threads, squared)
    except _TooManyTies:
        parts = []
    pairs, lengths = zip(*parts or [_prims_path(points, squared, n_threads)], strict=True)
    return np.concatenate(pairs), np.concatenate(lengths)


def _shortest_edges(points: Floats, n_threads: int, squared: bool) -> list[tuple[Int64s, Floats]]:
    n, d = points.shape
    forest = Boruvka(in_tree_order(number_rows(points), n_threads), squared)
    most, counts = (16 + 8 * d) * n, list[int]()

    def collect(start: int, stop: int) -> tuple[Int64s, Floats]:
        room = (stop - start) * LEAF_SIZE
        while True:
            pairs, lengths = np.empty((room, 2), np.int64), np.empty(room)
            count = forest.collect(start, stop, pairs, lengths, most, stop_if_cancelled)
            if count < 0 or sum(counts) + count > most:
                raise _TooManyTies
            if count <= room:
                counts.append(count)
                return pairs[:count].copy(), lengths[:count].copy()
            room = count

    parts = []
    with progress("Spanning tree", n - 1) as advance:
        while (before := forest.n_components) > 1:
            over_leaves(forest.refresh, n, n_threads)
            over_leaves(partial(forest.search, poll=stop_if_cancelled), n, n_threads)
            forest.choose()
            parts += over_leaves(collect, n, n_threads)
            forest.merge()
            advance(before - forest.n_components)
    return parts


def _prims_path(points: Floats, squared: bool, n_threads: int) -> tuple[Int64s, Floats]:
    """Each point, joined at its key to the one before it in Prim's order. That replays as itself.

    It takes quadratic time, and is for groups so tight that their distances round to one value.
    """
    merges = prims_merges(points, "sqeuclidean" if squared else "euclidean", n_threads)
    return merges[:, :2].astype(np.int64), merges[:, 2]


def spatial_ward(points: Floats, weights: Floats, n_threads: int) -> tuple[Floats, bool]:
    """Ward's merges, for `as_linkage`, where a positive weight stands for that many copies.

    Also whether a cluster that merged had a second neighbour as near, to a relative 1e-12.
    """
    n, d = points.shape
    merges, tied = np.empty((n - 1, 4)), False
    # Weights of at most 1 cannot overflow a cost. A power of 4 changes no digit of a height.
    exponent = (math.frexp(weights.max())[1] + 1) // 2
    rows, details = number_rows(points), np.zeros((n, 3 + d))
    details[:, 0], details[:, 1] = rows[:, d], np.ldexp(weights, -2 * exponent).clip(1e-300)
    with progress("Merging", n - 1) as advance:
        while (count := len(rows)) > 1:
            clusters = WardClusters(count, d, merges[n - count :])
            in_tree_order(rows, n_threads)
            over_leaves(partial(clusters.load, rows=rows, details=details), count, n_threads)
            _merge_some(clusters, count, n_threads, advance)
            rows, details = rows[: count - clusters.n_merges], details[: count - clusters.n_merges]
            clusters.unload(rows, details)
            tied |= clusters.tied
            del clusters  # before the next takes its memory
    merges[:, 2] *= 2.0**exponent
    return merges, tied


def _merge_some(
    clusters: WardClusters, n: int, n_threads: int, advance: Callable[[int], None]
) -> None:
    """Merges until the tree is worth building anew."""
    enough, poor = n - max(1, int(n * _REBUILD_AT)), False
    while (done := clusters.n_merges) < enough:
        over_leaves(clusters.fit_leaves, n, n_threads)
        clusters.fit_branches()
        if poor:
            clusters.follow_chains(enough, stop_if_cancelled)
        else:
            over_leaves(partial(clusters.search, poll=stop_if_cancelled), n, n_threads)
            clusters.merge_pairs()
            poor = clusters.n_merges - done < _POOR_ROUND * n
        advance(clusters.n_merges - done)
