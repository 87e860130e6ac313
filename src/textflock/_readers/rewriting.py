"""Writing a file again without some of its units, and with some turned round."""

import codecs
import csv
import io
import re
import shutil
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from textflock._core.checks.broken_files import broken
from textflock._core.checks.languages import normal_tag, spell_tag, standard_tag
from textflock._core.checks.origins import WholeUnit
from textflock._core.files.spreadsheets import write_records
from textflock._core.files.tmx import with_languages, write_tmx
from textflock._readers.cleaning import clean_name
from textflock._readers.decoding import read_bytes, read_utf8
from textflock._readers.files import MEMORY_FORMATS
from textflock._readers.headers import Table
from textflock._readers.languages import SOURCE, TARGET, Units, choose_tags
from textflock._readers.lines import lines_of
from textflock._readers.parallel_files import ParallelFiles
from textflock._readers.records import read_records
from textflock._readers.rereading import ReadFile, read_memory
from textflock._readers.tables import read_table_or_lines

# As `start_tag` spells it, among markup that has no other < than those of tags.
_VARIANT = re.compile(r'(<tuv\b[^>]*? xml:lang=")([^"]*)(".*?</tuv>)', re.DOTALL)
_NO_TEXT = re.compile(r"<seg\b[^>]*(/>|>\s*</seg>)")


class Changes(NamedTuple):
    """Units go by their numbers. A table also loses the rows of all other `domains`."""

    domains: Collection[str]
    gone: set[int]
    turned: set[int]


def rewrite_file(read: ReadFile, changes: Changes, folder: Path) -> None:
    """Under a name that gives the same domain. Units that are not usable stay as they are.

    A file of which nothing stays is not written.
    """
    _Rewriter(read, changes, folder).write()


class _Rewriter:
    def __init__(self, read: ReadFile, changes: Changes, folder: Path) -> None:
        self._name, self._file, self._reading = read.name, read.file, read.reading
        self._settings = read.settings_to_reread()
        self._changes, self._folder = changes, folder

    def write(self) -> None:
        file, columns = self._file, self._reading.columns
        if isinstance(file, ParallelFiles):
            self._write_parallel(file)
        elif self._may_be_copied():
            shutil.copyfile(file.path, self._claim(file.path.name.removeprefix(file.stem)))
        elif file.format in MEMORY_FORMATS:
            self._write_tmx(read_memory(file, columns.languages, self._settings))
        elif isinstance(
            found := read_table_or_lines(file, columns.recognise, self._settings), Table
        ):
            self._write_table(found)
        elif self._has_more(found):
            self._write_lines(file.suffix, found)

    def _may_be_copied(self) -> bool:
        """Not if it needs its `encoding`, beside files in UTF-8; or is JSON, which folders skip."""
        file = self._file
        has_others = self._reading.is_of_some and file.format not in MEMORY_FORMATS
        is_changed = self._changes.gone or self._changes.turned or has_others
        return not (is_changed or self._settings.encoding or file.suffix.lower() == ".json")

    def _claim(self, suffix: str) -> Path:
        if (path := self._folder / f"{self._name}{suffix}").exists():
            raise broken(self._file.path, f"it would be written as {path.name}, which is taken")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _turns(self, units: Units) -> dict[int, list[str]]:
        """By the number of each unit to turn, the two tags whose texts change places."""
        reading, turned = self._reading, self._changes.turned
        spelling = {tag: standard_tag(tag) if reading.unified else tag for tag in units.languages()}
        one = reading.with_one_spelling(units)
        sides = [
            sorted(
                (x for x in units.sides if spelling.get(x, x) in tags), key=lambda x: x != wanted
            )
            for tags, wanted in choose_tags(
                one, reading.source, reading.target, self._settings.report
            )
        ]
        return {
            number: [next(x for x in side if units.sides[x][at].strip()) for side in sides]
            for at, number in enumerate(units.numbers)
            if number in turned
        }

    def _has_more(self, lines: list[str]) -> bool:
        return any(x.strip() for n, x in enumerate(lines, 1) if n not in self._changes.gone)

    def _write_lines(self, suffix: str, lines: list[str]) -> None:
        staying = (f"{x}\n" for n, x in enumerate(lines, 1) if n not in self._changes.gone)
        self._claim(suffix).write_text("".join(staying), "utf-8", newline="")

    def _write_parallel(self, file: ParallelFiles) -> None:
        units = file.read(self._settings)
        if not any(map(self._has_more, units.sides.values())):
            return
        for number, (a, b) in self._turns(units).items():
            first, second, at = units.sides[a], units.sides[b], number - 1
            first[at], second[at] = second[at], first[at]
        for tag, lines in units.sides.items():
            has_role = file.source or tag in (SOURCE, TARGET)
            role = "" if not has_role else ".src" if tag in (file.source, SOURCE) else ".tgt"
            self._write_lines(role + f".{spell_tag(tag)}" * (tag in units.languages()), lines)

    def _write_tmx(self, found: list[Units]) -> None:
        staying, source = list[WholeUnit](), None
        for units in found:
            if self._changes.gone.issuperset(units.numbers):
                continue
            turns, tags = self._turns(units), self._tags(units)
            source = source or (tags[0] if units.whole and units.whole[0].sides else None)
            for number, unit in zip(units.numbers, units.whole, strict=False):
                if number not in self._changes.gone:
                    turned = _turned_unit(unit, turns[number]) if number in turns else unit
                    staying.append(with_languages(turned, tags))
        if staying:
            source = source or staying[0].inherited.get("srclang") or "*all*"
            write_tmx(self._claim(".tmx"), source, staying)

    def _tags(self, units: Units) -> list[str]:
        """For the sides of XLIFF or a catalogue, which may not name them."""
        if not (units.whole and units.whole[0].sides):
            return []
        reading = self._reading
        one = reading.with_one_spelling(units)
        chosen = choose_tags(one, reading.source, reading.target, self._settings.report)
        known = {own[0]: tag for (own, _), tag in zip(chosen, reading.tags_of(one), strict=False)}
        tags = [x if x in units.languages() else known.get(x) for x in units.sides]
        if chosen and not all(tags):
            cause = "it does not name both its languages, which the TMX that it becomes needs"
            raise broken(units.path, f"{cause}: give --source-lang and --target-lang")
        return [spell_tag(tag or "und") for tag in tags]

    def _write_table(self, table: Table) -> None:
        columns, gone = self._reading.columns, set(self._changes.gone)
        texts = columns.sides(table).sides
        name_of = {id(cells): name for name, cells in table.columns.items()}
        names = {tag: name_of[id(cells)] for tag, cells in texts.items()}
        turns: dict[int, list[str]] = {}
        for units in columns.units(table):
            owners = zip(units.numbers, units.domains or (), strict=False)
            gone.update(n for n, name in owners if name and name not in self._changes.domains)
            own = dict(zip(units.sides, names.values(), strict=True))
            if len(own) > 1:
                turns |= {n: [own[x] for x in tags] for n, tags in self._turns(units).items()}
        if gone.issuperset(table.numbers):
            return
        if table.delimiter:
            self._write_delimited(table, gone, turns)
            return
        numbered = zip(table.numbers, self._records(table), strict=True)
        staying = (
            _turned_record(x, turns[n]) if n in turns else x for n, x in numbered if n not in gone
        )
        write_records(self._claim(".jsonl"), staying)

    def _records(self, table: Table) -> Iterator[Any]:
        if not table.are_records:
            rows = zip(*table.columns.values(), strict=True)
            return (dict(zip(table.columns, row, strict=True)) for row in rows)
        text, recognise = (
            read_utf8(table.path, self._settings).decode(),
            self._reading.columns.recognise,
        )
        return (x for _, x in read_records(text, self._file, recognise, self._settings.report))

    def _write_delimited(self, table: Table, gone: set[int], turns: dict[int, list[str]]) -> None:
        """The other rows stay as they were typed."""
        lines = list(lines_of(read_utf8(table.path, self._settings)))
        start = read_bytes(table.path)[:4096].replace(b"\0", b"")
        is_marked = start.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        encoding, newline = (
            "utf-8-sig" if is_marked else "utf-8",
            "\r\n" if b"\r\n" in start else "",
        )
        with self._claim(self._file.suffix).open("w", encoding=encoding, newline=newline) as file:
            file.writelines(lines[: table.lines[0] - 1])
            for at, (first, after) in enumerate(pairwise([*table.lines, len(lines) + 1])):
                if first in turns:
                    file.write(_turned_row(lines[first - 1 : after - 1], table, at, turns[first]))
                elif first not in gone:
                    file.writelines(lines[first - 1 : after - 1])


