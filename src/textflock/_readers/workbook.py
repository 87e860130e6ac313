"""Workbooks of Excel and OpenDocument, through calamine."""

import io
import re
import zipfile
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from textflock._core.checks import limits
from textflock._core.checks.broken_files import BrokenFileError, broken
from textflock._kernels.cell_lists import extent
from textflock._readers.cleaning import is_whole
from textflock._readers.decoding import read_bytes, unix_newlines
from textflock._readers.headers import Recogniser, Table, key
from textflock._readers.reporting import option, some
from textflock._readers.rows import NumberedRow, columns_of, locate_header, make_table
from textflock._readers.settings import Settings

# A cell of a workbook that a program wrote, with a formula but no value. Only text may be empty.
_BARE_FORMULA = re.compile(
    rb'<(\w+:|)c\b(?:[^>]*?( r="\w+"))?([^>]*+)>\s*+<\1f\b[^>]*+>(?:[^<]*+</\1f>)?\s*+'
    rb"(<\1v\s*/>|<\1v></\1v>)?\s*+</\1c>"
)
_FORMULA = re.compile(rb"f(?<=[<:]f)\b")  # far quicker to look for
_UNCALCULATED = "\ufdd0"  # not a character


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
    blank = [""] * max(map(len, map(itemgetter(1), rows)))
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
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(_mark_formulas(data, path)))
        names = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
        if wanted:
            alike = [name for name in book.sheet_names if key(name) == key(wanted)]
            if not (names := [wanted] if wanted in alike else alike):
                raise broken(path, f"it has no sheet {wanted!r}, only {some(book.sheet_names)}")
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        return {sheet.name: rows for sheet in sheets if (rows := list(_filled_rows(sheet, path)))}
    except (BrokenFileError, MemoryError):
        raise
    except Exception as error:  # zipfile lets any of its decoders' errors through
        cause = f"it is damaged, too large, locked with a password, or not a workbook ({error})"
        raise broken(path, f"{cause}: open it in a spreadsheet, and save it as CSV") from error


def _mark_formulas(data: bytes, path: Path) -> bytes:
    """calamine takes a formula that was never calculated for an empty cell, so it gets a mark."""

    def mark(cell: re.Match[bytes]) -> bytes:
        if cell[4] and b't="str"' in cell[0].partition(b">")[0]:
            return cell[0]
        return b'<c%b t="str"><v>%b</v></c>' % (cell[2] or b"", _UNCALCULATED.encode())

    if not zipfile.is_zipfile(file := io.BytesIO(data)):
        return data
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(marked := io.BytesIO(), "w") as new:
        if limits.too_packed(sum(x.file_size for x in old.infolist()), len(data)):
            raise broken(path, limits.TOO_PACKED)
        for name in dict.fromkeys(old.namelist()):
            part = old.read(name)
            new.writestr(name, _BARE_FORMULA.sub(mark, part) if _FORMULA.search(part) else part)
    return marked.getvalue()


def _filled_rows(sheet: CalamineSheet, path: Path) -> Iterator[NumberedRow]:
    if sheet.start is None:
        return
    margin = sheet.start[1]  # empty columns on the left count towards the others' numbers
    if margin + sheet.width > limits.COLUMNS:
        raise broken(path, limits.TOO_WIDE)
    if margin * sheet.height > limits.UNSTORED_CELLS:
        raise broken(path, limits.TOO_SPARSE)
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for line, values in enumerate(rows, 1):
        if values.count("") < len(values):
            row = [x if type(x) is str and "\r" not in x else _as_text(x) for x in values]
            if size := extent(row):
                # The garbage collector loses interest in a tuple of strings, but never in a list.
                yield line, ("",) * margin + tuple(row)[:size]


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return unix_newlines(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, CellError):
        return value.value
    return f"{value:z.0f}" if is_whole(value) else str(value)
