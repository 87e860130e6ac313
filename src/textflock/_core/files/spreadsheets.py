"""Tables and lines of users' text, for spreadsheets and other programs to read."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

from textflock._core.files.drafts import atomic_file
from textflock._core.files.ledger import StrPath

# With any apostrophes before it, so that a guard can always be told from the text.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-][0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?")
_BREAKS = re.compile("\r\n|[\0\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_LINES_AT_ONCE = 4096
SURROGATES = re.compile("[\ud800-\udfff]")


def one_line(text: str) -> str:
    """A break that any reader might honour would shift one side of a corpus against the other."""
    return text if text.isprintable() else SURROGATES.sub("\ufffd", _BREAKS.sub(" ", text))


def write_lines(path: StrPath, texts: Sequence[str]) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        for start in range(0, len(texts), _LINES_AT_ONCE):
            file.write("\n".join(map(one_line, texts[start : start + _LINES_AT_ONCE])) + "\n")


def write_csv(path: StrPath, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Writes a table atomically; text that a spreadsheet would run gets a leading apostrophe."""
    with atomic_file(path, text=True) as file:
        csv.writer(file).writerows(map(inert, row) for row in chain([header], rows))


def write_columns(path: StrPath, *parts: Mapping[str, Iterable[object]]) -> None:
    """One table from parts that have the same columns, one below the other."""
    write_csv(
        path, parts[0], chain.from_iterable(zip(*part.values(), strict=True) for part in parts)
    )


def write_texts(stem: Path, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As a table to look at, which guards formulas, and as JSON Lines, which change nothing."""
    write_csv(stem.with_suffix(".csv"), header, rows)
    write_records(stem.with_suffix(".jsonl"), (dict(zip(header, x, strict=True)) for x in rows))


def write_records(path: Path, records: Iterable[object]) -> None:
    """As JSON Lines."""
    with atomic_file(path, text=True) as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def inert(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return "" if cell != cell else cell  # NaN


def unguarded(cell: str) -> str:
    """Undoes `inert`."""
    return cell[1:] if cell[:1] == "'" and inert(cell[1:]) == cell else cell
