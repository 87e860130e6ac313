"""Whether a table's quotes wrap its cells or are text, settled before the table is parsed."""

import csv
import re
from itertools import islice

from textflock._readers.headers import Row, is_blank
from textflock._readers.lines import as_bytes, lines_of, row_reader, with_one_byte_delimiter
from textflock._readers.rows import fits


def infer_quoting(
    data: bytes, start: int, delimiter: str, header: Row, tabs: bool
) -> tuple[bool, str]:
    """Whether quotes wrap the cells from `start` on, and any doubt that the user should hear of.

    Only a quoted cell that is unclosed, or holds a delimiter or a line break, can change the
    table's shape. The first row that has one and fits only one reading decides.
    """
    data, delimiter = with_one_byte_delimiter(data, start, delimiter)
    data, start = (
        (data, start - 1) if start else (b"\n" + data, 0)
    )  # so that every cell follows one
    ends = re.escape(as_bytes(delimiter)) + b"\n"
    opening, rest = b'[%b] *+"' % ends, b'(?>[^"%b]++|"")*+"(?![^%b])' % (ends, ends)
    telling, position = re.compile(b"%b(?!%b)" % (opening, rest)), start
    closed = re.compile(b'(?>[^"]++|"")*+"(?![^%b])' % ends)
    while found := telling.search(data, position):
        position = data.rfind(b"\n", 0, found.end()) + 1
        reader = row_reader(data, position, delimiter, strict=True)
        try:
            row, height = next(reader), reader.line_num
        except csv.Error as error:
            if not tabs and "field limit" in str(error) and closed.match(data, found.end()):
                return True, ""  # and refused for its length
            row, height = None, 1
        lines = list(islice(lines_of(data, position), height))
        as_text = (line.split(delimiter) for line in lines)
        if not all(is_blank(cells) or fits(cells, header) for cells in as_text):
            # If neither reading fits, this picks the one whose error is likelier to help.
            return row is not None or not tabs or b'""' in data, ""
        if row is None or not (is_blank(row) or fits(row, header)):
            return False, "" if tabs else "quotes do not pair up, so they are read as text"
        position += len(as_bytes("".join(lines))) - 1
    if not tabs:
        return True, ""
    if position == start:
        # A writer that quotes leaves no bare quote in a cell, and doubles those that it wraps.
        cells = re.compile(b"%b(%b)" % (opening, rest)).findall(data, start)
        if sum(1 + cell.count(b'"') for cell in cells) < data.count(b'"', start):
            return False, ""
        wrapped = re.compile(b'[%b]"(%b)' % (ends, rest)).findall(data, start)
        commas = [cell.count(b",") for cell in wrapped]
        if (
            any(b'""' in cell[:-1] or cell == b'"' for cell in cells)
            or (all(commas) and sum(commas) == data.count(b",", start))  # as Excel wraps them
            or (len(cells) > 1 and _wraps_a_column(data, start, delimiter, len(header)))
        ):
            return True, ""
    return False, "quotes could wrap cells, but are read as text"


def _wraps_a_column(data: bytes, start: int, delimiter: str, width: int) -> bool:
    """Whether, of two rows or more, all have a quote at the start of the same column."""
    columns, n_rows = set(range(width)), 0
    for line in lines_of(data, start):
        if not is_blank(cells := line.split(delimiter)):
            columns &= {place for place, cell in enumerate(cells) if cell[:1] == '"'}
            n_rows += 1
        if not columns:
            return False
    return n_rows > 1
