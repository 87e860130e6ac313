"""The domain paper's Figures 1 to 3: dendrograms and silhouette curves."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from textflock._core.files.escaping import printable
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import Floats, members_of
from textflock._render.naming import describe_members, shorten, width_of
from textflock._render.plots.canvas import COLOURS, Axes, count_clusters_on, saved_figure

MOST_LEAVES = 60  # a larger tree is drawn from its cut at this many clusters upwards
_LABEL_WIDTH, _WORDS_WIDTH = 52, 42
_GREY = "#777777"

Describe = Callable[[list[int]], list[str]]


def plot_dendrograms(
    path: Path, trees: Mapping[str, tuple[DomainTree, int]], keywords: Describe
) -> None:
    """The trees side by side, each coloured by its cut at k. Folded leaves get a bar and words."""
    n = len(next(iter(trees.values()))[0].names)
    n_leaves = min(n, MOST_LEAVES)
    widths = [4.5, 3.5] if n_leaves < n else [4.5]
    with saved_figure(path, (3.5 + sum(widths)) * len(trees), 1.6 + 0.19 * n_leaves) as figure:
        parts = figure.subfigures(1, len(trees), squeeze=False)[0]
        for part, (title, (tree, k)) in zip(parts, trees.items(), strict=True):
            axes, *beside = part.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
            leaves = draw_tree(axes, tree, n_leaves, k if k <= n_leaves else None)
            notes = [f"{n:,} domains, folded into {n_leaves} leaves"] if beside else []
            notes += [f"colours show k = {k}"] if 1 < k <= n_leaves else []
            axes.set_title(f"{title}\n{'; '.join(notes)}".strip(), fontsize=11)
            if beside:
                _draw_sizes(beside[0], leaves, keywords)
                beside[0].set_ylim(axes.get_ylim())


def _draw_sizes(axes: Axes, leaves: list[tuple[list[int], str]], keywords: Describe) -> None:
    for row, (members, colour) in enumerate(leaves):
        axes.barh(row, len(members), color=colour, alpha=0.25)
        words = keywords(members)[:4]
        while len(words) > 1 and width_of(", ".join(words)) > _WORDS_WIDTH:
            words.pop()
        label = shorten(printable(", ".join(words)), _WORDS_WIDTH)
        axes.annotate(label, (0, row), (3, 0), textcoords="offset points", va="center", size=9)
    axes.set_yticks(range(len(leaves)), [f"{len(members):,}" for members, _ in leaves], size=9)
    axes.tick_params(axis="y", length=0)
    axes.set_xlabel("domains in the leaf, and their key words")


def draw_tree(
    axes: Axes, tree: DomainTree, n_leaves: int, k: int | None
) -> list[tuple[list[int], str]]:
    """Returns each leaf's domains and colour, from the top."""
    n = len(tree.names)
    # A cluster goes by its lowest domain, as in the merges.
    members = {int(group[0]): group.tolist() for group in members_of(tree.cut(n_leaves))}
    merges = [(int(i), int(j)) for i, j, _ in tree.merges[n - n_leaves :]]
    heights = tree.linkage[n - n_leaves :, 2]
    runs = {leaf: [leaf] for leaf in members}
    for i, j in merges:
        runs[i] += runs.pop(j)
    leaves = runs[0]

    labels = tree.cut(k or 1)
    shades = {label: i for i, label in enumerate(dict.fromkeys(labels[leaves].tolist()))}
    colour = {leaf: COLOURS[shades[labels[leaf]] % len(COLOURS)] for leaf in leaves}
    floor = _set_scale(axes, heights)
    tips = {leaf: (floor, float(row)) for row, leaf in enumerate(leaves)}
    for (i, j), height in zip(merges, heights.tolist(), strict=True):
        (x_i, y_i), (x_j, y_j) = tips[i], tips.pop(j)
        shade = colour[i] if labels[i] == labels[j] else _GREY
        axes.plot([x_i, height, height, x_j], [y_i, y_i, y_j, y_j], color=shade, linewidth=1.3)
        tips[i] = (height, (y_i + y_j) / 2)

    groups = [[tree.names[d] for d in members[leaf]] for leaf in leaves]
    names = [describe_members(group, width=_LABEL_WIDTH) for group in groups]
    axes.set_yticks(range(n_leaves), names)
    for text, leaf in zip(axes.get_yticklabels(), leaves, strict=True):
        text.set(color=colour[leaf] if k else "black", fontsize=9)
    axes.set_ylim(n_leaves - 0.4, -0.6)
    axes.set_xlim(left=floor)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return [(members[leaf], colour[leaf]) for leaf in leaves]


def _set_scale(axes: Axes, heights: Floats) -> float:
    """Keeps a few high merges from squeezing the rest. Returns where the leaves stand."""
    label = "merge distance (running maximum)"
    if heights[0] > 0 and heights[-1] > 30 * heights[0]:
        axes.set(xscale="log", xlabel=f"{label}, log scale")
        return float(heights[0] / 1.5)
    axes.set_xlabel(label)
    return float(max(0, heights[0] - 0.1 * np.ptp(heights))) if np.ptp(heights) else 0.0


def plot_silhouettes(path: Path, curves: Mapping[str, Floats]) -> None:
    with saved_figure(path, 9, 4.5) as figure:
        draw_silhouettes(figure.subplots(), curves)
        figure.legend(loc="outside right upper", frameon=False)


def draw_silhouettes(axes: Axes, curves: Mapping[str, Floats]) -> None:
    for index, (title, curve) in enumerate(curves.items()):
        marker = "os^vD"[index % 5] if len(curve) <= MOST_LEAVES else ""
        ks = np.arange(1, len(curve) + 1)
        axes.plot(ks, curve, marker=marker, markersize=4, color=COLOURS[index], label=title)
    count_clusters_on(axes, len(ks))
    axes.set_ylabel("silhouette")
    axes.grid(alpha=0.25)
