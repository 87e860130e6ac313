"""Figures of topics, which `textflock.plots` offers."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from textflock._core.checks.dates.periods import Periods
from textflock._core.files.escaping import printable
from textflock._render.naming import shorten, width_of
from textflock._render.plots.canvas import COLOURS, Axes, drawing_on, require_result
from textflock._texts.model.layout import draw_rows, label_places
from textflock._texts.result import TextClusters

_MOST_BARS = 30
_NAME_WIDTH, _POINTS_A_LETTER, _POINTS_A_LINE = 32, 5, 11


def merit_curve(topics: TextClusters, *, ax: "Axes | None" = None) -> Axes:
    """The curve from which the number of topics was chosen."""
    require_result("topics", topics, TextClusters)
    if not topics.curve:
        raise ValueError("there is no curve, as the number of these topics was not chosen from one")
    with drawing_on(ax, 6, 3.6) as axes:
        draw_choice(axes, topics.curve, topics.n_clusters)
    return axes


def draw_choice(axes: Axes, curve: Mapping[int, float], chosen: int) -> None:
    """The merit of each number of clusters that was tried."""
    axes.plot(list(curve), list(curve.values()), ".-", color=COLOURS[0])
    axes.axvline(chosen, color=COLOURS[1], linestyle="--", label=f"chosen: {chosen}")
    axes.set(xscale="log", xlabel="number of clusters", ylabel="merit")
    ticks = [k for k in (2, 3, 5, 10, 20, 50, 100, 200) if k <= max(curve)]
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.legend(frameon=False)


def topic_sizes(topics: TextClusters, *, ax: "Axes | None" = None) -> Axes:
    """A bar for each of the 30 largest topics."""
    require_result("topics", topics, TextClusters)
    with drawing_on(ax, 7, 1 + 0.22 * min(topics.n_clusters, _MOST_BARS)) as axes:
        shown, names = _largest(topics, _MOST_BARS), _names(topics)
        axes.barh(range(len(shown)), topics.sizes[shown], color=[_colour(i) for i in shown])
        axes.set_yticks(range(len(shown)), [names[i] for i in shown])
        axes.set_ylim(len(shown) - 0.4, -0.6)
        left_out = len(shown) < topics.n_clusters
        axes.set_xlabel(f"texts, in the {len(shown)} largest topics" if left_out else "texts")
    return axes


def topic_map(topics: TextClusters, *, ax: "Axes | None" = None) -> Axes:
    """Up to 4,000 texts, with similar ones near each other. Long distances mean little."""
    require_result("topics", topics, TextClusters)
    with drawing_on(ax, 9, 6.5) as axes:
        rows = draw_rows(topics.labels)
        points, labels = topics.locate(rows), topics.labels[rows]
        size = np.clip(15_000 / len(rows), 4, 40)
        colours = [_colour(topic) for topic in labels]
        axes.scatter(points[:, 0], points[:, 1], s=size, c=colours, alpha=0.6, linewidths=0)
        axes.set_axis_off()
        extent = np.array(axes.get_window_extent().size) * 72 / axes.figure.dpi
        places, names = label_places(points, labels), _names(topics)
        taken: list[tuple[float, float, float]] = []
        for topic in (i for i in _largest(topics, topics.n_clusters) if i in places):
            (x, y), half = places[topic] * extent, _POINTS_A_LETTER * width_of(names[topic]) / 2
            if all(
                abs(x - a) > half + other or abs(y - b) > _POINTS_A_LINE for a, b, other in taken
            ):
                taken.append((x, y, half))
                box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1}
                left, top = places[topic]
                axes.text(left, top, names[topic], ha="center", va="center", size=8, bbox=box)
    return axes


def topics_over_time(
    topics: TextClusters,
    dates: Iterable[Any],
    *,
    day_first: bool | None = None,
    ax: "Axes | None" = None,
) -> Axes:
    """The texts of the largest topics over time, from a date for each text."""
    require_result("topics", topics, TextClusters)
    periods = Periods.of(dates, len(topics.labels), day_first)
    with drawing_on(ax, 9, 4) as axes:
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
        axes.legend(
            lines, labels, title=title, frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
        )
    return axes


def _largest(topics: TextClusters, count: int) -> list[int]:
    return [int(topic) for topic in np.argsort(-topics.sizes, kind="stable")[:count]]


def _names(topics: TextClusters) -> list[str]:
    return [shorten(printable(name), _NAME_WIDTH) for name in topics.names]


def _colour(topic: int) -> str:
    return COLOURS[topic % len(COLOURS)]
