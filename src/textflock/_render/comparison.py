"""What `textflock compare` prints and writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textflock._core.files.spreadsheets import write_columns
from textflock._core.tables import list_records
from textflock._readers.texts import TextTable
from textflock._render.outcome import ReportedOutcome
from textflock._render.plots.texts import plot_bars, plot_boxes
from textflock._render.report.blocks import Page
from textflock._render.report.comparison import comparison_page, f_by_title
from textflock._texts.comparison import Comparison

_ROW = (
    "  {method:12} {representation:14} {runs:4} {f_min:6.2f} {f_mean:6.2f} {f_max:6.2f} "
    "{accuracy:8.2f} {nmi:5.2f} {seconds:8.3f}"
)
_HEADER = "  method       representation runs  F min F mean  F max accuracy   NMI  seconds"


@dataclass(frozen=True)
class CompareOutcome(ReportedOutcome):
    comparison: Comparison
    tables: dict[str, TextTable]

    def read(self) -> Iterable[Iterable[str]]:
        return ([*table.texts, *(table.labels or ())] for table in self.tables.values())

    def chosen_settings(self) -> dict[str, Any]:
        return {"methods": list(self.comparison.representations)}

    def page(self, brief: bool) -> Page:
        return comparison_page(self.comparison, self.tables, brief)

    def summary(self) -> list[str]:
        rows, lines = list_records(self.comparison.tables()["summary"]), []
        for corpus, (n_texts, n_classes) in self.comparison.shapes.items():
            lines += ["", f"{corpus}: {n_texts:,} texts, {n_classes} classes", _HEADER]
            lines += [_ROW.format(**row) for row in rows if row["corpus"] == corpus]
        return lines[1:]

    def document(self) -> dict[str, Any]:
        tables, names = self.comparison.tables(), ("corpora", "summary", "runs", "failures")
        return {name: list_records(tables[name]) for name in names}

    def write(self, folder: Path) -> None:
        for name in ("summary", "runs"):
            write_columns(folder / f"{name}.csv", self.comparison.tables()[name])

    def draw(self, folder: Path) -> None:
        scores = {corpus: f_by_title(self.comparison, corpus) for corpus in self.comparison.shapes}
        plot_boxes(folder / "boxplots.png", scores)
        plot_bars(folder / "bars.png", scores)
