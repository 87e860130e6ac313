"""Excel workbooks, through openpyxl's streaming reader."""

import datetime
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from textflock._core.checks import limits
from textflock._core.checks.broken_files import BrokenFileError, broken
from textflock._readers.cleaning import is_whole
from textflock._readers.decoding import read_bytes, unix_newlines
from textflock._readers.headers import Recogniser, Table, extent, key
from textflock._readers.reporting import option, some
from textflock._readers.rows import NumberedRow, columns_of, locate_header, make_table
from textflock._readers.settings import Settings
from textflock._readers.workbook_parts import open_workbook, uncalculated_cells

_ESCAPES = re.compile(r"(?>_x[0-9A-Fa-f]{4}_)++")  # UTF-16 code units: ST_Xstring in ECMA-376
_UNCALCULATED = "\uffff"  # not a character


def read_workbook(path: Path, recognise: Recogniser, settings: Settings) -> Table:
    sheets = _read_sheets(path, settings.sheet)
    if not sheets:
        raise broken(path, "the workbook is empty" if settings.sheet is None else "empty sheet")
    headers = {name: locate_header(rows, recognise, settings) for name, rows in sheets.items()}
    merits = {name: recognise(header) for name, (_, header) in headers.items()}
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        raise broken(path, f"it has the sheets {some(best)}: choose one with {option('sheet')}")
    name = best[0]
    if len(sheets) > 1:
        message = f"read one of several sheets; {option('sheet')} chooses another"
        settings.report.note(message, f"{name!r} of {path}")
    rows, (count, _) = sheets[name], headers[name]
    # A sheet does not store the empty cells at the end of a row.
    blank = [""] * max(len(row) for _, row in rows)
    columns, lines = columns_of(rows[count:], blank, path, ragged=True)
    table = make_table(path, rows[:count], columns, lines, recognise, settings)
    for name, cells in table.columns.items():
        if _UNCALCULATED in cells:
            table.uncalculated[name] = table.lines[cells.index(_UNCALCULATED)]
            cells[:] = ["" if cell == _UNCALCULATED else cell for cell in cells]
    return table


def _read_sheets(path: Path, wanted: str | None) -> dict[str, list[NumberedRow]]:
    """The rows that hold something, of the sheet that is wanted or of each visible one."""
    data = read_bytes(path)
    sheets: dict[str, list[NumberedRow]] = {}
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of styles, which we do not read
            with closing(open_workbook(data, path)) as book:
                chosen = [sheet for sheet in book.worksheets if sheet.title == wanted] or [
                    sheet
                    for sheet in book.worksheets
                    if (
                        key(sheet.title) == key(wanted)
                        if wanted
                        else sheet.sheet_state == "visible"
                    )
                ]
                if wanted and not chosen:
                    raise broken(path, f"it has no sheet {wanted!r}, only {some(book.sheetnames)}")
                for sheet in chosen:
                    sheet.reset_dimensions()  # some programs state them wrongly
                    values, unknown = sheet.iter_rows(values_only=True), uncalculated_cells(sheet)
                    if rows := list(_filled_rows(values, unknown, path)):
                        sheets[sheet.title] = rows
    except (BrokenFileError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets any of its parsers' errors through
        if isinstance(error.__cause__, BrokenFileError):  # and wraps some of ours
            raise error.__cause__ from None
        cause = f"this is not an xlsx workbook, or it is damaged or has a password ({error})"
        raise broken(path, cause) from error
    return sheets


def _filled_rows(
    rows: Iterable[Sequence[object]], uncalculated: list[tuple[int, int]], path: Path
) -> Iterator[NumberedRow]:
    unknown = defaultdict(list)
    for line, column in uncalculated:
        unknown[line].append(column - 1)
    for line, values in enumerate(rows, 1):
        if line > limits.SHEET_ROWS:
            raise broken(path, f"it has more rows than the limit of {limits.SHEET_ROWS:,}")
        row = ["" if value is None else _as_text(value) for value in values]
        for column in unknown.get(line, ()):
            row[column : column + 1] = [_UNCALCULATED]
        if any(row) and (size := extent(row)):
            yield line, row[:size]


def _unescaped(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("_x", "").replace("_", "")).decode(
        "utf-16-be", "replace"
    )


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return unix_newlines(_ESCAPES.sub(_unescaped, value))
    if isinstance(value, bool):
        return str(value).upper()
    if is_whole(value):
        return f"{value:z.0f}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
