"""What `textflock select` prints and writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from textflock._core.checks.inputs import Domains
from textflock._core.files.escaping import printable
from textflock._core.files.spreadsheets import write_texts
from textflock._domains.corpus import SIDES, as_pair
from textflock._render.naming import shorten
from textflock._render.outcome import ReportedOutcome, strings_of
from textflock._render.report.blocks import Page, table

_SHOWN_DOMAINS = 10


@dataclass(frozen=True)
class SelectOutcome(ReportedOutcome):
    pool: Domains
    sample: Domains
    chosen: Domains

    def read(self) -> Iterable[Iterable[str]]:
        return chain(strings_of(self.pool), strings_of(self.sample))

    def rows(self) -> list[tuple[str, ...]]:
        """With a header."""
        rows = [(name, x) for name, own in self.chosen.items() for x in own]
        if all(isinstance(x, str) for _, x in rows):
            return [("domain", "text"), *((name, str(x)) for name, x in rows)]
        return [("domain", *SIDES), *((name, *as_pair(x)) for name, x in rows)]

    def _counts(self) -> list[tuple[str, int, int]]:
        counts = [(name, len(own), len(self.pool[name])) for name, own in self.chosen.items()]
        return sorted(counts, key=lambda row: -row[1])

    def _headline(self) -> str:
        chosen, pool = (sum(map(len, part.values())) for part in (self.chosen, self.pool))
        domains = f"{len(self.chosen):,} of {len(self.pool):,} domains"
        return f"Chose {chosen:,} of {pool:,} segments, from {domains}."

    def summary(self) -> list[str]:
        return [self._headline()] + [
            f"  {chosen:7,} of {size:<7,}  {shorten(printable(name), 70)}"
            for name, chosen, size in self._counts()[:_SHOWN_DOMAINS]
        ]

    def document(self) -> dict[str, Any]:
        return {"selected": self.chosen}

    def write(self, folder: Path) -> None:
        header, *rows = self.rows()
        write_texts(folder / "selected", header, rows)

    def page(self, brief: bool) -> Page:
        counts = table(
            "Where they come from", {"Domain": None, "Chosen": 0, "Of": 0}, self._counts()
        )
        return Page("Selected segments", {}, [self._headline()], [counts], [*self.pool])
