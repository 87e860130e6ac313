"""What `textflock texts` prints and writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textflock._cli.output import ReportedOutcome
from textflock._output.escaping import printable
from textflock._output.tables import write_columns, write_csv
from textflock._plots.texts import plot_choice
from textflock._readers.texts import TextTable
from textflock._report.blocks import Page
from textflock._report.texts import texts_page
from textflock._texts.clustering import TextClusters

_SHOWN_TEXTS, _SHOWN_WIDTH, _BAR_WIDTH = 2, 94, 40


@dataclass(frozen=True)
class TextsOutcome(ReportedOutcome):
    """`agreement` holds F, accuracy and NMI against the input's own labels, if it had any."""

    table: TextTable
    clusters: TextClusters
    agreement: dict[str, float] | None
    only_labels: bool

    def read(self) -> Iterable[Iterable[str]]:
        return self.table.texts, self.table.labels or ()

    def resolved(self) -> dict[str, Any]:
        vectorizer = self.clusters.vectorizer
        return {"representation": vectorizer.representation, "language": vectorizer.language_}

    def page(self) -> Page:
        return texts_page(self.table, self.clusters, self.agreement)

    def summary(self) -> list[str]:
        clusters, texts = self.clusters, self.table.texts
        if self.only_labels:
            return list(map(str, clusters.labels.tolist()))
        lines = [
            f"{len(texts):,} texts in {clusters.n_clusters} clusters by {clusters.method} "
            f"({clusters.vectorizer.representation}, {clusters.vectorizer.language_}); "
            f"silhouette {clusters.score:.3f}"
        ]
        if scores := self.agreement:
            lines.append(
                "Against the labels: F {f:.3f}, accuracy {accuracy:.3f}, NMI {nmi:.3f}".format(
                    **scores
                )
            )
        if curve := clusters.curve:
            lines += ["", "    k   merit"]
            for k, merit in curve.items():
                bar = "#" * round(_BAR_WIDTH * merit / max(*curve.values(), 1e-9))
                mark = " <- chosen" if k == clusters.n_clusters else ""
                lines.append(f"{k:5}  {merit:6.3f}  {bar}{mark}")
        for number, size in enumerate(clusters.sizes):
            words = printable(", ".join(clusters.keywords[number]))
            lines += ["", f"{number} ({size:,} {'text' if size == 1 else 'texts'}): {words}"]
            lines += [
                f"    {_opening(texts[row])}" for row in clusters.typical[number][:_SHOWN_TEXTS]
            ]
        return lines

    def document(self) -> dict[str, Any]:
        found = self.clusters
        return {
            "k": found.n_clusters,
            "silhouette": found.score,
            "agreement": self.agreement,
            "clusters": [
                {
                    "cluster": number,
                    "size": size,
                    "keywords": found.keywords[number],
                    "typical_rows": [row + 1 for row in found.typical[number]],
                    "typical_texts": [self.table.texts[row] for row in found.typical[number]],
                }
                for number, size in enumerate(found.sizes)
            ],
            "labels": found.labels,
            "empty_rows": found.empty + 1,
            "curve": [{"k": k, "merit": merit} for k, merit in (found.curve or {}).items()],
        }

    def write(self, folder: Path) -> None:
        clusters, texts = self.clusters, self.table.texts
        columns: dict[str, Any] = {
            "row": range(1, len(texts) + 1),
            "cluster": clusters.labels.tolist(),
            "text": texts,
        }
        for name, cells in self.table.columns.items():
            while name in columns:
                name = f"input_{name}"
            columns[name] = cells
        write_columns(folder / "labels.csv", columns)
        described = zip(clusters.sizes.tolist(), clusters.keywords, clusters.typical, strict=True)
        write_csv(
            folder / "clusters.csv",
            ["cluster", "size", "keywords", "typical_rows", "most_typical_text"],
            (
                (i, size, " ".join(words), " ".join(str(row + 1) for row in rows), texts[rows[0]])
                for i, (size, words, rows) in enumerate(described)
            ),
        )
        if clusters.curve:
            write_csv(folder / "curve.csv", ["k", "merit"], clusters.curve.items())

    def draw(self, folder: Path) -> None:
        if self.clusters.curve:
            plot_choice(folder / "curve.png", self.clusters.curve, self.clusters.n_clusters)


def _opening(text: str) -> str:
    line = " ".join(text.split())
    return printable(line if len(line) <= _SHOWN_WIDTH else line[: _SHOWN_WIDTH - 3] + "...")
