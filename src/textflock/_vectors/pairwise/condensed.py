"""SciPy's `pdist`, to the bit, on threads. Ties in `linkage` turn on that last bit."""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from textflock._core.execution.threads import run_tasks, spans
from textflock._kernels import point_distances
from textflock._kernels.arrays import Floats
from textflock._vectors.pairwise.costly import fill_costly
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.pairwise.points import (
    BIT_METRICS,
    EXACT_METRICS,
    LARGEST_SQUARED,
    PLAIN_METRICS,
    KernelMetric,
    describe_non_finite,
    largest_magnitude,
    less_own_means,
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
_SCALED: dict[KernelMetric, tuple[str, str]] = {
    "weighted": ("euclidean", "w"),
    "standardised": ("seuclidean", "V"),
}
POWERS: dict[Any, str] = {1: "cityblock", 2: "euclidean", np.inf: "chebyshev"}  # Minkowski's
_PRODUCTS_A_TASK = 1 << 27
_FEW_PRODUCTS = 1 << 21  # are done before a thread has started


def scipy_metric(metric: Any) -> Any:
    """A name as SciPy spells it, and as a plain `str`, which kernels need. Else it is unchanged."""
    return _SYNONYMS.get(metric, str(metric)) if isinstance(metric, str) else metric


def check_metric(metric: Any) -> None:
    if not (isinstance(metric, str) or callable(metric)):
        raise ValueError(f"metric must be a name or a function, not {metric!r}")


def own_metric(points: NDArray[Any], metric: Any) -> KernelMetric | None:
    """Our kernel for `metric`, if there is one and every distance is sure to be finite."""
    metric = "hamming" if metric == "matching" else metric
    if metric not in EXACT_METRICS or not (metric in PLAIN_METRICS or points.size):
        return None
    if points.dtype != bool and not largest_magnitude(points) < LARGEST_SQUARED:
        return None
    if metric in PLAIN_METRICS:
        return cast(KernelMetric, metric)
    if metric in BIT_METRICS:
        return _bit_metric(points, metric)
    if metric == "braycurtis" and (points.min() < 0 or not points.any(axis=1).all()):
        return None
    if metric in ("cosine", "correlation") and not _have_directions(points, metric):
        return None
    return cast(KernelMetric, metric) if _rounds_alike(metric) else None


def _have_directions(points: NDArray[Any], metric: str) -> bool:
    """Whether no row's length vanishes. For most rows, the two ends show that."""
    first, last = points[:, 0].astype(float), points[:, -1].astype(float)
    rows = points[np.abs(first - last if metric == "correlation" else first) < 1e-130]
    if not len(rows):
        return True
    rows = less_own_means(rows) if metric == "correlation" else rows
    return bool(np.einsum("ij,ij->i", rows, rows, dtype=float, casting="unsafe").min() >= 1e-280)


def _rounds_alike(metric: KernelMetric) -> bool:
    """Where SciPy fuses multiplications, as on Arm, no metric has its last bit anyway."""
    return matches_scipy(metric) or not matches_scipy("euclidean")


def _bit_metric(points: NDArray[Any], metric: KernelMetric) -> KernelMetric | None:
    if metric in ("dice", "sokalsneath") and not points.any(axis=1).all():
        return None
    if points.dtype == bool or (metric == "jaccard" and _jaccard_is_of_truths()):
        return metric
    if metric != "hamming":
        return metric if ((points == 0) | (points == 1)).all() else None
    low, high = points.min(), points.max()
    # SciPy compares doubles, in which vast whole numbers can be equal.
    is_bits = float(low) < float(high) and ((points == low) | (points == high)).all()
    return metric if is_bits else "unequal"


@cache
def _jaccard_is_of_truths() -> bool:
    """Before SciPy 1.15, it told one number from another."""
    from scipy.spatial.distance import pdist

    return not pdist([[1.0], [2.0]], "jaccard")[0]


@cache
def matches_scipy(metric: KernelMetric) -> bool:
    """The order of SciPy's sum, and with it the last bit, is a matter of its version and build."""
    from scipy.spatial.distance import pdist

    n = 16
    points, matrix = np.sin(np.arange(n * 37.0) ** 2).reshape(n, -1), DistanceMatrix.empty(n, float)
    name, argument = _SCALED.get(metric, (metric, None))
    arguments: dict[str, Any] = {argument: 1.5 + points[1]} if argument else {}
    panels = pack(_with_factors(points, *arguments.values()) if argument else points, metric)
    point_distances.fill_dense(panels, metric, 0, 0, n, True, matrix.values, matrix.offsets)
    return np.array_equal(matrix.values, pdist(points, cast(Any, name), **arguments))


def _with_factors(points: NDArray[Any], factors: NDArray[Any]) -> Floats:
    return np.hstack([points, np.broadcast_to(factors, points.shape)], dtype=np.float64)


def _scaled_kernel(d: int, metric: Any, arguments: dict[str, Any]) -> KernelMetric | None:
    for kernel, (name, argument) in _SCALED.items():
        if metric == name and list(arguments) == [argument]:
            factors = np.asarray(arguments[argument])
            if factors.shape == (d,) and factors.dtype == np.float64 and (factors > 0).all():
                return kernel if _rounds_alike(kernel) else None
    return None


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
    matrix = DistanceMatrix.empty(len(points), dtype, "linkage_vector needs no matrix")
    fill_condensed(matrix, points, metric, {}, n_threads)
    return matrix


def fill_condensed(
    matrix: DistanceMatrix,
    points: NDArray[Any],
    metric: Any,
    arguments: dict[str, Any],
    n_threads: int,
) -> None:
    n, d = points.shape
    power = arguments.get("p", 2)
    if metric == "minkowski" and set(arguments) <= {"p"} and np.isscalar(power) and power in POWERS:
        metric, arguments = POWERS[power], {}
    height = 8 * min(16, 1 + _PRODUCTS_A_TASK // (8 * n * (d + 1)))
    if (ours := None if arguments else own_metric(points, metric)) is None:
        points = np.ascontiguousarray(points, np.float64)
        if arguments.get("V") is None and arguments.get("VI") is None:
            arguments = arguments | fit_arguments(points, metric)
        if fill_costly(matrix, points, metric, arguments, n_threads):
            return
        if (ours := _scaled_kernel(d, metric, arguments)) is not None:
            points = _with_factors(points, *arguments.values())
    n_threads = n_threads if n * n * (d + 8) > _FEW_PRODUCTS else 1
    if ours is not None:
        panels = pack(points, ours)

        def fill(part: tuple[int, int]) -> None:
            offsets = matrix.offsets[part[0] : part[1]]
            point_distances.fill_dense(
                panels, ours, part[0], part[0], n, True, matrix.values, offsets
            )

    else:
        from scipy.spatial.distance import cdist, pdist

        if n * n * (d + 8) <= _FEW_PRODUCTS and not callable(metric):
            matrix.values[:] = pdist(points, metric, **arguments)
            return
        # A user's function may not be thread-safe, and sees only the pairs that pdist shows it.
        height, n_threads = (1, 1) if callable(metric) else (8, n_threads)

        def fill(part: tuple[int, int]) -> None:
            block = cdist(points[part[0] : part[1]], points[part[0] + 1 :], metric, **arguments)
            for k, row in enumerate(block):
                matrix.row(part[0] + k, part[0] + k + 1)[:] = row[k:]

    run_tasks(fill, spans(n - 1, height), n_threads)


def blame(points: NDArray[Any], metric: Any) -> str:
    """Why a distance between these points may have come out NaN or infinite."""
    if cell := describe_non_finite(points):
        return cell
    if metric == "correlation" and not (varied := (points != points[:, :1]).any(axis=1)).all():
        return f"row {np.argmin(varied)} is constant, and so has no correlation"
    return "the metric overflows or is undefined for those rows"
