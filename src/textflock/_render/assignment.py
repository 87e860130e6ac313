"""What `textflock assign` prints and writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textflock._core.files.escaping import printable
from textflock._core.files.spreadsheets import write_columns
from textflock._core.tables import list_records
from textflock._readers.reporting import phrase_count
from textflock._readers.texts import TextTable
from textflock._render.outcome import ReportedOutcome, strings_of_array
from textflock._render.report.blocks import Page
from textflock._render.report.details import Details
from textflock._render.report.texts import noun_of
from textflock._render.report.topics import assignment_page
from textflock._render.topic_findings import changes, contrasts
from textflock._render.topics import MODEL, write_details, write_labels
from textflock._texts.assignment import Assignment


@dataclass(frozen=True)
class AssignOutcome(ReportedOutcome):
    table: TextTable
    batch: Assignment
    details: Details
    model_changed: bool
    only_labels: bool
    vectors: Any = None  # which were read in place of texts

    def read(self) -> Iterable[Iterable[str]]:
        return [self.table.texts if self.vectors is None else strings_of_array(self.vectors)]

    def page(self, brief: bool) -> Page:
        return assignment_page(self.table, self.batch, self.details, brief)

    def summary(self) -> list[str]:
        labels, topics = self.batch.labels, list_records(self.batch.tables()["clusters"])
        if self.only_labels:
            return list(map(str, labels.tolist()))
        n_new, n_rejected = len(topics) - self.batch.n_known, int((labels < 0).sum())
        noun = noun_of(self.batch.topics)
        heading = phrase_count(len(labels), noun)
        heading += f", by a model of {phrase_count(len(topics), 'topic')}"
        heading += f", {n_new:,} of them new" if n_new else ""
        heading += f"; {n_rejected:,} fit none" if n_rejected else ""
        lines = [heading, "", f"   id {noun:>7}s  name"]
        for topic in sorted(topics, key=lambda topic: -topic["size"]):
            name = printable(topic["name"]) + (" (new)" if topic["is_new"] else "")
            lines += [f"{topic['cluster']:5}  {topic['size']:7,}  {name}"] if topic["size"] else []
        findings = changes(self.batch) + contrasts(labels, self.batch.topics.names, self.details)
        return [*lines, "", *map(printable, findings)]

    def document(self) -> dict[str, Any]:
        tables = self.batch.tables()
        return {
            "k": self.batch.topics.n_clusters,
            "clusters": list_records(tables["clusters"]),
            "trend": list_records(self.batch.trend()),
            "labels": tables["texts"]["cluster"],
            "confidences": tables["texts"]["confidence"],
        }

    def write(self, folder: Path) -> None:
        batch, tables = self.batch, self.batch.tables()
        write_labels(folder, self.table, tables["texts"])
        words = map(" ".join, tables["clusters"]["keywords"])
        write_columns(folder / "clusters.csv", {**tables["clusters"], "keywords": words})
        write_columns(folder / "trend.csv", batch.trend())
        write_details(folder, batch, batch.topics.names, self.details)
        if self.model_changed:
            batch.topics.save(folder / MODEL)
