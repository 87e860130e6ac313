"""Trees from a matrix of distances."""

import numpy as np

from textflock._kernels.arrays import Floats
from textflock._vectors.linkage import merging
from textflock._vectors.linkage.jobs import TreeJob, warn_as_scipy
from textflock._vectors.linkage.leaf_order import order_leaves
from textflock._vectors.linkage.merging import Source
from textflock._vectors.pairwise.checks import BadDistanceError, bad_distance, diagonal_fault
from textflock._vectors.pairwise.condensed import blame, condensed_distances
from textflock._vectors.pairwise.matrix import DistanceMatrix
from textflock._vectors.pairwise.points import KernelMetric, pack
from textflock._vectors.pairwise.rows import require_defined


def link_matrix(job: TreeJob, matrix: DistanceMatrix) -> Floats:
    """With weights, the `matrix` must be condensed and expendable."""
    method, n_threads = job.method, job.n_threads
    if matrix.n < 2:
        raise ValueError("at least two points are needed")
    if job.weights is not None and method == "ward":
        for i, weight in enumerate(job.weights[:-1]):
            later = job.weights[i + 1 :]
            matrix.row(i, i + 1)[:] *= np.sqrt(2 * weight * (later / (weight + later)))
    own = job.expendable or not np.may_share_memory(matrix.values, job.X)
    in_place = own and matrix.values.flags.writeable and matrix.values.dtype == job.stored
    in_place &= not job.ordered
    tree = None if in_place else merging.merge_unchecked(matrix, method, job.stored, n_threads)
    if tree is not None:
        negative = _negative(matrix, least=tree[0, 2])
    else:
        scan = merging.scan_for(method, matrix, n_threads)
        if not matrix.is_condensed and (fault := diagonal_fault(matrix.diagonal(), scan.slack)):
            warn_as_scipy(f"{fault}. The diagonal is ignored")
        if matrix.by_columns and not scan.symmetric:
            return link_matrix(job, matrix.condensed(matrix.values.dtype))
        negative = _negative(matrix, scan.least)
        if method == "single":
            tree = merging.span_matrix(matrix, scan, n_threads)
        else:
            pool = None if in_place else merging.new_pool(matrix.n, job.stored)
            source = Source(
                matrix.n, method, pool, matrix, scan.symmetric, scan.neighbours, sizes=job.weights
            )
            tree = merging.merge(source, n_threads, negative)
    if negative and not job.quiet:
        warn_as_scipy(f"{negative}, and SciPy's fcluster and dendrogram refuse negative heights")
    return order_leaves(tree, matrix, n_threads) if job.ordered else tree


def _negative(matrix: DistanceMatrix, least: float) -> str:
    return str(bad_distance(matrix, below=0)) if least < 0 else ""


def measure_and_link(job: TreeJob, few: bool = False) -> Floats:
    """Builds the matrix of dense rows first."""
    matrix = condensed_distances(job.X, job.metric, job.stored, job.n_threads)
    if few and (tree := merging.merge_few(matrix.values, job.method)) is not None:
        return tree
    try:
        return link_matrix(job, matrix)
    except BadDistanceError as error:
        require_defined(job.X, job.metric)
        raise ValueError(f"{error}: {blame(job.X, job.metric)}") from None


def link_by_rows(job: TreeJob, kernel: KernelMetric) -> Floats:
    """Computes a point's row of the matrix whenever it is needed, by the metric's `kernel`."""
    n, pool = len(job.X), merging.new_pool(len(job.X), job.stored)
    panels = pack(job.X, kernel)
    source = Source(n, job.method, pool, panels=panels, metric=kernel, sizes=job.weights)
    return merging.merge(source, job.n_threads)
