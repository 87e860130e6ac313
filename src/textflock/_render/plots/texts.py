"""Figures that compare methods for short texts."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from textflock._core.files.escaping import printable
from textflock._kernels.arrays import Floats
from textflock._render.plots.canvas import COLOURS, Axes, saved_figure

# The F-measure of every run, by corpus and then by method. A method that failed has no runs.
FMeasures = Mapping[str, Mapping[str, Floats]]


def plot_boxes(path: Path, scores: FMeasures) -> None:
    """The paper's Figure 2: the spread of F over runs, in a panel for each corpus."""
    columns = min(len(scores), 3)
    rows = -(-len(scores) // columns)
    with saved_figure(path, 4 * columns, 3.4 * rows) as figure:
        for place, (corpus, by_method) in enumerate(scores.items(), 1):
            axes = figure.add_subplot(rows, columns, place)
            draw_boxes(axes, by_method)
            axes.set_title(printable(corpus))


def draw_boxes(axes: Axes, by_method: Mapping[str, Floats]) -> None:
    for x, values in enumerate(by_method.values()):
        colour = COLOURS[x % len(COLOURS)]
        axes.boxplot(
            values,
            positions=[x],
            widths=0.6,
            patch_artist=True,
            boxprops={"facecolor": colour + "55", "edgecolor": colour},
            medianprops={"color": colour, "linewidth": 2},
            flierprops={"marker": "."},
        )
    axes.set_xticks(range(len(by_method)), list(by_method), rotation=25, ha="right")
    axes.set(ylabel="F-measure", ylim=(0, 1.03))


def plot_bars(path: Path, scores: FMeasures) -> None:
    """The paper's Figure 3: mean F, in a group of bars for each corpus."""
    methods = list(next(iter(scores.values())))
    width = 0.8 / len(methods)
    with saved_figure(path, min(40, 3.5 + 1.3 * len(scores)), 3.8) as figure:
        axes = figure.add_subplot()
        for i, method in enumerate(methods):
            runs = [by_method[method] for by_method in scores.values()]
            means = [values.mean() if len(values) else np.nan for values in runs]
            places = np.arange(len(scores)) - 0.4 + (i + 0.5) * width
            axes.bar(places, means, width, color=COLOURS[i], label=method)
        axes.set_xticks(range(len(scores)), [printable(corpus) for corpus in scores])
        axes.set(ylabel="mean F-measure", ylim=(0, 1))
        figure.legend(loc="outside right upper", frameon=False)
