"""Which columns of a table hold the domain, the source and the target."""

from dataclasses import dataclass

from textflock._readers.cleaning import clean_names
from textflock._readers.headers import Row, Table, could_be_header, key
from textflock._readers.languages import ONLY_SIDE, SOURCE, Units, bilingual
from textflock._readers.reporting import option
from textflock._validation.broken_files import broken
from textflock._validation.languages import as_language, language_named

_DOMAIN = ("domain", "domains", "domain name")
_SOURCE = ("source text", "source segment", "src text", "msgid"), ("source", "src"), ("original",)
_TARGET = (
    ("target text", "target segment", "tgt text", "msgstr"),
    ("target", "tgt", "trg"),
    ("translation",),
)
_TEXT = ("text", "segment", "sentence")
_LANGUAGE_COLUMNS = (
    *("source lang", "source language", "src lang"),
    *("target lang", "target language", "tgt lang", "trg lang"),
)
_USUAL = {name for names in (_DOMAIN, *_SOURCE, *_TARGET, _TEXT) for name in names}
_BESIDE_A_LANGUAGE = (*_TEXT, "source", "src", "target", "tgt", "trg", "translation")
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
        if known < 2 <= len(row) and could_be_header(row) and len(self._languages(row)) >= 2:
            known += len(self._languages(row))
        return known

    def _languages(self, names: Row) -> dict[str, str]:
        """The tags of columns such as it_IT, Italian, "Target (it)" and translation.it."""
        found = {}
        for name in names:
            words = key(name).split()
            rest = "-".join(word for word in words if word not in _BESIDE_A_LANGUAGE)
            if rest in _NOT_LANGUAGES and rest not in self.languages and "." not in name:
                continue
            if tag := as_language(rest, self.languages) or language_named(rest):
                found[name] = tag
        return found

    def units(self, table: Table) -> list[Units]:
        units = self._sides(table)
        if domain := table.column("domain", self.domain, _DOMAIN):
            units.domains = clean_names(table.columns[domain])
            if "" in units.domains:
                for row, name in enumerate(units.domains):
                    if not name and any(side[row].strip() for side in units.sides.values()):
                        cause = f"this row has nothing in the column {domain!r}"
                        raise broken(table.path, cause, table.lines[row])
        if SOURCE in units.sides:
            by_key = {key(name): cells for name, cells in table.columns.items()}
            tags = [by_key[name] for name in _LANGUAGE_COLUMNS if name in by_key]
            if len(tags) == 2:
                return _by_language(units, *tags)
        return [units]

    def _sides(self, table: Table) -> Units:
        path, columns = table.path, table.columns
        source = table.column("source", self.source, *_SOURCE)
        target = table.column("target", self.target, *_TARGET)
        if source and target and source != target:
            return bilingual(path, None, None, columns[source], columns[target])
        tags = self._languages(list(columns))
        if len(set(tags.values())) == len(tags) >= 2 and not (self.source or self.target):
            declared = [
                tag for name, tag in tags.items() if {"source", "src"} & {*key(name).split()}
            ]
            sides = {tag: columns[name] for name, tag in tags.items()}
            return Units(path, sides, declared[0] if len(declared) == 1 else None)
        if bool(self.source) != bool(self.target):
            return Units(path, {ONLY_SIDE: columns[(source if self.source else target) or ""]})
        if text := table.column("target", None, _TEXT):
            if target and key(target) == "translation":
                return bilingual(path, None, None, columns[text], columns[target])
            return Units(path, {ONLY_SIDE: columns[text]})
        missing = "target" if source else "source" if target else "source or target"
        raise broken(
            path,
            f"it has no {missing} column; {table.listing()}. Name them with "
            f"{option('source_column')} and {option('target_column')}"
            + ("" if table.sure_of_header else ", by number after --no-header (header=False)"),
        )


def _by_language(units: Units, source_tags: list[str], target_tags: list[str]) -> list[Units]:
    """Splits a table whose rows each say what their languages are."""
    groups: dict[tuple[str, str], list[int]] = {}
    for row, tags in enumerate(zip(source_tags, target_tags, strict=True)):
        groups.setdefault(tags, []).append(row)
    split = []
    for tags, rows in groups.items():
        source, target = (language_named(key(tag)) or tag for tag in tags)
        sources, targets = ([side[row] for row in rows] for side in units.sides.values())
        split.append(bilingual(units.path, source, target, sources, targets))
        split[-1].domains = units.domains and [units.domains[row] for row in rows]
    return split
