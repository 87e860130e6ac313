"""What `textflock audit` and `textflock clean` print and write."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from textflock._core.checks.inputs import Domains
from textflock._core.files.earlier import CHANGES
from textflock._core.files.escaping import printable
from textflock._core.files.spreadsheets import write_columns, write_csv
from textflock._domains.audit.finding import Finding
from textflock._domains.cleaning.result import Cleaning
from textflock._domains.terminology import TermConflict, list_conflicts
from textflock._readers.reporting import phrase_count
from textflock._render.naming import describe_members
from textflock._render.outcome import Outcome, ReportedOutcome, strings_of
from textflock._render.report.blocks import Page, table
from textflock._render.report.terms import conflicts_table

_CHANGES = {
    "copy": "left out, as a copy has them",
    "contained": "left out, as a larger memory has them",
    "swapped": "turned round",
    "language": "left out, as in another language",
    "untranslated": "left out, as not translated",
    "misaligned": "left out, as shifted",
}


def _line(finding: Finding) -> str:
    names = list(finding.domains[: None if finding.kind == "copy" else 1])
    shown = names[0] if len(names) == 1 else describe_members(names, width=70)
    return printable(f"{finding.kind:<12}  {shown}: {finding.detail}")


@dataclass(frozen=True)
class AuditOutcome(ReportedOutcome):
    domains: Domains
    findings: list[Finding]
    conflicts: list[TermConflict]

    def read(self) -> Iterable[Iterable[str]]:
        return strings_of(self.domains)

    def _totals(self) -> list[str]:
        kinds = Counter(finding.kind for finding in self.findings)
        listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()) or "none"
        return [
            f"Findings in {phrase_count(len(self.domains), 'domain')}: {listed}.",
            f"Terms that are translated in more than one way: {len(self.conflicts):,}.",
        ]

    def summary(self) -> list[str]:
        lines = list(map(_line, self.findings))
        return [*self._totals(), *[""] * bool(lines), *lines]

    def document(self) -> dict[str, Any]:
        conflicts = [
            {"term": x.term, "translations": x.translations, "units": x.units}
            for x in self.conflicts
        ]
        return {"findings": list(map(asdict, self.findings)), "term_conflicts": conflicts}

    def _rows(self) -> list[list[Any]]:
        return [
            [x.kind, x.domains[0], "; ".join(x.domains[1:]), x.share, x.detail]
            for x in self.findings
        ]

    def write(self, folder: Path) -> None:
        write_csv(
            folder / "findings.csv", ["kind", "domain", "others", "share", "detail"], self._rows()
        )
        write_columns(folder / "terms.csv", list_conflicts(self.conflicts))

    def page(self, brief: bool) -> Page:
        columns = {"Kind": None, "Domain": None, "Others": None, "Share": 2, "Detail": None}
        blocks = [table("Findings", columns, self._rows()), conflicts_table(self.conflicts)]
        facts = {"domains": f"{len(self.domains):,}", "findings": f"{len(self.findings):,}"}
        return Page(
            "Audit of the memories",
            facts,
            self._totals(),
            blocks[: 1 if brief else None],
            [*self.domains],
        )


@dataclass(frozen=True)
class CleanOutcome(Outcome):
    cleaning: Cleaning
    folder: Path

    def read(self) -> Iterable[Iterable[str]]:
        return strings_of(self.cleaning.before)

    def _dropped(self) -> list[str]:
        return [name for name in self.cleaning.before if name not in self.cleaning.domains]

    def summary(self) -> list[str]:
        cleaning, counts = self.cleaning, self.cleaning.tables()["counts"]
        changed = len(set(counts["domain"]))
        lines = [
            f"Changed {changed:,} of {phrase_count(len(cleaning.before), 'domain')}, and wrote "
            f"{len(cleaning.domains):,} to {self.folder}. {CHANGES} lists every change."
        ]
        rows = list(zip(counts["domain"], counts["kind"], counts["changed"], strict=True))
        for kind, change in _CHANGES.items():
            if own := {name: count for name, x, count in rows if x == kind}:
                units = phrase_count(sum(own.values()), "unit")
                lines.append(f"  {units} {change}: {describe_members(list(own), width=50)}")
        if dropped := self._dropped():
            lines.append(f"Nothing is left of {describe_members(dropped, width=75)}.")
        if cleaning.unmended:
            lines += ["", "Left as they are, for you to look at:", *map(_line, cleaning.unmended)]
        return list(map(printable, lines))

    def document(self) -> dict[str, Any]:
        counts = self.cleaning.tables()["counts"]
        return {
            "changes": [
                dict(zip(counts, x, strict=True)) for x in zip(*counts.values(), strict=True)
            ],
            "dropped": self._dropped(),
            "unmended": list(map(asdict, self.cleaning.unmended)),
        }
