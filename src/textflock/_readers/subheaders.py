"""The rows that survey tools put between a table's header and its answers."""

import re
from itertools import compress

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
    first, below = rows[0], [cells[1:HEAD_ROWS] for cells in columns]
    # As "Start Date" under "StartDate". A ticked box repeats its column's name too, but in any row.
    restated = sum(
        key(name) == key(cell) != "" and cell not in others
        for name, cell, others in zip(header, first, below, strict=True)
    )
    numeric = [len(cells) >= _LEAST_NUMBERS and all(map(is_numeric, cells)) for cells in below]
    unnumbered = not first[0].strip() and all(map(is_numeric, below[0]))
    if (
        restated >= _LEAST_RESTATED
        or (key(header[0]), key(first[0])) == ("v1", "responseid")  # older Qualtrics
        or (unnumbered and (lists_choices(first) or key(header[0]) == "respondentid"))
    ):
        return 1, False
    over_numbers = list(compress(first, numeric))
    worded = any(len(key(cell)) > len("none") for cell in over_numbers)
    return 0, worded and not any(map(is_numeric, over_numbers))
