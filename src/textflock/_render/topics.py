"""What `textflock texts` prints and writes."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textflock._core.files.escaping import printable
from textflock._core.files.spreadsheets import write_columns, write_texts
from textflock._core.tables import Columns, list_columns, list_records, pick_columns
from textflock._readers.reporting import phrase_count
from textflock._readers.texts import TextTable
from textflock._render.outcome import ReportedOutcome
from textflock._render.plots.canvas import saved_figure
from textflock._render.plots.topics import draw_choice
from textflock._render.report.blocks import Page
from textflock._render.report.details import Details
from textflock._render.report.texts import noun_of
from textflock._render.report.topics import topics_page
from textflock._render.topic_findings import contrasts, reading_notes
from textflock._texts.assignment import Assignment
from textflock._texts.result import TextClusters
from textflock._texts.topic_tables import label_columns

MODEL = "topics.model"
_SHOWN_TEXTS, _SHOWN_WIDTH = 2, 94


@dataclass(frozen=True)
class TextsOutcome(ReportedOutcome):
    """`agreement` holds F, accuracy and NMI against the input's own labels, if it had any."""

    table: TextTable
    clusters: TextClusters
    details: Details
    agreement: dict[str, float] | None
    only_labels: bool

    def read(self) -> Iterable[Iterable[str]]:
        return self.table.texts, self.table.labels or ()

    def chosen_settings(self) -> dict[str, Any]:
        return {"representation": self.clusters.representation, "language": self.clusters.language}

    def page(self, brief: bool) -> Page:
        return topics_page(self.table, self.clusters, self.details, self.agreement, brief)

    def summary(self) -> list[str]:
        clusters = self.clusters
        if self.only_labels:
            return list(map(str, clusters.labels.tolist()))
        noun, settings = noun_of(clusters), self.chosen_settings().values()
        method = clusters.method + (f" ({', '.join(settings)})" if settings else "")
        lines = [
            f"{len(clusters.labels):,} {noun}s in {clusters.n_clusters} clusters by {method}; "
            f"silhouette {clusters.score:.3f}"
        ]
        if n_empty := int((clusters.labels[clusters.empty] < 0).sum()):
            lines.append(f"With nothing to cluster by, and so in no topic (-1): {n_empty:,}")
        if n_dropped := len(clusters.dropped):
            lines.append(f"Dropped, and so in no topic (-1): {n_dropped:,}")
        lines += map(printable, reading_notes(clusters))
        lines += map(printable, contrasts(clusters.labels, clusters.names, self.details))
        if scores := self.agreement:
            against = "Against the labels: F {f:.3f}, accuracy {accuracy:.3f}, NMI {nmi:.3f}"
            lines.append(against.format(**scores))
        if len(clusters.levels) > 1:
            chosen = " <- chosen" if clusters.curve else ""
            levels = (f"{k}{chosen * (k == clusters.n_clusters)}" for k in clusters.levels)
            lines.append(f"Levels: {', '.join(levels)}")
        for topic in self._topics():
            words = printable(", ".join(topic["keywords"]))
            lines += ["", printable(topic["name"])]
            size = f"{topic['cluster']} ({phrase_count(topic['size'], noun)})"
            lines.append(f"{size}: {words}" if clusters.has_words else size)
            lines += [f"    {_opening(text)}" for text in topic["typical_texts"][:_SHOWN_TEXTS]]
        return lines

    def document(self) -> dict[str, Any]:
        found = self.clusters
        return {
            "k": found.n_clusters,
            "levels": found.levels,
            "silhouette": found.score,
            "agreement": self.agreement,
            "clusters": self._topics(),
            "labels": found.labels,
            "empty_rows": found.empty + 1,
            "dropped_rows": found.dropped + 1,
            "left_out": found.left_out,
            "languages": found.languages,
            "notes": reading_notes(found),
            "curve": list_records(found.tables()["curve"]),
        }

    def _topics(self) -> list[dict[str, Any]]:
        """The table of clusters, with the input's rows and texts in place of positions."""
        return [
            pick_columns(topic, "cluster", "name", "size", "keywords")
            | {
                "typical_rows": [row + 1 for row in topic["typical"]],
                "typical_texts": self._examples(topic["typical"]),
            }
            for topic in list_records(self.clusters.tables()["clusters"])
        ]

    def _examples(self, rows: list[int]) -> list[str]:
        texts = [self.table.texts[row] for row in rows]
        if not self.clusters.has_words:
            return texts
        return [
            own or text for own, text in zip(self.clusters.own_words(texts), texts, strict=True)
        ]

    def write(self, folder: Path) -> None:
        clusters, topics = self.clusters, list_columns(self._topics())
        write_labels(
            folder, self.table, label_columns(clusters.labels, clusters.names, clusters.confidences)
        )
        columns = pick_columns(topics, "cluster", "size") | {
            "keywords": map(" ".join, topics["keywords"]),
            "typical_rows": (" ".join(map(str, rows)) for rows in topics["typical_rows"]),
            "most_typical_text": (texts[0] for texts in topics["typical_texts"]),
            "name": topics["name"],
        }
        write_columns(folder / "clusters.csv", columns)
        write_columns(folder / "levels.csv", clusters.tables()["levels"])
        write_details(folder, clusters, clusters.names, self.details)
        if clusters.curve:
            write_columns(folder / "curve.csv", clusters.tables()["curve"])
        clusters.save(folder / MODEL)

    def draw(self, folder: Path) -> None:
        if self.clusters.curve:
            with saved_figure(folder / "curve.png", 6, 3.6) as figure:
                draw_choice(figure.add_subplot(), self.clusters.curve, self.clusters.n_clusters)


def write_labels(folder: Path, table: TextTable, found: Columns) -> None:
    """Every row in input order, with what was `found` for it, and the input's own columns.

    Those keep their names, so ours give way.
    """
    ours = {"row": range(1, len(table.texts) + 1)} | {x: found[x].tolist() for x in found}
    theirs = table.columns
    # A column that had no header goes by its number.
    if len(names := table.text_columns) == 1 and not names[0].isdecimal():
        theirs = {names[0]: table.texts} | {x: theirs[x] for x in theirs if x != names[0]}
    else:
        ours["text"] = table.texts
    columns = {}
    for usual, cells in ours.items():
        name = usual
        while name in theirs:
            name = f"textflock_{name}"
        if name != usual:
            message = f"the input has a column {usual!r}, so in labels.csv ours is {name!r}"
            warnings.warn(message, stacklevel=1)
        columns[name] = cells
    columns |= theirs
    write_texts(folder / "labels", list(columns), list(zip(*columns.values(), strict=True)))


def write_details(
    folder: Path, found: TextClusters | Assignment, names: list[str], details: Details
) -> None:
    if details.periods:
        write_columns(folder / "over-time.csv", details.periods.tabulate(found.labels, names))
    tables = {column: found.breakdown(values) for column, values in details.by.items()}
    if parts := [{"column": [x] * len(own["size"]), **own} for x, own in tables.items()]:
        write_columns(folder / "breakdown.csv", *parts)


def _opening(text: str) -> str:
    line = " ".join(text.split())
    return printable(line if len(line) <= _SHOWN_WIDTH else line[: _SHOWN_WIDTH - 3] + "...")
