"""Dates that are one number. Its size tells its kind, as the kinds' ranges lie far apart."""

import re
from datetime import date

from textflock._core.checks.dates.readings import DateReading, Readings, of_three, reading

NUMBER = re.compile(r"(\d+)(?:[.,](\d+))?([eE]\+?\d\d?)?", re.ASCII)

_STAMP = re.compile(r"(19|20)\d{6}([01]\d|2[0-3])([0-5]\d([0-5]\d(\d{3})?)?)?")
_SERIAL_ZERO, _UNIX_ZERO = date(1899, 12, 30).toordinal(), date(1970, 1, 1).toordinal()
_SERIALS = range(10_000, 73_051)  # 1927 to 2099
_SECONDS = range(100_000_000, 4_102_444_800)  # 1973 to 2099


def number_readings(match: re.Match[str]) -> Readings:
    digits, fraction, exponent = match.groups("")
    if exponent:
        if exponent[0] == "E" and len(fraction) < 5:  # a spreadsheet has rounded the day away
            return {}
        places = int(exponent[1:])
        digits, fraction = digits + fraction[:places].ljust(places, "0"), fraction[places:]
    if len(digits) <= 2:
        return reading("sure", fraction, digits, unit="M") if len(fraction) == 4 else {}
    if len(digits) == 4 and fraction.strip("0"):  # 2026.1 may be what is left of 2026.10
        return reading("sure", digits, fraction, unit="M") if len(fraction) == 2 else {}
    if len(digits) == 4:
        return reading("sure", digits, 1, unit="Y")
    if len(digits) == 6 and digits.startswith(("19", "20")):
        return reading("sure", digits[:4], digits[4:], unit="M")
    if len(digits) == 8:  # no month is as large as a century, so at most one end is a year
        year_last = of_three(digits[:2], digits[2:4], digits[4:])
        return of_three(digits[:4], digits[4:6], digits[6:]) or year_last
    if (number := int(digits)) in _SERIALS:
        return {"sure": DateReading(date.fromordinal(_SERIAL_ZERO + number))}
    found: Readings = {}
    if _STAMP.fullmatch(digits):
        found = reading("stamp", digits[:4], digits[4:6], digits[6:8])
    for in_a_second in (1, 10**3, 10**6, 10**9):
        if (seconds := number // in_a_second) in _SECONDS:
            found["unix"] = DateReading(date.fromordinal(_UNIX_ZERO + seconds // 86_400))
    return found
