"""Silhouettes from stored distances."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import cluster_sums
from textflock._kernels.arrays import Floats, Labels
from textflock._vectors.pairwise.checks import OVERFLOW, bad_distance, bad_entry, diagonal_fault
from textflock._vectors.pairwise.matrix import DistanceMatrix, require_square, triangle_spans
from textflock._vectors.pairwise.rows import membership
from textflock._vectors.silhouette.groups import block_height, new_sums

COST_A_CALL = 1 << 22  # in distances read, which makes a few milliseconds
_SUMS_A_CALL = 1 << 17
_SUMS_IN_ALL = 1 << 24
_FEW_SUMS, _POINTS_A_CLUSTER = 1 << 18, 32


def check_matrix(array: NDArray[Any]) -> DistanceMatrix:
    matrix = DistanceMatrix.of(array)
    if array.ndim == 2:
        _check_diagonal(array.diagonal())
    return matrix


def score_matrix(matrix: DistanceMatrix, labels: Labels, sizes: Floats, n_threads: int) -> Floats:
    n, k = matrix.n, len(sizes)

    def add_rows(start: int, stop: int, sums: Floats, mirror: bool = False) -> Floats:
        if cluster_sums.add_matrix(matrix, start, stop, mirror, labels, sums):
            raise bad_distance(matrix, below=0)
        return sums

    # Mirroring reads a condensed matrix once, but needs sums for all the points at a time.
    if matrix.is_condensed and (n * k <= _FEW_SUMS or _POINTS_A_CLUSTER * k <= n):
        scores = score_sums(_sum_by_mirroring(add_rows, n, k, n_threads), labels, sizes)
    else:
        scores = _score_blocks(
            lambda start, stop: add_rows(start, stop, new_sums(k, stop - start)),
            min(512, max(128, COST_A_CALL / n)),
            labels,
            sizes,
            n_threads,
        )
    if np.isnan(scores).any():
        raise bad_distance(matrix, below=0)
    return scores


def score_sparse_matrix(matrix: Any, labels: Labels, sizes: Floats, n_threads: int) -> Floats:
    """As in scikit-learn, an absent entry is a distance of 0."""
    require_square(matrix)
    _check_diagonal(matrix.diagonal())
    if not (matrix.data.min(initial=0) >= 0 and np.isfinite(matrix.data.max(initial=0))):
        at = np.argmin(np.isfinite(matrix.data) & (matrix.data >= 0))
        row = int(np.searchsorted(matrix.indptr, at, side="right")) - 1
        raise bad_entry(row, matrix.indices[at], matrix.data[at])
    by_cluster = membership(labels, len(sizes)).T

    def sums_of(start: int, stop: int) -> Floats:
        return np.asarray((matrix[start:stop] @ by_cluster).toarray().T, np.float64)

    most = COST_A_CALL / (1 + 4 * matrix.nnz / len(labels))
    scores = _score_blocks(sums_of, most, labels, sizes, n_threads)
    if np.isnan(scores).any():
        raise ValueError(OVERFLOW)
    return scores


def score_sums(sums: Floats, labels: Labels, sizes: Floats) -> Floats:
    """Silhouettes from sums[cluster, point]; NaN where a sum is not finite."""
    scores = np.empty(len(labels))
    cluster_sums.score_points(sums, labels, sizes, scores)
    return scores


def _score_blocks(
    sums_of: Callable[[int, int], Floats],
    most: float,
    labels: Labels,
    sizes: Floats,
    n_threads: int,
) -> Floats:
    """`sums_of(start, stop)` gives the whole sums of those points, which are at `most` so many."""

    def score(part: tuple[int, int]) -> Floats:
        return score_sums(sums_of(*part), labels[slice(*part)], sizes)

    parts = spans(len(labels), block_height(min(most, _SUMS_A_CALL / len(sizes))))
    return np.concatenate(run_tasks(score, parts, n_threads))


def _sum_by_mirroring(
    add_rows: Callable[[int, int, Floats, bool], object], n: int, k: int, n_threads: int
) -> Floats:
    """The stripes do not depend on the number of threads, and so neither does the rounding."""
    worthwhile = 1 + n * n // (COST_A_CALL // 2)
    affordable = max(2, min(16, n // (64 * k), _SUMS_IN_ALL // (n * k)))
    height = max(64, block_height(COST_A_CALL / n))

    def add_stripe(stripe: tuple[int, int]) -> Floats:
        sums = new_sums(k, n)
        for start in range(*stripe, height):
            stop_if_cancelled()
            add_rows(start, min(start + height, stripe[1]), sums, True)
        return sums

    stripes = triangle_spans(n, max(1, min(worthwhile, affordable) & ~1))
    total, *others = run_tasks(add_stripe, stripes, n_threads)
    with np.errstate(over="ignore", invalid="ignore"):
        for sums in others:
            total += sums
    return total


def _check_diagonal(diagonal: NDArray[Any]) -> None:
    """With scikit-learn's tolerance, which takes no notice of the other entries."""
    slack = 100 * np.finfo(diagonal.dtype).eps if diagonal.dtype.kind == "f" else 0
    if fault := diagonal_fault(diagonal, slack):
        raise ValueError(fault)