def _turned_unit(unit: WholeUnit, tags: list[str]) -> WholeUnit:
    """Each `tuv` keeps its text and its notes, and takes the other's place and language."""
    if unit.sides:
        return unit._replace(sides=unit.sides[::-1])
    pieces = _VARIANT.split(unit.content)
    variants = zip(pieces[2::4], pieces[3::4], strict=True)
    languages = [None if _NO_TEXT.search(rest) else normal_tag(tag) for tag, rest in variants]
    a, b = (4 * languages.index(tag) + 2 for tag in tags)
    for step in (-1, 1):
        pieces[a + step], pieces[b + step] = pieces[b + step], pieces[a + step]
    return unit._replace(content="".join(pieces))


def _turned_row(lines: list[str], table: Table, at: int, names: list[str]) -> str:
    """`lines` go on to the next row."""
    a, b = (table.positions[name] for name in names)
    cells = lines[0][:-1].split(table.delimiter)
    typed = zip(cells, table.positions, strict=False)
    if all(table.columns[name][at] == cell for cell, name in typed if name in table.columns):
        cells[a], cells[b] = cells[b], cells[a]
        return "".join([table.delimiter.join(cells), "\n", *lines[1:]])
    reader = csv.reader(lines, delimiter=table.delimiter, skipinitialspace=table.delimiter != " ")
    cells = next(reader)
    cells[a], cells[b] = cells[b], cells[a]
    csv.writer(row := io.StringIO(), delimiter=table.delimiter, lineterminator="\n").writerow(cells)
    return "".join([row.getvalue(), *lines[reader.line_num :]])


def _turned_record(record: dict[str, Any], names: list[str]) -> dict[str, Any]:
    slots = dict(_slots(record, ""))
    (first, a), (second, b) = (slots[name] for name in names)
    first[a], second[b] = second[b], first[a]
    return record


def _slots(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, tuple[dict[str, Any], str]]]:
    """Each column's name, with the object that holds its value and its key there."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _slots(value, f"{prefix}{key}.")
        else:
            yield clean_name(prefix + key), (record, key)
