"""From rows of cells, with whatever stands above and between them, to a table."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from textflock._core.checks import limits
from textflock._core.checks.broken_files import broken
from textflock._kernels.cell_lists import extent, is_blank, places_of_blanks_or
from textflock._readers.headers import (
    HEAD_ROWS,
    Recogniser,
    Row,
    Table,
    column_names,
    find_header,
)
from textflock._readers.reporting import option, phrase_count
from textflock._readers.settings import Settings
from textflock._readers.subheaders import extra_header_rows, lists_choices

NumberedRow = tuple[int, Row]


def locate_header(
    head: Sequence[NumberedRow], recognise: Recogniser, settings: Settings
) -> tuple[int, Row]:
    """How many rows come before the data, and the header, which is blank if there is none."""
    rows = [row for _, row in head[:HEAD_ROWS]]
    if settings.header is False:
        return 0, [""] * len(rows[0])
    index = 0 if settings.header else find_header(rows, recognise)
    if index and not recognise(rows[index]) and lists_choices(rows[1]):
        index = 0  # a question that spans the last columns is named only over the first of them
    return index + 1, rows[index]


def columns_of(
    rows: Iterable[NumberedRow], header: Row, path: Path, *, ragged: bool = False
) -> tuple[list[list[str]], list[int]]:
    """The cells of each column and the line of each row. Only `ragged` rows may stop short."""
    width = len(header)
    least = 0 if ragged else extent(header) or width
    cells: list[str] = []
    lines, gaps, n_missing = [], [], 0  # gaps take no room until the table is known to be allowed
    for line, row in rows:
        if len(row) == width:
            cells += row
        else:
            if len(row) < least or not is_blank(row[width:]):
                raise broken(
                    path,
                    f"this row has {phrase_count(len(row), 'cell')}, but the table has "
                    f"{phrase_count(width, 'column')}; mend the row, which starts {row[0][:30]!r}, "
                    f"or see {option('delimiter')} and {option('quoted')}",
                    line,
                )
            cells += row[:width]
            gaps.append((len(cells), max(0, width - len(row))))
            if (n_missing := n_missing + gaps[-1][1]) > limits.UNSTORED_CELLS:
                raise broken(path, limits.TOO_SPARSE, line)
        lines.append(line)
    too_long = max(map(len, cells), default=0) > limits.SEGMENT_CHARACTERS
    if n_missing:
        stored, cells, done = cells, [], 0
        for place, count in [*gaps, (len(stored), 0)]:
            cells += stored[done:place] + [""] * count
            done = place
    if too_long:
        raise broken(path, limits.TOO_LONG, lines[cells.index(max(cells, key=len)) // width])
    return [cells[start::width] for start in range(width)], lines


def make_table(
    path: Path,
    above: Sequence[NumberedRow],
    columns: list[list[str]],
    lines: Sequence[int],
    recognise: Recogniser,
    settings: Settings,
) -> Table:
    """Names the columns after the last row of `above`, and drops what is not data."""
    header = [*above[-1][1]] if above else []
    header += [""] * (len(columns) - len(header))
    if max(map(len, header)) > limits.SEGMENT_CHARACTERS:
        raise broken(path, limits.TOO_LONG, above[-1][0])
    if len(above) > 1:
        place = f"{path} (header at line {above[-1][0]})"
        settings.report.note("left out the rows above the header", place)

    # Files that were joined end to end repeat their header. In one column, it could be a text.
    repeated = (header[0], f"\ufeff{header[0]}") if extent(header) > 1 else ()
    if suspects := places_of_blanks_or(columns[0], repeated):
        rows = {n: [c[n] for c in columns] for n in suspects}
        drop = {n for n, row in rows.items() if is_blank(row) or row[1:] == header[1:] != []}
        repeats = sum(not is_blank(rows[n]) for n in drop)
        settings.report.skip_units(path, repeats, "the header again")
        keep = [n for n in range(len(lines)) if n not in drop]
        columns, lines = [[c[n] for n in keep] for c in columns], [lines[n] for n in keep]

    n_extra, doubtful = extra_header_rows(header, columns) if above else (0, False)
    if n_extra:
        settings.report.skip_units(path, n_extra, "more of a survey's header")
        columns, lines = [cells[n_extra:] for cells in columns], lines[n_extra:]
    elif doubtful:
        message = "this row has no numbers where the others do; if it is more header, delete it"
        settings.report.note(message, f"{path}, line {lines[0]}")

    names = column_names(header)
    named = zip(names, header, columns, strict=True)
    return Table(
        path,
        {name: cells for name, title, cells in named if title.strip() or not is_blank(cells)},
        lines,
        sure_of_header=settings.header is not None or recognise(header) > 0 or n_extra > 0,
        positions={name: position for position, name in enumerate(names)},
    )
