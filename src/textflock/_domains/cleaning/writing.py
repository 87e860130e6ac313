"""Writing cleaned memories: into their own files again, where they have any."""

import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from textflock._core.checks.inputs import Domains
from textflock._core.checks.origins import Segment, UnitFile, locate, origins_of
from textflock._core.execution.progress import progress
from textflock._core.files.escaping import safe_file_name
from textflock._core.files.spreadsheets import write_records
from textflock._readers.rereading import ReadFile
from textflock._readers.rewriting import Changes, rewrite_file


def first_original(domains: Domains, folder: Path) -> str | None:
    """The way from the folder to a file that was read, so that no reader takes both."""
    for file in (origin.file for own in domains.values() for origin in origins_of(own)):
        assert isinstance(file, ReadFile)
        with suppress(ValueError):  # on another drive
            return Path(os.path.relpath(file.file.path.resolve(), folder.resolve())).as_posix()
    return None


def write_memories(folder: Path, domains: Domains, turns: Mapping[str, Mapping[int, bool]]) -> None:
    """`turns` has the places of segments to turn round as True, and to leave out as False."""
    changes = defaultdict[UnitFile, Changes](lambda: Changes(domains.keys(), set(), set()))
    for origin in {x: None for own in domains.values() for x in origins_of(own)}:
        changes[origin.file].gone.update(origin.numbers)
    loose = defaultdict[str, list[Segment]](list)
    for name, segments in domains.items():
        own = turns.get(name, {})
        for at, place in enumerate(locate(name, segments)):
            if (turned := own.get(at)) is False:
                continue
            if place is None:
                loose[name].append(segments[at][::-1] if turned else segments[at])
                continue
            file, number = place
            changes[file].gone.discard(number)
            if turned:
                changes[file].turned.add(number)
    with progress("Writing", len(changes)) as advance:
        for file in changes:
            assert isinstance(file, ReadFile)
            rewrite_file(file, changes[file], folder)
            advance(1)
    for name, segments in loose.items():
        stem = safe_file_name(name)
        while (path := folder / f"{stem}.jsonl").exists():
            stem += "+"
        sides = (
            {"text": x} if isinstance(x, str) else {"source": x[0], "target": x[1]}
            for x in segments
        )
        write_records(path, ({"domain": name} | record for record in sides))
