"""Moses-style corpora: name.en and name.it, aligned line by line."""

import re
from collections import defaultdict
from collections.abc import Collection
from copy import copy
from pathlib import Path

from textflock._core.checks.broken_files import broken
from textflock._core.checks.languages import as_language, normal_tag
from textflock._readers.decoding import decode, read_bytes, split_lines, unix_newlines
from textflock._readers.files import UNKNOWN_FORMAT, File
from textflock._readers.languages import SOURCE, TARGET, Units
from textflock._readers.reporting import phrase_count
from textflock._readers.settings import Settings
from textflock._readers.structures import refuse_structure

_ROLES = {"src": SOURCE, "source": SOURCE, "tgt": TARGET, "trg": TARGET, "target": TARGET}
# A role within a name, as in news-src.en.txt, wmt.ref.A.de and tgt-train.txt.
_ROLE_WORD = re.compile(
    r"(?:^|[._-])(?:(src|source)|tgt|trg|target|ref(?:erence)?(?:[._-]?(?:ref)?[A-D\d])?)(?![^._-])",
    re.IGNORECASE,
)
_PLAIN_WORD = re.compile("source|target|reference", re.IGNORECASE)  # a role only beside a language


class ParallelFiles(File):
    """Files that differ only in their language. It is named, and stands, as the first."""

    def __init__(
        self, first: File, stem: str, sides: dict[str, Path], source: str | None = None
    ) -> None:
        super().__init__(first.path, first.folder)
        self.stem, self.format, self.sides, self.source = stem, "parallel", sides, source

    def read(self, settings: Settings) -> Units:
        if len(self.sides) == 1:
            raise broken(self.path, "the file with its other language is missing")
        sides = {}
        lengths = {}
        for tag, path in self.sides.items():
            text = decode(data := read_bytes(path), path, settings)
            refuse_structure(data, path, odd_suffix=False)
            # A stray carriage return must not shift one side against the other.
            text = text if "\n" in text else unix_newlines(text)
            sides[tag] = split_lines(text, path)
            lengths[path] = text.removesuffix("\n").count("\n") + 1
        filled = {len(lines) for lines in sides.values()}
        if len(filled) > 1 and len(set(lengths.values())) > 1:
            sizes = " and ".join(
                f"{p.name} has {phrase_count(n, 'line')}" for p, n in lengths.items()
            )
            raise broken(self.path, f"parallel files must be equally long, but {sizes}")
        for lines in sides.values():
            lines += [""] * (max(filled) - len(lines))
        source = self.source or self._declared_source()
        return Units(self.path, sides, source, numbers=range(1, max(filled) + 1))

    def _declared_source(self) -> str | None:
        if SOURCE in self.sides:
            return SOURCE
        pair = re.search(r"(?:^|[._-])([a-z]{2,3})-([a-z]{2,3})$", self.stem)  # europarl.en-it.en
        if pair and all(normal_tag(tag) in self.sides for tag in pair.groups()):
            return normal_tag(pair[1])
        return None


def join_parallel(
    files: list[File], requested: Collection[str | None], settings: Settings
) -> list[File]:
    """`files` with parallel ones joined, and without those of no known format from folders."""
    groups: dict[tuple[Path, str], dict[str, File]] = defaultdict(dict)
    others = []
    for file in files:
        stem, tag = _stem_and_tag(file, requested)
        if not tag or groups[file.path.parent.absolute(), stem].setdefault(tag, file) is not file:
            others.append(file)
    unpaired = others + [file for own in groups.values() if len(own) == 1 for file in own.values()]
    joined, taken = _join_by_role(unpaired, requested)
    others = [file for file in others if file.path not in taken]
    groups = {k: own for k, own in groups.items() if next(iter(own.values())).path not in taken}
    paired = {tag for group in groups.values() if len(group) > 1 for tag in group}
    if all(requested):
        paired.update(filter(None, requested))
    lone_tags = {tag for group in groups.values() for tag in group}
    monolingual = len(lone_tags) == 1 and not any(file.format for file in others)
    for (_, stem), group in groups.items():
        first = next(iter(group.values()))
        if paired.intersection(group):
            joined.append(ParallelFiles(first, stem, {t: f.path for t, f in group.items()}))
        else:
            lone = copy(first)
            lone.format = "plain" if monolingual else first.format
            others.append(lone)
    for file in others:
        if file.format or not file.folder:
            joined.append(file)
        else:
            settings.report.skip_file(file.path, UNKNOWN_FORMAT)
    order = {file.path: index for index, file in enumerate(files)}
    return sorted(joined, key=lambda file: order[file.path])


def _join_by_role(
    files: list[File], requested: Collection[str | None]
) -> tuple[list[File], set[Path]]:
    """Pairs a source with each of its references, and says which files that takes."""
    sources: dict[tuple[Path, str], tuple[File, str]] = {}
    references = defaultdict(list)
    for file in files:
        stem, tag = _stem_and_tag(file, requested)
        if file.format not in (None, "plain"):
            continue
        if tag is None or tag in (SOURCE, TARGET):
            stem, tag = file.stem + (file.suffix if file.format is None else ""), None
        if roles := list(_ROLE_WORD.finditer(stem)):
            role = roles[-1]
            if tag is None and _PLAIN_WORD.search(role[0]):
                continue
            place = file.path.parent.absolute(), stem[: role.start()] + stem[role.end() :]
            if role[1]:
                sources.setdefault(place, (file, tag or SOURCE))
            else:
                references[place].append((file, stem, tag or TARGET))
    joined: list[File] = []
    taken = set()
    for place, (source, source_tag) in sources.items():
        for file, stem, tag in references[place]:
            name = place[1].lstrip("._-") if len(references[place]) == 1 else stem
            sides = {source_tag: source.path, tag: file.path}
            if tag != source_tag:
                joined.append(ParallelFiles(file, name or place[0].name, sides, source_tag))
                taken |= {source.path, file.path}
    return joined, taken


def _stem_and_tag(file: File, requested: Collection[str | None]) -> tuple[str, str | None]:
    stem, suffix = file.stem, file.suffix[1:]
    if file.format == "plain" and "." in stem:  # name.en.txt
        stem, _, suffix = stem.rpartition(".")
    elif file.format:
        return stem, None
    return stem, _ROLES.get(suffix.lower()) or as_language(suffix, requested)
