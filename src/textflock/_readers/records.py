"""JSON Lines, and JSON arrays of records. Nested objects give dotted column names."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from textflock._output.tables import SURROGATES
from textflock._readers.cleaning import clean_name, is_whole
from textflock._readers.headers import Table
from textflock._validation import limits
from textflock._validation.broken_files import broken

_GAP = re.compile(r"[\s,\ufeff]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def parse_records(text: str, path: Path) -> Table:
    columns: dict[str, list[str]] = {}
    lines: list[int] = []
    stored = 0
    spellings: dict[str, list[str]] = {}
    for line, record in _records(text, path):
        if isinstance(record, str):
            record = {"text": record}
        for name, cell in _cells(record, "", 1, path, line):
            column = spellings.get(name)
            if column is None:
                column = spellings[name] = columns.setdefault(clean_name(name), [])
                if len(columns) > limits.COLUMNS:
                    raise broken(path, f"more keys than the limit of {limits.COLUMNS:,}", line)
            if len(column) > len(lines):
                raise broken(path, f"the key {name!r} is here twice", line)
            if len(cell) > limits.SEGMENT_CHARACTERS:
                raise broken(path, limits.TOO_LONG, line)
            column += [""] * (len(lines) - len(column))
            column.append(cell)
            stored += 1
        lines.append(line)
        if len(lines) * len(columns) - stored > limits.UNSTORED_CELLS:
            raise broken(path, limits.TOO_SPARSE, line)
    if not columns:
        raise broken(path, "the file is empty")
    halves = _SURROGATE_ESCAPE.search(text)
    for column in columns.values():
        column += [""] * (len(lines) - len(column))
        if halves:  # a text that was cut in the middle of an emoji could not be written out
            column[:] = [SURROGATES.sub("\ufffd", cell) for cell in column]
    return Table(path, columns, lines)


def _records(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
    position, end = 0, len(text.rstrip())
    if array := re.match(r"\s*\[(?=\s*[{\"\]])", text):
        if text[end - 1] != "]":
            raise broken(path, "the array is not closed", text.count("\n", 0, end) + 1)
        position, end = array.end(), end - 1
    line, counted_to = 1, 0
    while (gap := _GAP.match(text, position)) and gap.end() < end:
        line += text.count("\n", counted_to, gap.end())
        counted_to = gap.end()
        if text[counted_to] not in '{"':
            found = text[counted_to : counted_to + 20].partition("\n")[0]
            raise broken(path, f"a record must be a JSON object or a string, not {found!r}", line)
        try:
            record, position = decoder.raw_decode(text, counted_to)
        except ValueError as error:
            raise broken(path, f"this record is not valid JSON ({error})", line) from None
        except RecursionError:
            raise broken(path, limits.TOO_DEEP, line) from None
        yield line, record


def _cells(
    record: dict[str, Any], prefix: str, depth: int, path: Path, line: int
) -> Iterator[tuple[str, str]]:
    if depth > limits.NESTING:
        raise broken(path, limits.TOO_DEEP, line)
    for name, value in record.items():
        if isinstance(value, str):
            yield prefix + name, value
        elif isinstance(value, dict):
            yield from _cells(value, f"{prefix}{name}.", depth + 1, path, line)
        elif is_whole(value):
            yield prefix + name, f"{value:z.0f}"
        else:
            yield prefix + name, "" if value is None else json.dumps(value, ensure_ascii=False)
