"""Figures, for notebooks and papers. Each is drawn on `ax`, or on new axes, and returns the axes.

They need matplotlib, which the `plot` extra installs.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arguments import Whole, one_of, whole_number
from textflock._domains.evaluation.result import Evaluation
from textflock._domains.tree import DomainTree
from textflock._render.plots import domains as _domains
from textflock._render.plots import evaluation as _evaluation
from textflock._render.plots import texts as _texts
from textflock._render.plots.canvas import Axes, drawing_on, require_result
from textflock._render.plots.topics import merit_curve, topic_map, topic_sizes, topics_over_time

__all__ = [
    "dendrogram",
    "evaluation_curve",
    "merit_curve",
    "score_boxes",
    "silhouettes",
    "topic_map",
    "topic_sizes",
    "topics_over_time",
]


def score_boxes(scores: Mapping[str, ArrayLike], *, ax: "Axes | None" = None) -> Axes:
    """A box of the F-measures of each method's runs, from `{method: scores}`."""
    if not hasattr(scores, "items"):  # a data frame serves too
        raise ValueError(
            f"scores must map methods to their scores, and is of type {type(scores).__name__}"
        )
    with drawing_on(ax, 4, 3.4) as axes:
        _texts.draw_boxes(axes, {name: np.asarray(runs, float) for name, runs in scores.items()})
    return axes


def dendrogram(
    tree: DomainTree, n_clusters: Whole | None = None, *, ax: "Axes | None" = None
) -> Axes:
    """A tree of domains, coloured by its cut at `n_clusters`, and folded into at most 60 leaves."""
    require_result(
        "tree", tree, DomainTree, "For a linkage matrix, use textflock.hierarchy.dendrogram"
    )
    n_leaves = min(len(tree.names), _domains.MOST_LEAVES)
    k = None if n_clusters is None else whole_number("n_clusters", n_clusters, 1, n_leaves)
    with drawing_on(ax, 8, 1.6 + 0.19 * n_leaves) as axes:
        _domains.draw_tree(axes, tree, n_leaves, k)
    return axes


def silhouettes(tree: DomainTree, *, ax: "Axes | None" = None) -> Axes:
    """The silhouette at every cut of a tree of domains."""
    require_result(
        "tree", tree, DomainTree, "For a linkage matrix, plot textflock.silhouette_curve"
    )
    with drawing_on(ax, 7, 4) as axes:
        _domains.draw_silhouettes(axes, {"silhouette": tree.silhouettes()})
    return axes


def evaluation_curve(
    evaluation: Evaluation, measure: str = "perplexity", *, ax: "Axes | None" = None
) -> Axes:
    """One measure at every cut, beside its value with one model per domain."""
    require_result("evaluation", evaluation, Evaluation)
    one_of("measure", measure, evaluation.baseline)
    with drawing_on(ax, 6.5, 3.6) as axes:
        _evaluation.draw_measure(axes, evaluation, measure)
        axes.legend(frameon=False)
    return axes
