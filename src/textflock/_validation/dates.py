"""Dates as people write them, and as programs hold them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

Days = NDArray[np.datetime64]

_NUMBERS_FIRST = re.compile(r"(?<![\d:./-])(\d\d?)([./-])(\d\d?)\2\d\d")
_SHORT_YEAR = re.compile(r"(?<![\d:./-])(\d\d)([./-])\d\d\2(\d\d)(?!\d)")
_NO_DATE = {"nan", "nat", "<na>", "na", "n/a", "#n/a", "none", "null", "-"}
_YEARS = range(1000, 3000)  # 0001 and 9999 are what programs write for "never"
_UNLIKE_DEFAULTS = datetime(2000, 1, 1), datetime(2001, 2, 1)


def as_days(dates: Iterable[Any], day_first: bool | None = None) -> Days:
    """The day of each date, as it was written, or NaT where there is none.

    Whether 03/04/2026 is in April is told by the other dates, unless `day_first` says.
    """
    if isinstance(dates, str) or not isinstance(dates, Iterable):
        raise ValueError("dates must be a list with a date for each text")
    written = [str(one).strip() for one in dates]
    written = ["" if text.lower() in _NO_DATE else text for text in written]
    distinct = dict.fromkeys(filter(None, written))
    if day_first is None:
        _refuse_years_first(distinct)
        day_first = _day_comes_first(distinct)
    days = {text: _day(text, day_first) for text in distinct}
    if bad := [text for text, day in days.items() if day is None or day.year not in _YEARS]:
        raise ValueError(
            f"cannot read {bad[0][:40]!r}, in row {written.index(bad[0]) + 1:,}, as a date: "
            "write dates as in 2026-03-31, 31.03.2026 or 31 March 2026"
        )
    return np.array([days.get(text) for text in written], "datetime64[D]")


def _refuse_years_first(dates: Iterable[str]) -> None:
    """26-03-31 and 26-04-02 are more likely two days apart than 29 years."""
    if found := [match for text in dates if (match := _SHORT_YEAR.search(text))]:
        first, last = (np.ptp([int(match[i]) for match in found]) for i in (1, 3))
        if last > 5 + first and all(0 < int(match[3]) <= 31 for match in found):
            raise ValueError(
                f"cannot tell the year in dates such as {found[0][0]}: write it with four digits"
            )


def _day_comes_first(dates: Iterable[str]) -> bool:
    found = [match for text in dates if (match := _NUMBERS_FIRST.search(text))]
    leading, second = ([match[0] for match in found if int(match[i]) > 12] for i in (1, 3))
    if leading and second:
        raise ValueError(f"{leading[0]} has its day first, but {second[0]} has its month first")
    doubtful = [match[0] for match in found if match[2] != "." and int(match[1]) != int(match[3])]
    if doubtful and not leading and not second:
        raise ValueError(
            f"cannot tell the day from the month in dates such as {doubtful[0]}: "
            "choose with --day-first or --month-first (day_first=)"
        )
    return not second


def _day(text: str, day_first: bool) -> date | None:
    from dateutil import parser

    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    numbers = _NUMBERS_FIRST.search(text)
    if len(text) > 100 or (numbers and int(numbers[3 if day_first else 1]) > 12):
        return None
    try:
        # What a date leaves out comes from the default, and only the day may be left out.
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first and bool(numbers), ignoretz=True)
            for default in _UNLIKE_DEFAULTS
        )
    except (ValueError, ArithmeticError):
        return None
    return one.date() if one == other else None
