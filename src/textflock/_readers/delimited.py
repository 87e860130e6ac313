"""CSV and TSV, whose delimiter and quoting are inferred from the whole of the evidence."""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from textflock._core.checks import limits
from textflock._core.checks.broken_files import BrokenFileError, broken
from textflock._kernels.cell_lists import extent, is_blank
from textflock._kernels.cells import add_even_rows, even_quoted_rows
from textflock._readers.headers import (
    HEAD_ROWS,
    MOST_FOR_A_CELL,
    Recogniser,
    Row,
    Table,
    could_be_header,
)
from textflock._readers.lines import (
    as_bytes,
    lines_in,
    lines_of,
    row_reader,
    with_one_byte_delimiter,
)
from textflock._readers.quoting import infer_quoting
from textflock._readers.reporting import Report, option
from textflock._readers.rows import NumberedRow, columns_of, locate_header, make_table
from textflock._readers.settings import Settings

_DELIMITERS = "\t,;|"
_NO_DELIMITER = "\uffff"  # not a character, so each line of a one-column table stays whole
_TOO_LONG = _NO_DELIMITER  # stands for a row that the csv module gave up on
_MOST_BLANK_ROWS = 100_000  # among which the header is looked for
_UNEVEN_BYTES = 1 << 13  # that are read row by row, from a row that the kernel will not take

Body = tuple[list[list[str]], Sequence[int]]


def has_header(data: bytes, recognise: Recogniser) -> bool:
    """Whether a plain text file is really a table, as Excel's "Unicode Text" is."""
    lines = [line for line in islice(lines_of(data), 10) if line.strip()]
    for index, line in enumerate(lines[:5]):
        for delimiter in filter(line.__contains__, _DELIMITERS):
            row = line.split(delimiter)
            below = [other.count(delimiter) >= len(row) - 1 for other in lines[index + 1 :]]
            if below and below[0] and len(row) <= limits.COLUMNS and could_be_header(row):
                needed = 1 if index == 0 and all(below) else 2
                if recognise(row) >= needed:
                    return True
    return False


def parse_delimited(data: bytes, path: Path, recognise: Recogniser, settings: Settings) -> Table:
    # This limit is shared by all users of the csv module, so it is never lowered.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.SEGMENT_CHARACTERS))
    candidates = _DELIMITERS if ".csv" not in path.name.lower() else ",;\t|"
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', next(lines_of(data), ""), re.IGNORECASE):
        data, candidates = data[len(as_bytes(hint[0])) :], hint[1]
    delimiter, head, count, header = _choose_delimiter(
        data, path, settings.delimiter or candidates, recognise, settings
    )
    if len(header) > limits.COLUMNS:
        raise broken(path, limits.TOO_WIDE)
    if header == [_TOO_LONG]:
        raise broken(path, f"{limits.TOO_LONG}, or a quote is not closed", head[count - 1][0])
    if len(header) == 1 and settings.header is not False and not settings.delimiter:
        delimiter = _NO_DELIMITER
    header_line = head[count - 1][0] if count else 1
    first_line = header_line + sum(cell.count("\n") for cell in header) + bool(count)
    above = list(islice(lines_of(data), first_line - 1))
    start, quoted = len(as_bytes("".join(above))), settings.quoted
    body = _Body(data, start, first_line, delimiter, header, path, settings.ragged)
    if quoted is not None or data.find(b'"', start) < 0:
        columns, lines = body.parse_quoted() if quoted else body.parse_literal()
    elif count and above[header_line - 1].startswith('"'):
        columns, lines = body.parse_quoted()
    else:
        columns, lines = body.parse_either(settings.report)
    table = make_table(path, head[:count], columns, lines, recognise, settings)
    table.delimiter = delimiter
    return table


def _choose_delimiter(
    data: bytes, path: Path, candidates: str, recognise: Recogniser, settings: Settings
) -> tuple[str, list[NumberedRow], int, Row]:
    """The delimiter that gives the best header, the first rows as it splits them, and its header.

    The number before the header is that of the rows up to the data.
    """
    best, best_merit = None, (-1, False, 0)
    for delimiter in candidates:
        is_sure = best_merit[:2] == (MOST_FOR_A_CELL, True)
        if is_sure and as_bytes(delimiter) not in data:
            continue  # one cell for a row cannot do better
        if not (head := _head(data, delimiter, settings.quoted is not False)):
            raise broken(
                path, "its first rows are all blank" if data.strip() else "the file is empty"
            )
        widths = [len(row) for _, row in head]
        if is_sure and max(widths) == 1:
            continue
        if min(widths) > limits.COLUMNS:  # no row could be the header, which spares weighing them
            count, header, merit = 0, head[0][1], (0, True, len(head) - 1)
        else:
            count, header = locate_header(head, recognise, settings)
            fitting = widths[count:].count(len(header))
            # More names prove no more, as "to|in|as" is all languages. The rows that fit decide.
            enough = MOST_FOR_A_CELL if fitting or count == 1 else 1
            merit = min(recognise(header), enough), len(header) > 1, fitting
        if merit > best_merit:
            best, best_merit = (delimiter, head, count, header), merit
    assert best is not None
    return best


