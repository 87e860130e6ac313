"""What a model remembers of the table that its texts came from."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from textflock._core.checks.dates import Days

_NAMES, _LISTS = ("date", "id"), ("text", "by")


@dataclass(frozen=True)
class Source:
    """`columns` has their names by role, and "day_first". `days` has a date for each text."""

    columns: dict[str, Any] = field(default_factory=dict)
    days: Days | None = None

    def with_days(self, n_old: int, n_new: int, days: Days | None) -> "Source":
        """For the old texts and then the new."""
        if days is None and self.days is None:
            return self
        parts = [
            np.full(n, "NaT", "datetime64[D]") if own is None else own
            for own, n in ((self.days, n_old), (days, n_new))
        ]
        return replace(self, days=np.concatenate(parts))


def check_columns(columns: Any) -> dict[str, Any]:
    """A copy, without the roles that have no column."""
    if not isinstance(columns, dict):
        raise ValueError(
            f"columns must be a dictionary, such as {{'text': 'Body'}}, not {columns!r}"
        )
    checked: dict[str, Any] = {}
    for role, value in columns.items():
        if role not in (*_NAMES, *_LISTS, "day_first"):
            raise ValueError(f"columns takes text, date, id, by and day_first, not {role!r}")
        names = list(value) if role in _LISTS and isinstance(value, list | tuple) else [value]
        kind, meant = (bool, "True or False") if role == "day_first" else (str, "a column's name")
        if value is not None and not all(isinstance(name, kind) for name in names):
            raise ValueError(f"columns[{role!r}] must be {meant}, not {value!r}")
        if value is not None and names:
            checked[role] = names if role in _LISTS else value
    return checked
