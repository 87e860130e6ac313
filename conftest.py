"""Fixtures shared by tests/ and benchmarks/."""

import _warnings
import gc
import os
import random
import signal
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pytest

from tests.processor import FAMILY_SETS, INSTRUCTION_SETS

DATA = Path(os.environ.get("TEXTFLOCK_DATA", Path(__file__).parent.parent / "shared" / "data"))
NO_DATA = "the corpora are not here: point TEXTFLOCK_DATA at them"


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, which are other people's and so not part of the project."""
    if not DATA.is_dir():
        pytest.skip(NO_DATA)
    return DATA


@pytest.fixture(scope="session")
def model_hub():
    """Skips a test unless all-MiniLM-L6-v2 is in the Hub's cache or can be fetched."""
    hub = pytest.importorskip("huggingface_hub")
    try:
        hub.hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "config.json")
    except Exception as error:  # the type depends on the Hub client's HTTP library
        pytest.skip(f"the model hub cannot be reached ({type(error).__name__})")


@pytest.fixture(params=INSTRUCTION_SETS)
def simd(request, monkeypatch):
    """Runs a test on each instruction set that the processor has."""
    monkeypatch.setenv("TEXTFLOCK_SIMD", request.param)
    return request.param


@pytest.fixture(autouse=True)
def _no_gc_callbacks(request):
    """Hypothesis leaves one behind, and Python drops a Ctrl-C that lands inside it."""
    aside = [] if request.node.get_closest_marker("hypothesis") else gc.callbacks[:]
    del gc.callbacks[: len(aside)]
    yield
    gc.callbacks[:0] = aside


@pytest.fixture(autouse=True)
def _no_collections_under_ctrl_c(request):
    """Python also drops one that lands in the finalizer of an earlier test's garbage."""
    if "ctrl_c" in request.node.name:
        gc.disable()
    yield
    gc.enable()


@pytest.fixture(autouse=True)
def _no_lock_left_on_warnings():
    """Python 3.14 keeps it if Ctrl-C lands inside `catch_warnings`. Other threads then hang."""
    yield
    with suppress(AttributeError, RuntimeError):  # no such lock, or it is no longer ours
        while True:
            _warnings._release_lock()


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips",
        action="store_true",
        help="fail any test that skips, unless it lacks corpora that really are absent",
    )
    parser.addoption("--only", default="", help="limit the survey to calls that match this pattern")
    parser.addoption("--long", action="store_true", help="also run what is marked `long`")
    parser.addoption(
        "--cases", type=int, help="run at most so many cases of each test, as under an emulator"
    )
    parser.addoption(
        "--write-tables", action="store_true", help="let benchmarks rewrite docs/benchmarks/"
    )


def pytest_configure():
    # A shell's background jobs ignore Ctrl-C, and a test of it would then never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_terminal_summary(terminalreporter):
    if lacking := FAMILY_SETS[len(INSTRUCTION_SETS) :]:
        terminalreporter.write_line(f"not tested, as this processor lacks it: {', '.join(lacking)}")


def sample_of(items, most):
    cases = defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    for name, own in cases.items():
        yield from random.Random(name).sample(own, min(most, len(own)))


@pytest.hookimpl(trylast=True)  # after -k and -m
def pytest_collection_modifyitems(config, items):
    kept = [i for i in items if config.getoption("--long") or not i.get_closest_marker("long")]
    kept = set(sample_of(kept, most) if (most := config.getoption("--cases")) else kept)
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if item.config.getoption("--no-skips") and report.skipped:
        reason = str(report.longrepr)
        if DATA.is_dir() or NO_DATA not in reason:
            report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if collector.config.getoption("--no-skips") and report.skipped:
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr}"
    return report