def _head(data: bytes, delimiter: str, quoted: bool) -> list[NumberedRow]:
    """The first rows that hold something. What is wrong with them is said later."""
    reader = row_reader(data, 0, delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE)
    head: list[NumberedRow] = []
    line = 1
    try:
        for row in islice(reader, _MOST_BLANK_ROWS):
            if len(row) > limits.COLUMNS:
                row[limits.COLUMNS :] = ["..."]  # enough to know that it is too wide
            if not is_blank(row):
                head.append((line, row))
                if len(head) == HEAD_ROWS:
                    break
            line = reader.line_num + 1
    except csv.Error:
        head.append((line, [_TOO_LONG]))
    return head


@dataclass
class _Body:
    """The rows below the header, in which quotes either wrap cells or are ordinary text."""

    data: bytes
    start: int
    first_line: int
    delimiter: str
    header: Row
    path: Path
    ragged: bool = False

    def _columns_of(self, rows: Iterable[NumberedRow]) -> tuple[list[list[str]], list[int]]:
        return columns_of(rows, self.header, self.path, ragged=self.ragged)

    def parse_either(self, report: Report) -> Body:
        """In the likelier way or, if the rows do not fit that, in the other."""
        alone = self.delimiter == _NO_DELIMITER and ".csv" not in self.path.name.lower()
        quoted: bool | None = True
        if self.delimiter == "\t" or alone:
            quoted = infer_quoting(self.data, self.start, self.delimiter, len(self.header))
        try:
            body = self.parse_quoted() if quoted else self.parse_literal()
            doubt = "quotes could wrap cells, but are read as text" if quoted is None else ""
        except BrokenFileError as error:
            if limits.TOO_LONG in str(error) and self.data.count(b'"') % 2 == 0:
                raise
            try:
                body = self.parse_literal() if quoted else self.parse_quoted()
            except BrokenFileError:
                raise error from None
            doubt = "quotes do not pair up, so they are read as text" if quoted else ""
        if doubt:
            report.note(f"{doubt}; --quoted or --no-quoted (quoted=) settles it", self.path)
        return body

    def parse_quoted(self) -> Body:
        if self.delimiter in _DELIMITERS:
            shape = ord(self.delimiter), len(self.header), limits.SEGMENT_CHARACTERS
            if even := even_quoted_rows(self.data, self.start, self.first_line, *shape):
                return even
        return self._columns_of(self._quoted_rows())

    def _quoted_rows(self) -> Iterator[NumberedRow]:
        reader = row_reader(self.data, self.start, self.delimiter, strict=True)
        line = self.first_line
        try:
            for row in reader:
                if len(row) == len(self.header) or not is_blank(row):
                    yield line, row
                line = self.first_line + reader.line_num
        except csv.Error as error:
            cause = "a quote is not closed, or text follows it"
            if "field limit" in str(error):
                cause = f"{limits.TOO_LONG}, or a quote is not closed"
            raise broken(self.path, f"{cause}; see {option('quoted')}", line) from None

    def parse_literal(self) -> Body:
        data, delimiter = with_one_byte_delimiter(self.data, self.start, self.delimiter)

        def filled_rows(lines: Iterable[str], first: int) -> Iterator[NumberedRow]:
            for number, line in enumerate(lines, first):
                if line and not is_blank(row := line.split(delimiter)):
                    yield number, row

        if self.ragged or 0 < extent(self.header) < len(self.header):  # short rows have one limit
            lines = (line[:-1] for line in lines_of(data, self.start))
            return self._columns_of(filled_rows(lines, self.first_line))
        columns: list[list[str]] = [[] for _ in self.header]
        numbers: list[Sequence[int]] = []
        first, start, (byte,) = self.first_line, self.start, as_bytes(delimiter)
        while start < len(data):
            count, start = add_even_rows(data, start, byte, limits.SEGMENT_CHARACTERS, columns)
            numbers.append(range(first, first := first + count))
            if start < len(data):
                stop = data.find(b"\n", start + _UNEVEN_BYTES) + 1 or len(data)
                uneven = lines_in(data[start:stop])
                parts, own = self._columns_of(filled_rows(uneven, first))
                numbers.append(own)
                for column, part in zip(columns, parts, strict=True):
                    column += part
                first, start = first + len(uneven), stop
        if len(columns[0]) == first - self.first_line:
            return columns, range(self.first_line, first)
        return columns, array("q", chain.from_iterable(numbers))
