"""JSON whose records lie inside objects, as web services and data frames write them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from textflock._readers.headers import Recogniser
from textflock._readers.reporting import Report, some
from textflock._validation import limits
from textflock._validation.broken_files import broken

Record = dict[str, Any]


def _leaves(parent: Record, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    for key, value in parent.items():
        if isinstance(value, dict) and depth < limits.NESTING:
            yield from _leaves(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, value


def _merit(records: list[Any], recognise: Recogniser) -> int:
    """2 if they have a column that is looked for, 1 if they have words, and else 0."""
    cells = [
        (name, value)
        for record in records[:50]
        for name, value in (_leaves(record) if isinstance(record, dict) else [("", record)])
        if isinstance(value, str)
    ]
    if recognise(list(dict(cells))):
        return 2
    return int(any(" " in text.strip() or not text.isascii() for _, text in cells))


def _lists_in(whole: Record) -> dict[str, list[Any]]:
    """Those of records, or of rows under a header; or else those of strings."""
    records, strings = {}, {}
    for name, value in _leaves(whole):
        items = [item for item in value if item is not None] if isinstance(value, list) else []
        if (kinds := {*map(type, items)}) == {dict}:
            records[name] = items
        elif kinds == {list} and {*map(type, items[0])} == {str}:
            records[name] = [dict(zip(items[0], row, strict=False)) for row in items[1:]]
        elif kinds == {str}:
            strings[name] = items
    return records or strings


def _best(lists: dict[str, list[Any]], path: Path, recognise: Recogniser) -> tuple[str, int]:
    """A list of strings is known by its own name."""
    merits = {
        name: _merit([{name: x} if isinstance(x, str) else x for x in items[:50]], recognise)
        for name, items in lists.items()
    }
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1 and merits[best[0]]:
        raise broken(path, f"its records could be in any of {some(best)}: save one of those alone")
    return best[0], merits[best[0]]


def is_page(value: Any, recognise: Recogniser) -> bool:
    """Whether it has a list, and no text outside it: only counts, links and the like."""
    if not isinstance(value, dict) or _merit([value], recognise):
        return False
    return any(isinstance(leaf, list) for _, leaf in _leaves(value))


def records_of_pages(
    pages: list[tuple[int, Record]], path: Path, recognise: Recogniser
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
    return [(line, x) for line, own in found for x in own.get(name, ())] if merit else pages


def records_inside(whole: Record, path: Path, recognise: Recogniser, report: Report) -> list[Any]:
    """Those in a file's only object, which may be a table of columns or just one record."""
    if records := _from_table(whole, recognise):
        return records
    if not (lists := _lists_in(whole)):
        return [whole]
    name, merit = _best(lists, path, recognise)
    if not _merit([whole], recognise):
        return lists[name]
    if not (merit and len(lists[name]) > 1 and isinstance(lists[name][0], dict)):
        return [whole]
    report.note("read the records in this list, and not the text beside it", f"{name!r} of {path}")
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
