"""The rows that survey tools put between a table's header and its answers."""

import re

from textflock._readers.headers import HEAD_ROWS, Row, is_numeric, key

_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']\s*:""")  # Qualtrics, under the questions
_CHOICES = {"Response", "Open-Ended Response", "Other (please specify)"}  # SurveyMonkey
_LEAST_RESTATED, _LEAST_NUMBERS = 3, 2


def lists_choices(row: Row) -> bool:
    """Such a row is blank under the respondent's number."""
    return not row[0].strip() and not _CHOICES.isdisjoint(row)


def extra_header_rows(header: Row, columns: list[list[str]]) -> tuple[int, bool]:
    """How many of the first rows surely belong to the header, and else whether the first may."""
    rows = list(zip(*(cells[:2] for cells in columns), strict=True))
    for count, row in enumerate(rows, 1):
        filled = list(filter(str.strip, row))
        if 2 * sum(map(bool, map(_IMPORT_ID.match, filled))) > len(filled):
            return count, False
    if not rows:
        return 0, False
    first = rows[0]
    # As "Start Date" under "StartDate".
    restated = sum(key(a) == key(b) != "" for a, b in zip(header, first, strict=True) if a and b)
    over_numbers = [
        cells[0]
        for cells in columns
        if len(cells) > _LEAST_NUMBERS and all(map(is_numeric, cells[1:HEAD_ROWS]))
    ]
    unlike = bool(over_numbers) and not any(map(is_numeric, over_numbers))
    if restated >= _LEAST_RESTATED or (
        lists_choices(first) and all(map(str.strip, columns[0][1:]))
    ):
        return 1, False
    return 0, unlike and (len(over_numbers) > 1 or len(key(over_numbers[0])) > len("none"))
