"""Reading a memory for its text, and again, only if asked, for its whole units."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

from textflock._core.checks.languages import primary
from textflock._core.checks.origins import Origin, Segment, WholeUnit
from textflock._kernels.cell_lists import collapse_spaces
from textflock._readers.cleaning import recompose
from textflock._readers.files import MEMORY_FORMATS, File
from textflock._readers.languages import Units, choose_sides
from textflock._readers.reporting import Report
from textflock._readers.settings import Settings
from textflock._readers.spellings import Requested, unify_spellings


def read_memory(file: File, requested: Requested, settings: Settings) -> list[Units]:
    """A file of one of the MEMORY_FORMATS."""
    if file.format == "xml":
        from textflock._readers.markup import read_markup

        return read_markup(file, requested, settings)
    from textflock._readers.catalogues import read_catalogue

    return [read_catalogue(file, settings)]


def recompose_sides(units: Units) -> Units:
    units.sides = {tag: recompose(texts) for tag, texts in units.sides.items()}
    return units


@dataclass(frozen=True)
class Reading:
    """What was settled when the files were first read together."""

    settings: Settings
    requested: Requested
    unified: bool
    source: str | None
    target: str | None

    def origin_of(self, file: File, units: Units) -> Origin:
        source, target = (_own_tag(units, tag) for tag in (self.source, self.target))
        source = source or units.presumed
        if target is None and len(others := set(units.languages()) - {source}) == 1:
            target = others.pop()  # another variety of the source's language
        if file.format not in MEMORY_FORMATS:
            return Origin(source, target)
        found = copy(file)
        found.path = file.path.absolute()
        return Origin(source, target, partial(self._whole_units, found, _stamp(found)))

    def _whole_units(self, file: File, stamp: object) -> Iterator[tuple[Segment, WholeUnit]]:
        if not file.path.is_file() or _stamp(file) != stamp:
            raise ValueError(
                f"{file.path} has changed or gone since it was read, and only it has the codes "
                "and notes of its units: read it again, or pass plain lists for the text alone"
            )
        settings = replace(self.settings, report=Report(), whole=True)
        for units in map(recompose_sides, read_memory(file, self.requested, settings)):
            if self.unified:
                unify_spellings([units], self.requested)
            if sides := choose_sides(units, self.source, self.target, settings.report):
                pairs = zip(*map(collapse_spaces, sides), strict=True)
                turned = sides[0] is not next(iter(units.sides.values()))
                for pair, unit in zip(pairs, units.whole, strict=False):
                    yield pair, unit._replace(sides=unit.sides[::-1]) if turned else unit


def _own_tag(units: Units, tag: str | None) -> str | None:
    """The file's en-gb, where en was chosen."""
    own = [x for x in units.languages() if tag and primary(x) == primary(tag)]
    return own[0] if len(own) == 1 else tag


def _stamp(file: File) -> object:
    status = file.path.stat()
    return status.st_size, status.st_mtime_ns
