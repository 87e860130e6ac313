"""Files and folders in, a dictionary of domains out."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import compress
from typing import NamedTuple

from textflock._core.checks.inputs import Domains, as_texts
from textflock._core.checks.languages import check_tag
from textflock._core.checks.origins import ReadSegments
from textflock._core.public import public
from textflock._kernels.cell_lists import runs_of, usable_segments
from textflock._readers.cleaning import clean_name, note_lookalikes
from textflock._readers.files import (
    MEMORY_FORMATS,
    TABLE_FORMATS,
    File,
    Paths,
    describe_paths,
    find_files,
    name_files,
)
from textflock._readers.headers import Table
from textflock._readers.languages import (
    ONLY_SIDE,
    Units,
    choose_sides,
    infer_languages,
    note_varieties,
)
from textflock._readers.parallel_files import ParallelFiles, join_parallel
from textflock._readers.reporting import Report, file_progress, option, some
from textflock._readers.rereading import ReadFile, Reading, read_memory, recompose_sides
from textflock._readers.settings import Settings
from textflock._readers.spellings import are_spellings_the_pair, unify_spellings
from textflock._readers.table_units import WantedColumns
from textflock._readers.tables import read_table_or_lines

_ONE_DOMAIN_FORMATS = (*MEMORY_FORMATS, "parallel")


class _Memory(NamedTuple):
    name: str
    file: File
    units: Units


@public
def read_domains(
    paths: Paths,
    *,
    source_lang: str | None = None,
    target_lang: str | None = None,
    only: Iterable[str] | None = None,
    domain_column: str | int | None = None,
    source_column: str | int | None = None,
    target_column: str | int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quoted: bool | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    skip_broken: bool = False,
) -> Domains:
    """Reads translation memories, tables and plain text into domains, sorted by name.

    A file is a domain, unless it is a table with a domain column. A segment is a (source, target)
    pair, or a string if its file has one side. Whatever is left out is reported in a warning.

    Args:
        paths: A file or folder, or several.
        source_lang, target_lang: Language tags, needed if the files allow more than one answer.
        only: The names of the domains to keep. An unknown name is an error.
        domain_column, source_column, target_column: Columns, by name or by number from 1.
        encoding, delimiter, quoted, header, sheet: How files were saved; inferred by default.
        skip_broken: Warn of a file that cannot be read, instead of raising ValueError.
    """
    report = Report(skip_broken)
    settings = Settings(encoding, delimiter, quoted, header, sheet, report)
    languages = check_tag("source_lang", source_lang), check_tag("target_lang", target_lang)
    columns = WantedColumns(domain_column, source_column, target_column, languages)
    if isinstance(only, set | frozenset):
        only = sorted(only)
    wanted = None if only is None else set(map(clean_name, as_texts(only, "only")))
    if wanted == set():
        raise ValueError(f"{option('only')} names no domains")
    try:
        files = join_parallel(find_files(paths, report), languages, settings)
        if not files:
            raise ValueError(f"found no file to read in {describe_paths(paths)}")
        memories: list[_Memory] = []
        names = name_files(files)
        with file_progress(len(files)) as advance:
            for name, file in zip(names, files, strict=True):
                if wanted is None or name in wanted or file.format not in _ONE_DOMAIN_FORMATS:
                    with report.reading(among_others=len(files) > 1):
                        memories += [_Memory(name, file, x) for x in _read(file, columns, settings)]
                advance(1)
        if wanted is not None:
            memories = _select(memories, wanted, names)
        domains = _gather(memories, columns, settings, wanted is not None)
        if not domains and (tables := [x.path for x in files if x.format in TABLE_FORMATS]):
            raise ValueError(f"found no usable segment in {some(tables, 3)}")
        if wanted is not None and (empty := wanted - domains.keys()):
            report.note("these domains have no usable segment", some(sorted(empty)))
        note_lookalikes(domains, "domains", report)
        return dict(sorted(domains.items()))
    finally:
        report.warn()


def _read(file: File, columns: WantedColumns, settings: Settings) -> list[Units]:
    if isinstance(file, ParallelFiles):
        found = [file.read(settings)]
    elif file.format in MEMORY_FORMATS:
        found = read_memory(file, columns.languages, settings)
    elif isinstance(content := read_table_or_lines(file, columns.recognise, settings), Table):
        found = columns.units(content)
    else:
        texts, numbers = list(filter(str.strip, content)), range(1, len(content) + 1)
        found = [Units(file.path, {ONLY_SIDE: texts}, numbers=numbers)]
        if len(texts) < len(content):
            found[0].numbers = array("q", compress(numbers, map(str.strip, content)))
    return list(map(recompose_sides, found))


def _select(memories: list[_Memory], wanted: set[str], file_names: list[str]) -> list[_Memory]:
    known = set(file_names) - {name for name, _, units in memories if units.domains is not None}
    selected = []
    for name, file, units in memories:
        if units.domains is not None:
            known.update(units.domains)
            keep = list(map(wanted.__contains__, units.domains))
            units.domains = list(compress(units.domains, keep))
            units.numbers = list(compress(units.numbers, keep))
            units.sides = {tag: list(compress(texts, keep)) for tag, texts in units.sides.items()}
        if units.domains or (units.domains is None and name in wanted):
            selected.append(_Memory(name, file, units))
    if unknown := sorted(wanted - known):
        near = get_close_matches(unknown[0], known, n=1)
        raise ValueError(
            f"{option('only')} names domains that are not in the input: "
            + some([repr(name) for name in unknown])
            + (f"; did you mean {near[0]!r}?" if near else "")
        )
    return selected


def _gather(
    memories: list[_Memory], columns: WantedColumns, settings: Settings, is_of_some: bool
) -> Domains:
    requested = columns.languages
    all_units, report = [memory.units for memory in memories], settings.report
    unified = not are_spellings_the_pair(all_units, requested)
    tags = unify_spellings(all_units, requested) if unified else requested
    source, target = infer_languages(all_units, *tags)
    reading = Reading(settings, columns, is_of_some, unified, source, target)
    note_varieties(all_units, target, report)
    domains: dict[str, ReadSegments] = defaultdict(ReadSegments)
    lacking, files = [], dict[str, ReadFile]()
    for name, file, units in memories:
        with report.reading(among_others=len(memories) > 1):
            if name not in files:
                files[name] = reading.note(name, file)
            if ONLY_SIDE in units.sides:
                _add(domains, files[name], units, [units.sides[ONLY_SIDE]], report)
            elif sides := choose_sides(units, source, target, report):
                _add(domains, files[name], units, sides, report)
            else:
                lacking.append(units)
    pair = f"{source or 'a source'} and {target or 'a target'}"
    found = sorted({tag for units in lacking for tag in units.languages()})
    if not domains and found and any(requested):
        raise ValueError(
            f"no file has both {pair}: found {some(found, 20)} in "
            f"{some(list(dict.fromkeys(units.path for units in lacking)), 3)}; "
            f"see {option('source_lang')} and {option('target_lang')}"
        )
    for units in lacking:
        if units.languages():
            report.note(f"skipped the units without both {pair}", units.path)
        else:
            report.skip_file(units.path, "no usable segment")
    kinds = {isinstance(segments[0], str): name for name, segments in domains.items()}
    if len(kinds) > 1:
        report.note("some domains have one side and others two", some(kinds.values()))
    return dict(domains)


def _add(
    domains: dict[str, ReadSegments],
    file: ReadFile,
    units: Units,
    sides: Sequence[list[str]],
    report: Report,
) -> None:
    """Adds the usable units to their domains."""
    segments, left_out = usable_segments(*sides)
    names, numbers = units.domains, units.numbers
    report.skip_units(units.path, len(left_out), "a side is missing or empty")
    if left_out:
        usable = [True] * len(numbers)
        for place in left_out:
            usable[place] = False
        numbers = array("q", compress(numbers, usable))
        if names:
            kept = list(compress(names, usable))
            if lost := {names[place] for place in left_out}.difference(kept, [""]):
                report.lose_domains(units.path, sorted(lost))
            names = kept
    if not segments:
        report.skip_file(units.path, "no usable segment")
        return
    runs = [(file.name, len(segments))] if names is None else runs_of(names)
    origin, start = file.origin_of(units, segments, numbers, runs), 0
    for domain, count in runs:
        own = domains[domain]
        list.extend(own, segments[start : start + count])
        if own.origins[-1:] != (origin,):
            own.origins += (origin,)
        start += count
