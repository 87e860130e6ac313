"""Centroid, median and small Ward trees: distances to all centres, whenever they are needed."""

import math

import numpy as np

from textflock._kernels import closest_centres, list_filling
from textflock._kernels.arrays import Bytes, Floats, Int64s, ProgressPoll
from textflock._vectors.linkage import merging
from textflock._vectors.linkage.crew import with_crew
from textflock._vectors.linkage.jobs import TreeJob
from textflock._vectors.linkage.merging import Source
from textflock._vectors.linkage.ties import CLOSENESS, TieWatch
from textflock._vectors.neighbours.clusters import PointClusters
from textflock._vectors.neighbours.lists import NearLists
from textflock._vectors.neighbours.scaling import scale_dense
from textflock._vectors.neighbours.scans import OverBudgetError, Scanner
from textflock._vectors.neighbours.screens import sample_of
from textflock._vectors.pairwise.copies import DistinctRows
from textflock._vectors.pairwise.matrix import contiguous_rows
from textflock._vectors.pairwise.points import is_plain_scale, largest_magnitude, pack
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.rows import densify

_FINEST_HEIGHT = 1e-5  # as a share of the points' spread, for about eleven digits
# Past so many measured distances a point, and this share of n^2, plain rows are quicker.
_GAPS_A_POINT, _MEASURED_SHARE = 400, 1 / 4


def link_centres(job: TreeJob) -> Floats:
    X, method = densify(job.X, f"{job.method} linkage"), job.method
    panels = pack(X, "sqeuclidean", centred=True)
    source = Source(len(X), method, None, panels=panels, metric="sqeuclidean", sizes=job.weights)
    tree = merging.merge(source, job.n_threads)
    if method != "ward":
        tree[:, 2] = np.sqrt(tree[:, 2])
    return tree


def link_coded(job: TreeJob) -> Floats:
    """Centroid or median linkage by closest_centres.pyx. Equal rows merge first.

    Raises TieError if SciPy's ties are wanted and it meets one, and OverBudgetError if the codes
    tell too few rows apart.
    """
    X = contiguous_rows(densify(job.X, f"{job.method} linkage"))
    X, firsts, distinct = DistinctRows.of(X, job.n_threads)
    if (n := len(distinct)) <= closest_centres.LISTED:
        raise OverBudgetError
    merges, totals = merging.merge_copies(firsts, job.weights)
    found, (rows, scale) = merges[1 - n :], scale_dense(X, "euclidean")
    budget = _GAPS_A_POINT * n + _MEASURED_SHARE * n * n
    lists = _first_lists(job, rows, distinct, budget)
    origin = np.median(rows.centre(sample_of(distinct, 63), np.zeros(X.shape[1])), axis=0)
    closeness = CLOSENESS if job.scipys_ties else 0

    def lead(crew: Bytes, poll: ProgressPoll) -> None:
        def watch(done: int, n_gaps: int) -> None:
            poll(done)
            if n_gaps > budget:
                raise OverBudgetError

        start = rows, distinct, origin, totals[distinct], job.method == "median"
        closest_centres.link(*start, *lists, closeness, found, crew, watch)

    with_crew(lead, "Merging", n - 1, n * X.shape[1] // 128, job.n_threads)
    if job.scipys_ties:
        TieWatch().compare(found[:, 2], found[:, 3])
    found[:, :2] = distinct[found[:, :2].astype(np.int64)]
    with np.errstate(over="ignore"):
        found[:, 2] /= scale
    if not np.isfinite(found[:, 2]).all():
        raise ValueError(f"{job.method} linkage overflowed: scale the input down")
    return merging.as_linkage(merges, job.method)


def _first_lists(
    job: TreeJob, rows: ProductRows, distinct: Int64s, budget: float
) -> tuple[Floats, Int64s]:
    n, shape = len(rows.points), (len(distinct), closest_centres.LISTED)
    scanner = Scanner(
        PointClusters(rows, distinct, np.ones(n), "nearest"), job.n_threads, job.client
    )
    scanner.budget = budget
    scanner.fill(lists := NearLists.empty(n, shape[1], of_points=True), distinct, distinct, None)
    squares, nearest = np.empty(shape), np.empty(shape, np.int64)
    list_filling.read_out(lists, distinct, squares, nearest)
    return np.sqrt(squares), np.searchsorted(distinct, nearest).astype(np.int64)


def link_few(job: TreeJob) -> Floats | None:
    """Ward's tree, or None if neighbours are so close that their centres' rounding would show."""
    if not is_plain_scale(largest_magnitude(job.X)):
        return None
    tree = link_centres(job)
    spread = math.sqrt(np.square(tree[:, 2]).sum() / len(tree))
    n_close = np.count_nonzero(tree[:, 2] <= _FINEST_HEIGHT * spread)
    if n_close and n_close > len(job.X) - len(DistinctRows.of(job.X, job.n_threads).numbers):
        return None
    return tree
