"""Moses-style corpora: name.en and name.it, aligned line by line."""

import re
from collections import defaultdict
from collections.abc import Collection
from copy import copy
from pathlib import Path

from textflock._readers.decoding import decode, read_bytes, split_lines, unix_newlines
from textflock._readers.files import UNKNOWN_FORMAT, File
from textflock._readers.languages import SOURCE, TARGET, Units
from textflock._readers.reporting import counted
from textflock._readers.settings import Settings
from textflock._validation.broken_files import broken
from textflock._validation.languages import as_language, normal_tag

_ROLES = {"src": SOURCE, "source": SOURCE, "tgt": TARGET, "trg": TARGET, "target": TARGET}


class ParallelFiles(File):
    """Files that differ only in their language. It is named, and stands, as the first."""

    def __init__(self, first: File, stem: str, sides: dict[str, Path]) -> None:
        super().__init__(first.path, first.folder)
        self.stem, self.format, self.sides = stem, "parallel", sides

    def read(self, settings: Settings) -> Units:
        if len(self.sides) == 1:
            raise broken(self.path, "the file with its other language is missing")
        sides = {}
        lengths = {}
        for tag, path in self.sides.items():
            text = decode(read_bytes(path), path, settings)
            # A stray carriage return must not shift one side against the other.
            text = text if "\n" in text else unix_newlines(text)
            sides[tag] = split_lines(text, path)
            lengths[path] = text.removesuffix("\n").count("\n") + 1
        filled = {len(lines) for lines in sides.values()}
        if len(filled) > 1 and len(set(lengths.values())) > 1:
            sizes = " and ".join(f"{p.name} has {counted(n, 'line')}" for p, n in lengths.items())
            raise broken(self.path, f"parallel files must be equally long, but {sizes}")
        for lines in sides.values():
            lines += [""] * (max(filled) - len(lines))
        return Units(self.path, sides, self._declared_source())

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
    paired = {tag for group in groups.values() if len(group) > 1 for tag in group}
    if all(requested):
        paired.update(filter(None, requested))
    lone_tags = {tag for group in groups.values() for tag in group}
    monolingual = len(lone_tags) == 1 and not any(file.format for file in others)
    joined: list[File] = []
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


def _stem_and_tag(file: File, requested: Collection[str | None]) -> tuple[str, str | None]:
    stem, suffix = file.stem, file.suffix[1:]
    if file.format == "plain" and "." in stem:  # name.en.txt
        stem, _, suffix = stem.rpartition(".")
    elif file.format:
        return stem, None
    return stem, _ROLES.get(suffix.lower()) or as_language(suffix, requested)
