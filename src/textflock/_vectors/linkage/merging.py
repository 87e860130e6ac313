"""Runs the linkage kernels, and turns their merges into SciPy's linkage matrix."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from textflock._core.checks.ram import require_ram
from textflock._kernels import merge_trees, row_merges
from textflock._kernels.arrays import Floats, Int64s, Reals
from textflock._kernels.spanning_tree import SpanningTree
from textflock._vectors.linkage.crew import with_crew
from textflock._vectors.pairwise.checks import MatrixScan, scan_matrix
from textflock._vectors.pairwise.matrix import DistanceMatrix, points_in_condensed
from textflock._vectors.pairwise.points import KernelMetric, pack

EuclideanLinkage = Literal["ward", "centroid", "median"]
Linkage = Literal["single", "complete", "average", "weighted", EuclideanLinkage]
METHODS: tuple[Linkage, ...] = get_args(Linkage)
EUCLIDEAN_METHODS: tuple[Linkage, ...] = get_args(EuclideanLinkage)

INVERTING = ("centroid", "median")  # a later merge may be lower than an earlier one
_ENTRIES_A_CALL = 1 << 23  # under 0.1 s, after which Python looks for Ctrl-C
_SHORT_EDGES_A_POINT = 12
MOST_IN_CACHE = 800  # points, whose square matrix takes 5 MB


class Source(NamedTuple):
    """Where cluster_rows.pxd gets distances from: a matrix, or else panels.

    Panels are overwritten. Without a pool so is the matrix, and panels hold the clusters' centres.
    """

    n: int
    method: str
    pool: Reals | None
    matrix: DistanceMatrix | None = None
    symmetric: bool = False
    neighbours: Int64s | None = None
    panels: Floats | None = None
    metric: KernelMetric | None = None
    sizes: Floats | None = None  # of the first clusters, if they are not all 1
    runners_up: bool = False  # see row_merges.pyx


def pool_size(n: int) -> int:
    # With m merged clusters alive, at most n - m clusters are, and a row is at most 4/3 as wide.
    return n * n // 3 + 64 * n


def new_pool(n: int, dtype: DTypeLike) -> Reals:
    """Room for the rows of merged clusters. Only the part that gets used takes memory."""
    size = pool_size(n)
    require_ram(
        size * np.dtype(dtype).itemsize,
        f"linkage of {n:,} points",
        'dtype="float32" halves that; preserve_input=False works inside a condensed matrix',
    )
    return np.empty(size, dtype)


def scan_for(method: str, matrix: DistanceMatrix, n_threads: int) -> MatrixScan:
    """Single linkage has its short edges listed on the way: see spanning_tree.pyx."""
    if method != "single":
        return scan_matrix(matrix, n_threads)
    room = 8 * _SHORT_EDGES_A_POINT * matrix.n
    return scan_matrix(matrix, n_threads, _short_edge_limit(matrix), room)


def _short_edge_limit(matrix: DistanceMatrix) -> float:
    """Estimated from a fixed sample. It decides the speed alone, never the result."""
    n = matrix.n
    draws = np.arange(1, 4 * n)  # a low-discrepancy sequence, from the plastic number
    i, j = (np.outer([0.7548776662466927, 0.5698402909980532], draws) % 1 * n).astype(np.int64)
    sample = matrix.between(i[i != j], j[i != j])
    rank = len(sample) * 2 * _SHORT_EDGES_A_POINT // n
    limit = float(np.partition(sample, rank)[rank]) if rank < len(sample) else -math.inf
    return limit if math.isfinite(limit) else -math.inf


def merge_few(condensed: NDArray[Any], method: str) -> Floats | None:
    """The tree of a few points, with as little Python as can be. None leaves it to `merge`."""
    n = points_in_condensed(len(condensed))
    if n > MOST_IN_CACHE:
        return None
    tree = np.empty((n - 1, 4))
    values = condensed.astype(float, "C", copy=not condensed.flags.aligned)
    return tree if row_merges.link_few(values, method, tree) else None


def merge_unchecked(
    matrix: DistanceMatrix, method: str, stored: DTypeLike, n_threads: int
) -> Floats | None:
    """Saves the scan where the tree itself shows a bad distance. None leaves it to `merge`.

    Under these methods NaN or infinity reaches some height, and the least distance is the first.
    """
    if not matrix.is_condensed or method == "single" or method in INVERTING:
        return None
    if not np.isfinite(matrix.row(0, 1)).all():  # a bad point shows in every row
        return None
    source = Source(matrix.n, method, new_pool(matrix.n, stored), matrix)
    merges, stuck_at = _link(source, n_threads)
    return as_linkage(merges, method) if stuck_at == -1 and np.isfinite(merges).all() else None


def span_matrix(matrix: DistanceMatrix, scan: MatrixScan, n_threads: int) -> Floats:
    merges = np.zeros((matrix.n - 1, 4))
    tree = SpanningTree(matrix, scan.limit, scan.pairs, scan.lengths)
    _run(tree.link, merges, matrix.n, n_threads)
    return as_linkage(merges, "single")


def merge(source: Source, n_threads: int, negative: str = "") -> Floats:
    """The linkage matrix. `negative` describes any distance below 0, to blame if this fails."""
    return as_linkage(find_merges(source, n_threads, negative), source.method)


def find_merges(source: Source, n_threads: int, negative: str = "") -> Floats:
    """Rows (point, point, distance, _), in the order in which they were found."""
    method, (merges, stuck_at) = source.method, _link(source, n_threads)
    if stuck_at == -1 and np.isfinite(merges[:, 2]).all():
        return merges
    if negative:
        raise ValueError(f"{method} linkage is undefined here. {negative}")
    raise ValueError(
        f"{method} linkage overflowed at merge {merges.any(axis=1).sum()}, in the cluster of "
        f"point {stuck_at}: scale the input down"
    )


def prims_merges(X: NDArray[Any], metric: KernelMetric, n_threads: int) -> Floats:
    """Single linkage's merges in Prim's order, from every distance between the rows of `X`."""
    source = Source(len(X), "single", None, panels=pack(X, metric), metric=metric)
    return find_merges(source, n_threads)


def merge_copies(firsts: Int64s, weights: Floats | None) -> tuple[Floats, Floats]:
    """Room for all merges, with those of equal rows in place, and the weight of each group."""
    n = len(firsts)
    copies, merges = np.flatnonzero(firsts != np.arange(n)), np.zeros((n - 1, 4))
    merges[: len(copies), 0], merges[: len(copies), 1] = firsts[copies], copies
    return merges, np.bincount(firsts, weights, n).astype(np.float64)


def as_linkage(merges: Floats, method: str) -> Floats:
    """From rows (point, point, distance, _) in the order in which they were found."""
    if method not in INVERTING:
        merges = merge_trees.in_order_of_height(merges)
    merge_trees.name_clusters(merges)
    return merges


def _link(source: Source, n_threads: int) -> tuple[Floats, int]:
    row_cost = source.n if source.panels is None else max(source.n, source.panels.size // 16)
    merges = np.zeros((source.n - 1, 4))
    return merges, _run(partial(row_merges.link, source), merges, row_cost, n_threads)


def _run(link: Callable[..., Any], merges: Floats, row_cost: int, n_threads: int) -> Any:
    lead = partial(link, merges, 1 + _ENTRIES_A_CALL // row_cost)
    return with_crew(lead, "Merging", len(merges), row_cost, n_threads)


def split_tree(tree: Floats) -> tuple[Int64s, Floats]:
    """A linkage matrix as scikit-learn's children and heights."""
    return np.ascontiguousarray(tree[:, :2], np.int64), tree[:, 2].copy()
