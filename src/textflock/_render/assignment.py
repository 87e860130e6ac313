"""What `textflock assign` prints and writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from textflock._cli.topic_options import MODEL
from textflock._core.files.escaping import printable
from textflock._core.files.spreadsheets import write_csv
from textflock._kernels.arrays import Floats, Labels
from textflock._readers.reporting import phrase_count
from textflock._readers.texts import TextTable
from textflock._render.outcome import ReportedOutcome
from textflock._render.report.blocks import Page
from textflock._render.report.topics import assigned_page
from textflock._render.topics import write_labels, write_over_time
from textflock._texts.model.periods import Periods
from textflock._texts.result import TextClusters


@dataclass(frozen=True)
class AssignOutcome(ReportedOutcome):
    """`labels` and `confidences` are those of the `table`. Topics from `n_known` on are new."""

    table: TextTable
    topics: TextClusters
    labels: Labels
    confidences: Floats
    periods: Periods | None
    n_known: int
    model_changed: bool
    only_labels: bool

    def read(self) -> Iterable[Iterable[str]]:
        return (self.table.texts,)

    def page(self, brief: bool) -> Page:
        new = self.topics.names[self.n_known :]
        findings = [f"New topics: {'; '.join(new)}."] if new else []
        return assigned_page(
            self.table, self.topics, self.labels, self.confidences, self.periods, findings, brief
        )

    def summary(self) -> list[str]:
        if self.only_labels:
            return list(map(str, self.labels.tolist()))
        k, n_rejected = self.topics.n_clusters, int((self.labels < 0).sum())
        heading = (
            f"{phrase_count(len(self.labels), 'text')}, by a model of {phrase_count(k, 'topic')}"
        )
        heading += f", {k - self.n_known:,} of them new" if k > self.n_known else ""
        heading += f"; {n_rejected:,} fit none" if n_rejected else ""
        lines = [heading, "", "   id    texts  name"]
        for topic in sorted(self._clusters(), key=lambda topic: -topic["size"]):
            name = printable(topic["name"]) + (" (new)" if topic["is_new"] else "")
            lines += [f"{topic['cluster']:5}  {topic['size']:7,}  {name}"] if topic["size"] else []
        return lines

    def document(self) -> dict[str, Any]:
        return {
            "k": self.topics.n_clusters,
            "clusters": self._clusters(),
            "labels": self.labels,
            "confidences": self.confidences.round(4),
        }

    def _clusters(self) -> list[dict[str, Any]]:
        topics = self.topics
        sizes = np.bincount(self.labels + 1, minlength=topics.n_clusters + 1)[1:].tolist()
        return [
            {
                "cluster": i,
                "name": name,
                "size": size,
                "is_new": i >= self.n_known,
                "keywords": words,
            }
            for i, (name, size, words) in enumerate(
                zip(topics.names, sizes, topics.keywords, strict=True)
            )
        ]

    def write(self, folder: Path) -> None:
        names = [*self.topics.names, ""]  # the last is that of -1
        more = {
            "topic": [names[label] for label in self.labels.tolist()],
            "confidence": self.confidences.round(4).tolist(),
        }
        write_labels(folder, self.table, self.labels, more)
        rows = [row | {"keywords": " ".join(row["keywords"])} for row in self._clusters()]
        write_csv(folder / "clusters.csv", rows[0], (row.values() for row in rows))
        write_over_time(folder, self.periods, self.labels, self.topics.names)
        if self.model_changed:
            self.topics.save(folder / MODEL)

    def draw(self, folder: Path) -> None:
        """The report has the only figures."""
