"""Every reading that a date's fields allow. Nothing is chosen here."""

import re
from contextlib import suppress
from datetime import date, timedelta

from textflock._core.checks.dates.numbers import NUMBER, number_readings
from textflock._core.checks.dates.readings import YEARS, DateReading, Readings, of_three, reading
from textflock._core.checks.dates.words import WORD, MonthNames, plain

_CLOCK = r"(?:[01]?\d|2[0-4])(?::[0-5]?\d(?::\d\d?(?:[.,:]\d+)?)?|(?= ?[ap]\.?m\b))"
_ZONE = r"(?: ?[ap]\.? ?m\b\.?)?(?: ?(?:z|utc?|gmt)\b)?(?: ?[+-]\d\d?(?::?\d\d)?(?!\d))?"
_TIME = re.compile(rf"(?:(?<=\d)t|(?<!\d)){_CLOCK}{_ZONE}")
_LAST_OFFSET = re.compile(r" (?:utc|gmt)?[+-](?:0\d|1[0-4])(?::?\d\d)?$")  # after the year, in Git
_ASIDE = re.compile(r"(?<=.)[(\[].*?[)\]]")  # a weekday, or a zone's name
# 10.30, 10h30, 10時30分 and T1030 are told from a date's own fields only by following all of them.
_LOOSE_TIME = re.compile(r"(?:[\s_日일]|(?<![a-z])t)(?=[0-2]?\d([.h時时点點시]|\D|\d\d|$))")
_FIELD = re.compile(r"(\d+)")
_LABELLED = re.compile(r"(\d+) ?[年년] ?(?:(\d+) ?[月월] ?(?:(\d+) ?[日일号號]?)?)?\D*")
_NUMBERED_MONTH = re.compile(r"\bth(?:an)?g ?(1[0-2]|0?[1-9])\b")  # Vietnamese
_QUARTER = re.compile(r"(\d{4})\W*q([1-4])|q([1-4])\W*(\d{4}|\d\d)")
_MONTH = re.compile(r"(\d{4})\W*m(\d\d?)")
_WEEK = re.compile(r"(\d{4})\W*w(\d\d?)(?:-?([1-7]))?")
_SPAN = re.compile(r"(\d{4}-\d\d-\d\d)/(\d{4}-\d\d-\d\d)")  # as pandas writes a week


def without_time(text: str) -> tuple[str, bool]:
    """Also whether it had one. Far fewer texts differ after this."""
    rest, timed = _TIME.subn(" ", _ASIDE.sub(" ", plain(text)), 1)
    return " ".join((_LAST_OFFSET.sub("", rest) if timed else rest).split()), bool(timed)


def readings_of(text: str, timed: bool, names: MonthNames) -> Readings:
    if found := _of_fields(text, names):
        return _whole_days(found) if timed else found
    for cut in reversed(list(_LOOSE_TIME.finditer(text))):
        head = text[: cut.start()]
        is_time = re.search(r"\d{4}", head) or cut[0] == "t" or re.match(r"[.h時时点點시]", cut[1])
        if is_time and (found := _whole_days(_of_fields(head, names))):
            return found
    return {}


def _whole_days(found: Readings) -> Readings:
    """What has a time of day has a day: "Jan 26 10:00" lacks its year."""
    return {way: one for way, one in found.items() if one.unit == "D"}


def _of_fields(text: str, names: MonthNames) -> Readings:
    if match := NUMBER.fullmatch(text):
        return number_readings(match)
    if match := _LABELLED.fullmatch(text):
        year, month, day = match.groups()
        return reading("sure", year, month or 1, day or "1", "D" if day else "M" if month else "Y")
    if found := _of_period(text):
        return found
    if match := _NUMBERED_MONTH.search(text):
        return _with_month(text.replace(match[0], " ", 1), int(match[1]))
    parts = _FIELD.split(text)
    numbers, gaps, worded = parts[1::2], parts[2:-1:2], WORD.search(text)
    if len(numbers) == 1 and len(numbers[0]) == 8 and (match := NUMBER.fullmatch(numbers[0])):
        return number_readings(match)
    if len(numbers) == 3:
        a_range = worded and gaps[0].strip() != gaps[1].strip()  # 3-4 March 2026
        an_era = parts[0][-1:].isalpha() and max(map(len, numbers)) < 4  # R08.01.03
        return {} if a_range or an_era else of_three(*numbers)
    if len(numbers) == 2 and not worded:
        month, year = sorted(numbers, key=len)
        return reading("sure", year, month, unit="M") if len(year) == 4 else {}
    if len(numbers) in (1, 2) and (named := names.month_in(text)):
        return _with_month(text, named)
    return {}


def _with_month(text: str, month: int) -> Readings:
    numbers = _FIELD.findall(text)
    if len(numbers) == 1:
        year = numbers[0]
        if len(year) == 4 or int(year) > 31 or re.search(r"['’]\d", text):
            return reading("sure", year, month, unit="M")
        # 26-Jan is how spreadsheets show a day, and Jan-26 a month.
        a_month = text.endswith(year) and len(WORD.findall(text)) == 1
        return reading("my", year, month, unit="M") if a_month else {}
    if len(numbers) != 2:
        return {}
    day, year = sorted(numbers, key=lambda number: len(number) == 4)
    if len(year) == 4 or not text[0].isdigit():
        return reading("sure", year, month, day)
    year_last = reading("dmy", year, month, day) | reading("mdy", year, month, day)
    return year_last | reading("ymd", day, month, year)


def _of_period(text: str) -> Readings:
    if match := _QUARTER.fullmatch(text):
        return reading("sure", match[1] or match[4], 3 * int(match[2] or match[3]) - 2, unit="3M")
    if match := _MONTH.fullmatch(text):
        return reading("sure", match[1], match[2], unit="M")
    with suppress(ValueError):
        if (match := _WEEK.fullmatch(text)) and int(match[1]) in YEARS:
            day = date.fromisocalendar(int(match[1]), int(match[2]), int(match[3] or 1))
            return {"sure": DateReading(day, "D" if match[3] else "W")}
        if match := _SPAN.fullmatch(text):
            first, last = map(date.fromisoformat, match.groups())
            if (last - first).days == 6 and first.year in YEARS:
                return {"sure": DateReading(first + timedelta(3), "W")}
    return {}
