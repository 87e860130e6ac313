"""Reading a memory for its text, and again, only if asked, for its whole units."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace

from textflock._core.checks.languages import primary
from textflock._core.checks.origins import Origin, Segment, UnitFile, WholeUnit
from textflock._kernels.cell_lists import collapse_spaces
from textflock._readers.cleaning import recompose, valid_text
from textflock._readers.files import MEMORY_FORMATS, File
from textflock._readers.languages import Units, choose_sides
from textflock._readers.parallel_files import ParallelFiles
from textflock._readers.reporting import Report
from textflock._readers.settings import Settings
from textflock._readers.spellings import Requested, unify_spellings
from textflock._readers.table_units import WantedColumns


def read_memory(file: File, requested: Requested, settings: Settings) -> list[Units]:
    """A file of one of the MEMORY_FORMATS."""
    if file.format == "xml":
        from textflock._readers.markup import read_markup

        found = read_markup(file, requested, settings)
    else:
        from textflock._readers.catalogues import read_catalogue

        found = [read_catalogue(file, settings)]
    first = 1
    for units in found:
        count = max(map(len, units.sides.values()), default=0)
        units.numbers = range(first, first := first + count)
    return found


def recompose_sides(units: Units) -> Units:
    units.sides = {tag: recompose(texts) for tag, texts in units.sides.items()}
    return units


@dataclass(frozen=True)
class Reading:
    """What was settled when the files were first read together."""

    settings: Settings
    columns: WantedColumns
    is_of_some: bool  # of the domains, as `only` asks
    unified: bool
    source: str | None
    target: str | None

    def note(self, name: str, file: File) -> "ReadFile":
        found = copy(file)
        found.path = file.path.absolute()
        if isinstance(found, ParallelFiles):
            found.sides = {tag: path.absolute() for tag, path in found.sides.items()}
        return ReadFile(valid_text(str(file.path)), name, found, self, _stamp(found))

    def tags_of(self, units: Units) -> tuple[str | None, str | None]:
        """The two languages, as this file has them."""
        source, target = (_own_tag(units, tag) for tag in (self.source, self.target))
        source = source or units.presumed
        if target is None and len(others := set(units.languages()) - {source}) == 1:
            target = others.pop()  # another variety of the source's language
        return source, target

    def with_one_spelling(self, units: Units) -> Units:
        if self.unified:
            unify_spellings([units := copy(units)], self.columns.languages)
        return units


@dataclass(frozen=True, eq=False)
class ReadFile(UnitFile):
    """`name` is that of its domain, unless a column gives those."""

    name: str
    file: File
    reading: Reading
    stamp: object

    def origin_of(
        self,
        units: Units,
        read: list[Segment],
        numbers: Sequence[int],
        runs: Sequence[tuple[str, int]],
    ) -> Origin:
        whole = self._whole_units if self.file.format in MEMORY_FORMATS else None
        return Origin(*self.reading.tags_of(units), whole, self, read, numbers, runs)

    def settings_to_reread(self) -> Settings:
        if not self.stamp or _stamp(self.file) != self.stamp:
            raise ValueError(
                f"{self.file.path} has changed or gone since it was read, and only it has the "
                "codes and notes of its units: read it again, or pass plain lists for the text "
                "alone"
            )
        return replace(self.reading.settings, report=Report(), whole=True)

    def _whole_units(self) -> Iterator[tuple[Segment, WholeUnit]]:
        reading, settings = self.reading, self.settings_to_reread()
        for found in read_memory(self.file, reading.columns.languages, settings):
            units = reading.with_one_spelling(recompose_sides(found))
            if sides := choose_sides(units, reading.source, reading.target, settings.report):
                pairs = zip(*map(collapse_spaces, sides), strict=True)
                turned = sides[0] is not next(iter(units.sides.values()))
                for pair, unit in zip(pairs, units.whole, strict=False):
                    yield pair, unit._replace(sides=unit.sides[::-1]) if turned else unit


def _own_tag(units: Units, tag: str | None) -> str | None:
    """The file's en-gb, where en was chosen."""
    own = [x for x in units.languages() if tag and primary(x) == primary(tag)]
    return own[0] if len(own) == 1 else tag


def _stamp(file: File) -> object:
    """Nothing for a file that is gone, or is a pipe."""
    paths = file.sides.values() if isinstance(file, ParallelFiles) else [file.path]
    return [(x.st_size, x.st_mtime_ns) for x in (path.stat() for path in paths if path.is_file())]
