"""Options and files that give a grouping of domains."""

from collections import Counter, defaultdict
from pathlib import Path

import click

from textflock._cli.options import option
from textflock._core.checks.inputs import Domains, Segment
from textflock._core.checks.origins import with_origins_of
from textflock._core.files.spreadsheets import inert, unguarded
from textflock._domains.groupings.labels import Label, checked_labels
from textflock._readers.domains import read_domains
from textflock._readers.texts import TextTable, read_texts

DECISION, _PARTS = "decision.csv", "parts.jsonl"
_USUAL_COLUMNS = ("cluster", "label", "refined")


grouping = option(
    "--grouping PATH",
    click.Path(exists=True, path_type=Path),
    "A table of domains and their labels, or the --out folder of domains or evaluate.",
)
column = option(
    "--grouping-column NAME",
    str,
    f"The labels' column.  [default: the only one, or {', '.join(_USUAL_COLUMNS)}]",
)


def _table_in(folder: Path) -> Path:
    tables = [name for name in ("assignments.csv", DECISION) if (folder / name).is_file()]
    if not tables:
        raise ValueError(f"{folder} holds no results of `textflock domains` or `evaluate`")
    if len(tables) > 1:
        raise ValueError(f"{folder} holds both {' and '.join(tables)}: give one of those files")
    return folder / tables[0]


def in_parts(domains: Domains, path: Path) -> Domains:
    """The memories as `domains --split` divided them, if the grouping at `path` is of parts."""
    table = _table_in(path) if path.is_dir() else path
    if not (stored := table.with_name(_PARTS)).is_file():
        return domains
    listed = set(map(unguarded, _read_table(table).texts))
    if not any(name not in listed and f"{name}#1" in listed for name in domains):
        return domains
    parts, joined = {}, defaultdict[str, list[Segment]](list)
    for name, segments in read_domains(stored).items():
        whole = name if name in domains else name.rpartition("#")[0]
        joined[whole] += segments
        parts[name] = with_origins_of(domains.get(whole), segments)
    same = domains.keys() == joined.keys() and all(
        Counter(own) == Counter(joined[name]) for name, own in domains.items()
    )
    return parts if same else domains


def _read_table(path: Path) -> TextTable:
    try:
        return read_texts(path, text_column="domain", header=True)
    except ValueError as error:
        raise ValueError(f"a grouping is a table with a 'domain' column: {error}") from error


def read_grouping(path: Path, column: str | None, names: list[str]) -> list[Label]:
    """A label for each of `names`. Labels are numbers if they all spell one."""
    path = _table_in(path) if path.is_dir() else path
    table = _read_table(path)
    if column is None:
        usual = [name for name in _USUAL_COLUMNS if name in table.columns]
        column = next(iter(usual if len(table.columns) > 1 else table.columns), None)
    if column not in table.columns:
        found = ", ".join(table.columns) or "it has none besides 'domain'"
        raise ValueError(f"choose the column of labels in {path} with --grouping-column: {found}")
    # A copy of one of our tables still guards the names that look like formulas.
    guarded = {inert(name): name for name in names}
    known = guarded | {name: name for name in names}
    if all(text in guarded for text in table.texts):
        known |= guarded
    cells: dict[str, str] = {}
    for text, cell in zip(table.texts, map(str.strip, table.columns[column]), strict=True):
        name = known.get(text, text.strip())
        if not cell or cells.setdefault(name, cell) != cell:
            raise ValueError(f"{path} gives the domain {name!r} {'two labels' if cell else 'none'}")
    numbered = all(cell.isdecimal() and str(int(cell)) == cell for cell in cells.values())
    if any(name not in cells and f"{name}#1" in cells for name in names):
        parts = path.with_name(_PARTS)
        advice = parts if parts.is_file() else f"the {parts.name} that `domains --split` writes"
        raise ValueError(f"{path} groups parts of memories: give {advice} as the input")
    return checked_labels({n: int(c) if numbered else c for n, c in cells.items()}, names)
