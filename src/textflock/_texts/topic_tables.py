"""The tables of a `TextClusters`, and the one that a notebook shows."""

import html
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from textflock._core.files.escaping import printable
from textflock._core.tables import Columns, Tables, list_columns, list_records, pick_columns
from textflock._kernels.arrays import Floats, Labels

if TYPE_CHECKING:
    from textflock._texts.result import TextClusters

_SHOWN_TOPICS = 30
_MISSING = ("None", "nan", "NaT", "<NA>")


def topic_tables(topics: "TextClusters") -> Tables:
    curve = topics.curve or {}
    return Tables(
        texts=lambda: _text_columns(topics),
        clusters=lambda: {
            "cluster": np.arange(topics.n_clusters),
            "size": topics.sizes,
            "keywords": [list(words) for words in topics.keywords],
            "typical": [list(rows) for rows in topics.typical],
            "name": topics.names,
        },
        levels=lambda: _level_columns(topics),
        curve=lambda: {"k": np.array([*curve], int), "merit": np.array([*curve.values()])},
    )


def _text_columns(topics: "TextClusters") -> Columns:
    rows = np.arange(len(topics.labels))
    words = np.array([", ".join(own) for own in [*topics.keywords, []]], object)
    return {
        "cluster": topics.labels,
        "keywords": words[topics.labels],
        "is_typical": np.isin(rows, np.concatenate(topics.typical)),
        "is_empty": np.isin(rows, topics.empty),
    }


def label_columns(labels: Labels, names: list[str], confidences: Floats) -> Columns:
    return {
        "cluster": labels,
        "topic": np.array([*names, ""], object)[labels],
        "confidence": confidences.round(4),
    }


def _level_columns(topics: "TextClusters") -> Columns:
    levels = [topics.at(k) for k in topics.levels]
    return list_columns(
        {
            "k": level.n_clusters,
            **pick_columns(row, "cluster", "name", "size"),
            "part_of": above and int(above.labels[row["typical"][0]]),
        }
        for above, level in zip([None, *levels], levels, strict=False)
        for row in list_records(level.tables()["clusters"])
    )


def as_cells(values: Iterable[Any], n_texts: int, noun: str) -> list[str]:
    """A column's values as text. A missing one is blank."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"the {noun} must be a list with one for each text")
    if hasattr(values, "iloc") and hasattr(values, "tolist"):  # pandas is slow to iterate
        values = values.tolist()
    cells = [x if isinstance(x, str) else "" if str(x) in _MISSING else str(x) for x in values]
    if len(cells) != n_texts:
        raise ValueError(f"there are {len(cells):,} {noun}, but {n_texts:,} texts")
    return cells


def number_values(cells: list[str]) -> tuple[list[str], Labels]:
    """The distinct values, the commonest first, and each cell's place among them."""
    cells = list(map(str.strip, cells))
    places = {value: place for place, (value, _) in enumerate(Counter(cells).most_common())}
    return list(places), np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))


def breakdown_columns(values: Iterable[Any], labels: Labels, names: list[str]) -> Columns:
    """A row for each topic and value that have a text in common. Texts of -1 count nowhere."""
    distinct, places = number_values(as_cells(values, len(labels), "values"))
    m, inside = max(1, len(distinct)), labels >= 0
    cells, sizes = np.unique(labels[inside] * m + places[inside], return_counts=True)
    topics, own = np.divmod(cells, m)
    return {
        "cluster": topics,
        "name": [names[topic] for topic in topics.tolist()],
        "value": [distinct[place] for place in own.tolist()],
        "size": sizes,
        "share_of_topic": (sizes / np.bincount(topics, sizes)[topics]).round(4),
        "share_of_value": (sizes / np.bincount(own, sizes)[own]).round(4),
    }


def notebook_table(topics: "TextClusters", noun: str) -> str:
    records, n = list_records(topics.tables()["clusters"]), len(topics.labels)
    rows = [("id", "name", f"{noun}s", "share", "key words")] + [
        (
            str(x["cluster"]),
            x["name"],
            f"{x['size']:,}",
            f"{x['size'] / n:.1%}",
            ", ".join(x["keywords"]),
        )
        for x in sorted(records, key=lambda x: -x["size"])[:_SHOWN_TOPICS]
    ]
    lines = [
        "".join(
            f'<{tag} style="text-align: left">{html.escape(printable(cell))}</{tag}>'
            for cell in row
        )
        for row, tag in zip(rows, ["th"] + ["td"] * len(rows), strict=False)
    ]
    levels = str(getattr(topics, "levels", [topics.n_clusters]))[1:-1]
    shown = f" The {_SHOWN_TOPICS} largest are shown." if len(records) > _SHOWN_TOPICS else ""
    return (
        f"<p>{n:,} {noun}s in {len(records):,} topics. Levels: {levels}.{shown}</p>"
        f'<table class="tex2jax_ignore"><tr>{"</tr><tr>".join(lines)}</tr></table>'
    )
