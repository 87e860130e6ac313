"""Linkage in which only clusters that a graph joins may merge, with scikit-learn's results.

Average, complete and single linkage see only the lengths of the edges. Ward sees whole clusters.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, csr_matrix, tril
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from sklearn.metrics.pairwise import PAIRED_DISTANCES, paired_distances
from sklearn.utils import check_array

from textflock._core.checks.arrays import is_sparse
from textflock._core.checks.ram import require_ram
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels.arrays import Floats, Int64s, offsets_of
from textflock._kernels.graph_merges import GraphMerger
from textflock._vectors.linkage.merging import split_tree
from textflock._vectors.linkage.single import link_in_order_met
from textflock._vectors.neighbours.plain import nearest_among
from textflock._vectors.pairwise.blocks import square_distances
from textflock._vectors.pairwise.checks import bad_entry
from textflock._vectors.pairwise.chosen import distances_between
from textflock._vectors.pairwise.rows import Rows, check_sparse, dense, drop_empty_columns

_EDGE_METRICS = ("euclidean", "cityblock", "cosine", "precomputed")
_HEAP_ROOM = 1 << 23  # entries, of 24 bytes
_VALUES_A_TASK = 1 << 18


class LinkedGraph(NamedTuple):
    """What graph_merges.pyx merges. Ward has either `sums` and `centres`, or `gaps`."""

    method: str
    highs: Int64s  # each edge's higher end; the edges are sorted by this, and then by `lows`
    lows: Int64s
    lengths: Floats  # from the higher end, and from the lower: given distances may differ
    sizes: Floats
    sums: Floats | None = None
    centres: Floats | None = None
    gaps: Floats | None = None  # the squared distances between centres


def check_graph(connectivity: Any, n: int) -> Any:
    """A symmetric CSR array."""
    if is_sparse(connectivity):
        connectivity = check_sparse(connectivity, "connectivity")
    graph = csr_array(
        check_array(connectivity, accept_sparse=True, dtype=np.float64, input_name="connectivity")
    )
    if graph.shape != (n, n):
        raise ValueError(f"Wrong shape for connectivity matrix: {graph.shape}, but X has {n} rows")
    return graph + graph.T


def merge_along(
    graph: Any,
    X: Rows,
    method: str,
    metric: Any,
    weights: Floats | None,
    n_merges: int,
    n_threads: int,
) -> tuple[Int64s, Floats, int]:
    """The children and heights of the first merges, and the number of pieces that `graph` is in.

    As in scikit-learn, single linkage gives all its merges.
    """
    if callable(metric):
        n_threads = 1  # a user's function may not be safe on threads
    elif metric not in _EDGE_METRICS:
        raise ValueError(
            f"with connectivity, metric must be a function or one of {', '.join(_EDGE_METRICS)}, "
            f"not {metric!r}"
        )
    n = X.shape[0]
    highs, lows, n_pieces = _edges(graph, X, metric, n_threads)
    require_ram(104 * len(highs), f"merging along {len(highs):,} edges")
    sizes = np.ones(n) if weights is None else weights.copy()
    if method == "ward":
        moments = _moments(X, metric, sizes, n_threads)
        linked = LinkedGraph(method, highs, lows, np.zeros((len(highs), 2)), sizes, *moments)
    else:
        linked = LinkedGraph(
            method, highs, lows, _lengths(X, metric, highs, lows, n_threads), sizes
        )
    children, heights = _span(linked) if method == "single" else _merge(linked, n_merges)
    if not np.isfinite(heights).all():
        raise ValueError(f"{method} linkage overflowed: scale the input down")
    return children, heights, n_pieces


def _edges(graph: Any, X: Rows, metric: Any, n_threads: int) -> tuple[Int64s, Int64s, int]:
    n_pieces, pieces = connected_components(graph, directed=False)
    lower = csr_array(tril(graph, -1))
    if n_pieces > 1:
        warnings.warn(
            f"the connectivity matrix is in {n_pieces} pieces. Completing it to avoid stopping the "
            "tree early: each two pieces get an edge between their nearest rows",
            stacklevel=6,
        )
        ends = _bridges(X, metric, pieces.astype(np.int64), n_threads)
        lower = lower + csr_array((np.ones(len(ends)), (ends.max(1), ends.min(1))), graph.shape)
    lower.sum_duplicates()
    highs = np.repeat(np.arange(len(pieces), dtype=np.int64), np.diff(lower.indptr))
    return highs, lower.indices.astype(np.int64), n_pieces


def _bridges(X: Rows, metric: Any, pieces: Int64s, n_threads: int) -> Int64s:
    """For each two pieces, their closest pair. Ties go to the first row of the later piece."""
    order, starts = np.argsort(pieces, kind="stable"), offsets_of(np.bincount(pieces))
    count = len(starts) - 1
    require_ram(64 * count * count, f"joining {count:,} pieces of the connectivity matrix")
    # scikit-learn reads a matrix below its diagonal, whose last bits may differ from those above.
    between, bridges = distances_between(X.T if metric == "precomputed" else X, metric), []
    for piece in range(1, count):
        earlier, members = order[: starts[piece]], order[starts[piece] : starts[piece + 1]]
        nearest, least = nearest_among(between, earlier, members, n_threads)
        best = np.lexsort((nearest, least, pieces[earlier]))[starts[:piece]]
        bridges.append(np.column_stack([nearest[best], earlier[best]]))
    return np.concatenate(bridges)


def _lengths(X: Rows, metric: Any, highs: Int64s, lows: Int64s, n_threads: int) -> Floats:
    """By scikit-learn's own formulas, since ties turn on the last bit."""
    lengths = np.empty((len(highs), 2))

    def measure(span: tuple[int, int]) -> None:
        part = slice(*span)
        a, b = highs[part], lows[part]
        if metric == "precomputed":
            lengths[part, 0], lengths[part, 1] = X[a, b], X[b, a]
        elif callable(metric):
            x, y = dense(X[a]), dense(X[b])
            lengths[part, 0] = paired_distances(x, y, metric=metric)
            lengths[part, 1] = paired_distances(y, x, metric=metric)
        else:
            lengths[part] = PAIRED_DISTANCES[metric](X[a], X[b])[:, None]

    width = (
        1 if metric == "precomputed" else X.shape[1] if callable(metric) else X.size / X.shape[0]
    )
    run_tasks(measure, spans(len(highs), 1 + int(_VALUES_A_TASK / (1 + width))), n_threads)
    if not (finite := np.isfinite(lengths)).all():
        edge, side = np.argwhere(~finite)[0]
        raise bad_entry(lows[edge], highs[edge], lengths[edge, side])
    return lengths


