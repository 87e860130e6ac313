"""openpyxl's reader, given a workbook's parts only once they are within the limits."""

import io
import re
import zipfile
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import IO, Any

from openpyxl import Workbook
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import column_index_from_string
from openpyxl.xml.constants import REL_NS, SHARED_STRINGS, SHEET_MAIN_NS

from textflock._core.checks import limits
from textflock._core.checks.broken_files import broken
from textflock._core.files.streams import CHUNK
from textflock._readers.xml_stream import Attributes, RefusedError, parse_xml

# Strict Open XML differs in its namespaces, and openpyxl knows only the usual ones.
_USUAL_NAMESPACES = {
    b"http://purl.oclc.org/ooxml/spreadsheetml/main": SHEET_MAIN_NS.encode(),
    b"http://purl.oclc.org/ooxml/officeDocument/relationships": REL_NS.encode(),
}
_LONGEST_ESCAPE = len("_x000D_")
_COLUMN_LETTERS = re.compile("[A-Za-z]{1,3}")


def open_workbook(data: bytes, path: Path) -> Workbook:
    """For reading saved values. Strings keep the escapes that the file has."""
    reader = _Reader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    reader.archive = _Archive(data, path)
    reader.read()
    return reader.wb


def uncalculated_cells(sheet: Any) -> list[tuple[int, int]]:
    """The row and column, from 1, of each formula with no value, which openpyxl takes for blank."""
    archive: _Archive = sheet.parent._archive
    return archive.surveyed(sheet._worksheet_path).uncalculated


class _Reader(ExcelReader):
    archive: "_Archive"

    def read_theme(self) -> None:
        """It has no text, so damage to it does no harm."""

    def read_strings(self) -> None:
        """openpyxl's own drops "x005F_", after which an escaped escape looks like a real one."""
        if part := self.package.find(SHARED_STRINGS):  # type: ignore[no-untyped-call]
            self.shared_strings = self.archive.surveyed(part.PartName[1:]).strings


class _Archive(zipfile.ZipFile):
    def __init__(self, data: bytes, path: Path) -> None:
        super().__init__(io.BytesIO(data))
        if limits.too_packed(sum(part.file_size for part in self.infolist()), len(data)):
            raise broken(path, limits.TOO_PACKED)
        self._path = path
        self._surveys: dict[str, _Survey] = {}

    def surveyed(self, name: str) -> "_Survey":
        def chunks_of(_: Path) -> Generator[bytes, None, None]:
            with zipfile.ZipFile.open(self, name) as part:
                yield from iter(partial(part.read, CHUNK), b"")

        if name not in self._surveys:
            self._surveys[name] = parse_xml(self._path / name, lambda _: _Survey(), None, chunks_of)
        return self._surveys[name]

    def open(self, name: Any, *args: Any, **options: Any) -> IO[bytes]:
        if not self.surveyed(name).strict:
            return super().open(name, *args, **options)
        with super().open(name) as part:
            content = part.read()
        for strict, usual in _USUAL_NAMESPACES.items():
            content = re.sub(rb"""(?<==["'])""" + re.escape(strict), usual, content)
        return io.BytesIO(content)


class _Survey:
    """Holds one part to the limits, and gathers its shared strings if it has any."""

    def __init__(self) -> None:
        self.strings: list[str] = []
        self.strict = False
        self.uncalculated: list[tuple[int, int]] = []  # the row and column of each such formula
        self._row = 0
        self._lacks_value = self._may_be_empty = False
        self._open: list[str] = []
        self._pieces: list[str] = []
        self._size = self._column = self._n_missing = 0

    def start(self, name: str, attributes: Attributes) -> None:
        self._open.append(name)
        if len(self._open) > limits.NESTING:
            raise RefusedError(limits.TOO_DEEP)
        if name == "c":
            letters = _COLUMN_LETTERS.match(attributes.get("r", ""))
            column = column_index_from_string(letters[0]) if letters else self._column + 1
            self._n_missing += max(0, column - self._column - 1)
            self._column, self._size = column, 0
            self._lacks_value, self._may_be_empty = False, attributes.get("t") == "str"
            if column > limits.COLUMNS:
                raise RefusedError(limits.TOO_WIDE)
            if self._n_missing > limits.UNSTORED_CELLS:
                raise RefusedError(limits.TOO_SPARSE)
        elif name in ("row", "si"):
            self._column = self._size = 0
            number = attributes.get("r", "")[:9]
            self._row = int(number) if number.isdecimal() else self._row + 1
        elif name == "f":
            self._lacks_value = True
        elif name == "v":
            self._lacks_value &= not self._may_be_empty
        elif len(self._open) <= 2:
            starts = tuple(map(bytes.decode, _USUAL_NAMESPACES))
            self.strict |= any(value.startswith(starts) for value in attributes.values())

    def text(self, text: str) -> None:
        if self._open[-1] in ("t", "v") and "rPh" not in self._open[-2:]:  # not a reading aid
            self._size += len(text)
            if self._size > _LONGEST_ESCAPE * limits.SEGMENT_CHARACTERS:
                raise RefusedError(limits.TOO_LONG)
            if self._open[0] == "sst":
                self._pieces.append(text)

    def end(self, name: str) -> None:
        if name == "c" and self._lacks_value and not self._size:
            self.uncalculated.append((self._row, self._column))
        if self._open.pop() == "si":
            self.strings.append("".join(self._pieces))
            self._pieces.clear()
