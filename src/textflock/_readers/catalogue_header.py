"""What the header of a gettext catalogue says: its languages, charset and plural forms."""

import gettext
import re
from contextlib import suppress

from textflock._core.checks.caching import cached_property

_FIELD = re.compile(r"^[ \t]*([\w-]++)[ \t]*:(.*)", re.MULTILINE)
_COUNTS_TRIED = range(2, 200)


class CatalogueHeader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._fields = {name.lower(): value.strip() for name, value in _FIELD.findall(text)}

    def _first_word(self, field: str) -> str:
        return re.split(r"[,\s<(]", self._fields.get(field, ""), maxsplit=1)[0]

    @property
    def charset(self) -> str | None:
        found = re.search(r"charset=([\w.:-]+)", self._text)
        return found[1] if found else None

    @property
    def languages(self) -> tuple[str, str]:
        source = self._first_word("x-source-language")
        return "" if source == "C" else source, self._first_word("language")

    @cached_property
    def forms(self) -> tuple[int, int]:
        """The forms for one thing, and for the least greater number that has another."""
        if rule := re.search(r"\bplural\s*=([^;\n]+)", self._text):
            with suppress(ValueError, ArithmeticError, SyntaxError, RecursionError):
                form_of = gettext.c2py(rule[1])  # which accepts nothing but C's arithmetic on n
                one = form_of(1)
                return one, next((form for n in _COUNTS_TRIED if (form := form_of(n)) != one), one)
        return 0, 1
