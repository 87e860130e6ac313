"""Ward's time and memory against n: the contenders, their limits, and the figure."""

from functools import partial

import fastcluster
import numpy as np
from scipy.cluster import hierarchy
from sklearn.cluster import AgglomerativeClustering

import textflock
from benchmarks.isolated import isolated
from benchmarks.tables import figure, rows_of
from textflock._render.plots.canvas import COLOURS, saved_figure

SIZES = (1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000)
MOST_SECONDS = 120
MOST_MEMORY = 16 * 10**9
OVER_TIME, OVER_MEMORY = f"over {MOST_SECONDS} s", f"over {MOST_MEMORY // 10**9} GB"


def _scikit_learn(X):
    return AgglomerativeClustering(linkage="ward").fit(X).children_


def _product_then_fastcluster(X):
    """The quickest use of a peer, for rows of length 1. Its distances are only float32's."""
    n, filled = len(X), 0
    distances = np.empty(n * (n - 1) // 2)
    for top in range(0, n, 512):
        block = X[top : top + 512] @ X[top:].T
        for i, row in enumerate(block):
            squares = np.maximum(2 - 2 * row[i + 1 :], 0)
            distances[filled : filled + len(squares)] = np.sqrt(squares)
            filled += len(squares)
    return fastcluster.linkage(distances, "ward", preserve_input=False)


CONTENDERS = {
    "textflock": ("textflock `linkage_vector`", partial(textflock.linkage_vector, method="ward")),
    "scipy": ("SciPy `linkage`", partial(hierarchy.linkage, method="ward")),
    "sklearn": ("scikit-learn `AgglomerativeClustering`", _scikit_learn),
    "fastcluster": ("fastcluster `linkage`", partial(fastcluster.linkage, method="ward")),
    "fastcluster_vector": (
        "fastcluster `linkage_vector`",
        partial(fastcluster.linkage_vector, method="ward"),
    ),
    "product": ("float32 product, then fastcluster `linkage`", _product_then_fastcluster),
}


def measure_growth(link, X):
    """Two rows of cells, one for each size: seconds and megabytes, up to the first limit met."""
    seconds, megabytes = ({f"{n:,}": "" for n in SIZES} for _ in range(2))
    limits = {"most_seconds": MOST_SECONDS, "most_memory": MOST_MEMORY}
    for n, column in zip(SIZES, seconds, strict=True):
        try:
            run = isolated(partial(link, X[:n]), warm_up=partial(link, X[:500]), **limits)
        except (TimeoutError, MemoryError) as error:
            stop = OVER_TIME if isinstance(error, TimeoutError) else OVER_MEMORY
            seconds[column] = megabytes[column] = stop
            break
        seconds[column], megabytes[column] = figure(run.seconds), figure(run.memory / 1e6)
    return seconds, megabytes


def draw_growth(page, path):
    """From the page's tables, so that contenders can be measured one at a time."""
    names = [name for name, _ in CONTENDERS.values()]
    with saved_figure(path, 9, 4.8) as canvas:
        panels = {"growth-time": "time (s)", "growth-memory": "memory beyond the input (MB)"}
        for axes, (table, label) in zip(canvas.subplots(1, 2), panels.items(), strict=True):
            header, *rows = rows_of(page, table)
            for name, *cells in sorted(rows, key=lambda row: names.index(row[0])):
                _draw_line(axes, name, names.index(name), dict(zip(header[1:], cells, strict=True)))
            axes.set(xscale="log", yscale="log", xlabel="vectors", ylabel=label)
            axes.grid(color="0.92")
        canvas.suptitle("Ward's tree of MiniLM vectors, 384 dimensions")
        lines = axes.get_legend_handles_labels()
        canvas.legend(*lines, loc="outside lower center", ncols=2, fontsize=9, frameon=False)


def _draw_line(axes, name, place, cells):
    """The legend says where the line stops, and why."""
    points, label = [], name.replace("`", "")
    for n, cell in cells.items():
        if cell in (OVER_TIME, OVER_MEMORY):
            label += f": {cell} at {n}"
        elif cell:
            points.append([float(text.replace(",", "")) for text in (n, cell)])
    # Peers' lines can coincide, and hollow markers of different shapes show them all.
    style = {"linewidth": 1.2, "fillstyle": "none"} if place else {"linewidth": 2.5, "zorder": 3}
    xs, ys = np.reshape(points, (-1, 2)).T
    axes.plot(xs, ys, marker="osx^vD"[place], color=COLOURS[place], label=label, **style)
