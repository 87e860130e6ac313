"""From the edges of minimum spanning trees to SciPy's single linkage, ties included."""

import numpy as np

from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels.arrays import Floats, Int64s
from textflock._kernels.merge_trees import in_order_of_height, lay_out, name_clusters
from textflock._kernels.prim_replay import PrimReplay
from textflock._vectors.linkage.merging import as_linkage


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
    """Rows (the point that joined before, the point that joins, length, _), from row 0 onwards.

    The arguments are those of `tree_of_edges`.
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
