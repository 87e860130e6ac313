"""The domain paper's Figures 4 and 5: perplexity and BLEU against the number of clusters."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from textflock._core.files.escaping import printable
from textflock._domains.evaluation.result import MEASURES, PERPLEXITIES, Evaluation
from textflock._render.plots.canvas import (
    COLOURS,
    LINEAR_UP_TO,
    Axes,
    count_clusters_on,
    saved_figure,
)


def plot_curves(path: Path, evaluations: Mapping[str, Evaluation]) -> None:
    """A panel for each measure, and in it a curve for each tree."""
    first = next(iter(evaluations.values()))
    rows = (len(first.baseline) + 1) // 2
    with saved_figure(path, 10, 0.6 + 3.2 * rows) as figure:
        panels = figure.subplots(rows, 2).ravel()
        for axes, measure in zip(panels, [*first.baseline, "outvoted_share"], strict=True):
            for i, (title, evaluation) in enumerate(evaluations.items()):
                _curve(axes, evaluation, measure, COLOURS[i % len(COLOURS)], printable(title))
            _frame(axes, first, measure)
        handles, labels = panels[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside upper center", ncols=4, frameon=False)


def plot_tree(path: Path, title: str, evaluation: Evaluation) -> None:
    """One tree's mixture perplexity above its BLEU, with the bootstrap's band."""
    translations = evaluation.translations
    with saved_figure(path, 6.5, 6) as figure:
        upper, lower = figure.subplots(2, 1)
        shown = ("mixture_perplexity", "bleu") if translations else PERPLEXITIES[:2]
        for axes, measure in zip((upper, lower), shown, strict=True):
            draw_measure(axes, evaluation, measure)
        if translations:
            order = np.argsort(evaluation.n_clusters)
            low, high = (
                evaluation.baseline["bleu"] + bound[order]
                for bound in (translations.bleu.low, translations.bleu.high)
            )
            label = "95% of paired resamples"
            lower.fill_between(evaluation.n_clusters[order], low, high, alpha=0.2, label=label)
        upper.set_title(printable(title))
        lower.legend(frameon=False)


def draw_measure(axes: Axes, evaluation: Evaluation, measure: str) -> None:
    _curve(axes, evaluation, measure, COLOURS[0], "at this cut")
    _frame(axes, evaluation, measure)


def _curve(axes: Axes, evaluation: Evaluation, measure: str, colour: str, label: str) -> None:
    order = np.argsort(evaluation.n_clusters)
    values = getattr(evaluation, measure)[order]
    style = "D" if len(order) == 1 else ".-" if len(order) <= LINEAR_UP_TO else "-"
    axes.plot(evaluation.n_clusters[order], values, style, color=colour, label=label)


def _frame(axes: Axes, evaluation: Evaluation, measure: str) -> None:
    label = "one model per domain"
    if measure in evaluation.baseline:
        axes.axhline(evaluation.baseline[measure], color="grey", linestyle="--", lw=1, label=label)
    axes.set_ylabel(MEASURES.get(measure, "outvoted share of term uses"))
    count_clusters_on(axes, len(evaluation.names))
