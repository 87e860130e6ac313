"""SciPy's `linkage`: checks the arguments, and chooses where the work is done."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from textflock._core.checks.arguments import one_of
from textflock._core.checks.arrays import as_numbers
from textflock._core.execution.threads import check_jobs, thread_count
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage import merging
from textflock._vectors.linkage.leaf_order import order_leaves
from textflock._vectors.linkage.merging import METHODS, Linkage, Source, warn_as_scipy
from textflock._vectors.linkage.shortcut import tree_of_observations
from textflock._vectors.pairwise.checks import (
    BadDistanceError,
    bad_distance,
    diagonal_fault,
    scan_matrix,
)
from textflock._vectors.pairwise.condensed import (
    MetricLike,
    blame,
    condensed_distances,
    own_metric,
    scipy_metric,
)
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.pairwise.points import pack

# Up to this many features, computing a row of distances beats reading it from a matrix.
_FEW_FEATURES = 24


def linkage(
    y: ArrayLike | None = None,
    method: Linkage = "single",
    metric: MetricLike = "euclidean",
    optimal_ordering: bool = False,
    *,
    preserve_input: bool = True,
    dtype: DTypeLike = "float64",
    n_jobs: int | None = None,
    X: ArrayLike | None = None,
) -> Floats:
    """Agglomerative clustering, with the result of SciPy's `linkage`, ties included.

    On Arm, SciPy itself rounds differently, so its ties may fall another way.

    Many observations are linked as by `linkage_vector`, with no matrix, if that gives the same
    tree. They are too if a matrix would not fit in memory, and then ties may fall another way.

    Args:
        y: Condensed distances, observations in rows, or square distances if `metric` is
            "precomputed". float32, float64 and memory-mapped distances are read in place.
        method: single, complete, average, weighted, ward, centroid or median. The last three
            assume that the distances are Euclidean.
        metric: Anything that `scipy.spatial.distance.pdist` takes, "manhattan", "l1", "l2" or
            "precomputed". A function may be given rows of strings or other objects.
        optimal_ordering: Flip branches so that neighbouring leaves are close. Its time is cubic.
        preserve_input: If False, a writable condensed `y` of type `dtype` may be used as the
            work space, which spoils it and needs next to no other memory.
        dtype: How distances are stored while merging. "float32" halves the work space, and may
            change merges that are tied to seven digits.
        n_jobs: The most threads to use. The result does not depend on it.
        X: fastcluster's name for `y`.

    Returns:
        The (n - 1, 4) float64 linkage matrix: two clusters, their distance, and their joint size.
    """
    method, metric = one_of("method", method, METHODS), scipy_metric(metric)
    stored = _stored(dtype)
    check_jobs(n_jobs)  # counting the cores would be a tenth of a small tree's time
    if (y is None) == (X is None):
        raise TypeError("linkage() needs either y or X, its other name")
    given = X if y is None else y
    if callable(metric):
        given = _measured_if_not_numbers(given, method, metric)
    array = as_numbers("y", given)
    plain = stored.itemsize == 8 and not optimal_ordering
    if plain and array.ndim == 1 and (tree := merging.merge_few(array, method)) is not None:
        return tree
    if array.ndim not in (1, 2):
        raise ValueError(f"y must be 1 or 2 dimensional, not of shape {array.shape}")
    n_threads = thread_count(n_jobs)
    if array.ndim == 1 or metric == "precomputed":
        matrix = DistanceMatrix.of(array, stored)
        if matrix.n < 2:
            raise ValueError("at least two points are needed")
        expendable = not preserve_input or not np.may_share_memory(matrix.values, array)
        return _link(matrix, method, stored, expendable, optimal_ordering, n_threads)

    _check_points(array, method, metric)
    n, d = array.shape
    few = plain and n <= merging.MOST_IN_CACHE
    direct = few or optimal_ordering
    ours = own_metric(array, metric) if d <= _FEW_FEATURES and not direct else None

    def by_matrix() -> Floats:
        if ours is not None:
            pool = None if method == "single" else merging.new_pool(n, stored)
            source = Source(n, method, pool, panels=pack(array, ours), metric=ours)
            return merging.merge(source, n_threads)
        matrix = condensed_distances(array, metric, stored, n_threads)
        if few and (tree := merging.merge_few(matrix.values, method)) is not None:
            return tree
        try:
            return _link(matrix, method, stored, True, optimal_ordering, n_threads)
        except BadDistanceError as error:
            raise ValueError(f"{error}: {blame(array, metric)}") from None

    if direct:
        return by_matrix()
    size = n * (n - 1) // 2 if ours is None else merging.pool_size(n)
    return tree_of_observations(array, method, metric, by_matrix, size * stored.itemsize, n_threads)


def _measured_if_not_numbers(given: Any, method: str, metric: Any) -> Any:
    """A function can measure rows of anything, such as strings, if it gets them as they are."""
    from scipy.spatial.distance import pdist

    rows = np.asarray(given)
    if rows.ndim != 2 or rows.dtype.kind not in "OSU":
        return given
    if all(isinstance(cell, Real) for cell in rows.flat):
        return rows
    merging.check_observations(rows, method, metric)
    return pdist(rows, metric)


def _link(
    matrix: DistanceMatrix,
    method: str,
    stored: np.dtype[Any],
    expendable: bool,
    optimal_ordering: bool,
    n_threads: int,
) -> Floats:
    in_place = expendable and matrix.values.flags.writeable and matrix.values.dtype == stored
    in_place &= not optimal_ordering
    tree = None if in_place else merging.merge_unchecked(matrix, method, stored, n_threads)
    if tree is not None:
        negative = _negative(matrix, least=tree[0, 2])
    else:
        scan = merging.scan_for(method, matrix, n_threads)
        if not matrix.is_condensed and (fault := diagonal_fault(matrix.diagonal(), scan.slack)):
            warn_as_scipy(f"{fault}. The diagonal is ignored")
        if matrix.by_columns and not scan.symmetric:
            upper = matrix.condensed(matrix.values.dtype)
            return _link(upper, method, stored, True, optimal_ordering, n_threads)
        negative = _negative(matrix, scan.least)
        if method == "single":
            tree = merging.span_matrix(matrix, scan, n_threads)
        else:
            pool = None if in_place else merging.new_pool(matrix.n, stored)
            source = Source(matrix.n, method, pool, matrix, scan.symmetric, scan.neighbours)
            tree = merging.merge(source, n_threads, negative)
    if negative:
        warn_as_scipy(f"{negative}, and SciPy's fcluster and dendrogram refuse negative heights")
    return order_leaves(tree, matrix, n_threads) if optimal_ordering else tree


def _negative(matrix: DistanceMatrix, least: float) -> str:
    return str(bad_distance(matrix, below=0)) if least < 0 else ""


def optimal_leaf_ordering(Z: ArrayLike, y: ArrayLike, metric: MetricLike = "euclidean") -> Floats:
    """A copy of the tree `Z`, with branches flipped so that neighbouring leaves are close.

    `y` is the condensed distances, or observations with their `metric`. The result is SciPy's,
    unless two orders are equally good to seven digits: see docs/switching.md.
    """
    from scipy.cluster.hierarchy import is_valid_linkage

    tree, array, n_threads = np.asarray(Z), as_numbers("y", y), thread_count(None)
    is_valid_linkage(tree, throw=True, name="Z")
    if array.ndim == 1:
        matrix = DistanceMatrix.of(array)
    else:
        metric = scipy_metric(metric)
        _check_points(array, "single", metric, stacklevel=5)  # behind the guard of hierarchy.py
        matrix = condensed_distances(array, metric, np.float64, n_threads)
    scan_matrix(matrix, n_threads)
    return order_leaves(tree, matrix, n_threads)


def _stored(dtype: Any) -> np.dtype[Any]:
    try:
        stored: np.dtype[Any] = np.dtype(dtype)
        if stored.char in "fd" and stored.isnative:
            return stored
    except TypeError:
        pass
    raise ValueError(f"dtype must be float32 or float64, not {dtype!r}")


def _check_points(points: NDArray[Any], method: str, metric: Any, stacklevel: int = 4) -> None:
    merging.check_observations(points, method, metric)
    if (
        points.shape[0] == points.shape[1]
        and np.allclose(points.diagonal(), 0)
        and points.min() >= 0
        and np.allclose(points, points.T)
    ):
        warn_as_scipy(
            "The symmetric non-negative hollow observation matrix looks suspiciously like an "
            'uncondensed distance matrix. If it is one, pass metric="precomputed"',
            stacklevel,
        )
