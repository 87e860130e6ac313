"""Tables that give a grouping of domains, as the commands write them and users edit them."""

import os
from collections import Counter, defaultdict
from pathlib import Path

from textflock._core.checks.inputs import Domains, DomainsLike, as_domains
from textflock._core.checks.origins import Segment, with_origins_of
from textflock._core.files.ledger import StrPath
from textflock._core.files.spreadsheets import inert, unguarded
from textflock._domains.labels import Label, check_labels
from textflock._readers.domains import read_domains
from textflock._readers.texts import TextTable, read_texts

_PARTS = "parts.jsonl"
USUAL_COLUMNS = ("cluster", "label", "refined")


def read_grouping(
    path: StrPath, domains: DomainsLike, *, column: str | None = None
) -> tuple[Domains, list[Label]]:
    """The domains and a label for each, as `export_grouping` takes them.

    If the grouping is of the parts that `textflock domains --split` made, those are returned.

    path: a table with a column "domain", or the folder of `textflock domains` or `evaluate`.
    column: that of the labels. By default the only one, or cluster, label or refined.
    """
    file = _table_in(Path(path)) if os.path.isdir(path) else Path(path)
    try:
        table = read_texts(file, text_column="domain", header=True)
    except ValueError as error:
        raise ValueError(f"a grouping is a table with a 'domain' column: {error}") from error
    grouped = _divide_as_stored(as_domains(domains), table, file.with_name(_PARTS))
    return grouped, _labels_in(table, file, column, list(grouped))


def _table_in(folder: Path) -> Path:
    tables = [name for name in ("assignments.csv", "decision.csv") if (folder / name).is_file()]
    if not tables:
        raise ValueError(f"{folder} holds no results of `textflock domains` or `evaluate`")
    if len(tables) > 1:
        raise ValueError(f"{folder} holds both {' and '.join(tables)}: give one of those files")
    return folder / tables[0]


def _divide_as_stored(domains: Domains, table: TextTable, stored: Path) -> Domains:
    """The memories as `domains --split` divided them, if the `table` lists parts."""
    if not stored.is_file():
        return domains
    listed = set(map(unguarded, table.texts))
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


def _labels_in(table: TextTable, path: Path, column: str | None, names: list[str]) -> list[Label]:
    """A label for each of `names`. Labels are numbers if they all spell one."""
    if column is None:
        usual = [name for name in USUAL_COLUMNS if name in table.columns]
        column = next(iter(usual if len(table.columns) > 1 else table.columns), None)
    if column not in table.columns:
        found = ", ".join(table.columns) or "it has none besides 'domain'"
        raise ValueError(
            f"choose the column of labels in {path} with --grouping-column or column=: {found}"
        )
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
    return check_labels({n: int(c) if numbered else c for n, c in cells.items()}, names)
