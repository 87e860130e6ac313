"""The audit's findings.csv, as a person has edited it."""

import math
from pathlib import Path

from textflock._core.checks.broken_files import broken
from textflock._core.files.spreadsheets import unguarded
from textflock._domains.audit.finding import KINDS, Finding
from textflock._readers.cleaning import clean_name
from textflock._readers.files import File
from textflock._readers.headers import Row, Table, key
from textflock._readers.settings import Settings
from textflock._readers.tables import read_table_or_lines

_COLUMNS = "kind", "domain", "others", "share", "detail"


def _recognise(row: Row) -> int:
    return len({key(cell) for cell in row if len(cell) < 100}.intersection(_COLUMNS))


def read_findings(path: Path, names: list[str]) -> list[Finding]:
    """A row that has no share is one that a person added, and gets NaN. Any other gets 1."""
    if path.is_dir() and not (path := path / "findings.csv").is_file():
        raise ValueError(f"{path.parent} holds no findings.csv of `textflock audit`")
    table = read_table_or_lines(File(path, None), _recognise, Settings(ragged=True))
    if not isinstance(table, Table) or not {"kind", "domain"} <= set(table.keys.values()):
        raise broken(path, "findings are a table with the columns 'kind' and 'domain'")
    by_key = {own: table.columns[name] for name, own in table.keys.items()}
    columns = (by_key.get(name, [""] * len(table.lines)) for name in _COLUMNS)
    known, findings = set(names), []
    for line, spelled, first, others, share, detail in zip(table.lines, *columns, strict=True):
        if (kind := next((x for x in KINDS if x == key(spelled)), None)) is None:
            cause = f"the kind {spelled!r} is none of {', '.join(KINDS)}"
            raise broken(path, f"{cause}; to pass over a finding, delete its row", line)
        domains = _name(first, known), *_names_in(others, known)
        if unknown := [name for name in domains if name not in known]:
            raise broken(path, f"the domain {unknown[0]!r} is not in the input", line)
        if domains[0] in domains[1:]:
            cause = f"{domains[0]!r} is in both 'domain' and 'others'"
            raise broken(path, f"{cause}; to keep another copy, swap the two names", line)
        findings.append(Finding(kind, domains, 1.0 if share.strip() else math.nan, detail))
    return findings


def _name(cell: str, known: set[str]) -> str:
    return name if (name := clean_name(cell)) in known else unguarded(name)


def _names_in(cell: str, known: set[str]) -> list[str]:
    """Semicolons part them, and may also stand inside one."""
    names, pending = [], ""
    for piece in cell.split(";"):
        if (name := _name(pending + piece, known)) in known:
            names.append(name)
        pending = "" if name in known or not name else f"{pending}{piece};"
    return names + [clean_name(pending.partition(";")[0])] * bool(pending)
