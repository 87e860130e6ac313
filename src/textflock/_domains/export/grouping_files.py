"""Tables that give a grouping of domains, as the commands write them and users edit them."""

import re
from collections import defaultdict
from pathlib import Path

from textflock._core.checks.inputs import Domains, DomainsLike, as_domains
from textflock._core.checks.origins import Segment, with_origins_of
from textflock._core.files.ledger import StrPath
from textflock._core.files.spreadsheets import inert, unguarded
from textflock._domains.corpus import as_pair
from textflock._domains.labels import Label, check_labels
from textflock._readers.domains import read_domains
from textflock._readers.texts import read_texts

_PARTS = "parts.jsonl"
_WHOLE = re.compile(r"(0|[1-9][0-9]*)(?:[.,]0+)?")  # pandas writes 3.0 once a column had a gap
USUAL_COLUMNS = ("cluster", "label", "refined")


def read_grouping(
    path: StrPath, domains: DomainsLike, *, column: str | None = None
) -> tuple[Domains, list[Label]]:
    """The domains and a label for each, as `export_grouping` takes them.

    If the grouping is of the parts that `textflock domains --split` made, those are returned.

    path: a table with a column "domain", or the folder of `textflock domains` or `evaluate`.
    column: that of the labels. By default the only one, or cluster, label or refined.
    """
    table, whole = GroupingFile(Path(path)), as_domains(domains)
    grouped = table.divide(whole)
    labels = table.labels(column, list(grouped))
    if parted := [x for x in grouped if x not in labels and f"{x}#1" in labels]:
        raise ValueError(
            f"{table.path} groups parts of memories, such as {parted[0]!r}: "
            f"give the {_PARTS} that `domains --split` writes as the input"
        )
    if labels.keys() & grouped.keys() and (new := grouped.keys() - labels.keys()):
        raise ValueError(
            f"the grouping lacks the domain {min(new)!r}: to place new memories in it, "
            "give it as --previous (previous=)"
        )
    return grouped, check_labels(labels, list(grouped))


class GroupingFile:
    """From a table, or from a folder of results."""

    def __init__(self, path: Path) -> None:
        self.path = _table_in(path) if path.is_dir() else path
        try:
            self._table = read_texts(self.path, text_column="domain")
        except ValueError as error:
            raise ValueError(f"a grouping is a table with a 'domain' column: {error}") from error

    def divide(self, domains: Domains) -> Domains:
        """The memories as `domains --split` divided them, if the table lists parts."""
        listed, stored = set(map(unguarded, self._table.texts)), self.path.with_name(_PARTS)
        parted = {name for name in domains if name not in listed and f"{name}#1" in listed}
        if not parted or not stored.is_file():
            return domains
        parts = defaultdict[str, Domains](dict)
        for name, segments in read_domains(stored).items():
            parts[name.rpartition("#")[0]][name] = segments
        divided: Domains = {}
        for name, own in domains.items():
            divided |= _as_parts(name, own, parts[name]) if name in parted else {name: own}
        return divided

    def labels(self, column: str | None, names: list[str]) -> dict[str, Label]:
        """By name, for all that it lists. Labels are numbers if they all spell one."""
        table, path = self._table, self.path
        if column is None:
            usual = [name for name in USUAL_COLUMNS if name in table.columns]
            column = next(iter(usual if len(table.columns) > 1 else table.columns), None)
        if column not in table.columns:
            found = ", ".join(table.columns) or "it has none besides 'domain'"
            raise ValueError(
                f"choose the column of labels in {path} with --grouping-column or column=, "
                f"or call it 'cluster': {found}"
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
                given = "two labels" if cell else "none"
                raise ValueError(f"{path} gives the domain {name!r} {given}")
        numbers = {
            x: int(whole[1]) for x, cell in cells.items() if (whole := _WHOLE.fullmatch(cell))
        }
        return {**(numbers if len(numbers) == len(cells) else cells)}


def tables_in(folder: Path) -> list[str]:
    return [name for name in ("assignments.csv", "decision.csv") if (folder / name).is_file()]


def _table_in(folder: Path) -> Path:
    if not (tables := tables_in(folder)):
        raise ValueError(f"{folder} holds no results of `textflock domains` or `evaluate`")
    if len(tables) > 1:
        raise ValueError(f"{folder} holds both {' and '.join(tables)}: give one of those files")
    return folder / tables[0]


def _as_parts(name: str, segments: list[Segment], stored: Domains) -> Domains:
    """Segments that none of the `stored` parts has make one more."""
    homes = defaultdict[Segment, list[str]](list)
    for part, own in stored.items():
        for segment in own:
            homes[segment].append(part)
    numbers = (part.rpartition("#")[2] for part in stored)
    rest = f"{name}#{max(map(int, filter(str.isdecimal, numbers)), default=0) + 1}"
    parts: Domains = {part: [] for part in (*stored, rest)}
    for segment in segments:
        parts[(homes.get(as_pair(segment)) or [rest]).pop(0)].append(segment)
    return {part: with_origins_of(segments, own) for part, own in parts.items() if own}
