"""CSV and TSV, whose delimiter and quoting are inferred from the whole of the evidence."""

import csv
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from textflock._readers.headers import HEAD_ROWS, Recogniser, Row, Table, could_be_header, is_blank
from textflock._readers.quoting import blocks_of, infer_quoting, lines_of, row_reader
from textflock._readers.reporting import option
from textflock._readers.rows import NumberedRow, columns_of, locate_header, make_table
from textflock._readers.settings import Settings
from textflock._validation import limits
from textflock._validation.broken_files import broken

_DELIMITERS = "\t,;|"
_NO_DELIMITER = "\uffff"  # not a character, so each line of a one-column table stays whole

Body = tuple[list[list[str]], Sequence[int]]


def has_header(text: str, recognise: Recogniser) -> bool:
    """Whether a plain text file is really a table, as Excel's "Unicode Text" is."""
    lines = [line for line in islice(lines_of(text), 10) if line.strip()]
    for index, line in enumerate(lines[:5]):
        for delimiter in filter(line.__contains__, _DELIMITERS):
            row = line.split(delimiter)
            below = [other.count(delimiter) >= len(row) - 1 for other in lines[index + 1 :]]
            if below and below[0] and could_be_header(row):
                needed = 1 if index == 0 and all(below) else 2
                if recognise(row) >= needed:
                    return True
    return False


def parse_delimited(text: str, path: Path, recognise: Recogniser, settings: Settings) -> Table:
    # This limit is shared by all users of the csv module, so it is never lowered.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.SEGMENT_CHARACTERS))
    candidates = _DELIMITERS if ".csv" not in path.name.lower() else ",;\t|"
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        text, candidates = text[hint.end() :], hint[1]
    delimiter, head = _choose_delimiter(
        text, path, settings.delimiter or candidates, recognise, settings
    )
    count, header = locate_header(head, recognise, settings)
    if len(header) > limits.COLUMNS:
        raise broken(path, f"it has more columns than the limit of {limits.COLUMNS:,}")
    if len(header) == 1 and settings.header is not False and not settings.delimiter:
        delimiter = _NO_DELIMITER
    header_line = head[count - 1][0] if count else 1
    first_line = header_line + sum(cell.count("\n") for cell in header) + bool(count)
    above = list(islice(lines_of(text), first_line - 1))
    start, quoted = sum(map(len, above)), settings.quoted
    if quoted is None and text.find('"', start) >= 0:
        tabs = delimiter == "\t" or (delimiter == _NO_DELIMITER and ".csv" not in path.name.lower())
        if count and above[header_line - 1].startswith('"'):
            quoted = True
        else:
            quoted, doubt = infer_quoting(text, start, delimiter, header, tabs)
            if doubt:
                settings.report.note(f"{doubt}; --quoted or --no-quoted (quoted=) settles it", path)
    body = _Body(text, start, first_line, delimiter, header, path)
    columns, lines = body.quoted() if quoted else body.literal()
    return make_table(path, head[:count], columns, lines, recognise, settings)


def _choose_delimiter(
    text: str, path: Path, candidates: str, recognise: Recogniser, settings: Settings
) -> tuple[str, list[NumberedRow]]:
    """The delimiter that gives the best header, and the first rows as it splits them."""
    heads = {}
    for delimiter in candidates:
        rows = islice(_lenient_rows(text, delimiter, settings.quoted is not False), 100_000)
        heads[delimiter] = list(islice((row for row in rows if not is_blank(row[1])), HEAD_ROWS))
        if not heads[delimiter]:
            raise broken(
                path, "its first rows are all blank" if text.strip() else "the file is empty"
            )

    def merit(delimiter: str) -> tuple[int, bool, int]:
        head = heads[delimiter]
        count, header = locate_header(head, recognise, settings)
        alike = sum(len(row) == len(header) for _, row in head[count:])
        return recognise(header), len(header) > 1, alike

    best = max(candidates, key=merit)
    return best, heads[best]


def _lenient_rows(text: str, delimiter: str, quoted: bool) -> Iterator[NumberedRow]:
    """Good enough to find the header by. What is wrong with the rows is said later."""
    reader = row_reader(text, 0, delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        yield line, ["(too long)"]


class _Body:
    """The rows below the header, in which quotes either wrap cells or are ordinary text."""

    def __init__(
        self, text: str, start: int, first_line: int, delimiter: str, header: Row, path: Path
    ) -> None:
        self.text, self.start, self.first_line = text, start, first_line
        self.delimiter, self.header, self.path = delimiter, header, path

    def quoted(self) -> Body:
        return columns_of(self._quoted_rows(), self.header, self.path)

    def _quoted_rows(self) -> Iterator[NumberedRow]:
        reader = row_reader(self.text, self.start, self.delimiter, strict=True)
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

    def literal(self) -> Body:
        columns: list[list[str]] = [[] for _ in self.header]
        lines = array("q")
        first = self.first_line
        for block in blocks_of(self.text, self.start):
            count = block.count("\n") + 1
            if parts := self._even_columns(block, count):
                lines.extend(range(first, first + count))
            else:
                numbered = enumerate(block.split("\n"), first)
                rows = ((n, line.split(self.delimiter)) for n, line in numbered if line)
                filled = (row for row in rows if not is_blank(row[1]))
                parts, numbers = columns_of(filled, self.header, self.path)
                lines.extend(numbers)
            for column, part in zip(columns, parts, strict=True):
                column += part
            first += count
        return columns, lines

    def _even_columns(self, block: str, count: int) -> list[list[str]] | None:
        """A block's columns from one split, if each of its rows is as wide as the header."""
        width, delimiter = len(self.header), self.delimiter
        if len(block) > limits.SEGMENT_CHARACTERS:
            return None
        # Each line end becomes a cell, and where those fall proves the rows' widths.
        cells = block.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)
        if (
            len(cells) + 1 != count * (width + 1)
            or cells[width :: width + 1].count("\n") != count - 1
        ):
            return None
        parts = [cells[index :: width + 1] for index in range(width)]
        # A domain that fills the block is stored once.
        return [p[:1] * count if p[0] == p[-1] and p.count(p[0]) == count else p for p in parts]
