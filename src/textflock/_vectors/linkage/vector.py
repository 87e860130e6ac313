"""`linkage_vector`: its arguments, checked."""

from typing import Literal, get_args

from numpy.typing import ArrayLike

from textflock._core.checks.arguments import Seed, one_of
from textflock._core.checks.arrays import MatrixLike, row_weights
from textflock._core.execution.cluster import Scheduler, connect
from textflock._core.execution.threads import thread_count
from textflock._core.public import public
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage.engines import make_tree
from textflock._vectors.linkage.jobs import TreeJob, check_observations
from textflock._vectors.linkage.merging import EuclideanLinkage
from textflock._vectors.neighbours.approximation import USUAL_RECALL, Approximation
from textflock._vectors.pairwise.condensed import BOOLEAN_METRICS, MetricLike, scipy_metric
from textflock._vectors.pairwise.reductions import REDUCIBLE_METRICS, VECTOR_METRICS
from textflock._vectors.pairwise.rows import as_rows, densify, require_defined

_VectorLinkage = Literal["single", "complete", "average", EuclideanLinkage]
_METHODS = get_args(_VectorLinkage)
_AVERAGED_BY_CENTRES = ("cosine", "correlation", "sqeuclidean", "hamming")
_EXTRA_ARGUMENTS = {"minkowski": "p", "seuclidean": "V", "mahalanobis": "VI"}


@public
def linkage_vector(
    X: MatrixLike,
    method: _VectorLinkage = "single",
    metric: MetricLike = "euclidean",
    extraarg: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    exact: bool = True,
    recall: float = USUAL_RECALL,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    client: Scheduler = None,
) -> Floats:
    """The `linkage` of the rows of `X`, with no matrix of all their distances.

    Single linkage gives SciPy's tree, ties included. The others give SciPy's tree unless distances
    tie, where they may choose another of the equally close pairs.

    Args:
        X: Rows, dense or sparse. Contiguous floats and int8 are read in place, mapped or not.
        method: single, complete, average, ward, centroid or median.
        metric: Centroid and median need "euclidean". Ward also takes "cosine", which means the
            rows scaled to length 1. Complete and average also take "sqeuclidean", "correlation",
            "seuclidean", "mahalanobis", and "hamming" of bits. Single takes any metric of SciPy's.
            Under those for booleans, such as "dice", every number but 0 is true.
        extraarg: p for "minkowski", V for "seuclidean" and VI for "mahalanobis".
        sample_weight: A positive number for each row, which then counts as that many copies.
        exact: False may miss a nearer cluster, to save time on many dense rows. It is for Ward,
            single, and average linkage under the cosine. Heights are measured, not estimated,
            and the top of the tree is exact. It logs its recall: see docs/approximate.md.
        recall: The share of the true neighbours that it must then find, judged on a sample.
        random_state: The seed of that search.
        n_jobs: The most threads to use. The result does not depend on it.
        client: A Dask client or a scheduler's address, whose workers share the comparisons.

    Returns:
        The (n - 1, 4) linkage matrix. Its last column counts rows, whatever their weights.
    """
    method, metric = one_of("method", method, _METHODS), scipy_metric(metric)
    if metric == "precomputed":
        raise ValueError("linkage_vector takes vectors: give distances to `linkage`")
    n_threads, rows = thread_count(n_jobs), as_rows(X)
    check_observations(
        rows, method, "euclidean" if (method, metric) == ("ward", "cosine") else metric
    )
    if extraarg is not None and metric not in _EXTRA_ARGUMENTS:
        raise ValueError(f"extraarg goes only with the metrics {', '.join(_EXTRA_ARGUMENTS)}")
    if method != "single" and metric not in REDUCIBLE_METRICS:
        raise ValueError(
            f"{method} linkage without a matrix needs one of the metrics "
            f"{', '.join(REDUCIBLE_METRICS)}, not {metric!r}. `linkage` takes any metric"
        )
    approximation = Approximation.of(exact, recall, random_state)
    by_centres = method == "ward" or (method == "average" and metric in _AVERAGED_BY_CENTRES)
    if approximation is not None and method != "single" and not by_centres:
        raise ValueError(
            f"exact=False is not for {method} linkage under {metric!r}. It is for ward, single, "
            f"and average linkage under {', '.join(_AVERAGED_BY_CENTRES)}"
        )
    weights = row_weights(sample_weight, rows.shape[0])
    if weights is not None and (weights == 1).all():
        weights = None
    if metric in (*REDUCIBLE_METRICS, *BOOLEAN_METRICS):
        require_defined(rows, metric)
    if metric not in VECTOR_METRICS:
        rows = densify(rows, f"the metric {metric!r}")
    if metric in BOOLEAN_METRICS:  # as in fastcluster; SciPy's Dice can go below 0
        rows = rows.astype(bool)
    extra = None if extraarg is None else {_EXTRA_ARGUMENTS[str(metric)]: extraarg}
    with connect(client) as cluster:
        job = TreeJob(
            rows, method, metric, n_threads, weights, False, metric_arguments=extra, client=cluster
        )
        tree = make_tree(job._replace(approximation=approximation))
    if approximation is not None:
        approximation.announce("linkage_vector")
    return tree
