"""Ward, average and complete linkage of distinct rows: rounds of merges, and then the remainder."""

import math
from typing import Any

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.checks.ram import fits_in_ram, fits_when_idle
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels import inversions, merge_trees
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.linkage.jobs import TreeJob, warn_of_ties
from textflock._vectors.linkage.screening.remainder import merge_remainder
from textflock._vectors.linkage.screening.rounds import Rounds
from textflock._vectors.linkage.ties import MatrixWantedError, TieWatch
from textflock._vectors.neighbours.approximation import Approximation
from textflock._vectors.neighbours.clusters import MergeCost, PointClusters
from textflock._vectors.neighbours.scaling import scale_dense, scale_sparse
from textflock._vectors.pairwise.rows import Rows

_MOST_LEFT = 17_300  # clusters, whose matrix takes 1.2 GB
_ENTRIES_A_POINT = 1500  # of that matrix, which so grows no faster than the input
# The work that rounds may yet take, in measured distances: so many a point, and a share of n^2,
# which is about what a matrix would take.
_GAPS_A_POINT, _PATIENCE = 400, 1 / 10
_COSINE_ROUNDING = 2e-14  # of twice 1 - cosine, as other programs compute it


def screen_merges(job: TreeJob, X: Rows, distinct: Int64s, weights: Floats) -> Floats:
    """Rows (point, point, height, _), each after the merges that it rests on."""
    method, metric = job.method, job.metric
    cost: MergeCost = "ward" if method == "ward" else "farthest"
    if method == "average":
        cost = "mean" if metric == "euclidean" else "mean square"
    rows, scale = scale_sparse(X, metric) if is_sparse(X) else scale_dense(X, metric)
    # Weights near 1 keep the screen within float32's range. A power of 4 changes no digit.
    exponent = math.frexp(weights[distinct].max())[1] // 2
    clusters = PointClusters(rows, distinct, np.ldexp(weights, -2 * exponent), cost)
    watch = TieWatch(_COSINE_ROUNDING if metric == "cosine" else 0) if job.scipys_ties else None
    n, means = len(distinct), (watch, job.n_threads, job.client)
    enough = 1 if clusters.by_centres else min(_MOST_LEFT, math.isqrt(2 * _ENTRIES_A_POINT * n))
    parts, n_approximate = (
        _merge_in_rounds(clusters, enough, *means, job.approximation) if n > enough else ([], 0)
    )
    if len(clusters.alive) > 1:
        parts.append(merge_remainder(rows, clusters, *means))
    merges = np.concatenate(parts)
    if job.approximation is not None and n_approximate:
        highest = max(part[:, 3].max(initial=0) for part in parts[:n_approximate])
        del parts
        merges, highest_mended = _mended(clusters, merges)
        n_above = np.count_nonzero(merges[:, 2] > max(highest, highest_mended))
        job.approximation.n_exact_merges = int(n_above)
    values = merges[:, 2]
    if watch is not None:
        watch.compare_heights(values)
    with np.errstate(over="ignore"):
        if metric == "euclidean" or cost == "ward":
            values[:] = (values if cost == "mean" else np.sqrt(values)) / scale
        else:
            values[:] = values / 2 if metric == "cosine" else values / scale / scale
        values *= 2.0**exponent if cost == "ward" else 1
    return merges


def _merge_in_rounds(
    clusters: PointClusters,
    enough: int,
    watch: TieWatch | None,
    n_threads: int,
    client: Any,
    approximation: Approximation | None,
) -> tuple[list[Floats], int]:
    """Rounds are slow where one cluster takes in the rest one by one. A matrix is not."""
    n, rounds = len(clusters.alive), Rounds(clusters, watch, n_threads, client, approximation)
    patience = _PATIENCE * n * n + _GAPS_A_POINT * n
    with progress("Merging", n - 1) as advance:
        while not rounds.run(enough, patience, advance):
            room = 8 * len(clusters.alive) ** 2  # the matrix takes half of that
            if clusters.cost != "ward" and fits_when_idle(room):
                if fits_in_ram(room):
                    rounds.leave_in_order()
                    break
                warn_of_ties(len(clusters.alive))
            if watch is not None:
                raise MatrixWantedError
            patience *= 2
    return rounds.merges, rounds.n_approximate


def _mended(clusters: PointClusters, merges: Floats) -> tuple[Floats, float]:
    """With true values for heights, none below one that it rests on. Also the top that moved."""
    slots, numbers = clusters.points, np.empty(len(clusters.weights))
    numbers[slots] = np.arange(len(slots))
    merges[:, :2], merges[:, 2] = numbers[merges[:, :2].astype(np.int64)], merges[:, 3]
    merge_trees.name_clusters(merges)
    highest = inversions.mend(clusters, slots, merges, stop_if_cancelled)
    # Smaller clusters first, and so each after its parts. Any point of a part can name it.
    order = np.argsort(merges[:, 3], kind="stable")
    inversions.name_by_points(merges, order, slots)
    return merges[order], highest
