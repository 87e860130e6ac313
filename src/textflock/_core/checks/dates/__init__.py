"""Dates as people write them, and as programs hold them.

Libraries read one value at a time, and guess: dateparser takes 2026-W14 for 14 January, and
04/03/2026 for April even beside 31/03/2026. Here the whole column decides, or an error asks.
"""

import re
from collections.abc import Iterable
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.dates.choosing import ways_of
from textflock._core.checks.dates.numbers import NUMBER, number_readings
from textflock._core.checks.dates.readings import DateReading, Unit, Way
from textflock._core.checks.dates.spellings import readings_of, without_time
from textflock._core.checks.dates.words import MonthNames

Days = NDArray[np.datetime64]
# What the dates of one day share: their text without its time, and whether there was one. Or, for
# numbers, their readings.
_Kind = tuple[str, bool, tuple[tuple[Way, DateReading], ...]]

# The first and the last day that a program can hold, which it writes for "never".
_NEVER = r"(?:0001\W01\W01|0?1\W0?1\W0001|9999\W?12\W?31|(?:12\W31|31\W12)\W9999)(?:[ t].*)?"
_NO_DATE = re.compile(rf"[\W0]*|nan|nat|<na>|#?n/?a|none|null|\\n|{_NEVER}", re.IGNORECASE)
_OF_DOT_NET = re.compile(r"/Date\((\d+)(?:[+-]\d{4})?\)/")
_ISO = re.compile(
    r"(?:19|20)\d\d-\d\d-\d\d(?:[ T][0-2]\d:[0-5]\d:[0-5]\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)?)?",
    re.ASCII,
)
_LONGEST = 100
_A_MONDAY = np.datetime64("1970-01-05")


def as_days(dates: Iterable[Any], day_first: bool | None = None) -> Days:
    """Each date, as it was written, or NaT where there is none. The unit is the coarsest date's.

    Whether 03/04/2026 is in April is told by the other dates, unless `day_first` says.
    """
    if isinstance(dates, str) or not isinstance(dates, Iterable):
        raise ValueError("dates must be a list with a date for each text")
    values = _listed(dates)
    if (plain := _plain_days(values)) is not None:
        return plain
    written = list(map(_written, values))
    kinds, examples = _kinds(written)
    names = MonthNames([rest for rest, _, _ in examples])
    column = {}
    for (rest, timed, known), text in examples.items():
        column[text] = dict(known) or readings_of(rest, timed, names)
        if not column[text]:
            raise _unreadable(text, written, "a date")
    ways = ways_of(column, day_first)
    chosen: list[DateReading] = []
    for text, found in column.items():
        if not (allowed := [found[way] for way in ways if way in found]):
            first = "day" if "dmy" in ways else "month" if "mdy" in ways else "year"
            raise _unreadable(text, written, f"a date with its {first} first")
        chosen.append(allowed[0])
    unit = max((one.unit for one in chosen), key=get_args(Unit).index, default="D")
    days = np.array([*(one.day for one in chosen), None], "datetime64[D]")
    if unit == "W":  # NumPy's weeks begin on the Thursdays that name ISO's
        days[:-1] = mondays(days[:-1]) + np.timedelta64(3, "D")
    in_unit: Days = days.astype(f"datetime64[{unit}]")[np.array(kinds, np.intp)]
    return in_unit


def mondays(days: Days) -> Days:
    """The start of each day's week."""
    starts: Days = days - (days - _A_MONDAY) % np.timedelta64(7, "D")
    return starts


def _listed(dates: Any) -> list[Any]:
    """Times of NumPy and pandas are slow to write one by one, so their days are written here."""
    kind = None if np.ma.isMaskedArray(dates) else getattr(dates, "dtype", None)
    if isinstance(kind, np.dtype) and kind.kind == "M":
        if np.datetime_data(kind)[0] in ("s", "ms", "us", "ns") and np.ndim(dates) == 1:
            days, places = np.unique(np.asarray(dates, "datetime64[D]"), return_inverse=True)
            return list(days.astype(str).astype(object)[places])
    elif getattr(kind, "name", None) in ("str", "string"):
        return list(dates.tolist())
    return list(dates)


def _plain_days(values: list[Any]) -> Days | None:
    """A column of ISO dates alone, as most programs write them, leaves nothing to decide."""
    if set(map(type, values)) != {str} or not all(map(_ISO.fullmatch, distinct := set(values))):
        return None
    try:
        days = np.array([text[:10] for text in distinct], "datetime64[D]")
    except ValueError:  # such as 30 February
        return None
    numbers = dict(zip(distinct, days.view(np.int64).tolist(), strict=True))
    return np.fromiter(map(numbers.get, values), np.int64, len(values)).view("datetime64[D]")


def _written(value: Any) -> str:
    if getattr(value, "freqstr", "").startswith("Q") and hasattr(value, "start_time"):
        value = value.start_time.to_period("Q")  # pandas names a quarter by its fiscal year
    return str(value).strip()


def _unreadable(text: str, written: list[str], meant: str) -> ValueError:
    return ValueError(
        f"cannot read {text[:40]!r}, in row {written.index(text) + 1:,}, as {meant}: "
        "write dates as in 2026-03-31, 31.03.2026 or 31 March 2026"
    )


def _kinds(texts: list[str]) -> tuple[list[int], dict[_Kind, str]]:
    """The number of each text's kind, or -1 if it has no date. Also each kind's first text."""
    numbers = dict.fromkeys(texts, -1)
    seen: dict[_Kind, tuple[int, str]] = {}
    for text in numbers:
        if not _NO_DATE.fullmatch(text):
            numbers[text] = seen.setdefault(_kind_of(text), (len(seen), text))[0]
    return [numbers[text] for text in texts], {kind: text for kind, (_, text) in seen.items()}


def _kind_of(text: str) -> _Kind:
    if len(text) > _LONGEST:
        return "", False, ()
    if wrapped := _OF_DOT_NET.fullmatch(text):
        text = wrapped[1]
    if number := NUMBER.fullmatch(text):
        return "", False, tuple(number_readings(number).items())
    return *without_time(text), ()
