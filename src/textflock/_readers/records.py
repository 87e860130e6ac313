"""JSON Lines, and JSON arrays of records. Nested objects give dotted column names."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from textflock._core.checks import limits
from textflock._core.checks.broken_files import broken
from textflock._core.files.spreadsheets import SURROGATES
from textflock._kernels.json_records import even_records
from textflock._readers.cleaning import clean_name, is_whole
from textflock._readers.files import File
from textflock._readers.headers import Recogniser, Table
from textflock._readers.reporting import Report
from textflock._readers.wrappers import is_page, records_inside, records_of_pages

_Found = tuple[dict[str, list[str]], list[int]]  # the columns, and each record's line

_GAP = re.compile(r"[\s,\ufeff]*")
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


def parse_records(data: bytes, file: File, recognise: Recogniser, report: Report) -> Table:
    path = file.path
    columns, lines = _even_columns(data, path) or _any_columns(
        data.decode(), file, recognise, report
    )
    halves = _SURROGATE_ESCAPE.search(data)
    for cells in columns.values():
        if halves:  # a text that was cut in the middle of an emoji could not be written out
            cells[:] = [x if x.isascii() else SURROGATES.sub("\ufffd", x) for x in cells]
        cells += [""] * (len(lines) - len(cells))
    return Table(path, columns, lines, are_records=True)


def _even_columns(data: bytes, path: Path) -> _Found | None:
    """The quick way, for two or more flat records with the same keys in the same order."""

    def cell_of(token: bytes) -> str:
        return next(_cells({"": _DECODER.decode(token.decode())}, "", 1, path, 0))[1]

    start, end = 0, len(data)
    if (array := re.match(rb"\s*\[", data)) and data.rstrip().endswith(b"]"):
        start, end = array.end(), data.rindex(b"]")
    try:
        found = even_records(data, start, end, limits.SEGMENT_CHARACTERS, cell_of)
    except ValueError:  # which the other way explains
        return None
    if found is None:
        return None
    keys, cells, lines = found
    columns = dict(zip(map(clean_name, keys), cells, strict=True))
    return (columns, lines) if len(keys) == len(columns) <= limits.COLUMNS and lines[1:] else None


def _any_columns(text: str, file: File, recognise: Recogniser, report: Report) -> _Found:
    path = file.path
    columns: dict[str, list[str]] = {}
    lines: list[int] = []
    stored = 0
    spellings: dict[str, list[str]] = {}
    for line, record in read_records(text, file, recognise, report):
        if isinstance(record, str):
            record = {"text": record}
        for name, cell in _cells(record, "", 1, path, line):
            column = spellings.get(name)
            if column is None:
                if len(name) > limits.SEGMENT_CHARACTERS:
                    raise broken(path, limits.TOO_LONG, line)
                column = spellings[name] = columns.setdefault(clean_name(name), [])
                if len(columns) > limits.COLUMNS:
                    raise broken(path, f"more keys than the limit of {limits.COLUMNS:,}", line)
            if behind := len(lines) - len(column):
                if behind < 0:
                    raise broken(path, f"the key {name!r:.60} is here twice", line)
                column += [""] * behind
            if len(cell) > limits.SEGMENT_CHARACTERS:
                raise broken(path, limits.TOO_LONG, line)
            column.append(cell)
            stored += 1
        lines.append(line)
        if len(lines) * len(columns) - stored > limits.UNSTORED_CELLS:
            raise broken(path, limits.TOO_SPARSE, line)
    if not columns:
        raise broken(path, "the file is empty")
    return columns, lines


def read_records(
    text: str, file: File, recognise: Recogniser, report: Report
) -> Iterable[tuple[int, Any]]:
    """The file's values, unless they only wrap the records, or pages of them."""
    values = _values(text, file.path)
    first = list(islice(values, 2))
    by_lines = file.suffix.lower() in (".jsonl", ".ndjson") or re.match(r"\s*\[", text)
    if len(first) == 1 and isinstance(whole := first[0][1], dict) and not by_lines:
        return zip(repeat(first[0][0]), records_inside(whole, file.path, recognise, report))
    pages = []
    for line, value in (rest := chain(first, values)):
        pages.append((line, value))
        if not is_page(value, recognise):
            return chain(pages, rest)
    return records_of_pages(pages, file.path, recognise, report)


def _as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is there twice gives two columns, as a name does that a header has twice."""
    if len(made := dict(pairs)) < len(pairs):
        made = {}
        for number, (name, value) in enumerate(pairs, 1):
            if made.setdefault(name, value) != value:
                made[f"{name} ({number})"] = value
    return made


_DECODER = json.JSONDecoder(
    parse_constant=lambda _: None, strict=False, object_pairs_hook=_as_object
)


def _values(text: str, path: Path) -> Iterator[tuple[int, Any]]:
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
            record, position = _DECODER.raw_decode(text, counted_to)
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
    if len(prefix) > limits.PARENT_KEY_CHARACTERS + depth - 1:  # which counts the dots
        cause = "the keys around an object are longer than the limit of {:,} characters"
        raise broken(path, cause.format(limits.PARENT_KEY_CHARACTERS), line)
    for name, value in record.items():
        if isinstance(value, str):
            yield prefix + name, value
        elif isinstance(value, dict):
            yield from _cells(value, f"{prefix}{name}.", depth + 1, path, line)
        elif is_whole(value):
            yield prefix + name, f"{value:z.0f}"
        elif isinstance(value, list) and depth + _depth_of(value) > limits.NESTING:
            raise broken(path, limits.TOO_DEEP, line)
        else:
            yield prefix + name, "" if value is None else json.dumps(value, ensure_ascii=False)


def _depth_of(array: list[Any]) -> int:
    depth, level = 0, list[Any]([array])
    while level:
        inside = (part.values() if isinstance(part, dict) else part for part in level)
        depth, level = depth + 1, [x for part in inside for x in part if type(x) in (list, dict)]
    return depth
