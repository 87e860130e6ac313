"""Every public call, on a small and a large input, beside its peer. The worst are printed first.

Each area is a module here, whose `races(large, data, folder)` yields its rows. `data` holds the
corpora, and `folder` is empty, for files.
"""

import compileall
import re
import time
from importlib import import_module
from pathlib import Path

import pytest

import textflock
from benchmarks import tables
from benchmarks.survey.names import public_names
from benchmarks.survey.races import run
from textflock._core.files.drafts import atomic_file

pytestmark = [pytest.mark.long, pytest.mark.filterwarnings("ignore")]

AREAS = ("vectors", "trees", "texts", "domains", "language_models", "commands")
SIZES = ("small", "large")


@pytest.fixture(scope="module")
def survey():
    compileall.compile_dir(Path(textflock.__file__).parent, quiet=1)  # as pip does
    return {"start": time.perf_counter(), "results": [], "names": {size: set() for size in SIZES}}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("area", AREAS)
def test_area(area, size, survey, data, tmp_path, request):
    results, large, only = [], size == "large", request.config.getoption("--only")
    for race in import_module(f"benchmarks.survey.{area}").races(large, data, tmp_path):
        if re.search(only, f"{race.names} {race.call}"):
            results.append(run(race, large))
            survey["names"][size].update(race.listed)
    survey["results"] += results
    print("", *(" | ".join(_row(x).values()) for x in _worst_first(results)), sep="\n")


def test_every_public_name_has_a_row(survey, request):
    """It judges what `test_area` has just run."""
    results, minutes = _worst_first(survey["results"]), (time.perf_counter() - survey["start"]) / 60
    short = [result for result in results if result.falls_short]
    with request.getfixturevalue("capsys").disabled():
        print(f"\n{len(results)} rows in {minutes:.1f} minutes, of which {len(short)} fall short:")
        print(*(" | ".join(_row(result).values()) for result in results), sep="\n")
    public = public_names()
    assert {size: sorted(public - survey["names"][size]) for size in SIZES} == {
        size: [] for size in SIZES
    }
    if request.config.getoption("--write-tables"):
        _write(results, short, minutes)


def _worst_first(results):
    return sorted(results, key=lambda x: (not x.falls_short, x.least, x.speed_up))


def _row(result):
    return {
        "call": result.call,
        "input": result.input,
        "size": SIZES[result.large],
        "ours": tables.duration(result.ours),
        "against": result.peer,
        "its time": tables.duration(result.theirs),
        "speed-up": f"{result.speed_up:.2g}x"
        if result.speed_up < 0.1
        else tables.ratio(result.speed_up),
    }


def _write(results, short, minutes):
    path = tables.PAGES / "survey.md"
    totals = {
        "rows": len(results),
        "with a peer": sum(not result.least for result in results),
        "slower than it": sum(result.speed_up < 1 for result in short),
        "large, and under twice as fast": sum(result.speed_up >= 1 for result in short),
        "minutes": f"{minutes:.1f}",
    }
    page = tables.with_rows(path.read_text(encoding="utf-8"), "totals", [totals])
    for name, chosen in {
        "short": short,
        "peers": [x for x in results if not x.least and not x.falls_short],
        "least": [x for x in results if x.least],
    }.items():
        page = tables.with_rows(page, name, list(map(_row, chosen)))
    with atomic_file(path, text=True) as file:
        file.write(tables.with_machine(page, "totals", tables.machine()))
