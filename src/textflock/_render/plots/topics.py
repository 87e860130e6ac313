"""Figures of topics, each drawn on the axes that it is given."""

from collections.abc import Mapping

import numpy as np

from textflock._core.files.escaping import printable
from textflock._render.naming import shorten, width_of
from textflock._render.plots.canvas import COLOURS, Axes
from textflock._texts.model.layout import drawn_rows, label_places, text_map
from textflock._texts.model.periods import Periods
from textflock._texts.result import TextClusters

MOST_BARS = 30
_NAME_WIDTH, _POINTS_A_LETTER, _POINTS_A_LINE = 32, 5, 11


def draw_choice(axes: Axes, curve: Mapping[int, float], chosen: int) -> None:
    """The merit of each number of clusters that was tried."""
    axes.plot(list(curve), list(curve.values()), ".-", color=COLOURS[0])
    axes.axvline(chosen, color=COLOURS[1], linestyle="--", label=f"chosen: {chosen}")
    axes.set(xscale="log", xlabel="number of clusters", ylabel="merit")
    ticks = [k for k in (2, 3, 5, 10, 20, 50, 100, 200) if k <= max(curve)]
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.legend(frameon=False)


def draw_sizes(axes: Axes, topics: TextClusters) -> None:
    shown, names = _largest(topics, MOST_BARS), _names(topics)
    axes.barh(range(len(shown)), topics.sizes[shown], color=[_colour(i) for i in shown])
    axes.set_yticks(range(len(shown)), [names[i] for i in shown])
    axes.set_ylim(len(shown) - 0.4, -0.6)
    left_out = len(shown) < topics.n_clusters
    axes.set_xlabel(f"texts, in the {len(shown)} largest topics" if left_out else "texts")


def draw_map(axes: Axes, topics: TextClusters) -> None:
    rows = drawn_rows(topics.labels)
    points, labels = text_map(topics._needed("maps"), rows), topics.labels[rows]
    size = np.clip(15_000 / len(rows), 4, 40)
    colours = [_colour(topic) for topic in labels]
    axes.scatter(points[:, 0], points[:, 1], s=size, c=colours, alpha=0.6, linewidths=0)
    axes.set_axis_off()
    extent = np.array(axes.get_window_extent().size) * 72 / axes.figure.dpi
    places, names = label_places(points, labels), _names(topics)
    taken: list[tuple[float, float, float]] = []
    for topic in (i for i in _largest(topics, topics.n_clusters) if i in places):
        (x, y), half = places[topic] * extent, _POINTS_A_LETTER * width_of(names[topic]) / 2
        if all(abs(x - a) > half + other or abs(y - b) > _POINTS_A_LINE for a, b, other in taken):
            taken.append((x, y, half))
            box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1}
            left, top = places[topic]
            axes.text(left, top, names[topic], ha="center", va="center", size=8, bbox=box)


def draw_over_time(axes: Axes, topics: TextClusters, periods: Periods) -> None:
    counts, names = periods.counts(topics.labels, topics.n_clusters), _names(topics)
    shown = _largest(topics, len(COLOURS))
    lines = [
        axes.plot(periods.starts, counts[topic], ".-", color=colour)[0]
        for topic, colour in zip(shown, COLOURS, strict=False)
    ]
    axes.set_ylabel(f"texts in a {periods.unit}")
    axes.set_ylim(bottom=0)
    axes.tick_params(axis="x", labelrotation=30)
    title = f"the {len(shown)} largest topics" if len(shown) < topics.n_clusters else None
    labels = [names[topic] for topic in shown]
    axes.legend(lines, labels, title=title, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _largest(topics: TextClusters, count: int) -> list[int]:
    return [int(topic) for topic in np.argsort(-topics.sizes, kind="stable")[:count]]


def _names(topics: TextClusters) -> list[str]:
    return [shorten(printable(name), _NAME_WIDTH) for name in topics.names]


def _colour(topic: int) -> str:
    return COLOURS[topic % len(COLOURS)]
