"""The ways in which one written date can be read."""

from datetime import date
from typing import Literal, NamedTuple

# NumPy's units, from the finest: day, week, month, quarter and year.
Unit = Literal["D", "W", "M", "3M", "Y"]
# Why a reading would be the right one: it is the only one, or the column has this order of fields,
# or the column's numbers are stamps such as 2026033110, or Unix times.
Way = Literal["sure", "dmy", "mdy", "ymd", "my", "stamp", "unix"]

# Outside lie the years of other calendars.
YEARS = range(1500, 2400)


class DateReading(NamedTuple):
    day: date
    unit: Unit = "D"


Readings = dict[Way, DateReading]


def reading(way: Way, year: str, month: str | int, day: str = "1", unit: Unit = "D") -> Readings:
    """Empty if there is no such date. A year of two digits is from 1969 to 2068, as in POSIX."""
    number = int(year) if len(year) != 2 else (int(year) - 69) % 100 + 1969
    if number not in YEARS or len(day) > 2 or len(str(month)) > 2:
        return {}
    try:
        return {way: DateReading(date(number, int(month), int(day)), unit)}
    except ValueError:
        return {}


def of_three(first: str, second: str, third: str) -> Readings:
    if len(first) == 4:
        return reading("sure", first, second, third)
    return (
        reading("dmy", third, second, first)
        | reading("mdy", third, first, second)
        | reading("ymd", first, second, third)
    )