def _moments(
    X: Rows, metric: str, sizes: Floats, n_threads: int
) -> tuple[Floats | None, Floats | None, Floats | None]:
    """Ward's `sums`, `centres` and `gaps`. Sparse rows get whichever are smaller."""
    n = X.shape[0]
    if is_sparse(X):
        X = drop_empty_columns(X)
        if 2 * X.shape[1] > max(n, 4096):
            X, metric = square_distances(X, "euclidean", n_threads), "precomputed"
    if metric == "precomputed":
        require_ram(8 * n * n, f"Ward with connectivity, on the distances of {n:,} rows,")
        gaps = np.square(X, dtype=np.float64, order="C")
        for row in range(n):
            gaps[row, :row] = gaps[:row, row]
        return None, None, gaps
    require_ram(16 * n * X.shape[1], f"the centres of {n:,} clusters")
    centres = np.array(dense(X), np.float64, order="C")
    return centres * sizes[:, None], centres, None


def _merge(graph: LinkedGraph, n_merges: int) -> tuple[Int64s, Floats]:
    n, ward = len(graph.sizes), graph.method == "ward"
    merger, measured, done = GraphMerger(graph, min(_HEAP_ROOM, n * n)), 0, 0
    children, lengths = np.empty((n_merges, 2), np.int64), np.empty(n_merges)
    with progress("Merging", n_merges) as advance:
        while ward and measured < n:
            stop_if_cancelled()
            measured = merger.measure(measured)
        while (before := done) < n_merges:
            stop_if_cancelled()
            done = merger.merge(children, lengths)
            advance(done - before)
    # Distances that are not Euclidean can put two centres at less than 0.
    return children, np.sqrt(2 * np.maximum(lengths, 0)) if ward else lengths


def _span(graph: LinkedGraph) -> tuple[Int64s, Floats]:
    n, tiny = len(graph.sizes), np.finfo(float).tiny
    ends = np.append(graph.highs, graph.lows), np.append(graph.lows, graph.highs)
    lengths = np.where(graph.lengths == 0, tiny, graph.lengths)  # to SciPy, 0 is no edge
    edges = minimum_spanning_tree(csr_matrix((lengths.T.ravel(), ends), (n, n))).tocoo()
    heights = np.where(edges.data == tiny, 0, edges.data)
    return split_tree(link_in_order_met(np.column_stack([edges.row, edges.col, heights, heights])))
