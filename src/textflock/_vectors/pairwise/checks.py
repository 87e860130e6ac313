"""What a matrix of distances must be, and the one pass over it that checks it.

It is square or condensed, finite, symmetric, nowhere negative and 0 on its diagonal, all to within
rounding. `require_distances` holds a matrix to all of that. `linkage` and the silhouettes must
accept what SciPy and scikit-learn accept, so they take the parts that apply: see docs/switching.md.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels import matrix_scan
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.pairwise.matrix import DistanceMatrix, triangle_spans

OVERFLOW = "sums or differences of these distances overflow: scale them down"

_ROUNDING = 1e-5  # of the largest distance: more than working in float32 leaves
_NOISE = 1e-14  # what is left where every distance should be 0
_ENTRIES_A_TASK = 1 << 21


class BadDistanceError(ValueError):
    """A distance is negative, NaN or infinite."""


class MatrixScan(NamedTuple):
    neighbours: Int64s  # each point's first nearest among the later points
    limit: float  # every distance below this is in `pairs` and `lengths`
    pairs: Int64s
    lengths: Floats
    least: float  # or 0, if none is below that
    slack: float  # what rounding may have done to a square matrix's entries
    symmetric: bool  # square, and to the last bit


def require_distances(array: NDArray[Any]) -> None:
    matrix = DistanceMatrix.of(array)
    scan = scan_matrix(matrix, 1)
    if scan.least < -scan.slack:
        raise bad_distance(matrix, below=-scan.slack)
    if fault := diagonal_fault(matrix.diagonal(), scan.slack):
        raise ValueError(fault)


def scan_matrix(
    matrix: DistanceMatrix, n_threads: int, limit: float = -math.inf, most_listed: int = 0
) -> MatrixScan:
    """Refuses a matrix that is not finite or not symmetric, and notes what else it shows.

    On the way it lists the distances below `limit`, unless there are more than `most_listed`.
    """
    n = matrix.n
    neighbours, distances = np.zeros(n, np.int64), np.zeros(n)
    parts = triangle_spans(n, 1 + n * n // 2 // _ENTRIES_A_TASK)
    room = most_listed // len(parts)

    def read(part: tuple[int, int]) -> tuple[Int64s, Floats, bool]:
        pairs, lengths = np.empty((room, 2), np.int64), np.empty(room)
        count = matrix_scan.scan_rows(
            matrix.values, matrix.offsets, *part, neighbours, distances, limit, pairs, lengths
        )
        return pairs[:count], lengths[:count], count <= room

    pairs, lengths, complete = zip(*run_tasks(read, parts, n_threads), strict=True)
    if neighbours[:-1].min(initial=0) < 0:
        raise bad_distance(matrix)
    slack, symmetric = (0, False) if matrix.is_condensed else _symmetry(matrix, n_threads)
    listed = limit if all(complete) else -math.inf, np.concatenate(pairs), np.concatenate(lengths)
    return MatrixScan(neighbours, *listed, float(distances.min()), slack, symmetric)


def _symmetry(matrix: DistanceMatrix, n_threads: int) -> tuple[float, bool]:
    found = run_tasks(
        lambda part: matrix_scan.asymmetry(matrix.values, matrix.offsets, *part),
        spans(matrix.n, 64),
        n_threads if matrix.n**2 > _ENTRIES_A_TASK else 1,
    )
    if not all(math.isfinite(gap) for gap, *_ in found):
        raise bad_distance(matrix)
    gap, i, j, _ = max(found)
    slack = max(_ROUNDING * max(largest for *_, largest in found), _NOISE)
    if gap > slack:
        raise ValueError(
            f"distances must be symmetric, but ({i}, {j}) and ({j}, {i}) differ by {gap:g}"
        )
    return slack, gap == 0


def diagonal_fault(diagonal: NDArray[Any], slack: float) -> str:
    """Says what is wrong with a diagonal, if anything is."""
    i = int(np.abs(diagonal).argmax())
    if abs(diagonal[i]) <= slack:
        return ""
    return (
        f"the distance matrix contains non-zero elements on the diagonal, such as {diagonal[i]} at "
        f"({i}, {i}). If these are distances, not similarities, use np.fill_diagonal(X, 0)"
    )


def bad_distance(matrix: DistanceMatrix, below: float = -math.inf) -> ValueError:
    """Names the first entry that is not finite or is `below`, once a kernel has met one."""
    for i in range(matrix.n):
        start = i + 1 if matrix.is_condensed else 0
        row = matrix.row(i, start)
        if (bad := ~np.isfinite(row) | (row < below)).any():
            j = start + int(bad.argmax())
            return bad_entry(*((j, i) if matrix.by_columns else (i, j)), row[j - start])
    return ValueError(OVERFLOW)


def bad_entry(i: int, j: int, value: float) -> BadDistanceError:
    where = f"the distance between points {i} and {j} is {'NaN' if np.isnan(value) else value}"
    if np.isfinite(value):
        return BadDistanceError(f"Negative values in data: {where}")
    return BadDistanceError(f"the distance matrix must contain only finite values, but {where}")
