"""Checks a matrix in one pass, and notes on the way what the merging will need."""

import math
from typing import NamedTuple

import numpy as np

from textflock._arrays import Floats, Int64s
from textflock._kernels import matrix_survey
from textflock._pairwise.matrix import DistanceMatrix, describe_distance, triangle_spans
from textflock._parallel import run_tasks, spans

_ENTRIES_A_TASK = 1 << 21
_SHORT_EDGES_A_POINT = 12
_ASYMMETRY = 1e-5  # of the largest distance: more than rounding in float32 leaves


class NonFiniteError(ValueError):
    """A distance is NaN or infinite."""


class Survey(NamedTuple):
    neighbours: Int64s  # each point's first nearest among the later points
    limit: float  # every edge shorter than this is in `pairs` and `lengths`
    pairs: Int64s
    lengths: Floats
    negative: str  # describes the least distance, if that is below 0
    symmetric: bool  # square, and to the last bit


def survey_matrix(matrix: DistanceMatrix, n_threads: int, *, short_edges: bool) -> Survey:
    n = matrix.n
    neighbours, distances = np.zeros(n, np.int64), np.zeros(n)
    limit = _short_edge_limit(matrix) if short_edges else -math.inf
    parts = triangle_spans(n, 1 + n * n // 2 // _ENTRIES_A_TASK)
    room = 8 * _SHORT_EDGES_A_POINT * n // len(parts) if short_edges else 0

    def read(part: tuple[int, int]) -> tuple[Int64s, Floats, bool]:
        pairs, lengths = np.empty((room, 2), np.int64), np.empty(room)
        count = matrix_survey.survey_rows(
            matrix.values, matrix.offsets, *part, neighbours, distances, limit, pairs, lengths
        )
        return pairs[:count], lengths[:count], count <= room

    all_pairs, all_lengths, complete = zip(*run_tasks(read, parts, n_threads), strict=True)
    if neighbours[:-1].min() < 0:
        raise _non_finite(matrix)
    i = int(distances.argmin())
    return Survey(
        neighbours,
        limit if all(complete) else -math.inf,
        np.concatenate(all_pairs),
        np.concatenate(all_lengths),
        describe_distance(i, neighbours[i], distances[i]) if distances[i] < 0 else "",
        not matrix.is_condensed and _check_symmetry(matrix, n_threads),
    )


def _short_edge_limit(matrix: DistanceMatrix) -> float:
    """Estimated from a fixed sample. It decides the speed alone, never the result."""
    n = matrix.n
    draws = np.arange(1, 4 * n)  # a low-discrepancy sequence, from the plastic number
    i, j = (draws * 0.7548776662466927 % 1 * n, draws * 0.5698402909980532 % 1 * n)
    low, high = np.minimum(i, j).astype(np.int64), np.maximum(i, j).astype(np.int64)
    sample = matrix.values[(matrix.offsets[low] + high)[low < high]]
    rank = len(sample) * 2 * _SHORT_EDGES_A_POINT // n
    limit = float(np.partition(sample, rank)[rank]) if rank < len(sample) else -math.inf
    return limit if math.isfinite(limit) else -math.inf


def _check_symmetry(matrix: DistanceMatrix, n_threads: int) -> bool:
    """Refuses more than rounding's worth of asymmetry, and returns whether there is none."""
    found = run_tasks(
        lambda part: matrix_survey.asymmetry(matrix.values, matrix.offsets, *part),
        spans(matrix.n, 64),
        n_threads if matrix.n**2 > _ENTRIES_A_TASK else 1,
    )
    if not all(math.isfinite(gap) for gap, *_ in found):
        raise _non_finite(matrix)
    gap, i, j, _ = max(found)
    if gap > _ASYMMETRY * max(largest for *_, largest in found):
        raise ValueError(
            f"precomputed distances must be symmetric, but ({i}, {j}) and ({j}, {i}) "
            f"differ by {gap:g}"
        )
    return gap == 0


def _non_finite(matrix: DistanceMatrix) -> NonFiniteError:
    where = next(matrix.bad_entries(negative=False), "their differences overflow")
    return NonFiniteError(f"the distance matrix must contain only finite values, but {where}")
