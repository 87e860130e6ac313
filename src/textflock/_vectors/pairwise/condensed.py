"""SciPy's `pdist`, to the bit, on threads. Ties in `linkage` turn on that last bit."""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels import point_distances
from textflock._kernels.arrays import Floats
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.pairwise.points import (
    EXACT_METRICS,
    LARGEST_SQUARED,
    KernelMetric,
    describe_non_finite,
    largest_magnitude,
    pack,
)

# A name that SciPy or scikit-learn knows, or a function of two rows.
MetricLike = str | Callable[..., Any]

SCIKIT_LEARNS_ALONE = ("haversine", "nan_euclidean")
BOOLEAN_METRICS = (
    *("jaccard", "yule", "matching", "dice"),
    *("rogerstanimoto", "russellrao", "sokalsneath"),
)

_SYNONYMS = {"l2": "euclidean", "l1": "cityblock", "manhattan": "cityblock"}  # scikit-learn's
_SEUCLIDEAN = ("seuclidean", "se", "s")
_MAHALANOBIS = ("mahalanobis", "mahal", "mah")
_PRODUCTS_A_TASK = 1 << 27


def scipy_metric(metric: Any) -> Any:
    """A name as SciPy spells it, and as a plain `str`, which kernels need. Else it is unchanged."""
    return _SYNONYMS.get(metric, str(metric)) if isinstance(metric, str) else metric


def check_metric(metric: Any) -> None:
    if not (isinstance(metric, str) or callable(metric)):
        raise ValueError(f"metric must be a name or a function, not {metric!r}")


def own_metric(points: NDArray[Any], metric: Any) -> KernelMetric | None:
    """Our kernel for `metric`, if there is one and every distance is sure to be finite."""
    if metric not in EXACT_METRICS or not largest_magnitude(points) < LARGEST_SQUARED:
        return None
    if metric == "cosine":
        squares = np.einsum("ij,ij->i", points, points, dtype=np.float64, casting="unsafe")
        # Where SciPy fuses multiplications, as on Arm, no metric has its last bit anyway.
        if squares.min() < 1e-280 or (matches_scipy("euclidean") and not matches_scipy("cosine")):
            return None
    return cast(KernelMetric, metric)


@cache
def matches_scipy(metric: KernelMetric) -> bool:
    """The order of SciPy's sum, and with it the last bit, is a matter of its version and build."""
    from scipy.spatial.distance import pdist

    n = 16
    points, matrix = np.sin(np.arange(n * 37.0) ** 2).reshape(n, -1), DistanceMatrix.empty(n, float)
    panels = pack(points, metric)
    point_distances.fill_dense(panels, metric, 0, 0, n, True, matrix.values, matrix.offsets)
    return np.array_equal(matrix.values, pdist(points, cast(Any, metric)))


def fit_arguments(points: Floats, metric: Any) -> dict[str, Any]:
    """What `pdist` would estimate from all the points, and `cdist` from those that it is given."""
    name = str(getattr(metric, "__name__", metric)).lower()
    if name in _SEUCLIDEAN:
        return {"V": np.var(points, axis=0, ddof=1)}
    if name in _MAHALANOBIS:
        if len(points) <= points.shape[1]:
            raise ValueError("the Mahalanobis distance needs more observations than features")
        return {"VI": np.linalg.inv(np.atleast_2d(np.cov(points.T))).T.copy()}
    return {}


def condensed_distances(
    points: NDArray[Any], metric: Any, dtype: DTypeLike, n_threads: int
) -> DistanceMatrix:
    from scipy.spatial.distance import cdist

    n, d = points.shape
    matrix = DistanceMatrix.empty(n, dtype, "linkage_vector needs no matrix")
    height = 8 * min(16, 1 + _PRODUCTS_A_TASK // (8 * n * (d + 1)))
    if (ours := own_metric(points, metric)) is not None:
        panels = pack(points, ours)

        def fill(part: tuple[int, int]) -> None:
            offsets = matrix.offsets[part[0] : part[1]]
            point_distances.fill_dense(
                panels, ours, part[0], part[0], n, True, matrix.values, offsets
            )

    else:
        wide = np.ascontiguousarray(points, np.float64)
        arguments = fit_arguments(wide, metric)
        # A user's function may not be thread-safe, and sees only the pairs that pdist shows it.
        height, n_threads = (1, 1) if callable(metric) else (max(8, height // 4), n_threads)

        def fill(part: tuple[int, int]) -> None:
            block = cdist(wide[part[0] : part[1]], wide[part[0] + 1 :], metric, **arguments)
            for k, row in enumerate(block):
                matrix.row(part[0] + k, part[0] + k + 1)[:] = row[k:]

    run_tasks(fill, spans(n - 1, height), n_threads)
    return matrix


def blame(points: NDArray[Any], metric: Any) -> str:
    """Why a distance between these points may have come out NaN or infinite."""
    if cell := describe_non_finite(points):
        return cell
    if metric == "correlation" and not (varied := (points != points[:, :1]).any(axis=1)).all():
        return f"row {np.argmin(varied)} is constant, and so has no correlation"
    return "the metric overflows or is undefined for those rows"
