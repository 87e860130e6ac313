from functools import cache

import pytest

from benchmarks import tables
from benchmarks.lm import lmplz
from textflock._core.files.drafts import atomic_file

machine = cache(tables.machine)


@pytest.fixture
def table(request):
    """`table(name, {column: cell})` gives one row of a table in docs/benchmarks/AREA.md.

    AREA comes from the file's name, test_AREA.py. The first `keys` cells identify the row. The
    page changes only under --write-tables.
    """
    path = tables.PAGES / f"{request.path.stem.removeprefix('test_')}.md"

    def put(name, row, keys=1):
        request.node.user_properties.append((name, row))
        page = tables.with_row(path.read_text(encoding="utf-8"), name, row, keys)
        if request.config.getoption("--write-tables"):
            with atomic_file(path, text=True) as file:
                file.write(tables.with_machine(page, name, machine()))

    return put


@pytest.fixture(scope="session")
def built_kenlm():
    """Its programs are built on first use, which must not fall within a timing."""
    for name in lmplz.PROGRAMS:
        lmplz.program(name)


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("passed"):
        for name, row in report.user_properties:
            cells = "; ".join(f"{column}: {cell}" for column, cell in row.items())
            terminalreporter.line(f"[{name}] {cells}")
