"""What SciPy's `dendrogram` returns for a whole tree that is not drawn. See summaries.py."""

import sys
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.trees import MergeTree
from textflock._kernels.arrays import Floats

_FOR_PLOTS = {"ax", "no_labels", "leaf_font_size", "leaf_rotation", "show_leaf_counts"}


def dendrogram(
    tree: MergeTree,
    heights: Floats,
    /,
    *unnamed: Any,
    no_plot: Any = False,
    color_threshold: Any = None,
    labels: Any = None,
    count_sort: Any = False,
    distance_sort: Any = False,
    above_threshold_color: Any = "C0",
    **others: Any,
) -> dict[str, list[Any]] | None:
    n, palette = tree.n, _palette()
    if no_plot is not True or unnamed or others.keys() - _FOR_PLOTS or not palette:
        return None
    if labels is not None and not (type(labels) in (list, tuple, np.ndarray) and len(labels) == n):
        return None
    threshold = heights.max() * 0.7 if color_threshold is None else color_threshold
    if not isinstance(threshold, Real):
        return None
    is_above = ((heights >= float(threshold)) | (float(threshold) <= 0)).tolist()
    swapped = _swapped(tree, heights, count_sort, distance_sort)[:, None]
    children = np.where(swapped, tree.children[:, ::-1], tree.children).tolist()
    y: list[Any] = [0.0] * n + list(heights)
    x, colours, leaf_colours = y.copy(), [None] * (n - 1), [None] * n
    leaves, across, up, link_colours = list[int](), [], [], list[Any]()
    # A merge is met three times. Its colour is chosen between its two children.
    ahead, turn, was_above = [(2 * n - 2, 0)], 0, True
    while ahead:
        node, meeting = ahead.pop()
        if node < n:
            x[node] = 10.0 * len(leaves) + 5
            leaves.append(node)
            continue
        left, right = children[step := node - n]
        if meeting == 0:
            ahead += (node, 2), (right, 0), (node, 1), (left, 0)
        elif meeting == 1:
            turn += is_above[step] and not was_above
            was_above = is_above[step]
            colours[step] = above_threshold_color if was_above else palette[turn % len(palette)]
        else:
            x[node] = (x[left] + x[right]) / 2
            across.append([x[left], x[left], x[right], x[right]])
            up.append([y[left], y[node], y[node], y[right]])
            link_colours.append(colours[step])
            for child in (left, right):  # SciPy takes any corner in a leaf's place for that leaf
                if x[child] % 10 == 5 and not (y[child] and y[node]):
                    leaf_colours[int(x[child]) // 10] = colours[step]
    return {
        "icoord": across,
        "dcoord": up,
        "ivl": list(map(str, leaves)) if labels is None else [labels[leaf] for leaf in leaves],
        "leaves": leaves,
        "color_list": link_colours,
        "leaves_color_list": leaf_colours,
    }


def _swapped(tree: MergeTree, heights: Floats, by_count: Any, by_height: Any) -> NDArray[np.bool_]:
    """Whether each merge's second child goes to the left."""
    for order, keys in ((by_count, tree.sizes), (by_height, np.append(np.zeros(tree.n), heights))):
        if order is True or order in ("ascending", "descending"):
            first, second = keys[tree.children.T]
            return np.asarray(first <= second if order == "descending" else first > second)
    return np.zeros(tree.n - 1, bool)


def _palette() -> Any:
    """What `set_link_color_palette` has set. SciPy has no public way to read it."""
    from scipy.cluster.hierarchy import set_link_color_palette

    return getattr(sys.modules[set_link_color_palette.__module__], "_link_line_colors", None)
