"""Which columns of a table hold the domain, the source and the target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from textflock._core.checks import limits
from textflock._core.checks.broken_files import broken
from textflock._core.checks.languages import as_language, tags_by_name
from textflock._readers.cleaning import clean_names
from textflock._readers.headers import Row, Table, could_be_header, key, words_of
from textflock._readers.languages import ONLY_SIDE, SOURCE, TARGET, Units, bilingual
from textflock._readers.reporting import option

# Names are spelled as `key` spells them.
_DOMAIN = ("domain", "domains", "domainname")
_TEXT = ("text", "segment", "sentence")
_NOUNS = (*_TEXT, "string", "content", "phrase", "message", "value", "term", "seg", "sent", "str")
_FROM, _TO = ("source", "src", "original"), ("target", "tgt", "trg", "translated", "translation")
_LANGUAGE = ("lang", "language", "locale", "langcode", "languagecode")


def _compounds(roles: Sequence[str], nouns: Sequence[str]) -> tuple[str, ...]:
    """Such as sourceString and text_src."""
    return tuple(name for a in roles for b in nouns for name in (a + b, b + a))


# Best first. A plain "source" may well say where a row came from.
_SOURCE = ("sourcetext", "sourcesegment", "srctext", "msgid"), ("source", "src"), ("original",)
_TARGET = ("targettext", "targetsegment", "tgttext", "msgstr"), _TO[:3], ("translation",)
_RARER_SOURCE, _RARER_TARGET = _compounds(_FROM, _NOUNS), _compounds(_TO, _NOUNS)
_LANGUAGE_COLUMNS = _compounds(_FROM, _LANGUAGE), _compounds(_TO, _LANGUAGE)
_USUAL = {*chain(_DOMAIN, *_SOURCE, *_TARGET, _RARER_SOURCE, _RARER_TARGET, _TEXT)}
_BESIDE_A_LANGUAGE = (*_TEXT, "string", *_FROM, *_TO)
_BEFORE_A_CAPITAL = re.compile(f"(?i:{'|'.join(_BESIDE_A_LANGUAGE)})(?=[A-Z])")  # as in textEn
# Indonesian and Norwegian, but far more often a row's number.
_NOT_LANGUAGES = ("id", "no", "nr")


@dataclass
class WantedColumns:
    """The columns and languages that the user asked for."""

    domain: str | int | None
    source: str | int | None
    target: str | int | None
    languages: tuple[str | None, str | None]

    def recognise(self, row: Row) -> int:
        given = {key(str(name)) for name in (self.domain, self.source, self.target) if name}
        known = len({key(cell) for cell in row if len(cell) < 100} & (_USUAL | given))
        if known < 2 <= len(row) and could_be_header(row) and len(tags := self._languages(row)) > 1:
            known += len(tags)
        return known

    def _languages(self, names: Row) -> dict[str, str]:
        """The tags of columns such as it_IT, Italian, "Target (it)" and translation.it."""
        found = {}
        for name in names:
            rest = "-".join(word for word in _words(name) if word not in _BESIDE_A_LANGUAGE)
            if rest in _NOT_LANGUAGES and rest not in self.languages and "." not in name:
                continue
            if tag := as_language(rest, self.languages) or tags_by_name().get(rest):
                found[name] = tag
        return found

    def units(self, table: Table) -> list[Units]:
        units = self.sides(table)
        units.numbers = table.numbers
        if domain := table.column("domain", self.domain, _DOMAIN):
            units.domains = clean_names(table.cells(domain))
            if "" in units.domains:
                for row, name in enumerate(units.domains):
                    if not name and any(side[row].strip() for side in units.sides.values()):
                        cause = f"this row has nothing in the column {domain!r}"
                        raise broken(table.path, cause, table.lines[row])
        if list(units.sides) == [SOURCE, TARGET]:
            by_key = {own: table.columns[name] for name, own in table.keys.items()}
            source_tags, target_tags = (
                next((by_key[name] for name in names if name in by_key), [])
                for names in _LANGUAGE_COLUMNS
            )
            if source_tags or target_tags:
                none = [""] * len(table.lines)
                return _by_language(units, source_tags or none, target_tags or none)
        return [units]

    def _side_columns(self, table: Table) -> tuple[str | None, str | None]:
        source = table.column("source", self.source, *_SOURCE)
        target = table.column("target", self.target, *_TARGET)
        if (source and target) or self.source or self.target:
            return source, target
        both = (
            table.column("source", None, _RARER_SOURCE) or source,
            table.column("target", None, _RARER_TARGET) or target,
        )
        return both if all(both) else (source, target)

    def sides(self, table: Table) -> Units:
        """Its texts are the very lists of the table's columns."""
        path, cells = table.path, table.cells
        source, target = self._side_columns(table)
        if source and target and source != target:
            return bilingual(path, None, None, cells(source), cells(target))
        tags = self._languages(list(table.columns))
        if len(set(tags.values())) == len(tags) >= 2 and not (self.source or self.target):
            declared = [tag for name, tag in tags.items() if {*_FROM} & {*_words(name)}]
            sides = {tag: cells(name) for name, tag in tags.items()}
            return Units(path, sides, declared[0] if len(declared) == 1 else None)
        if bool(self.source) != bool(self.target):
            return Units(path, {ONLY_SIDE: cells((source if self.source else target) or "")})
        if len(tags) == 1 and bool(source) != bool(target):  # as in "Source", "Target (it)"
            ((name, tag),) = tags.items()
            if source and {*_TO} & {*_words(name)}:
                return bilingual(path, None, tag, cells(source), cells(name))
            if target and {*_FROM} & {*_words(name)}:
                return bilingual(path, tag, None, cells(name), cells(target))
        if text := table.column("target", None, _TEXT):
            if target and key(target) == "translation":
                return bilingual(path, None, None, cells(text), cells(target))
            return Units(path, {ONLY_SIDE: cells(text)})
        missing = "target" if source else "source" if target else "source or target"
        raise broken(
            path,
            f"it has no {missing} column; {table.listing()}. Name them with "
            f"{option('source_column')} and {option('target_column')}"
            + ("" if table.sure_of_header else ", by number after --no-header (header=False)"),
        )


def _words(name: str) -> list[str]:
    return words_of(name if name.islower() else _BEFORE_A_CAPITAL.sub(r"\g<0> ", name))


def _by_language(units: Units, source_tags: list[str], target_tags: list[str]) -> list[Units]:
    """Splits a table whose rows each say what their languages are."""
    groups: dict[tuple[str, str], list[int]] = {}
    for row, tags in enumerate(zip(source_tags, target_tags, strict=True)):
        groups.setdefault(tags, []).append(row)
    if len(set(chain.from_iterable(groups))) > limits.LANGUAGES:
        raise broken(units.path, limits.TOO_MANY_LANGUAGES)
    split = []
    for (source, target), rows in groups.items():
        sources, targets = ([side[row] for row in rows] for side in units.sides.values())
        split.append(bilingual(units.path, source, target, sources, targets))
        split[-1].domains = units.domains and [units.domains[row] for row in rows]
        split[-1].numbers = [units.numbers[row] for row in rows]
    return split
