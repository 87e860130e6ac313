"""Unicode's normal forms, in linear time for any text."""

import unicodedata
from itertools import groupby
from typing import Any, Literal

Form = Literal["NFC", "NFD", "NFKC"]

# `unicodedata` sorts each run of marks by insertion, which is quadratic.
_SHORT_TEXT = 200
_LONG_RUN = r"[\p{Mark}\uff9e\uff9f]{32,}"  # the two are letters that decompose to marks


def normalize(form: Form, text: str) -> str:
    """What `unicodedata.normalize` gives."""
    if len(text) > _SHORT_TEXT:
        if unicodedata.is_normalized(form, text):
            return text
        import regex

        text = regex.sub(_LONG_RUN, lambda run: _in_order(run, form), text)
    return unicodedata.normalize(form, text)


def _in_order(run: Any, form: Form) -> str:
    """The canonical order: a stable sort of the marks between starters, by combining class."""
    apart = "".join(unicodedata.normalize("NFKD" if "K" in form else "NFD", c) for c in run[0])
    groups = groupby(apart, lambda char: unicodedata.combining(char) > 0)
    return "".join("".join(sorted(chars, key=unicodedata.combining)) for _, chars in groups)
