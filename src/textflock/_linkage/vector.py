"""Linkage of observations in memory that grows with n, not with its square."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from textflock._execution.threads import stop_if_cancelled, thread_count
from textflock._kernels.arrays import Floats
from textflock._linkage import merging
from textflock._linkage.merging import EuclideanLinkage, Source
from textflock._pairwise.checks import bad_entry
from textflock._pairwise.condensed import MetricLike, blame, fitted_arguments, own_metric
from textflock._pairwise.points import describe_non_finite, pack
from textflock._validation.arguments import one_of
from textflock._validation.arrays import as_numbers

_VectorLinkage = Literal["single", EuclideanLinkage]
_EXTRA_ARGUMENTS = {"minkowski": "p", "seuclidean": "V", "mahalanobis": "VI"}


def linkage_vector(
    X: ArrayLike,
    method: _VectorLinkage = "single",
    metric: MetricLike = "euclidean",
    extraarg: ArrayLike | None = None,
    *,
    n_jobs: int | None = None,
) -> Floats:
    """`linkage` of the rows of `X` with no matrix of distances, as in fastcluster.

    "single" takes any metric of SciPy's, and gives SciPy's result. "ward", "centroid" and "median"
    are Euclidean and work from the clusters' centres. That rounds differently, so where distances
    tie they may choose another of the equally close pairs.

    `extraarg` is p for "minkowski", V for "seuclidean" and VI for "mahalanobis".
    """
    one_of("method", method, get_args(_VectorLinkage))
    n_threads, points = thread_count(n_jobs), as_numbers("X", X)
    merging.check_observations(points, method, metric)
    if extraarg is not None and metric not in _EXTRA_ARGUMENTS:
        raise ValueError(f"extraarg goes only with the metrics {', '.join(_EXTRA_ARGUMENTS)}")
    n = len(points)
    if method == "single":
        if (ours := own_metric(points, metric)) is not None:
            return merging.merge(
                Source(n, method, None, panels=pack(points, ours), metric=ours), n_threads
            )
        return _span_by_scipy(np.array(points, np.float64, order="C"), metric, extraarg)
    if cell := describe_non_finite(points):
        raise ValueError(f"X must contain only finite values, but {cell}")
    panels = pack(points, "sqeuclidean", centred=True)
    tree = merging.merge(Source(n, method, None, panels=panels, metric="sqeuclidean"), n_threads)
    if method != "ward":
        tree[:, 2] = np.sqrt(tree[:, 2])
    return tree


def _span_by_scipy(points: Floats, metric: Any, extraarg: Any) -> Floats:
    """Prim's algorithm, with a row of distances from SciPy at each step."""
    from scipy.spatial.distance import cdist

    arguments = (
        fitted_arguments(points, metric)
        if extraarg is None
        else {_EXTRA_ARGUMENTS[metric]: extraarg}
    )
    merges = np.empty((len(points) - 1, 4))
    newest, outside, keys = 0, np.arange(1, len(points)), np.full(len(merges), np.inf)
    for step in merges:
        stop_if_cancelled()
        row = cdist(points[newest : newest + 1], points.take(outside, 0), metric, **arguments)[0]
        if not (finite := np.isfinite(row)).all():
            at = finite.argmin()
            where = bad_entry(newest, outside[at], row[at])
            raise ValueError(f"{where}: {blame(points, metric)}")
        at = np.minimum(keys, row, out=keys).argmin()
        step[:3] = newest, outside[at], keys[at]
        newest, outside, keys = outside[at], np.delete(outside, at), np.delete(keys, at)
    return merging.as_linkage(merges, "single")
