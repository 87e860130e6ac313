"""The tables of a `TextClusters`, and the one that a notebook shows."""

import html
from typing import TYPE_CHECKING

import numpy as np

from textflock._core.files.escaping import printable
from textflock._core.tables import Columns, Tables, list_columns, list_records, pick_columns

if TYPE_CHECKING:
    from textflock._texts.result import TextClusters

_SHOWN_TOPICS = 30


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
