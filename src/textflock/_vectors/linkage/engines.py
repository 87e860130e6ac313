"""The one place that chooses how a tree is built."""

import math
from contextlib import suppress

from textflock._core.checks.arrays import is_sparse
from textflock._core.checks.ram import fits_when_idle
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage import centres, merging, single, stored
from textflock._vectors.linkage.jobs import TreeJob, warn_of_ties
from textflock._vectors.linkage.reducible import REDUCIBLE, link_rounds
from textflock._vectors.linkage.spatial import suits_index
from textflock._vectors.linkage.ties import MatrixWantedError, TieWatch
from textflock._vectors.neighbours.scans import OverBudgetError
from textflock._vectors.pairwise.condensed import own_metric
from textflock._vectors.pairwise.copies import DistinctRows
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.pairwise.points import largest_magnitude
from textflock._vectors.pairwise.reductions import VECTOR_METRICS, reduce_metric

# Up to this many features, computing a row of distances beats reading it from a matrix.
_FEW_FEATURES = 24
_FEWEST_SEARCHED = 5000  # points. Under this a matrix is quick, and has SciPy's last bits too
_LEAST_WORK = 1 << 26  # products, below which Prim's algorithm ends before a search would
_FEW_PRODUCTS = 1 << 23  # up to here, Ward's chains end before a screen is set up


def make_tree(job: TreeJob) -> Floats:
    """The linkage matrix. Every engine is exact, so the choice is one of time, RAM and ties."""
    X, method, metric = job.X, job.method, job.metric

    # Given distances, and rows that are few enough for the cache or must have their leaves ordered.
    plain = job.stored.itemsize == 8 and not job.ordered and job.weights is None
    if metric == "precomputed":
        if plain and X.ndim == 1 and (tree := merging.merge_few(X, method)) is not None:
            return tree
        return stored.link_matrix(job, DistanceMatrix.of(X, job.stored))
    (n, d), dense = X.shape, not is_sparse(X)
    if job.scipys_ties and (job.ordered or (plain and n <= merging.MOST_IN_CACHE)):
        return stored.measure_and_link(job, few=plain)

    if metric not in VECTOR_METRICS and (tree := _link_reduced(job)) is not None:
        return tree

    # SciPy's ties need a matrix, or a pool of its rows. One that this machine could never hold is
    # done without, where the method allows.
    kernel = own_metric(X, metric) if dense else None
    by_rows = kernel is not None and d <= _FEW_FEATURES
    optional = method == "single" or (method != "weighted" and metric in VECTOR_METRICS)
    size = job.stored.itemsize * (merging.pool_size(n) if by_rows else n * (n - 1) // 2)
    if job.scipys_ties and optional and not fits_when_idle(size):
        job = job._replace(scipys_ties=False)

    # A search for neighbours, in a k-d tree or through the screen, is quickest for many rows.
    if job.scipys_ties:
        search = kernel in VECTOR_METRICS and n >= _FEWEST_SEARCHED
    else:
        search = method != "single" or kernel in VECTOR_METRICS
        few = dense and job.weights is None and metric != "cosine"
        few &= n * n * (d + 16) < _FEW_PRODUCTS
        if method == "ward" and few and (tree := centres.link_few(job)) is not None:
            return tree
    if method == "single":
        search = search and d > 0 and (n * n * (d + 4) >= _LEAST_WORK or job.client is not None)
    if search and method in ("single", *REDUCIBLE):
        with suppress(MatrixWantedError, OverBudgetError):  # for its ties, or for its time
            return _link_by_search(job)

    # What is left computes every distance.
    if job.scipys_ties and not (method == "single" and by_rows):
        try:
            return stored.link_by_rows(job) if by_rows else stored.measure_and_link(job)
        except MemoryError:
            if not optional:
                raise
        if method != "single":
            warn_of_ties(n)
        return make_tree(job._replace(scipys_ties=False))
    if method != "single":
        return centres.link_centres(job)
    if not dense:
        return single.link_sparse(job)
    if kernel is not None:
        return single.finish_single(job, merging.prims_merges(X, kernel, job.n_threads))
    return single.link_by_scipy(job)


def _link_by_search(job: TreeJob) -> Floats:
    rows = DistinctRows.of(job.X, job.n_threads)
    boxed = not is_sparse(job.X) and job.metric != "cosine"
    indexed = boxed and suits_index(rows.X, rows.numbers, job.method)
    return (single.link_edges if job.method == "single" else link_rounds)(job, rows, indexed)


def _link_reduced(job: TreeJob) -> Floats | None:
    """Under a metric that becomes Euclidean or cosine. None leaves it to the plain algorithms."""
    (n, d), method = job.X.shape, job.method
    # Hamming distances keep their order exactly, which is all that single and complete linkage see.
    alike = job.metric == "hamming" and method != "average"
    if method not in ("single", "average", "complete") or not d:
        return None
    if job.scipys_ties and n < _FEWEST_SEARCHED and not alike:
        return None
    if method == "single" and n * n * (d + 4) < _LEAST_WORK and not alike:
        return None
    if not math.isfinite(largest_magnitude(job.X)):
        return None
    roomy = job.scipys_ties and fits_when_idle(job.stored.itemsize * n * (n - 1) // 2)
    reduced = reduce_metric(job.X, job.metric, job.metric_arguments or {}, job.n_threads)
    if reduced is None:
        if job.scipys_ties or method == "single":
            return None
        raise ValueError(
            f"these rows do not allow {method} linkage under {job.metric!r} without a matrix: "
            "Hamming's needs bits, and the others positive variances. `linkage` takes any rows"
        )
    plain = job._replace(X=reduced.rows, metric=reduced.metric, metric_arguments=None)
    try:
        tree = _link_by_search(plain) if roomy and not alike else make_tree(plain)
        if method == "single" and not alike:  # whose ties would turn on SciPy's own rounding
            TieWatch().compare_heights(tree[:, 2])
    except (MatrixWantedError, OverBudgetError):
        return None
    tree[:, 2] /= reduced.divisor
    return tree
