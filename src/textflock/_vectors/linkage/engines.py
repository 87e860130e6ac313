"""The one place that chooses how a tree is built."""

import math
from contextlib import suppress

from textflock._core.checks.arrays import is_sparse
from textflock._core.checks.ram import fits_when_idle
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage import centres, merging, single, stored
from textflock._vectors.linkage.jobs import TreeJob, warn_of_ties
from textflock._vectors.linkage.reducible import link_rounds
from textflock._vectors.linkage.spatial import suits_index
from textflock._vectors.linkage.ties import MatrixWantedError, TieWatch
from textflock._vectors.neighbours.scans import OverBudgetError
from textflock._vectors.pairwise.blocks import square_distances
from textflock._vectors.pairwise.condensed import condensed_distances, own_metric
from textflock._vectors.pairwise.copies import DistinctRows
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.pairwise.points import is_plain_scale, largest_magnitude, packed_width
from textflock._vectors.pairwise.reductions import VECTOR_METRICS, reduce_metric
from textflock._vectors.pairwise.rows import unit_rows

# Up to this many features, computing a row of distances beats reading it from a matrix.
_FEW_FEATURES = 24
FEWEST_SEARCHED = 5000  # points. Under this a matrix is quick, and has SciPy's last bits too
_LEAST_WORK = 1 << 26  # products, below which Prim's algorithm ends before a search would
_FEWEST_CODED = 500  # points, from which centres are worth coding
_FEW_PRODUCTS, _FEW_SPARSE_ROWS = 1 << 23, 2000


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
    kernel = own_metric(X, metric) if dense and not job.metric_arguments else None
    by_rows = kernel is not None and packed_width(d, kernel) <= _FEW_FEATURES
    optional = method == "single" or (method != "weighted" and metric in VECTOR_METRICS)
    size = job.stored.itemsize * (merging.pool_size(n) if by_rows else n * (n - 1) // 2)
    if job.scipys_ties and optional and not fits_when_idle(size):
        job = job._replace(scipys_ties=False)

    # A search for neighbours, in a k-d tree or through the screen, is quickest for many rows.
    if job.scipys_ties:
        search = kernel in VECTOR_METRICS and n >= FEWEST_SEARCHED
    else:
        search = method != "single" or kernel in VECTOR_METRICS
        few = n * n * (d + 16) < _FEW_PRODUCTS if dense else n <= _FEW_SPARSE_ROWS
        if (
            few
            and job.weights is None
            and method != "single"
            and (tree := _link_few(job)) is not None
        ):
            return tree
    if method == "single":
        search = search and d > 0 and (n * n * (d + 4) >= _LEAST_WORK or job.client is not None)
    if method in merging.INVERTING:
        search = search and n >= _FEWEST_CODED and d > _FEW_FEATURES
    if search and method != "weighted":
        with suppress(MatrixWantedError, OverBudgetError):  # for its ties, or for its time
            return _link_by_search(job)

    # What is left computes every distance.
    if job.scipys_ties and not (method == "single" and by_rows):
        try:
            if kernel is not None and by_rows:
                return stored.link_by_rows(job, kernel)
            return stored.measure_and_link(job)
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


def _link_few(job: TreeJob) -> Floats | None:
    """Rows that a matrix in the cache, or Ward's centres, finish before a screen is set up."""
    X, by_angle = job.X, job.metric == "cosine"
    values = X.data if is_sparse(X) else X
    if values is X and job.method in merging.EUCLIDEAN_METHODS and X.shape[1] <= _FEW_FEATURES:
        return centres.link_few(job) if job.method == "ward" and not by_angle else None
    if job.metric not in VECTOR_METRICS or not is_plain_scale(largest_magnitude(values)):
        return None
    # Between rows of length 1, half the square is the cosine distance with all its digits.
    halved = by_angle and job.method != "ward"
    metric = "sqeuclidean" if halved else "euclidean" if by_angle else job.metric
    rows = unit_rows(X) if by_angle else X
    tree: Floats | None
    if is_sparse(X):
        square = square_distances(rows, "euclidean", job.n_threads)
        square **= 1 + (metric == "sqeuclidean")
        tree = stored.link_matrix(job, DistanceMatrix.of(square, job.stored))
    else:
        tree = merging.merge_few(condensed_distances(rows, metric, float, 1).values, job.method)
    if tree is not None and halved:
        tree[:, 2] /= 2
    return tree


def _link_by_search(job: TreeJob) -> Floats:
    if job.method in merging.INVERTING:
        return centres.link_coded(job)
    rows = DistinctRows.of(job.X, job.n_threads)
    boxed = not is_sparse(job.X) and job.metric != "cosine"
    indexed = boxed and suits_index(rows.X, rows.numbers, job.method)
    return (single.link_edges if job.method == "single" else link_rounds)(job, rows, indexed)


def _link_reduced(job: TreeJob) -> Floats | None:
    """Under a metric that becomes Euclidean or cosine. None leaves it to the plain algorithms."""
    (n, d), method = job.X.shape, job.method
    if method not in ("single", "average", "complete") or not d:
        return None
    if job.scipys_ties and n < FEWEST_SEARCHED:
        return None
    if method == "single" and n * n * (d + 4) < _LEAST_WORK:
        return None
    if not math.isfinite(largest_magnitude(job.X)):
        return None
    roomy = job.scipys_ties and fits_when_idle(job.stored.itemsize * n * (n - 1) // 2)
    if job.metric == "hamming" and (roomy or method == "single"):  # bits are quicker, and tie
        return None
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
        tree = _link_by_search(plain) if roomy else make_tree(plain)
        is_approximate = job.approximation is not None and job.approximation.was_used
        if method == "single" and not is_approximate:  # its ties would turn on SciPy's own rounding
            TieWatch().compare_heights(tree[:, 2])
    except (MatrixWantedError, OverBudgetError):
        return None
    tree[:, 2] /= reduced.divisor
    return tree
