"""Tables and lines of users' text, for spreadsheets and other programs to read."""

import csv
import re
from collections.abc import Iterable, Mapping
from itertools import chain

from textflock._output.files import atomic_file
from textflock._output.ledger import StrPath

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-][0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?")
_BREAKS = re.compile("\r\n|[\0\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
SURROGATES = re.compile("[\ud800-\udfff]")


def one_line(text: str) -> str:
    """A break that any reader might honour would shift one side of a corpus against the other."""
    return text if text.isprintable() else SURROGATES.sub("\ufffd", _BREAKS.sub(" ", text))


def write_lines(path: StrPath, texts: Iterable[str]) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        file.writelines(one_line(text) + "\n" for text in texts)


def write_csv(path: StrPath, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Writes a table atomically; text that a spreadsheet would run gets a leading apostrophe."""
    with atomic_file(path, text=True) as file:
        csv.writer(file).writerows(map(inert, row) for row in chain([header], rows))


def write_columns(path: StrPath, *parts: Mapping[str, Iterable[object]]) -> None:
    """One table from parts that have the same columns, one below the other."""
    write_csv(
        path, parts[0], chain.from_iterable(zip(*part.values(), strict=True) for part in parts)
    )


def inert(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return "" if cell != cell else cell  # NaN
