"""What `textflock texts` prints and writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textflock._cli.topic_options import MODEL
from textflock._core.checks.caching import cached_property
from textflock._core.files.escaping import printable
from textflock._core.files.spreadsheets import write_columns, write_csv, write_texts
from textflock._kernels.arrays import Labels
from textflock._readers.reporting import phrase_count
from textflock._readers.texts import TextTable
from textflock._render.outcome import ReportedOutcome
from textflock._render.plots.canvas import saved_figure
from textflock._render.plots.topics import draw_choice
from textflock._render.report.blocks import Page
from textflock._render.report.topics import topics_page
from textflock._texts.model.periods import Periods
from textflock._texts.result import TextClusters

_SHOWN_TEXTS, _SHOWN_WIDTH = 2, 94


@dataclass(frozen=True)
class TextsOutcome(ReportedOutcome):
    """`agreement` holds F, accuracy and NMI against the input's own labels, if it had any."""

    table: TextTable
    clusters: TextClusters
    periods: Periods | None
    agreement: dict[str, float] | None
    only_labels: bool

    @cached_property
    def levels(self) -> list[TextClusters]:
        return [self.clusters.at(k) for k in self.clusters.levels]

    def read(self) -> Iterable[Iterable[str]]:
        return self.table.texts, self.table.labels or ()

    def resolved(self) -> dict[str, Any]:
        vectorizer = self.clusters.vectorizer
        return {"representation": vectorizer.representation, "language": vectorizer.language_}

    def page(self, brief: bool) -> Page:
        return topics_page(
            self.table, self.clusters, self.levels, self.periods, self.agreement, brief
        )

    def summary(self) -> list[str]:
        clusters, texts = self.clusters, self.table.texts
        if self.only_labels:
            return list(map(str, clusters.labels.tolist()))
        lines = [
            f"{len(texts):,} texts in {clusters.n_clusters} clusters by {clusters.method} "
            f"({clusters.vectorizer.representation}, {clusters.vectorizer.language_}); "
            f"silhouette {clusters.score:.3f}"
        ]
        if n_empty := int((clusters.labels < 0).sum()):
            lines.append(f"With nothing to cluster by, and so in no topic (-1): {n_empty:,}")
        if scores := self.agreement:
            lines.append(
                "Against the labels: F {f:.3f}, accuracy {accuracy:.3f}, NMI {nmi:.3f}".format(
                    **scores
                )
            )
        if len(clusters.levels) > 1:
            chosen = " <- chosen" if clusters.curve else ""
            levels = (f"{k}{chosen * (k == clusters.n_clusters)}" for k in clusters.levels)
            lines.append(f"Levels: {', '.join(levels)}")
        for number, (size, name) in enumerate(zip(clusters.sizes, clusters.names, strict=True)):
            words = printable(", ".join(clusters.keywords[number]))
            lines += ["", printable(name)]
            lines.append(f"{number} ({phrase_count(size, 'text')}): {words}")
            lines += [
                f"    {_opening(texts[row])}" for row in clusters.typical[number][:_SHOWN_TEXTS]
            ]
        return lines

    def document(self) -> dict[str, Any]:
        found = self.clusters
        return {
            "k": found.n_clusters,
            "levels": found.levels,
            "silhouette": found.score,
            "agreement": self.agreement,
            "clusters": [
                {
                    "cluster": number,
                    "name": name,
                    "size": size,
                    "keywords": found.keywords[number],
                    "typical_rows": [row + 1 for row in found.typical[number]],
                    "typical_texts": [self.table.texts[row] for row in found.typical[number]],
                }
                for number, (name, size) in enumerate(zip(found.names, found.sizes, strict=True))
            ],
            "labels": found.labels,
            "empty_rows": found.empty + 1,
            "curve": [{"k": k, "merit": merit} for k, merit in (found.curve or {}).items()],
        }

    def write(self, folder: Path) -> None:
        clusters, texts = self.clusters, self.table.texts
        write_labels(folder, self.table, clusters.labels, {})
        write_columns(
            folder / "clusters.csv",
            {
                "cluster": range(clusters.n_clusters),
                "size": clusters.sizes.tolist(),
                "keywords": map(" ".join, clusters.keywords),
                "typical_rows": (
                    " ".join(str(row + 1) for row in rows) for rows in clusters.typical
                ),
                "most_typical_text": (texts[rows[0]] for rows in clusters.typical),
                "name": clusters.names,
            },
        )
        write_csv(
            folder / "levels.csv",
            ["k", "cluster", "name", "size", "part_of"],
            (
                (level.n_clusters, i, name, size, above.labels[rows[0]] if above else "")
                for above, level in zip([None, *self.levels], self.levels, strict=False)
                for i, (name, size, rows) in enumerate(
                    zip(level.names, level.sizes, level.typical, strict=True)
                )
            ),
        )
        write_over_time(folder, self.periods, clusters.labels, clusters.names)
        if clusters.curve:
            write_csv(folder / "curve.csv", ["k", "merit"], clusters.curve.items())
        clusters.save(folder / MODEL)

    def draw(self, folder: Path) -> None:
        if self.clusters.curve:
            with saved_figure(folder / "curve.png", 6, 3.6) as figure:
                draw_choice(figure.add_subplot(), self.clusters.curve, self.clusters.n_clusters)


def write_labels(folder: Path, table: TextTable, labels: Labels, more: dict[str, Any]) -> None:
    """Every row in input order, with its cluster, `more` columns, and the input's own."""
    rows = range(1, len(labels) + 1)
    columns = {"row": rows, "cluster": labels.tolist(), **more, "text": table.texts}
    for name, cells in table.columns.items():
        while name in columns:
            name = f"input_{name}"
        columns[name] = cells
    write_texts(folder / "labels", list(columns), list(zip(*columns.values(), strict=True)))


def write_over_time(
    folder: Path, periods: Periods | None, labels: Labels, names: list[str]
) -> None:
    if periods is not None:
        counts = periods.counts(labels, len(names)).T.tolist()
        rows = (
            (start, topic, names[topic], size)
            for start, sizes in zip(periods.starts, counts, strict=True)
            for topic, size in enumerate(sizes)
        )
        write_csv(folder / "over-time.csv", [periods.unit, "cluster", "name", "size"], rows)


def _opening(text: str) -> str:
    line = " ".join(text.split())
    return printable(line if len(line) <= _SHOWN_WIDTH else line[: _SHOWN_WIDTH - 3] + "...")
