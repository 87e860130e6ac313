"""The names of months, in the languages of Unicode's CLDR."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache

import regex

from textflock._core.checks.caching import cached_property
from textflock._core.checks.unicode import normalize

WORD = regex.compile(r"[\p{L}\p{M}]+")

_UNSEEN = regex.compile(r"[\u0300-\u036f\p{Cf}]")
_OTHER_DIGIT = regex.compile(r"[^\D0-9]")
_ENGLISH_FILLERS = {"st", "nd", "rd", "th", "of", "at", "the"}
_REGIONS = "de_AT", "ar_SY", "ar_DZ", "ar_MA", "es_PE"  # whose months differ from their language's
_BEYOND_CLDR = {"de": {"mrz": 3}}  # as Windows writes it


def plain(text: str) -> str:
    """In lower case, with ASCII digits, and without accents and invisible characters."""
    if text.isascii():
        return text.lower()
    apart = normalize("NFD", normalize("NFKC", text).casefold())
    bare = normalize("NFC", _UNSEEN.sub("", apart))
    return str(_OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), bare))


@dataclass(frozen=True, eq=False)
class _Language:
    months: dict[str, set[int]]  # with their abbreviations
    exact: set[str]
    others: set[str]  # weekdays, and words such as "de"

    def fit(self, words: Iterable[str]) -> tuple[int, int]:
        """The letters that it explains, and then how many names are whole."""
        known = {word for word in words if word in self.months or word in self.others}
        return sum(map(len, known)), len(known & self.exact)

    def months_in(self, words: tuple[str, ...]) -> set[int]:
        named = [word for word in words if word in self.months]
        if len(named) > 1 and named[0] in self.others:  # "mar" is also Tuesday
            del named[0]
        named = [word for word in named if word in self.exact] or named
        whole = [word for word in named if not any(word in x and word != x for x in named)]
        return {month for word in whole for month in self.months[word]}


class MonthNames:
    """Finds the months in one column, whose other dates tell the language where that matters."""

    def __init__(self, column: Iterable[str]) -> None:
        self._column = column
        self._found: dict[tuple[str, ...], int | None] = {}

    def month_in(self, text: str) -> int | None:
        words = tuple(word for word in WORD.findall(text) if word not in _ENGLISH_FILLERS)
        if words not in self._found:
            months = self._months_in(words)
            self._found[words] = months.pop() if len(months) == 1 else None
        return self._found[words]

    def _months_in(self, words: tuple[str, ...]) -> set[int]:
        english = _language("en")
        named = english.months_in(words)
        if not words or (named and (len(words) == 1 or english.others.intersection(words))):
            return named  # with no need to load the other languages
        # AWST is a time zone beside "March", though it is August in Welsh.
        certain = [word for word in words if word in english.exact]
        languages = [one for one in _languages() if not certain or any(one.fit(certain))]
        # Some names have several words.
        runs = (words[i : i + n] for n in range(2, 7) for i in range(len(words) - n + 1))
        words += tuple(map("".join, runs))
        fitting = [language for language in _best(languages, words) if language.months_in(words)]
        fitting = [english] if english in fitting else _best(fitting, self._all_words)
        return {month for language in fitting for month in language.months_in(words)}

    @cached_property
    def _all_words(self) -> set[str]:
        return {word for text in self._column for word in WORD.findall(text)}


def _best(languages: list[_Language], words: Iterable[str]) -> list[_Language]:
    fits = [language.fit(words) for language in languages]
    best = max(fits, default=None)
    return [language for language, fit in zip(languages, fits, strict=True) if fit == best]


@cache
def _languages() -> list[_Language]:
    """Those that are official somewhere. The rest would double the time and memory."""
    from babel import core, localedata

    official = {
        name
        for spoken in core.get_global("territory_languages").values()
        for name, facts in spoken.items()
        if facts["official_status"]
    }
    return [_language(name) for name in (*sorted(official), *_REGIONS) if localedata.exists(name)]


@cache
def _language(name: str) -> _Language:
    from babel import Locale, dates

    locale, uses, forms = Locale.parse(name), ("format", "stand-alone"), ("wide", "abbreviated")
    names = list(_BEYOND_CLDR.get(name, {}).items())
    others = {_key(day) for form in forms for day in locale.days["format"][form].values()}
    others |= {day[:3] for day in others}
    for month in range(1, 13):
        spelt = {locale.months[use][form][month] for use in uses for form in forms}
        own = {_key(one) for one in spelt if not any(map(str.isdigit, one))}
        own = {one for one in own if len(one) > 2 or not one.isascii()}  # "de" is no December
        within = set(WORD.findall(plain(dates.format_date(date(2026, month, 3), "long", locale))))
        inflected = {word for word in within if any(one in word for one in own)}
        names += [(one, month) for one in own | inflected]
        others |= {word for word in within - inflected if not any(word in x for x in own)}
    months: dict[str, set[int]] = {}
    exact = {one for one, _ in names}
    for one, month in names:
        for start in {one} | ({one[:length] for length in range(3, len(one))} - exact):
            months.setdefault(start, set()).add(month)
    return _Language(months, exact, others)


def _key(name: str) -> str:
    return "".join(WORD.findall(plain(name)))
