"""Which of its dates' readings a column means. What it does not show is asked for."""

import re
from collections.abc import Iterable
from datetime import date

from textflock._core.checks.dates.readings import Readings, Way

# An example of each date as it was written, and its readings.
Column = dict[str, Readings]

_DOTTED = re.compile(r"(?<![\d:])\d\d?\. ?\d\d?\. ?\d\d")
_CHOOSE = "choose with --day-first or --month-first (day_first=)"


def ways_of(column: Column, day_first: bool | None) -> list[Way]:
    """Each date is read in the first of these ways that it allows."""
    _check_short_years({text: one["my"].day for text, one in column.items() if "my" in one})
    stamps = all("stamp" in one for one in column.values() if "unix" in one)
    numbers: list[Way] = ["stamp", "unix"] if stamps else ["unix", "stamp"]
    ordered = {text: one for text, one in column.items() if one.keys() & {"dmy", "mdy", "ymd"}}
    order = _order(ordered) if day_first is None else "dmy" if day_first else "mdy"
    return ["sure", "my", order, *numbers]


def _order(column: Column) -> Way:
    dmy, mdy, ymd = (
        {text: one[way].day for text, one in column.items() if way in one}
        for way in ("dmy", "mdy", "ymd")
    )
    if column and len(ymd) == len(column) and _years_lead(list(ymd.values())):
        if len(column) not in (len(dmy), len(mdy)):
            return "ymd"
        raise ValueError(
            f"cannot tell the year in dates such as {next(iter(column))}: write it with four "
            f"digits or, if it comes last, {_CHOOSE}"
        )
    day_leads, month_leads = [x for x in dmy if x not in mdy], [x for x in mdy if x not in dmy]
    if day_leads and month_leads:
        raise ValueError(
            f"{day_leads[0]} has its day first, but {month_leads[0]} has its month first: "
            "write all dates in one way"
        )
    if not day_leads and not month_leads:
        for text in dmy:
            if dmy[text] != mdy[text] and not _DOTTED.search(text):
                raise ValueError(
                    f"cannot tell the day from the month in dates such as {text}: {_CHOOSE}"
                )
    return "mdy" if month_leads else "dmy"


def _years_lead(days: list[date]) -> bool:
    """26-03-31 and 26-04-02 are more likely two days apart than 29 years."""
    firsts = [day.year % 100 for day in days]
    years, years_if_last = _spread(day.year for day in days), _spread(day.day for day in days)
    months = _spread(day.toordinal() for day in days) / 30
    return max(firsts) > 31 or years_if_last > min(5 + years, months)


def _check_short_years(months: dict[str, date]) -> None:
    """Jan-26 is a month beside Dec-25 or Mar-26, but a day without its year beside Jan-27."""
    distinct = set(months.values())
    if not distinct:
        return
    years = _spread(day.year for day in distinct)
    as_months = _spread(12 * day.year + day.month for day in distinct)
    as_days = _spread(31 * day.month + day.year % 100 for day in distinct)
    thick = 4 * len(distinct) > as_months and years < 25  # a whole year of days is thick too
    if as_months > as_days or not (thick or years <= min(5, len(distinct) / 2)):
        raise ValueError(
            f"cannot tell whether dates such as {next(iter(months))} end in a day or a year: "
            "write the year with four digits"
        )


def _spread(values: Iterable[int]) -> int:
    distinct = set(values)
    return max(distinct) - min(distinct)
