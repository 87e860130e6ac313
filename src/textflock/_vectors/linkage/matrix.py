"""SciPy's `linkage` and `optimal_leaf_ordering`: their arguments, checked."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from textflock._core.checks.arguments import one_of
from textflock._core.checks.arrays import as_numbers
from textflock._core.execution.threads import check_jobs, thread_count
from textflock._core.public import public
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage.engines import make_tree
from textflock._vectors.linkage.jobs import (
    TreeJob,
    check_observations,
    warn_if_distances,
)
from textflock._vectors.linkage.leaf_order import order_leaves
from textflock._vectors.linkage.merging import METHODS, MOST_IN_CACHE, Linkage
from textflock._vectors.pairwise.checks import (
    scan_matrix,
)
from textflock._vectors.pairwise.condensed import (
    MetricLike,
    condensed_distances,
    scipy_metric,
)
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.pairwise.reductions import VECTOR_METRICS
from textflock._vectors.pairwise.rows import require_defined


@public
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
    stored = _check_dtype(dtype)
    check_jobs(n_jobs)
    if (y is None) == (X is None):
        raise TypeError("linkage() needs either y or X, its other name")
    settings = {"stored": stored, "expendable": not preserve_input, "ordered": optimal_ordering}
    return make_tree(checked_job(X if y is None else y, method, metric, n_jobs, **settings))


def checked_job(given: Any, method: Any, metric: Any, n_jobs: int | None, **more: Any) -> TreeJob:
    """`more` are other fields of the job."""
    method, metric = one_of("method", method, METHODS), scipy_metric(metric)
    if callable(metric):
        given = _measure_if_not_numbers(given, method, metric)
    array = as_numbers("y", given)
    if array.ndim not in (1, 2):
        raise ValueError(f"y must be 1 or 2 dimensional, not of shape {array.shape}")
    if array.ndim == 1:
        metric = "precomputed"
    elif metric != "precomputed":
        check_observations(array, method, metric)
        if not more.get("quiet"):
            warn_if_distances(array, stacklevel=5)
        if len(array) > MOST_IN_CACHE and metric in VECTOR_METRICS:  # else distances show a fault
            require_defined(array, metric)
    return TreeJob(array, method, metric, n_jobs, **more)


def _measure_if_not_numbers(given: Any, method: str, metric: Any) -> Any:
    """A function can measure rows of anything, such as strings, if it gets them as they are."""
    from scipy.spatial.distance import pdist

    rows = np.asarray(given)
    if rows.ndim != 2 or rows.dtype.kind not in "OSU":
        return given
    if all(isinstance(cell, Real) for cell in rows.flat):
        return rows
    check_observations(rows, method, metric)
    return pdist(rows, metric)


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
        check_observations(array, "single", metric)
        warn_if_distances(array, stacklevel=5)  # behind the guard of hierarchy.py
        matrix = condensed_distances(array, metric, np.float64, n_threads)
    scan_matrix(matrix, n_threads)
    return order_leaves(tree, matrix, n_threads)


def _check_dtype(dtype: Any) -> np.dtype[Any]:
    try:
        stored: np.dtype[Any] = np.dtype(dtype)
        if stored.char in "fd" and stored.isnative:
            return stored
    except TypeError:
        pass
    raise ValueError(f"dtype must be float32 or float64, not {dtype!r}")
