"""JSON whose records lie inside objects, as web services and data frames write them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from textflock._core.checks import limits
from textflock._core.checks.broken_files import broken
from textflock._readers.headers import Recogniser, could_be_header
from textflock._readers.reporting import Report, some

Record = dict[str, Any]
_SURE = 2  # what a recogniser gives for a column that the user named, or for `text`


def _leaves(parent: Record, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    for key, value in parent.items():
        if isinstance(value, dict) and depth < limits.NESTING:
            yield from _leaves(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, value


def _cells(record: Any) -> list[tuple[str, str]]:
    leaves = _leaves(record) if isinstance(record, dict) else [("", record)]
    return [(name, value) for name, value in leaves if isinstance(value, str)]


def _has_words(record: Any) -> bool:
    return any(" " in text.strip() or not text.isascii() for _, text in _cells(record))


def _merit(records: list[Any], recognise: Recogniser) -> int:
    """_SURE by the names of their columns, 1 for a likely name or for words, and else 0."""
    names = {name: None for record in records[:50] for name, _ in _cells(record)}
    return min(recognise(list(names)), _SURE) or int(any(map(_has_words, records[:50])))


def _lists_in(whole: Record) -> dict[str, list[Any]]:
    """Those of records, or of rows; or else those of strings."""
    records, strings = {}, {}
    for name, value in _leaves(whole):
        items = [item for item in value if item is not None] if isinstance(value, list) else []
        if (kinds := {*map(type, items)}) == {dict}:
            records[name] = items
        elif kinds == {list} and str in (cells := {*map(type, items[0])}):
            if cells != {str} or not could_be_header(items[0]):
                items.insert(0, [f"column {i}" for i in range(1, 1 + max(map(len, items)))])
            records[name] = [dict(zip(items[0], row, strict=False)) for row in items[1:]]
        elif kinds == {str}:
            strings[name] = items
    return records or strings


def _best(lists: dict[str, list[Any]], path: Path, recognise: Recogniser) -> tuple[str, int]:
    """The one with sure names, or else by far the longest with words. Strings go by its name."""
    merits = {
        name: _merit([{name: x} if isinstance(x, str) else x for x in items[:50]], recognise)
        for name, items in lists.items()
    }
    merit = max(merits.values())
    best = [name for name in lists if merits[name] == merit]
    if merit == 1:
        longest = max(len(lists[name]) for name in best)
        best = [name for name in best if 3 * len(lists[name]) > longest]
    if merit and len(best) > 1:
        raise broken(
            path,
            f"its records could be in any of {some(best)}: name a column that only one has, "
            "or save one alone",
        )
    return best[0], merit


def _note_others(lists: dict[str, list[Any]], name: str, path: Path, report: Report) -> None:
    for other, items in lists.items():
        if other != name and any(map(_has_words, items[:50])):
            report.note("left out the text in these lists", f"{other!r} of {path}")


def is_page(value: Any, recognise: Recogniser) -> bool:
    """Whether it has a list, and no text outside it: only counts, links and the like."""
    if not isinstance(value, dict) or _merit([value], recognise):
        return False
    return any(isinstance(leaf, list) for _, leaf in _leaves(value))


def records_of_pages(
    pages: list[tuple[int, Record]], path: Path, recognise: Recogniser, report: Report
) -> list[tuple[int, Any]]:
    """With the line of each one's page. If they hold no list of records, they are the records."""
    found = [(line, _lists_in(page)) for line, page in pages]
    lists = {
        name: items
        for _, own in reversed(found)
        for name, items in own.items()
        if items and isinstance(items[0], dict)
    }
    name, merit = _best(lists, path, recognise) if lists else ("", 0)
    if not merit:
        return pages
    _note_others(lists, name, path, report)
    return [(line, x) for line, own in found for x in own.get(name, ())]


def records_inside(whole: Record, path: Path, recognise: Recogniser, report: Report) -> list[Any]:
    """Those in a file's only object, which may be a table of columns or just one record."""
    if records := _from_table(whole, recognise):
        return records
    if not (lists := _lists_in(whole)):
        return [whole]
    name, merit = _best(lists, path, recognise)
    if own := _merit([whole], recognise):
        is_table = len(lists[name]) > 1 and isinstance(lists[name][0], dict)
        if merit < own or (own == _SURE and not is_table):
            _note_others(lists, "", path, report)
            return [whole]
        report.note(
            "read the records in this list, and not the text beside it", f"{name!r} of {path}"
        )
    _note_others(lists, name, path, report)
    return lists[name]


def _from_table(whole: Record, recognise: Recogniser) -> list[Record] | None:
    """The other layouts of pandas' `to_json`, and records by their ids."""
    names, rows = whole.get("columns"), whole.get("data")
    if isinstance(names, list) and isinstance(rows, list):
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        return None
    values = list(whole.values())
    if {*map(type, values)} == {list} and len({*map(len, values)}) == 1 < len(values):
        flat = not any(isinstance(cell, dict) for column in values for cell in column)
        rows = zip(*values, strict=True)
        return [dict(zip(whole, row, strict=True)) for row in rows] if flat else None
    if {*map(type, values)} != {dict}:
        return None
    first = list(values[0])
    if recognise(list(whole)) > recognise(first) or all(map(str.isdecimal, first)):
        if any(column.keys() != values[0].keys() for column in values):
            return None
        return [{name: column[row] for name, column in whole.items()} for row in first]
    if len(values) > 1 and values[0].keys() & values[1].keys():
        return [{"key": key} | record for key, record in whole.items()]
    return None
