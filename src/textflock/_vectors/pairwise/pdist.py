"""SciPy's `pdist`: its arguments, checked."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arrays import is_sparse, plain_doubles, stack_rows
from textflock._core.execution.threads import thread_count
from textflock._core.public import public
from textflock._kernels.arrays import Floats
from textflock._vectors.pairwise.condensed import MetricLike, fill_condensed, scipy_metric
from textflock._vectors.pairwise.matrix import DistanceMatrix, condensed_offsets
from textflock._vectors.pairwise.rows import as_rows, densify

_FEW_PRODUCTS = 1 << 17  # which SciPy has measured before our kernel is set up


@public
def pdist(
    X: ArrayLike,
    metric: MetricLike = "euclidean",
    *,
    out: Floats | None = None,
    n_jobs: int | None = None,
    **kwargs: Any,
) -> Floats:
    """The condensed distances between rows, as `scipy.spatial.distance.pdist` gives them.

    Args:
        X: Observations in rows. Sparse ones are made dense.
        metric: Anything that SciPy takes, or "manhattan", "l1" or "l2".
        out: A contiguous float64 array of n (n - 1) / 2 entries to fill.
        n_jobs: The most threads to use. The result does not depend on it.
        **kwargs: The metric's own, such as `p` or `w`.
    """
    from scipy.spatial.distance import pdist as plain

    metric, n_threads = scipy_metric(metric), thread_count(n_jobs)
    points = densify(as_rows(X), "pdist") if is_sparse(X) else np.asanyarray(stack_rows(X))
    if not is_worth_taking(points := plain_doubles(points), metric, out, kwargs):
        return np.asarray(plain(points, metric, out=out, **kwargs))
    n = len(points)
    if out is None:
        matrix = DistanceMatrix.empty(n, np.float64)
    else:
        matrix = DistanceMatrix(out, condensed_offsets(n), is_condensed=True)
    fill_condensed(matrix, np.asarray(points), metric.lower(), kwargs, n_threads)
    return np.asarray(matrix.values)


def is_worth_taking(points: Any, metric: Any, out: Any, arguments: dict[str, Any]) -> bool:
    """The rest is left to SciPy: few rows, odd types, and whatever it refuses."""
    if points.ndim != 2 or not isinstance(metric, str) or np.ma.isMaskedArray(points):
        return False
    (n, d), size = points.shape, len(points) * (len(points) - 1) // 2
    if n < 16 or not d or n * n * (d + 8) < _FEW_PRODUCTS:
        return False
    if points.dtype.kind not in "biuf" or points.itemsize > 8 or metric.startswith("test_"):
        return False
    # With weights, SciPy's type of result follows theirs.
    if arguments.get("w") is not None and np.asarray(arguments["w"]).dtype.itemsize > 8:
        return False
    return out is None or (
        isinstance(out, np.ndarray)
        and (out.shape, out.dtype) == ((size,), np.float64)
        and out.flags.carray
        and not np.may_share_memory(out, points)
    )
