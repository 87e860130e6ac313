"""Measuring, and the generated tables of docs/benchmarks/.

A generated table stands under a line `<!-- table: NAME -->`. Benchmarks replace its rows one by
one, so a partial run leaves the others as they were.
"""

import platform
import re
import time
from pathlib import Path

PAGES = Path(__file__).parents[1] / "docs" / "benchmarks"


def best_time(function, *arguments, rounds=3, **options):
    """The least of several wall times, in seconds. It suits peers: `benchmark` works only once."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def race(ours, theirs, rounds):
    """Best times, taking turns so that a busy spell of the machine costs both sides alike."""
    times = [(best_time(ours, rounds=1), best_time(theirs, rounds=1)) for _ in range(rounds)]
    return tuple(map(min, zip(*times, strict=True)))


def figure(value):
    """Three significant digits, or all that stand before the point."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(seconds):
    if seconds >= 0.9995:
        return f"{figure(seconds)} s"
    return f"{figure(seconds * 1e3)} ms" if seconds >= 0.9995e-3 else f"{figure(seconds * 1e6)} µs"


def megabytes(n_bytes):
    return f"{n_bytes / 1e6:,.0f} MB"


def ratio(value):
    return f"{value:.2f}x" if value < 1 else f"{figure(value)}x"


def machine():
    from cpuinfo import get_cpu_info
    from joblib import cpu_count

    from textflock._kernels import simd

    processor = get_cpu_info()
    name = processor.get("brand_raw", platform.machine())
    vectors = simd.instruction_set().upper()
    return f"{cpu_count()} cores of {name}, {vectors}; Python {platform.python_version()}"


def _find_table(page, name):
    marker = f"<!-- table: {name} -->\n"
    found = re.search(rf"{re.escape(marker)}\n?((?:\|.*\n)*)", page)
    if found is None:
        raise ValueError(f"the page has no line {marker.strip()}")
    return marker, found


def rows_of(page, name):
    """The cells of table `name`, with its header first."""
    lines = _find_table(page, name)[1][1].splitlines()
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines[:1] + lines[2:]]


def with_row(page, name, row, keys=1):
    """`page` with `row` in table `name`, in place of any row with the same first `keys` cells."""
    old, header, cells = rows_of(page, name), list(row), [str(cell) for cell in row.values()]
    rows = {tuple(line[:keys]): line for line in old[1:]} if old[:1] == [header] else {}
    rows[tuple(cells[:keys])] = cells
    return with_rows(page, name, [dict(zip(header, x, strict=True)) for x in rows.values()])


def with_rows(page, name, rows):
    """`page` with these rows alone in table `name`."""
    marker, found = _find_table(page, name)
    cells = [*rows[:1], *(row.values() for row in rows)]
    lines = [f"| {' | '.join(map(str, line))} |\n" for line in cells]
    lines[1:1] = ["|---" * len(row) + "|\n" for row in rows[:1]]
    gap = "" if found[1] else "\n"
    return f"{page[: found.start()]}{marker}\n{''.join(lines)}{gap}{page[found.end() :]}"


def with_machine(page, name, description):
    """Names the machine in the section of table `name` if that has a mark, else at the first."""
    table = _find_table(page, name)[1].start()
    mark = re.compile(r"(?<=<!-- machine -->).*?(?=<!-- /machine -->)")
    found = mark.search(page, page.rfind("\n## ", 0, table), table) or mark.search(page)
    return page if found is None else page[: found.start()] + description + page[found.end() :]
