"""Quicker forms of SciPy's functions of a tree, under their names and with their results.

Each takes the checked tree and its heights in the place of `Z`. It returns None for arguments that
it leaves to SciPy, which include all that SciPy refuses.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np

from textflock._core.checks.ram import require_ram
from textflock._core.checks.trees import MergeTree
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled, thread_count
from textflock._kernels import merge_trees, tree_summaries
from textflock._kernels.arrays import Floats, Int32s, Int64s, inverse_of
from textflock._vectors.pairwise.matrix import DistanceMatrix

_DEEPEST = 32  # levels of `inconsistent`, which recurses and cannot be interrupted
_ENTRIES_A_TASK = 1 << 21
_ENTRIES_IN_CACHE = 1 << 15


def try_quickly(
    quick: Callable[..., Any], Z: Floats, tree: MergeTree, /, *args: Any, **kwargs: Any
) -> Any:
    """One of the functions here, if `Z` is a tree that SciPy would take. Otherwise None."""
    if Z.dtype != np.float64 or not len(Z) or (Z[:, 3] != tree.sizes[tree.n :]).any():
        return None
    heights = Z[:, 2].astype(np.float64)
    is_plain = heights.min() >= 0 and heights.max() < np.inf
    return quick(tree, heights, *args, **kwargs) if is_plain else None


def leaves_list(tree: MergeTree, heights: Floats) -> Int32s:
    return tree.leaves().astype(np.int32)


def maxdists(tree: MergeTree, heights: Floats) -> Floats:
    tree_summaries.greatest_below(tree.children, greatest := heights.copy())
    return greatest


def maxRstat(tree: MergeTree, heights: Floats, R: Any, i: Any) -> Floats | None:
    if type(i) is not int or not 0 <= i < 4 or not _is_doubles(R, (len(heights), 4)):
        return None
    if not (math.isfinite(R[:, 3].sum()) and all(R[:, k].min() >= 0 for k in range(3))):
        return None
    return maxdists(tree, R[:, i])


def maxinconsts(tree: MergeTree, heights: Floats, R: Any) -> Floats | None:
    return maxRstat(tree, heights, R, 3)


def inconsistent(tree: MergeTree, heights: Floats, d: Any = 2) -> Floats | None:
    if not (isinstance(d, Integral) and 0 <= int(d) <= _DEEPEST):
        return None
    tree_summaries.inconsistency(tree.children, heights, int(d), R := np.empty((len(heights), 4)))
    return R


def fcluster(
    tree: MergeTree,
    heights: Floats,
    t: Any,
    criterion: Any = "inconsistent",
    depth: Any = 2,
    R: Any = None,
    monocrit: Any = None,
) -> Int32s | None:
    values: Floats | None = None
    if criterion == "inconsistent":
        values = maxinconsts(tree, heights, inconsistent(tree, heights, depth) if R is None else R)
    elif criterion in ("distance", "maxclust"):
        values = maxdists(tree, heights)
    elif criterion in ("monocrit", "maxclust_monocrit") and _is_doubles(monocrit, heights.shape):
        values = np.ascontiguousarray(monocrit)
    if values is None or not isinstance(t, Real):
        return None
    most = float(t)
    if criterion.startswith("maxclust"):
        # SciPy's search takes the values to be sorted, and its releases differ at either end.
        if not (1 <= most < tree.n - 2 and (values[1:] >= values[:-1]).all()):
            return None
        most = values[tree.n - 1 - int(most)]
    tree_summaries.number_flat(tree.children, values, most, labels := np.empty(tree.n, np.int32))
    return labels


def leaders(tree: MergeTree, heights: Floats, T: Any) -> tuple[Int32s, Int32s] | None:
    if type(T) is not np.ndarray or (T.dtype, T.shape) != (np.int32, (tree.n,)) or T.min() < 0:
        return None
    in_order = T[tree.leaves()]
    firsts = np.flatnonzero(np.diff(in_order, prepend=-1))
    found = np.empty(len(firsts), np.int32)
    run_of = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=tree.n))
    if len(np.unique(in_order[firsts])) < len(firsts) or not tree_summaries.lead_runs(
        tree, run_of, found
    ):
        return None
    return found, in_order[tree.starts[found]]


def cophenet(tree: MergeTree, heights: Floats, Y: Any = None) -> Any:
    n, size = tree.n, tree.n * (tree.n - 1) // 2
    if Y is not None and not _is_doubles(Y, (size,)):
        return None
    matrix, leaves = DistanceMatrix.empty(n, np.float64), tree.leaves()
    values = np.asarray(matrix.values, np.float64)
    n_threads = thread_count(None) if size > _ENTRIES_A_TASK // 8 else 1
    run_tasks(
        lambda span: tree_summaries.cophenetic_rows(
            tree, heights, leaves, *span, matrix.offsets, values
        ),
        spans(n, 1 + min(n // 2, _ENTRIES_A_TASK // n)),
        n_threads,
    )
    if Y is None:
        return values
    sizes = tree.sizes[tree.children]
    mean = (heights * sizes[:, 0] * sizes[:, 1]).sum() / size
    return _correlation(values, mean, Y, n_threads), values


def _correlation(x: Floats, x_mean: float, y: Floats, n_threads: int) -> np.float64:
    parts = [slice(*span) for span in spans(len(x), 4 * _ENTRIES_IN_CACHE)]
    y_mean = np.sum(run_tasks(lambda part: y[part].sum(), parts, n_threads)) / len(y)

    def products(part: slice) -> list[float]:
        a, b = x[part] - x_mean, y[part] - y_mean
        return [np.einsum("i,i", *pair) for pair in ((a, b), (a, a), (b, b))]

    both, of_x, of_y = np.sum(run_tasks(products, parts, n_threads), axis=0)
    return np.float64(both / np.sqrt(of_x * of_y))


def cut_tree(
    tree: MergeTree, heights: Floats, n_clusters: Any = None, height: Any = None
) -> Int64s | None:
    n, given = tree.n, n_clusters if height is None else height
    wanted = np.arange(n, 0, -1) if given is None else np.atleast_1d(given)
    if (n_clusters is not None and height is not None) or wanted.ndim > 1:
        return None
    if wanted.dtype.kind not in "iuf":
        return None
    has_inversions = not np.array_equal(maxdists(tree, heights), heights)
    if not (heights[1:] > heights[:-1]).all():
        tree, heights = _in_scipys_order(tree, heights)
    if height is None:
        n_merges = np.minimum(n - np.searchsorted(np.arange(n), wanted), n - 1)
    else:
        n_merges = np.searchsorted(heights, wanted)
    require_ram(8 * n * len(wanted), f"cutting {n:,} points {len(wanted):,} times")
    labels = np.empty((len(wanted), n), np.int64)
    leaves = tree.leaves()

    def join(done: int, before: Int64s, rows: Int64s) -> None:
        ranges = tree.starts[n + done :], tree.sizes[n + done :]
        tree_summaries.join_groups(leaves, *ranges, before, rows)

    if has_inversions:  # then a merge can come before its children, and only a replay tells how
        rows, done = np.tile(np.arange(n), (2 + _ENTRIES_IN_CACHE // n, 1)), 0
        for column in np.argsort(n_merges).tolist():
            while count := min(n_merges[column] - done, len(rows) - 1):
                stop_if_cancelled()
                join(done, rows[0], rows[1 : 1 + count])
                rows[0], done = rows[count], done + count
            labels[column] = rows[0]
        return labels.T

    # A cut that has one merge more than the cut before it follows from that.
    is_start = np.diff(n_merges, prepend=-2) != 1
    is_start[:: 1 + min(n // 2, _ENTRIES_A_TASK // n)] = True  # or threads clear the same pages

    def fill(span: tuple[int, int]) -> None:
        (start, stop), done = span, n_merges[span[0]]
        work = np.empty((2, 2 * n), np.int64)
        merge_trees.label_groups(tree.children, tree.sizes, done, 1, work, labels[start])
        join(done, labels[start], labels[start + 1 : stop])

    n_threads = thread_count(None) if labels.size > _ENTRIES_A_TASK // 4 else 1
    run_tasks(fill, list(pairwise([*np.flatnonzero(is_start).tolist(), len(wanted)])), n_threads)
    return labels.T


def _in_scipys_order(tree: MergeTree, heights: Floats) -> tuple[MergeTree, Floats]:
    """By height, and among equals the last that a search by breadth would meet comes first."""
    tree_summaries.by_breadth(tree.children, order := np.empty(len(heights), np.int64))
    order = order[::-1][np.argsort(heights[order[::-1]], kind="stable")]
    nodes = np.append(np.arange(tree.n), tree.n + order)
    children = inverse_of(nodes)[tree.children.take(order, axis=0)]
    return MergeTree(children, tree.sizes[nodes], tree.starts[nodes]), heights[order]


def _is_doubles(array: Any, shape: tuple[int, ...]) -> bool:
    plain = type(array) in (np.ndarray, np.memmap)
    return plain and array.dtype.char == "d" and array.dtype.isnative and array.shape == shape
