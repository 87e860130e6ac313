"""`linkage_vector`: checks the arguments, and chooses a way to the tree that needs no matrix."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from textflock._core.checks.arguments import one_of
from textflock._core.checks.arrays import MatrixLike, is_sparse
from textflock._core.checks.ram import require_ram
from textflock._core.execution.cluster import Scheduler, connect
from textflock._core.execution.threads import thread_count
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage import merging, single
from textflock._vectors.linkage.merging import EuclideanLinkage, Source
from textflock._vectors.linkage.observations import (
    VECTOR_METRICS,
    as_rows,
    checked_vectors,
    checked_weights,
)
from textflock._vectors.linkage.reducible import REDUCIBLE, has_plain_scale, reducible_tree
from textflock._vectors.pairwise.condensed import MetricLike, own_metric, scipy_metric
from textflock._vectors.pairwise.copies import first_copies
from textflock._vectors.pairwise.points import describe_non_finite, pack
from textflock._vectors.pairwise.rows import Rows

_VectorLinkage = Literal["single", "complete", "average", EuclideanLinkage]
_EXTRA_ARGUMENTS = {"minkowski": "p", "seuclidean": "V", "mahalanobis": "VI"}
_BOOLEAN_METRICS = (
    *("jaccard", "yule", "matching", "dice"),
    *("rogerstanimoto", "russellrao", "sokalsneath"),
)
_FEW_PRODUCTS = 1 << 23  # up to here, Ward's chains end before a screen is set up
_FINEST_HEIGHT = 1e-5  # as a share of the points' spread, for about eleven digits


def linkage_vector(
    X: MatrixLike,
    method: _VectorLinkage = "single",
    metric: MetricLike = "euclidean",
    extraarg: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = None,
    client: Scheduler = None,
) -> Floats:
    """The exact `linkage` of the rows of `X`, with no matrix of all their distances.

    Single linkage gives SciPy's tree, ties included. The others give SciPy's tree unless distances
    tie, where they may choose another of the equally close pairs.

    Args:
        X: Rows, dense or sparse. Contiguous float32 and float64 are read in place, mapped or not.
        method: single, complete, average, ward, centroid or median.
        metric: Ward, centroid and median need "euclidean". Complete and average also take
            "sqeuclidean" and "cosine", and single takes any metric of SciPy's. Under those for
            booleans, such as "dice", every number but 0 is true.
        extraarg: p for "minkowski", V for "seuclidean" and VI for "mahalanobis".
        sample_weight: A positive number for each row, which then counts as that many copies.
        n_jobs: The most threads to use. The result does not depend on it.
        client: A Dask client or a scheduler's address, whose workers share the comparisons.

    Returns:
        The (n - 1, 4) linkage matrix. Its last column counts rows, whatever their weights.
    """
    method, metric = one_of("method", method, get_args(_VectorLinkage)), scipy_metric(metric)
    if metric == "precomputed":
        raise ValueError("linkage_vector takes vectors: give distances to `linkage`")
    n_threads, rows = thread_count(n_jobs), as_rows(X)
    merging.check_observations(rows, method, metric)
    if extraarg is not None and metric not in _EXTRA_ARGUMENTS:
        raise ValueError(f"extraarg goes only with the metrics {', '.join(_EXTRA_ARGUMENTS)}")
    if method != "single" and metric not in VECTOR_METRICS:
        raise ValueError(
            f"{method} linkage without a matrix needs one of the metrics "
            f"{', '.join(VECTOR_METRICS)}, not {metric!r}. `linkage` takes any metric"
        )
    weights = checked_weights(sample_weight, rows.shape[0])
    with connect(client) as cluster:
        if method == "single":
            if metric in _BOOLEAN_METRICS:  # as in fastcluster; SciPy's Dice can go below 0
                rows = _truth_values(_dense(rows, f"the metric {metric!r}"))
            extra = None if extraarg is None else {_EXTRA_ARGUMENTS[str(metric)]: extraarg}
            return _single(rows, metric, extra, n_threads, cluster)
        rows = checked_vectors(rows, str(metric))
        if method not in REDUCIBLE:
            return _by_centres(_dense(rows, f"{method} linkage"), method, weights, n_threads)
        plain = weights is None and not is_sparse(rows)
        if method == "ward" and plain and (tree := _small_ward(rows, n_threads)) is not None:
            return tree
        return reducible_tree(rows, method, str(metric), weights, n_threads, cluster)


def _single(
    rows: Rows, metric: Any, extra: dict[str, Any] | None, n_threads: int, client: Any
) -> Floats:
    if is_sparse(rows) and metric in VECTOR_METRICS:
        return single.sparse_tree(checked_vectors(rows, metric), metric)
    points = _dense(rows, f"the metric {metric!r}")
    if (ours := own_metric(points, metric)) is not None:
        return single.single_tree(points, ours, n_threads, client)
    return single.tree_by_scipy(points, metric, extra)


def _dense(rows: Rows, need: str) -> NDArray[Any]:
    if not is_sparse(rows):
        return np.asarray(rows)
    require_ram(8 * rows.shape[0] * rows.shape[1], f"a dense copy of X, for {need},")
    return np.asarray(rows.toarray())


def _truth_values(X: NDArray[Any]) -> NDArray[np.bool_]:
    if cell := describe_non_finite(X):
        raise ValueError(f"X must contain only finite values, but {cell}")
    return X.astype(bool)


def _small_ward(X: NDArray[Any], n_threads: int) -> Floats | None:
    """None if `X` is large, or has neighbours so close that their centres' rounding would show."""
    n = len(X)
    if n * (X.size + 16 * n) >= _FEW_PRODUCTS or not has_plain_scale(X):
        return None
    tree = _by_centres(X, "ward", None, n_threads)
    spread = np.sqrt(np.square(tree[:, 2]).mean())
    n_close = np.count_nonzero(tree[:, 2] <= _FINEST_HEIGHT * spread)
    if n_close and n_close > np.count_nonzero(first_copies(X, n_threads) != np.arange(n)):
        return None
    return tree


def _by_centres(X: NDArray[Any], method: str, weights: Floats | None, n_threads: int) -> Floats:
    """Computes a cluster's distances to all the centres whenever they are needed."""
    panels = pack(X, "sqeuclidean", centred=True)
    source = Source(len(X), method, None, panels=panels, metric="sqeuclidean", sizes=weights)
    tree = merging.merge(source, n_threads)
    if method != "ward":
        tree[:, 2] = np.sqrt(tree[:, 2])
    return tree
