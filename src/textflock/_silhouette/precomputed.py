"""Silhouettes from stored distances."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._arrays import Floats
from textflock._kernels import cluster_sums
from textflock._pairwise.matrix import DistanceMatrix, describe_distance
from textflock._silhouette.grouping import COST_A_CALL, Grouping


def checked_matrix(array: NDArray[Any]) -> DistanceMatrix:
    matrix = DistanceMatrix.of(array)
    if array.ndim == 2:
        _check_diagonal(array.diagonal())
    return matrix


def bad_distances(where: str | None) -> ValueError:
    if where is None:
        return ValueError("the sums of these distances overflow: scale them down")
    return ValueError(f"Negative values, NaN and infinity are not distances, but {where}")


def score_matrix(matrix: DistanceMatrix, groups: Grouping, n_threads: int) -> Floats:
    values, offsets, n = matrix.values, matrix.offsets, matrix.n

    def refuse_if(bad: bool) -> None:
        if bad:
            raise bad_distances(next(matrix.bad_entries(negative=True), None))

    def add_rows(start: int, stop: int, sums: Floats) -> None:
        rows = offsets[start:stop]
        refuse_if(cluster_sums.add_block(values, rows, start, 0, n, True, groups.labels, sums))

    def sums_of(start: int, stop: int) -> Floats:
        sums, labels = groups.new_sums(stop - start), groups.labels
        refuse_if(cluster_sums.add_matrix(matrix, start, stop, labels, sums))
        return sums

    if matrix.is_condensed and groups.can_mirror(any_size=True):
        scores = groups.score_by_mirroring(add_rows, 1, n_threads)
    else:
        scores = groups.score_in_blocks(sums_of, min(512, max(128, COST_A_CALL / n)), n_threads)
    refuse_if(bool(np.isnan(scores).any()))
    return scores


def score_sparse_matrix(matrix: Any, groups: Grouping, n_threads: int) -> Floats:
    """As in scikit-learn, an absent entry is a distance of 0."""
    from scipy.sparse import csr_array

    n, k = len(groups.labels), len(groups.sizes)
    if matrix.shape != (n, n):
        raise ValueError(f"precomputed distances must be square, not of shape {matrix.shape}")
    _check_diagonal(matrix.diagonal())
    if not (matrix.data.min(initial=0) >= 0 and np.isfinite(matrix.data.max(initial=0))):
        at = np.argmin(np.isfinite(matrix.data) & (matrix.data >= 0))
        row = int(np.searchsorted(matrix.indptr, at, side="right")) - 1
        raise bad_distances(describe_distance(row, matrix.indices[at], matrix.data[at]))
    membership = csr_array((np.ones(n), groups.labels, np.arange(n + 1)), shape=(n, k))

    def sums_of(start: int, stop: int) -> Floats:
        return np.asarray((matrix[start:stop] @ membership).toarray().T, np.float64)

    scores = groups.score_in_blocks(sums_of, COST_A_CALL / (1 + 4 * matrix.nnz / n), n_threads)
    if np.isnan(scores).any():
        raise bad_distances(None)
    return scores


def _check_diagonal(diagonal: NDArray[Any]) -> None:
    tolerance = 100 * np.finfo(diagonal.dtype).eps if diagonal.dtype.kind == "f" else 0
    if (wrong := np.abs(diagonal) > tolerance).any():
        i = wrong.argmax()
        raise ValueError(
            "The precomputed distance matrix contains non-zero elements on the diagonal, such as "
            f"{diagonal[i]} at ({i}, {i}). Use np.fill_diagonal(X, 0)."
        )
