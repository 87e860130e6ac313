"""The columns of dates, ids and groups: those that options name, or that a model remembers."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.dates import Days, as_days
from textflock._readers.headers import Table, key
from textflock._readers.texts import TextTable
from textflock._render.report.details import Details

# Ids are not masked, so a column such as "customer number" must never be taken for them.
_THINGS = ("ticket", "case", "issue", "incident", "request", "message", "conversation", "review")
_ID_NAMES = {"id", "ticket", *(x + end for x in _THINGS for end in ("id", "no", "number", "key"))}


def take_details(
    given: dict[str, Any], table: TextTable, path: Path, remembered: Mapping[str, Any]
) -> tuple[Details, dict[str, Any]]:
    """Takes their options out of `given`. Also returns the columns, for a model to remember."""
    by_key = {key(name): name for name in reversed(table.columns)}

    def choose(option: str, name: str | None, role: str) -> str | None:
        return (
            by_key.get(key(remembered[role]))
            if name is None and role in remembered
            else _find(table, path, option, name)
        )

    asked, day_first, dates = given.pop("date_column"), given.pop("day_first"), None
    if date := choose("--date-column", asked, "date"):
        try:
            dates, day_first = _dates(table.columns[date], day_first, remembered.get("day_first"))
        except ValueError as error:
            if asked is not None:
                raise
            warnings.warn(
                f"the model's column of dates, {date!r}, is not used: {error}", stacklevel=1
            )
    id_name = choose("--id-column", given.pop("id_column"), "id") or _infer_id(table)
    named = [_find(table, path, "--by", name) for name in given.pop("by")]
    named = named or [by_key.get(key(name)) for name in remembered.get("by", ())]
    by = {name: table.columns[name] for name in named if name}
    text = [name for name in table.text_columns if not name.isdecimal()]
    columns = {"text": text, "date": date, "day_first": day_first, "id": id_name, "by": [*by]}
    details = Details(dates, table.columns[id_name] if id_name else None, by)
    return details, {**remembered, **{x: y for x, y in columns.items() if y not in (None, [])}}


def _find(table: TextTable, path: Path, option: str, name: str | None) -> str | None:
    if name is None or name in table.columns:
        return name
    if not table.columns:
        raise ValueError(f"{path} has no other columns, and so none for {option}")
    if name.isdecimal():
        raise ValueError(f"{option} takes a column's name, not its number")
    found = [own for own in table.columns if key(own) == key(name)]
    if len(found) != 1:
        listing = Table(path, table.columns, ()).listing()
        raise ValueError(f"{path}: there is no column {name!r} for {option}; {listing}")
    return found[0]


def _infer_id(table: TextTable) -> str | None:
    usual = (name for name in table.columns if key(name) in _ID_NAMES)
    return next((x for x in usual if 2 * len(set(table.columns[x])) > len(table.texts)), None)


def _dates(
    cells: list[str], day_first: bool | None, before: bool | None
) -> tuple[Days, bool | None]:
    """With whether the day comes first, if that is known: one week's dates often cannot tell."""
    if day_first is None:
        distinct, orders = list({cell.strip()[:10]: cell for cell in cells}.values()), []
        for order in (True, False):
            with suppress(ValueError):
                as_days(distinct, order)
                orders.append(order)
        day_first = orders[0] if len(orders) == 1 else before
    if np.isnat(dates := as_days(cells, day_first)).all():
        raise ValueError("no text has a date")
    return dates, day_first
