"""Which row of a table is its header, and which column is which."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from textflock._core.checks.broken_files import broken
from textflock._core.checks.caching import cached_property
from textflock._core.checks.unicode import normalize
from textflock._kernels.cell_lists import extent
from textflock._readers.cleaning import clean_name
from textflock._readers.reporting import option, some

HEAD_ROWS = 50  # how far down the header is looked for

Row = Sequence[str]
# How many cells of a row are the names of columns that the caller is looking for.
# A sure name may count twice, but no cell counts for more than MOST_FOR_A_CELL.
Recogniser = Callable[[Row], int]
MOST_FOR_A_CELL = 2


@dataclass
class Table:
    path: Path
    columns: dict[str, list[str]]
    lines: Sequence[int]  # where each row starts in the file
    sure_of_header: bool = True
    # For a column with a formula that was never calculated, the line of the first.
    uncalculated: dict[str, int] = field(default_factory=dict)
    delimiter: str = ""  # if it is text with one
    positions: dict[str, int] = field(default_factory=dict)  # of the columns, from 0
    are_records: bool = False  # of JSON, which may share a line

    @property
    def numbers(self) -> Sequence[int]:
        return range(1, len(self.lines) + 1) if self.are_records else self.lines

    @cached_property
    def keys(self) -> dict[str, str]:
        return {name: key(_REPEAT.sub("", name)) for name in self.columns}

    def column(self, role: str, given: str | int | None, *usual: Sequence[str]) -> str | None:
        """The column that the user named, or else the one with a usual name, best names first."""
        setting = option(f"{role}_column")
        if given is not None and str(given) in self.columns:
            return str(given)
        for names in usual if given is None else [[key(str(given))]]:
            found = [name for name, own in self.keys.items() if own in names]
            if len(found) > 1:
                raise broken(
                    self.path, f"the {role} could be any of {some(found)}: choose with {setting}"
                )
            if found:
                return found[0]
        if given is None:
            return None
        if str(given).isdecimal() and 1 <= int(given) <= len(self.columns):
            return list(self.columns)[int(given) - 1]
        raise broken(self.path, f"there is no column {given!r} for {setting}; {self.listing()}")

    def cells(self, name: str) -> list[str]:
        """Of a column that is used, and not merely passed on."""
        if name in self.uncalculated:
            cause = f"the formula in the column {name!r} has never been calculated"
            advice = "open the workbook in a spreadsheet program, and save it"
            raise broken(self.path, f"{cause}: {advice}", self.uncalculated[name])
        return self.columns[name]

    def listing(self) -> str:
        return f"its columns are {some([f'{name[:40]!r}' for name in self.columns], 20)}"


_REPEAT = re.compile(r" \(\d+\)$")
_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,]*\s*")
_NUMERIC = re.compile(r"\W*+\d[\d\WTZ]*+(?:[AP]M)?\s*")


def words_of(name: str) -> list[str]:
    return _WORD.findall(normalize("NFKC", name).casefold())


def key(name: str) -> str:
    """A column's name without the differences that people do not mean."""
    return "".join(words_of(name))


def column_names(header: Row) -> list[str]:
    """A distinct name for each column. One that has none goes by its number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = clean_name(cell) or str(number)
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def could_be_header(row: Row) -> bool:
    for cell in row:
        if len(cell) > 40 or len(cell.split()) > 3 or _NUMBER.fullmatch(cell):
            return False
    return True


def is_numeric(cell: str) -> bool:
    """A number, a date or a time."""
    return _NUMERIC.fullmatch(cell) is not None


def find_header(head: Sequence[Row], recognise: Recogniser) -> int:
    """The index of the header among a table's first rows, of which none is blank."""
    extents = list(map(extent, head))
    usual = max(Counter(extents).items(), key=lambda item: item[::-1])[0]
    first_full = next(index for index, size in enumerate(extents) if size >= usual)

    def repeats(row: Row, others: Sequence[Row]) -> bool:
        return any(a == b != "" for o in others for a, b in zip(row, o, strict=False))

    def merit(index: int) -> tuple[int, int]:
        row = head[index]
        # Below a full row, a cell such as "comment" is more likely a value than a name.
        if index <= first_full:
            known = recognise(row)
        elif repeats(row, [head[index - 1]]):
            known = 0
        elif known := recognise(row):
            stands_out = known > 1 or extents[index] > max(extents[:index])
            known *= stands_out and not repeats(row, [x for x in head if x is not row])
        return known, extents[index] if known else index == first_full

    return max(
        [index for index, row in enumerate(head) if index <= first_full or could_be_header(row)],
        key=merit,
    )
