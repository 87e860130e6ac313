"""How many texts each topic has in each day, week, month, quarter or year."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from textflock._core.checks.dates import Days, as_days, mondays
from textflock._core.tables import Columns
from textflock._kernels.arrays import Int64s, Labels

_MOST_PERIODS = 60
# The units that dates in each of NumPy's can be counted in.
_UNITS = {
    ("D", 1): ("day", "week", "month", "year"),
    ("W", 1): ("week", "month", "year"),
    ("M", 1): ("month", "year"),
    ("M", 3): ("quarter", "year"),
    ("Y", 1): ("year",),
}


@dataclass(frozen=True)
class Periods:
    """The first day of each period, and each text's period, which is -1 if it has no date."""

    unit: str
    starts: Days
    of_text: Labels

    @classmethod
    def of(cls, dates: Iterable[Any], n_texts: int, day_first: bool | None = None) -> "Periods":
        """In the shortest unit that gives few enough, and is no finer than the dates."""
        return cls.of_days(checked_days(dates, n_texts, day_first))

    @classmethod
    def of_days(cls, days: Days, most_days: int = _MOST_PERIODS) -> "Periods":
        dated = ~np.isnat(days)
        if not dated.any():
            raise ValueError("no text has a date")
        numbered, places = np.unique(days[dated].view(np.int64), return_inverse=True)
        distinct = numbered.view(days.dtype)
        known = distinct.astype("datetime64[D]")
        units = {
            "day": (known, 1),
            "week": (mondays(known), 7),
            "month": (known.astype("datetime64[M]"), 1),
            "quarter": (known.astype("datetime64[3M]"), 1),
            "year": (known.astype("datetime64[Y]"), 1),
        }
        for unit in _UNITS[_precision(distinct)]:
            firsts, step = units[unit]
            numbers = (firsts - firsts.min()).astype(np.int64) // step
            if numbers.max() < (most_days if unit == "day" else _MOST_PERIODS):
                break
        of_text = np.full(len(days), -1)
        of_text[dated] = numbers[places]
        steps = step * np.arange(numbers.max() + 1)
        starts = (firsts.min().astype(np.int64) + steps).astype(firsts.dtype)
        return cls(unit, starts.astype("datetime64[D]"), of_text)

    def counts(self, labels: Labels, k: int) -> Int64s:
        """A row for each topic."""
        dated, n = (self.of_text >= 0) & (labels >= 0), len(self.starts)
        return np.bincount(labels[dated] * n + self.of_text[dated], minlength=k * n).reshape(k, n)

    def tabulate(self, labels: Labels, names: list[str]) -> Columns:
        """A row for each period and topic."""
        return {
            self.unit: np.repeat(self.starts, len(names)),
            "cluster": np.tile(np.arange(len(names)), len(self.starts)),
            "name": names * len(self.starts),
            "size": self.counts(labels, len(names)).T.ravel(),
        }


def days_of(dates: Iterable[Any], n_texts: int, day_first: bool | None) -> Days:
    """A day for each text, or NaT. A week goes by its Thursday, a month by its first day."""
    return checked_days(dates, n_texts, day_first).astype("datetime64[D]")


def checked_days(dates: Iterable[Any], n_texts: int, day_first: bool | None) -> Days:
    if len(days := as_days(dates, day_first)) != n_texts:
        raise ValueError(f"there are {len(days):,} dates, but {n_texts:,} texts")
    return days


def _precision(dates: Days) -> tuple[str, int]:
    """Spreadsheets and databases hold a month or a year as its first day."""
    if dates.min() < dates.max() and dates.dtype in ("datetime64[D]", "datetime64[M]"):
        for unit in "YM":
            if (dates.astype(f"datetime64[{unit}]") == dates).all():
                return unit, 1
    return np.datetime_data(dates.dtype)
