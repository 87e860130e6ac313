"""A result's tables. Its text, JSON, CSV files, frames and report all come from these."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

Columns = Mapping[str, Any]  # lists or arrays of one length


class Tables(Mapping[str, Columns]):
    """Tables by name. Each is made when it is first asked for."""

    def __init__(self, **makers: Callable[[], Columns]) -> None:
        self._makers = makers
        self._made: dict[str, Columns] = {}

    def __getitem__(self, name: str) -> Columns:
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return f"<Tables: {', '.join(self)}>"


def pick_columns(table: Columns, *names: str) -> dict[str, Any]:
    return {name: table[name] for name in names}


def list_records(table: Columns) -> list[dict[str, Any]]:
    """A dictionary for each row."""
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def list_columns(records: Iterable[Mapping[str, Any]]) -> Columns:
    """Undoes `list_records`, for at least one row."""
    rows = list(records)
    return {name: [row[name] for row in rows] for name in rows[0]}
