"""What `textflock texts` prints and writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textflock._core.checks.dates.periods import Periods
from textflock._core.files.escaping import printable
from textflock._core.files.spreadsheets import write_columns, write_texts
from textflock._core.tables import Columns, list_columns, list_records, pick_columns
from textflock._readers.reporting import phrase_count
from textflock._readers.texts import TextTable
from textflock._render.outcome import ReportedOutcome
from textflock._render.plots.canvas import saved_figure
from textflock._render.plots.topics import draw_choice
from textflock._render.report.blocks import Page
from textflock._render.report.texts import noun_of
from textflock._render.report.topics import topics_page
from textflock._texts.result import TextClusters

MODEL, OVER_TIME = "topics.model", "over-time.csv"
_SHOWN_TEXTS, _SHOWN_WIDTH = 2, 94


@dataclass(frozen=True)
class TextsOutcome(ReportedOutcome):
    """`agreement` holds F, accuracy and NMI against the input's own labels, if it had any."""

    table: TextTable
    clusters: TextClusters
    periods: Periods | None
    agreement: dict[str, float] | None
    only_labels: bool

    def read(self) -> Iterable[Iterable[str]]:
        return self.table.texts, self.table.labels or ()

    def chosen_settings(self) -> dict[str, Any]:
        return {"representation": self.clusters.representation, "language": self.clusters.language}

    def page(self, brief: bool) -> Page:
        return topics_page(self.table, self.clusters, self.periods, self.agreement, brief)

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
        if n_empty := int((clusters.labels < 0).sum()):
            lines.append(f"With nothing to cluster by, and so in no topic (-1): {n_empty:,}")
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
            "curve": list_records(found.tables()["curve"]),
        }

    def _topics(self) -> list[dict[str, Any]]:
        """The table of clusters, with the input's rows and texts in place of positions."""
        return [
            pick_columns(topic, "cluster", "name", "size", "keywords")
            | {
                "typical_rows": [row + 1 for row in topic["typical"]],
                "typical_texts": [self.table.texts[row] for row in topic["typical"]],
            }
            for topic in list_records(self.clusters.tables()["clusters"])
        ]

    def found_columns(self) -> Columns:
        """What labels.csv says of each row."""
        return {"cluster": self.clusters.labels}

    def write(self, folder: Path) -> None:
        clusters, topics = self.clusters, list_columns(self._topics())
        write_labels(folder, self.table, self.found_columns())
        columns = pick_columns(topics, "cluster", "size") | {
            "keywords": map(" ".join, topics["keywords"]),
            "typical_rows": (" ".join(map(str, rows)) for rows in topics["typical_rows"]),
            "most_typical_text": (texts[0] for texts in topics["typical_texts"]),
            "name": topics["name"],
        }
        write_columns(folder / "clusters.csv", columns)
        write_columns(folder / "levels.csv", clusters.tables()["levels"])
        if self.periods:
            write_columns(
                folder / OVER_TIME, self.periods.tabulate(clusters.labels, clusters.names)
            )
        if clusters.curve:
            write_columns(folder / "curve.csv", clusters.tables()["curve"])
        clusters.save(folder / MODEL)

    def draw(self, folder: Path) -> None:
        if self.clusters.curve:
            with saved_figure(folder / "curve.png", 6, 3.6) as figure:
                draw_choice(figure.add_subplot(), self.clusters.curve, self.clusters.n_clusters)


def write_labels(folder: Path, table: TextTable, found: Columns) -> None:
    """Every row in input order, with what was `found` for it, and the input's own columns."""
    ours = {name: column.tolist() for name, column in found.items()}
    columns = {"row": range(1, len(table.texts) + 1), **ours, "text": table.texts}
    for name, cells in table.columns.items():
        while name in columns:
            name = f"input_{name}"
        columns[name] = cells
    write_texts(folder / "labels", list(columns), list(zip(*columns.values(), strict=True)))


def _opening(text: str) -> str:
    line = " ".join(text.split())
    return printable(line if len(line) <= _SHOWN_WIDTH else line[: _SHOWN_WIDTH - 3] + "...")
