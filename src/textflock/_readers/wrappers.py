"""JSON whose records lie inside one object, as web services and data frames write them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from textflock._readers.headers import Recogniser
from textflock._readers.reporting import some
from textflock._validation import limits
from textflock._validation.broken_files import broken

Record = dict[str, Any]


def unwrapped(whole: Record, path: Path, recognise: Recogniser, alone: bool) -> list[Any] | None:
    """The records in an object, or None if it is a record itself.

    One that is `alone` in its file may also be a table of columns, or of records by their ids.
    """
    if recognise([key for key, x in whole.items() if isinstance(x, str)]) > alone:
        return None  # alone, one name such as "message" is too little: that may be a status
    if alone and (records := _from_table(whole, recognise)):
        return records
    lists = dict(_lists_in(whole, "", 0))
    of_records = {name: x for name, x in lists.items() if isinstance(x[0], dict)}
    if not (lists := of_records or (lists if alone else {})):
        return None
    merits = {name: recognise([*x[0]] if of_records else [name]) for name, x in lists.items()}
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if not (alone or merits[best[0]]):
        return None
    if len(best) > 1:
        raise broken(path, f"its records could be in any of {some(best)}: save one of those alone")
    return lists[best[0]]


def _lists_in(parent: Record, prefix: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    for key, value in parent.items():
        if isinstance(value, dict) and depth < limits.NESTING:
            yield from _lists_in(value, f"{prefix}{key}.", depth + 1)
        elif isinstance(value, list) and {*map(type, value)} in ({dict}, {str}):
            yield prefix + key, value


def _from_table(whole: Record, recognise: Recogniser) -> list[Record] | None:
    """The other layouts of pandas' `to_json`."""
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
