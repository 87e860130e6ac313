"""Whether the quotes of a tab-separated table wrap its cells, or are text.

`csv.Sniffer` cannot tell: it names a quote character for any table, and a corpus whose lines open
with quotation marks would lose them.
"""

import re

from textflock._kernels.cell_lists import is_blank
from textflock._readers.lines import as_bytes, lines_of

_INSIDE = b'(?>[^"]++|"")*+'  # of a wrapped cell


def infer_quoting(data: bytes, start: int, delimiter: str, width: int) -> bool | None:
    """From the habits of programs that quote. None if the text from `start` on could be either."""
    # Such a program leaves no bare quote in a cell, and doubles those that it wraps.
    inner = b"[^\t\n]" if delimiter == "\t" else b"[^\n]"
    tidy = b'(?>[^"]*+(?<!%b)"%b"(?!%b))*+[^"]*+' % (inner, _INSIDE, inner)
    if not re.compile(tidy).fullmatch(data, start):
        return False
    cells = re.compile(b'"(%b)"' % _INSIDE).findall(data, start)
    if any(b'"' in cell or not cell for cell in cells):
        return True
    if any(b"\n" in cell for cell in cells):
        return None
    if any(as_bytes(delimiter) in cell for cell in cells):
        return False  # at first: only one reading gives rows of the right width
    commas = [cell.count(b",") for cell in cells]
    if all(commas) and sum(commas) == data.count(b",", start):  # as Excel wraps them
        return True
    return _wraps_a_column(data, start, delimiter, width) or None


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
