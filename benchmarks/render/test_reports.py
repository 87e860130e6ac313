"""How soon report.html opens and answers, in headless Chromium."""

import itertools

import numpy as np
import pytest

from benchmarks.tables import best_time, duration, figure
from tests.cli.running import run
from tests.render.conftest import browser, opened  # noqa: F401
from textflock._readers.texts import read_texts

PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(scope="module", params=["domains", "texts"])
def folder(request, data, tmp_path_factory):
    """All 2,150 memories, or 250,000 synthetic texts that each join two real titles."""
    out = tmp_path_factory.mktemp(request.param)
    if request.param == "domains":
        run("domains", data / "memories" / "en-it.tsv.xz", "--out", out)
        return out
    titles = read_texts(data / "texts" / "stackoverflow.tsv.gz").texts
    pairs = np.random.default_rng(0).integers(len(titles), size=(250_000, 2))
    lines = (f"{titles[i]} {titles[j]}" for i, j in pairs)
    (out / "in.txt").write_text("\n".join(lines), encoding="utf-8")
    run("texts", out / "in.txt", "-k", 20, "--method", "kmeans", "--out", out)
    return out


@pytest.mark.long
def test_opening_and_answering(benchmark, table, opened, folder):  # noqa: F811
    """The answer is to a move of k in the tree, or to a search of the texts."""
    opening = best_time(opened, folder)
    page = opened(folder)
    name, box, typed = "2,150 domains", page.locator("[type=number]"), ["5", "100", "2000"]
    if not box.count():
        name, box = "250,000 synthetic texts", page.locator("[type=search]")
        typed = ["e", "excel macro", "zzz"]
    values = itertools.cycle(typed)
    benchmark.pedantic(lambda: (box.fill(next(values)), page.evaluate(PAINTED)), rounds=9)
    row = {
        "Report on": name,
        "Size": f"{figure((folder / 'report.html').stat().st_size / 1e6)} MB",
        "Opens in": duration(opening),
        "Median answer": duration(benchmark.stats["median"]),
        "Slowest answer": duration(benchmark.stats["max"]),
    }
    table("reports", row)
