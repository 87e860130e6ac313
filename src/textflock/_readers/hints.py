"""What a file's name, folder or notes say of its language, where that is not the one read.

Such words are too often something else, as in hr.po, so they are reported and decide nothing.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from textflock._core.checks.languages import (
    as_language,
    english_names,
    language_named,
    language_of,
    primary,
)
from textflock._readers.files import MEMORY_FORMATS, File
from textflock._readers.languages import ONLY_SIDE, TARGET, Units
from textflock._readers.reporting import Report, option, some

_PAIR = re.compile(r"(?:^|[._ -])([a-z]{2})(?:[-_2]|[-_]to[-_])([a-z]{2})(?:$|[._ -])")
_WORD = re.compile(r"[^\W_]+")
_WITH_REGION = re.compile("[a-z]{2}[_-][A-Z][A-Za-z]{1,3}")
# Within a name, these codes are far more often something else.
_WORDS = {"am", "an", "as", "be", "hi", "id", "io", "is", "my", "no", "or", "os", "so", "to"}
_BUNDLES = (".lproj", ".xcloc")


def languages_in(*words: str) -> set[str]:
    """Those that are a current tag, or the English name of a language."""
    tags = (as_language(word) or language_named(word.strip().lower()) for word in words)
    return {primary(tag) for tag in tags if tag and language_of(tag) == primary(tag)}


def languages_among(words: list[str]) -> set[str]:
    """Of the words of a name. A region, as in pt_BR, may be taken for one more language."""
    return languages_in(*(word for word in words if word.lower() not in _WORDS))


def _from_path(file: File) -> tuple[set[str], set[str]]:
    """The languages that a path states by a convention, and those that it may merely mention."""
    folders = Path(os.path.abspath(file.path)).parts[:-1][-2:]
    common = english_names().keys()
    stated = [file.stem.rpartition(".")[2]] if "." in file.stem else []
    stated += folders[:1] if folders[-1].upper() == "LC_MESSAGES" else []
    stated += [name.rpartition(".")[0] for name in folders if name.endswith(_BUNDLES)]
    if (pair := _PAIR.search(file.stem)) and common >= set(pair.groups()):
        return set(), set(pair.groups())
    words = _WORD.findall(file.stem) + _WORD.findall(folders[-1])[-1:]
    names = [*stated, *filter(str.isalpha, (file.stem, folders[-1]))]
    names += filter(_WITH_REGION.fullmatch, (file.stem, *folders))
    return languages_in(*stated) & common, languages_in(*names) | languages_among(words)


def note_hints(
    read: Sequence[tuple[File, Units]], source: str | None, target: str | None, report: Report
) -> None:
    """`read` has the memories whose text is used, with the files that they came from."""
    pair = {language_of(tag) for tag in (source, target) if tag}
    unplaced: dict[str, Path] = {}
    for file, units in read:
        stated, mentioned = _from_path(file)
        if TARGET in units.sides and not units.one_language:
            said, expected = mentioned | units.hinted, {language_of(target)} if target else set()
            if len(others := (said if file.format in MEMORY_FORMATS else stated) - pair) == 1:
                unplaced.setdefault(others.pop(), units.path)
        elif ONLY_SIDE in units.sides:
            said, expected = stated, pair
        else:
            said, expected = stated, {*map(language_of, units.languages()), units.presumed or ""}
        if said and expected and said.isdisjoint(expected):
            message = f"read as {target or source or 'tagged'}, but its name or notes say otherwise"
            report.note(message, f"{units.path} ({some(sorted(said))})")
    if target is None and len(unplaced) > 1:
        message = f"these seem to be in different languages; see {option('only')}"
        report.note(message, some([f"{path} ({tag})" for tag, path in unplaced.items()]))
