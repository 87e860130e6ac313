"""Silhouettes from stored distances."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._kernels import cluster_sums
from textflock._kernels.arrays import Floats
from textflock._vectors.pairwise.checks import OVERFLOW, bad_distance, bad_entry, diagonal_fault
from textflock._vectors.pairwise.matrix import DistanceMatrix, require_square
from textflock._vectors.pairwise.rows import membership
from textflock._vectors.silhouette.sums import COST_A_CALL, Clusters


def check_matrix(array: NDArray[Any]) -> DistanceMatrix:
    matrix = DistanceMatrix.of(array)
    if array.ndim == 2:
        _check_diagonal(array.diagonal())
    return matrix


def score_matrix(matrix: DistanceMatrix, clusters: Clusters, n_threads: int) -> Floats:
    values, offsets, n = matrix.values, matrix.offsets, matrix.n

    def refuse_if(bad: bool) -> None:
        if bad:
            raise bad_distance(matrix, below=0)

    def add_rows(start: int, stop: int, sums: Floats) -> None:
        rows = offsets[start:stop]
        refuse_if(cluster_sums.add_block(values, rows, start, 0, n, True, clusters.labels, sums))

    def sums_of(start: int, stop: int) -> Floats:
        sums, labels = clusters.new_sums(stop - start), clusters.labels
        refuse_if(cluster_sums.add_matrix(matrix, start, stop, labels, sums))
        return sums

    if matrix.is_condensed and clusters.can_mirror(any_size=True):
        scores = clusters.score_by_mirroring(add_rows, 1, n_threads)
    else:
        scores = clusters.score_in_blocks(sums_of, min(512, max(128, COST_A_CALL / n)), n_threads)
    refuse_if(bool(np.isnan(scores).any()))
    return scores


def score_sparse_matrix(matrix: Any, clusters: Clusters, n_threads: int) -> Floats:
    """As in scikit-learn, an absent entry is a distance of 0."""
    n, k = len(clusters.labels), len(clusters.sizes)
    require_square(matrix)
    _check_diagonal(matrix.diagonal())
    if not (matrix.data.min(initial=0) >= 0 and np.isfinite(matrix.data.max(initial=0))):
        at = np.argmin(np.isfinite(matrix.data) & (matrix.data >= 0))
        row = int(np.searchsorted(matrix.indptr, at, side="right")) - 1
        raise bad_entry(row, matrix.indices[at], matrix.data[at])
    by_cluster = membership(clusters.labels, k).T

    def sums_of(start: int, stop: int) -> Floats:
        return np.asarray((matrix[start:stop] @ by_cluster).toarray().T, np.float64)

    scores = clusters.score_in_blocks(sums_of, COST_A_CALL / (1 + 4 * matrix.nnz / n), n_threads)
    if np.isnan(scores).any():
        raise ValueError(OVERFLOW)
    return scores


def _check_diagonal(diagonal: NDArray[Any]) -> None:
    """With scikit-learn's tolerance, which takes no notice of the other entries."""
    slack = 100 * np.finfo(diagonal.dtype).eps if diagonal.dtype.kind == "f" else 0
    if fault := diagonal_fault(diagonal, slack):
        raise ValueError(fault)
