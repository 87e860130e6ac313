"""Whether a table's quotes wrap its cells or are text, settled before the table is parsed."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from textflock._readers.headers import Row, is_blank
from textflock._readers.rows import fits

_BLOCK = 1 << 14


def infer_quoting(
    text: str, start: int, delimiter: str, header: Row, tabs: bool
) -> tuple[bool, str]:
    """Whether quotes wrap the cells from `start` on, and any doubt that the user should hear of.

    Only a quoted cell that is unclosed, or holds a delimiter or a line break, can change the
    table's shape. The first row that has one and fits only one reading decides.
    """
    text, start = (text, start - 1) if start else ("\n" + text, 0)  # so that every cell follows one
    ends = re.escape(delimiter) + "\n"
    opening, rest = f'[{ends}] *+"', f'(?:[^"{ends}]++|"")*+"(?![^{ends}])'
    telling, position = re.compile(f"{opening}(?!{rest})"), start
    while found := telling.search(text, position):
        position = text.rfind("\n", 0, found.end()) + 1
        reader = row_reader(text, position, delimiter, strict=True)
        try:
            row, height = next(reader), reader.line_num
        except csv.Error:
            row, height = None, 1
        lines = list(islice(lines_of(text, position), height))
        as_text = (line.split(delimiter) for line in lines)
        if not all(is_blank(cells) or fits(cells, header) for cells in as_text):
            # If neither reading fits, this picks the one whose error is likelier to help.
            return row is not None or not tabs or '""' in text, ""
        if row is None or not (is_blank(row) or fits(row, header)):
            return False, "" if tabs else "quotes do not pair up, so they are read as text"
        position += sum(map(len, lines)) - 1
    if not tabs:
        return True, ""
    if position == start:
        # A writer that quotes leaves no bare quote in a cell, and doubles those that it wraps.
        cells = re.compile(f"{opening}({rest})").findall(text, start)
        if sum(1 + cell.count('"') for cell in cells) < text.count('"', start):
            return False, ""
        commas = [cell.count(",") for cell in re.findall(f'[{ends}]"({rest})', text[start:])]
        if (
            any('""' in cell[:-1] or cell == '"' for cell in cells)
            or (all(commas) and sum(commas) == text.count(",", start))  # as Excel wraps them
            or (len(cells) > 1 and _wraps_a_column(text, start, delimiter, len(header)))
        ):
            return True, ""
    return False, "quotes could wrap cells, but are read as text"


def _wraps_a_column(text: str, start: int, delimiter: str, width: int) -> bool:
    """Whether, of two rows or more, all have a quote at the start of the same column."""
    columns, n_rows = set(range(width)), 0
    for line in lines_of(text, start):
        if not is_blank(cells := line.split(delimiter)):
            columns &= {place for place, cell in enumerate(cells) if cell[:1] == '"'}
            n_rows += 1
        if not columns:
            return False
    return n_rows > 1


def row_reader(text: str, start: int, delimiter: str, **options: Any) -> Any:
    lines = lines_of(text, start)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", **options)


def blocks_of(text: str, start: int) -> Iterator[str]:
    """Whole lines, a cache's worth at a time."""
    size = 1 << 12  # small at first, for those who want only the head
    while start < len(text):
        end = text.find("\n", start + size) + 1 or len(text)
        yield text[start:end].removesuffix("\n")
        start, size = end, min(2 * size, _BLOCK)


def lines_of(text: str, start: int = 0) -> Iterator[str]:
    return (line + "\n" for block in blocks_of(text, start) for line in block.split("\n"))
