"""Single linkage of rows with no matrix. Each way gives SciPy's tree, ties included."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.progress import progress
from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels import least_edges
from textflock._kernels.arrays import Csr, Floats, Int64s, SparseRows
from textflock._vectors.linkage import merging
from textflock._vectors.linkage.observations import VECTOR_METRICS
from textflock._vectors.linkage.screening.edges import EdgeSearch, lengths_of
from textflock._vectors.linkage.screening.screens import sum_rounding
from textflock._vectors.linkage.spanning import merges_in_prim_order, tree_of_edges
from textflock._vectors.linkage.spatial import spatial_edges, suits_index
from textflock._vectors.linkage.ties import TieError
from textflock._vectors.pairwise.checks import bad_entry
from textflock._vectors.pairwise.condensed import blame, fit_arguments
from textflock._vectors.pairwise.copies import first_copies
from textflock._vectors.pairwise.matrix import contiguous_rows
from textflock._vectors.pairwise.points import KernelMetric, largest_magnitude
from textflock._vectors.pairwise.rows import unit_rows

_Edges = tuple[Int64s, Int64s, Floats, Floats | None]  # the arguments of `tree_of_edges`

_LEAST_WORK = 1 << 26  # products, below which Prim's algorithm ends before a search would


def single_tree(X: NDArray[Any], metric: KernelMetric, n_threads: int, client: Any) -> Floats:
    """`metric` is what `own_metric` gave for `X`."""
    if (edges := search_edges(X, metric, n_threads, client)) is not None:
        return tree_of_edges(*edges)
    return merging.as_linkage(merging.prims_merges(X, metric, n_threads), "single")


def single_merges(
    X: NDArray[Any], metric: KernelMetric, n_threads: int, client: Any = None
) -> Floats:
    """Rows (the point that joined before, the point that joins, length, _), in Prim's order."""
    if (edges := search_edges(X, metric, n_threads, client)) is not None:
        return merges_in_prim_order(*edges)
    return merging.prims_merges(X, metric, n_threads)


def search_edges(
    X: NDArray[Any], metric: KernelMetric, n_threads: int, client: Any
) -> _Edges | None:
    """None where Prim's algorithm is the better way, or the only one."""
    n, d = X.shape
    if metric not in VECTOR_METRICS or not d or (n * n * (d + 4) < _LEAST_WORK and client is None):
        return None
    X = contiguous_rows(X)
    firsts = first_copies(X, n_threads)
    distinct = np.flatnonzero(firsts == np.arange(n))
    if metric != "cosine" and suits_index(X, distinct, "single"):
        points = (X if len(distinct) == n else X[distinct]).astype(np.float64, copy=False)
        pairs, lengths = spatial_edges(points, n_threads, metric == "sqeuclidean")
        return firsts, pairs if len(distinct) == n else distinct[pairs], lengths, None
    own, copied = np.zeros(n), np.unique(firsts[firsts != np.arange(n)])
    own[copied] = lengths_of(X, metric, np.column_stack([copied, copied]))
    with suppress(TieError):
        return firsts, *EdgeSearch(X, distinct, metric, n_threads, client).run(), own
    return None


def sparse_tree(X: Csr, metric: str) -> Floats:
    """`X` is as `checked_vectors` gives it."""
    if metric != "cosine" and largest_magnitude(X.data) > 1e140:
        row = X.tocoo().row[np.abs(X.data).argmax()]
        raise ValueError(f"the distances of row {row} may overflow: scale the input down")
    if metric == "cosine" and np.abs(np.log10(abs(X).max(axis=1).data)).max() > 140:
        X = unit_rows(X)
    rows, merges = SparseRows.of(X), np.empty((X.shape[0] - 1, 4))
    with progress("Spanning tree", len(merges)) as advance:

        def report(steps: int) -> None:
            stop_if_cancelled()
            advance(steps)

        postings = SparseRows.of(X.tocsc())
        least_edges.span_sparse(rows, postings, metric, sum_rounding(rows), merges, report)
    return merging.as_linkage(merges, "single")


def tree_by_scipy(X: NDArray[Any], metric: Any, arguments: dict[str, Any] | None = None) -> Floats:
    """Prim's algorithm, with a row of distances from SciPy at each step."""
    from scipy.spatial.distance import cdist

    points = np.array(X, np.float64, order="C")
    arguments = arguments or fit_arguments(points, metric)
    merges = np.empty((len(points) - 1, 4))
    newest, outside, keys = 0, np.arange(1, len(points)), np.full(len(merges), np.inf)
    with progress("Spanning tree", len(points) * len(merges) // 2) as advance:
        for step in merges:
            stop_if_cancelled()
            row = cdist(points[newest, None], points.take(outside, 0), metric, **arguments)[0]
            if not (finite := np.isfinite(row)).all():
                at = finite.argmin()
                where = bad_entry(newest, outside[at], row[at])
                raise ValueError(f"{where}: {blame(points, metric)}")
            at = np.minimum(keys, row, out=keys).argmin()
            step[:3] = newest, outside[at], keys[at]
            newest, outside, keys = outside[at], np.delete(outside, at), np.delete(keys, at)
            advance(len(row))
    return merging.as_linkage(merges, "single")
