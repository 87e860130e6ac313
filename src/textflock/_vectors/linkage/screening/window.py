"""Many merges at once where rounds would make one each, as when one cluster takes in the rest.

The clusters that may merge lowest are linked by a small matrix. Its merges are true up to the least
value that any other cluster could have.
"""

import numpy as np

from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels import reciprocal_pairs
from textflock._kernels.arrays import Floats, Int64s, linked_groups, offsets_of
from textflock._vectors.linkage.screening.remainder import merge_matrix
from textflock._vectors.linkage.ties import TieWatch
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.pairwise.matrix import DistanceMatrix

_FEATURES_A_TASK = 1 << 22


def merge_window(
    clusters: PointClusters, slots: Int64s, most: float, watch: TieWatch | None, n_threads: int
) -> tuple[Floats, Int64s]:
    """Makes the merges among `slots` up to `most`. Returns them, and the clusters that grew."""
    matrix = DistanceMatrix.empty(len(slots), np.float64)
    matrix.values[:] = measured_values(
        clusters, slots[np.column_stack(np.triu_indices(len(slots), 1))], n_threads
    )
    merges = merge_matrix(matrix, clusters, slots, watch, n_threads, most)
    ends = np.searchsorted(slots, merges[:, :2])
    groups, heights = linked_groups(ends[:, 0], ends[:, 1], len(slots)), np.zeros(len(slots))
    np.maximum.at(heights, groups[ends[:, 0]], merges[:, 2])
    members = np.flatnonzero(np.bincount(groups)[groups] > 1)
    members = members[np.argsort(groups[members], kind="stable")]
    # A centre and a spread do not depend on the order of the merges, so members join in pairs.
    while (same := groups[members[1:]] == groups[members[:-1]]).any():
        starts = offsets_of(np.bincount(groups[members]))[groups[members[:-1]]]
        firsts = np.flatnonzero(same & ((np.arange(len(same)) - starts) % 2 == 0))
        pairs = clusters.larger_first(slots[members[firsts[:, None] + np.arange(2)]])
        clusters.merge(pairs, measured_values(clusters, pairs, n_threads), n_threads)
        members = members[clusters.parents[slots[members]] == slots[members]]
    clusters.heights[slots[members]] = heights[groups[members]]
    return merges, slots[members]


def measured_values(clusters: PointClusters, pairs: Int64s, n_threads: int) -> Floats:
    values = np.empty(len(pairs))

    def measure(span: tuple[int, int]) -> None:
        reciprocal_pairs.measure_pairs(clusters, pairs[slice(*span)], values[slice(*span)])

    run_tasks(measure, spans(len(pairs), 1 + _FEATURES_A_TASK // (clusters.width + 64)), n_threads)
    return values
