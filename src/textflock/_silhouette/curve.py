"""The silhouette at every cut of a tree."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from textflock._execution.threads import run_tasks, spans, stop_if_cancelled, thread_count
from textflock._kernels import cluster_sums
from textflock._kernels.arrays import Floats
from textflock._pairwise.checks import bad_distance
from textflock._silhouette.precomputed import checked_matrix
from textflock._silhouette.sums import AVERAGES, COST_A_CALL, Average, block_height
from textflock._validation.arguments import one_of
from textflock._validation.arrays import as_numbers
from textflock._validation.trees import MergeTree

_MOST_STRIPES = 32


def silhouette_curve(
    distances: ArrayLike, Z: ArrayLike, *, average: Average = "samples", n_jobs: int | None = None
) -> Floats:
    """The silhouette score of `cut(Z, k)` for every k, in about n^2 work.

    `distances` is square or condensed, and `average` is as in `silhouette_score`. Entry [k - 1] of
    the result is the score at k clusters: NaN at k = 1, and 0 at k = n.
    """
    by_clusters = one_of("average", average, AVERAGES) == "clusters"
    n_threads, tree = thread_count(n_jobs), MergeTree.of(Z)
    matrix, n = checked_matrix(as_numbers("distances", distances)), tree.n
    if matrix.n != n:
        raise ValueError(f"the distances are between {matrix.n} points, but Z joins {n}")
    if n == 1:
        return np.array([np.nan])
    height = block_height(COST_A_CALL / n)

    def score_stripe(stripe: tuple[int, int]) -> Any:
        totals = np.zeros((n, 4))
        for start in range(*stripe, height):
            stop_if_cancelled()
            part = start, min(start + height, stripe[1])
            if cluster_sums.score_cuts(matrix, tree, by_clusters, *part, totals):
                raise bad_distance(matrix, below=0)
        return totals[:, 0] + totals[:, 1] + totals[:, 2] + totals[:, 3]

    stripes = spans(n, block_height(max(n / _MOST_STRIPES, COST_A_CALL / 8 / n)))
    curve: Floats = np.sum(run_tasks(score_stripe, stripes, n_threads), axis=0)
    curve /= np.arange(1, n + 1) if by_clusters else n
    curve[0] = np.nan
    return curve
