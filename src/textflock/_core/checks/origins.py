"""Segments that remember their files, so that their units can be written out whole.

Reading keeps only the text. Whoever wants the rest asks an `Origin`, which reads its file again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import is_
from typing import Any, NamedTuple, Self

from textflock._core.checks.caching import cached_property

Segment = str | tuple[str, str]


class WholeUnit(NamedTuple):
    """A unit as TMX: the attributes and the markup of its `tu`, and those of its header.

    One from another format has no `tuv` in its content yet, but the markup of its two `sides`.
    """

    attributes: Mapping[str, str]
    content: str
    inherited: Mapping[str, str] = {}
    sides: tuple[str, ...] = ()
    about_file: str = ""  # the markup of its header's notes and properties


@dataclass(frozen=True, eq=False)
class UnitFile:
    """A file that was read, with its path as that was given."""

    label: str


# A unit's number is its line or row, or else its place among the file's units, from 1.
Place = tuple[UnitFile, int]


@dataclass(frozen=True, eq=False)
class Origin:
    """`units` gives each segment with its unit. A file that holds only text has none.

    `read` has the very objects that were read, which tells equal texts apart. `numbers` has the
    number of each, and `runs` says how many in turn went to which domain.
    """

    source_lang: str | None
    target_lang: str | None
    units: Callable[[], Iterable[tuple[Segment, WholeUnit]]] | None
    file: UnitFile
    read: list[Segment]
    numbers: Sequence[int]
    runs: Sequence[tuple[str, int]]

    @cached_property
    def spans(self) -> Mapping[str, list[slice]]:
        found, start = defaultdict(list), 0
        for domain, count in self.runs:
            found[domain].append(slice(start, start := start + count))
        return dict(found)


class ReadSegments(list[Segment]):
    """A list like any other."""

    origins: tuple[Origin, ...] = ()

    def __reduce__(self) -> Any:
        """A pickle holds a plain list: it may outlive the files."""
        return list, (list(self),)

    def __getitem__(self, where: Any) -> Any:
        found = list.__getitem__(self, where)
        return with_origins_of(self, found) if isinstance(where, slice) else found

    def __iadd__(self, more: Iterable[Segment]) -> Self:  # type: ignore[override]
        self.extend(more)
        return self

    def __add__(self, more: list[Segment]) -> list[Segment]:  # type: ignore[override]
        return self.copy().__iadd__(more) if isinstance(more, list) else NotImplemented

    def __radd__(self, before: list[Segment]) -> list[Segment]:
        return (
            with_origins_of(self, [*before, *self]) if isinstance(before, list) else NotImplemented
        )

    def extend(self, more: Iterable[Segment]) -> None:
        super().extend(more)
        self.origins += tuple(x for x in origins_of(more) if x not in self.origins)

    def copy(self) -> list[Segment]:
        return with_origins_of(self, list(self))

    def __deepcopy__(self, _: object = None) -> list[Segment]:
        return self.copy()

    __copy__ = copy


def origins_of(segments: object) -> tuple[Origin, ...]:
    return segments.origins if isinstance(segments, ReadSegments) else ()


def with_origins_of(whole: object, part: list[Segment]) -> list[Segment]:
    """For some segments that were taken from `whole`."""
    if not isinstance(whole, ReadSegments):
        return part
    taken = ReadSegments(part)
    taken.origins = whole.origins
    return taken


def locate(domain: str, segments: list[Segment]) -> Sequence[Place | None]:
    """Where each segment stands, if it was read for this domain."""
    read: list[Segment] = []
    places: list[Place] = []
    for origin in origins_of(segments):
        for span in origin.spans.get(domain, ()):
            read += origin.read[span]
            places += zip(repeat(origin.file), origin.numbers[span])
    if len(read) == len(segments) and all(map(is_, read, segments)):
        return places
    waiting = defaultdict(list)  # Python has one object for equal strings of one letter
    for segment, place in zip(reversed(read), reversed(places), strict=True):
        waiting[id(segment)].append(place)
    return [own.pop() if (own := waiting.get(id(x))) else None for x in segments]
