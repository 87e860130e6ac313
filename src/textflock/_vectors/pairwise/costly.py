"""The metrics that take a matrix, logarithms or powers, where our kernel has SciPy's last bit."""

from functools import cache
from typing import Any, cast

import numpy as np

from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels import costly_distances
from textflock._kernels.arrays import Floats
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.pairwise.points import LARGEST_SQUARED, largest_magnitude, pack

_ARGUMENTS = {"mahalanobis": ["VI"], "jensenshannon": [], "minkowski": ["p"]}
_PRODUCTS_A_LOGARITHM = 64  # that take as long
_PRODUCTS_A_TASK = 1 << 22


def fill_costly(
    matrix: DistanceMatrix, points: Floats, metric: Any, arguments: dict[str, Any], n_threads: int
) -> bool:
    """False leaves them to SciPy: other metrics, and rows or arguments that are at all unusual."""
    if not isinstance(metric, str) or list(arguments) != _ARGUMENTS.get(metric) or not points.size:
        return False
    argument = np.asarray(next(iter(arguments.values()), 1))
    if argument.dtype.kind not in "iuf" or argument.itemsize > 8:
        return False
    if argument.shape != (2 * points.shape[1:] if metric == "mahalanobis" else ()):
        return False
    if metric == "minkowski" and not 0 < argument < np.inf:
        return False
    if metric == "jensenshannon" and (points.min() < 0 or points.max(axis=1).min() < 1e-280):
        return False
    if not (largest_magnitude(points) < LARGEST_SQUARED and has_scipys_bits(metric)):
        return False
    fill_by_kernel(matrix, points, metric, argument, n_threads)
    return True


def fill_by_kernel(
    matrix: DistanceMatrix, points: Floats, metric: str, argument: Any, n_threads: int
) -> None:
    n, d = points.shape
    if metric == "jensenshannon":
        points = points * (1 / points.cumsum(axis=1)[:, -1:])  # `sum` adds in another order
    panels, flat = pack(points, "euclidean"), np.array(argument, np.float64).ravel()

    def fill(span: tuple[int, int]) -> None:
        offsets = matrix.offsets[slice(*span)]
        costly_distances.fill_upper(panels, metric, flat, span[0], n, matrix.values, offsets)

    a_row = n * d * (d if metric == "mahalanobis" else _PRODUCTS_A_LOGARITHM)
    run_tasks(fill, spans(n - 1, 1 + _PRODUCTS_A_TASK // a_row), n_threads)


@cache
def has_scipys_bits(metric: str) -> bool:
    """How SciPy orders and fuses its sums is a matter of its version and build."""
    from scipy.spatial.distance import pdist

    n, d = 16, 37
    values = np.sin(np.arange((n + d) * d, dtype=float) ** 2).reshape(-1, d) ** 2
    points, matrix = values[:n], DistanceMatrix.empty(n, float)
    for argument in [values[n:] + d * np.eye(d)] if metric == "mahalanobis" else [2.5, 3]:
        fill_by_kernel(matrix, points, metric, argument, 1)
        arguments: dict[str, Any] = dict.fromkeys(_ARGUMENTS[metric], argument)
        if not np.array_equal(matrix.values, pdist(points, cast(Any, metric), **arguments)):
            return False
    return True
