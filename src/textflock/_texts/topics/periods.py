"""How many texts each topic has in each day, week, month or year."""

from dataclasses import dataclass

import numpy as np

from textflock._kernels.arrays import Int64s, Labels
from textflock._validation.dates import Days

_MOST_PERIODS = 60
_A_MONDAY = np.datetime64("1970-01-05")


@dataclass(frozen=True)
class Periods:
    """The first day of each period, and each text's period, which is -1 if it has no date."""

    unit: str
    starts: Days
    of_text: Labels

    @classmethod
    def of(cls, days: Days, n_texts: int) -> "Periods":
        """In the shortest unit that gives few enough."""
        if len(days) != n_texts:
            raise ValueError(f"there are {len(days):,} dates, but {n_texts:,} texts")
        dated = ~np.isnat(days)
        if not dated.any():
            raise ValueError("no text has a date")
        known = days[dated]
        units = {
            "day": (known, 1),
            "week": (known - (known - _A_MONDAY) % np.timedelta64(7, "D"), 7),
            "month": (known.astype("datetime64[M]"), 1),
            "year": (known.astype("datetime64[Y]"), 1),
        }
        for unit, (firsts, step) in units.items():  # noqa: B007
            numbers = (firsts - firsts.min()).astype(np.int64) // step
            if numbers.max() < _MOST_PERIODS:
                break
        of_text = np.full(n_texts, -1)
        of_text[dated] = numbers
        steps = step * np.arange(numbers.max() + 1)
        starts = (firsts.min().astype(np.int64) + steps).astype(firsts.dtype)
        return cls(unit, starts.astype("datetime64[D]"), of_text)

    def counts(self, labels: Labels, k: int) -> Int64s:
        """A row for each topic."""
        dated, n = (self.of_text >= 0) & (labels >= 0), len(self.starts)
        return np.bincount(labels[dated] * n + self.of_text[dated], minlength=k * n).reshape(k, n)
