"""Single linkage of rows with no matrix. Each way gives SciPy's tree, ties included."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from textflock._core.execution.progress import progress
from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels import least_edges
from textflock._kernels.arrays import Floats, Int64s, SparseRows
from textflock._kernels.merge_trees import in_order_of_height, lay_out, name_clusters
from textflock._kernels.prim_replay import PrimReplay
from textflock._vectors.linkage.jobs import TreeJob
from textflock._vectors.linkage.merging import as_linkage
from textflock._vectors.linkage.screening.approximate_edges import approximate_edges
from textflock._vectors.linkage.screening.edges import EdgeSearch, lengths_of
from textflock._vectors.linkage.spatial import spatial_edges
from textflock._vectors.neighbours import cell_scans
from textflock._vectors.neighbours.sparse_screen import sum_rounding
from textflock._vectors.pairwise.checks import bad_entry
from textflock._vectors.pairwise.condensed import blame, fit_arguments
from textflock._vectors.pairwise.copies import DistinctRows
from textflock._vectors.pairwise.matrix import contiguous_rows
from textflock._vectors.pairwise.points import LARGEST_SQUARED, largest_magnitude
from textflock._vectors.pairwise.rows import Rows, unit_rows


def finish_single(job: TreeJob, merges: Floats) -> Floats:
    """From rows (the point that joined before, the point that joins, length, _)."""
    return link_in_order_met(merges) if job.prims_children else as_linkage(merges, "single")


def link_edges(job: TreeJob, rows: DistinctRows, indexed: bool) -> Floats:
    """From the edges of minimum spanning trees. Raises TieError if too many tie to be listed."""
    (X, firsts, distinct), n = rows, len(rows.firsts)
    own = np.zeros(n)  # each row's distance to a copy of itself
    if indexed:
        squared = job.metric == "sqeuclidean"
        pairs, lengths = spatial_edges(rows.as_doubles(), job.n_threads, squared)
        pairs = pairs if len(distinct) == n else distinct[pairs]
    elif job.approximation is not None and len(distinct) >= cell_scans.FEWEST_TARGETS:
        pairs, lengths = approximate_edges(job, rows, job.approximation)
    else:
        X = contiguous_rows(X)
        copied = np.unique(firsts[firsts != np.arange(n)])
        own[copied] = lengths_of(X, job.metric, np.column_stack([copied, copied]))
        pairs, lengths = EdgeSearch(X, distinct, job.metric, job.n_threads, job.client).run()
    if job.prims_children:
        return link_in_order_met(merges_in_prim_order(firsts, pairs, lengths, own))
    return tree_of_edges(firsts, pairs, lengths, own)


def link_sparse(job: TreeJob) -> Floats:
    X, metric = job.X, job.metric
    if metric != "cosine" and largest_magnitude(X.data) > LARGEST_SQUARED:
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
    return as_linkage(merges, "single")


def link_by_scipy(job: TreeJob) -> Floats:
    from scipy.spatial.distance import cdist

    arguments = job.metric_arguments or fit_arguments(np.asarray(job.X, np.float64), job.metric)
    measure = partial(cdist, metric=job.metric, **arguments)
    return finish_single(job, span_by_rows(job.X, job.metric, measure))


def span_by_rows(
    X: Rows, metric: Any, measure: Callable[[Floats, Floats], Floats], *, lenient: bool = False
) -> Floats:
    """Prim's algorithm, with a row of distances from `measure` at each step, for `finish_single`.

    If `lenient`, it passes over distances that are not finite for as long as there are others.
    """
    n, points = len(X), np.array(X, np.float64, order="C")
    merges, names, keys, at = np.empty((n - 1, 4)), np.arange(n), np.full(n, np.inf), 0
    with progress("Spanning tree", n * (n - 1) // 2) as advance:
        for step, left in zip(merges, range(n - 1, 0, -1), strict=True):
            stop_if_cancelled()
            # The last point outside the tree takes the newest one's place, so none else moves.
            name, newest = names[at], points[[at]]
            points[at], names[at], keys[at] = points[left], names[left], keys[left]
            row = measure(newest, points[:left])[0]
            keys = np.fmin(keys[:left], row)
            nearest = np.flatnonzero(keys == keys.min())
            at = nearest[names[nearest].argmin()]
            if not np.isfinite(keys[at] if lenient else row).all():
                bad = np.isfinite(row).argmin()
                raise ValueError(f"{bad_entry(name, names[bad], row[bad])}: {blame(X, metric)}")
            step[:3] = name, names[at], keys[at]
            advance(left)
    return merges


def tree_of_edges(
    firsts: Int64s, pairs: Int64s, lengths: Floats, self_distances: Floats | None = None
) -> Floats:
    """The linkage matrix of all rows, where `firsts` is as `first_copies` gives it.

    `pairs` of first copies, with their finite `lengths`, include each edge that lies in any minimum
    spanning tree of the distinct rows. Other edges and repeats do no harm. `self_distances` has
    each row's distance to a copy of itself, if that is not 0.
    """
    if len(lengths) == len(firsts) - 1 and (firsts == np.arange(len(firsts))).all():
        tree = in_order_of_height(np.column_stack([pairs, lengths, lengths]))
        # Without ties, the order in which Prim's algorithm would find the edges changes nothing.
        if (tree[1:, 2] != tree[:-1, 2]).all():
            name_clusters(tree)
            return tree
        del tree
    return as_linkage(merges_in_prim_order(firsts, pairs, lengths, self_distances), "single")


def merges_in_prim_order(
    firsts: Int64s, pairs: Int64s, lengths: Floats, self_distances: Floats | None = None
) -> Floats:
    """Rows (the point that joined before, the point that joins, length, source), from row 0 on.

    The arguments are those of `tree_of_edges`. Without copies, the source is the edge's other end.
    """
    n = len(firsts)
    merges = np.empty((n - 1, 4))
    pairs, lengths = np.ascontiguousarray(pairs), np.ascontiguousarray(lengths)
    own = np.zeros(n) if self_distances is None else np.ascontiguousarray(self_distances)
    PrimReplay(firsts, pairs, lengths, stop_if_cancelled).link(merges, own, stop_if_cancelled)
    return merges


def link_in_order_met(edges: Floats) -> Floats:
    """The linkage matrix of a spanning tree's rows (point, point, length, _).

    The first child of each merge is the one that holds its edge's first point. That is
    scikit-learn's order, on which its labels depend.
    """
    tree = in_order_of_height(edges)
    firsts = tree[:, 0].astype(np.int64)
    name_clusters(tree)
    children = tree[:, :2].astype(np.int64)
    sizes, starts = np.empty((2, 2 * len(tree) + 1), np.int64)
    lay_out(children, sizes, starts)
    in_second = starts[firsts] >= starts[children[:, 1]]
    tree[:, :2] = np.where(in_second[:, None], children[:, ::-1], children)
    return tree
