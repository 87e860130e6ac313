import inspect
import json
import pkgutil
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from tests.texts.planted import classes, planted
from textflock import _render, cluster_domains, cluster_texts, hold_out, read_domains
from textflock._cli import output
from textflock._core.execution import threads
from textflock._readers.texts import read_texts


@pytest.fixture(autouse=True)
def own_error_state():
    """An interrupt that lands as NumPy enters or leaves an `errstate` leaves that one in force."""
    with np.errstate():
        yield


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Notes of embedding models' folders stay out of the user's cache, and no vector is kept."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ASSETS_CACHE", str(tmp_path_factory.mktemp("assets")))
        patch.setenv("TEXTFLOCK_CACHE", "off")
        yield


@pytest.fixture(scope="session")
def memories_path():
    return Path(__file__).parents[1] / "examples" / "memories.tsv"


@pytest.fixture(scope="session")
def memories(memories_path):
    return read_domains(memories_path)


@pytest.fixture(scope="session")
def split(memories):
    return hold_out(memories, every=3)


@pytest.fixture(scope="session")
def tree(split):
    return cluster_domains(split[0])


@pytest.fixture(scope="session")
def real_slice(data):
    """Reads a named slice of the real memories, and splits it as the benchmarks do."""
    everything = read_domains(data / "memories" / "en-it.tsv.xz")

    def read(name):
        names = (data / "memories" / f"{name}.txt").read_text().splitlines()
        return hold_out({name: everything[name] for name in sorted(names)}, every=10)

    return read


@pytest.fixture(scope="session")
def mt():
    pytest.importorskip("sacrebleu")
    pytest.importorskip("thot")


@pytest.fixture(scope="session")
def reference(data):
    """Values computed with KenLM's own lmplz and query."""
    return json.loads((data / "reference" / "en-it-12.json").read_text())


@pytest.fixture(scope="session")
def twelve(data, reference):
    return read_domains(data / "memories" / "en-it.tsv.xz", only=reference["names"])


@pytest.fixture(scope="session")
def tickets_path():
    return Path(__file__).parents[1] / "examples" / "tickets.tsv"


@pytest.fixture(scope="session")
def tickets(tickets_path):
    return read_texts(tickets_path, need_labels=True)


@pytest.fixture(scope="session")
def twelve_topics():
    return cluster_texts(planted(classes(480)), 12, random_state=0)


@pytest.fixture
def no_figures(monkeypatch):
    """Saves the time that PNG files take."""
    for module in pkgutil.iter_modules(_render.__path__, "textflock._render."):
        import_module(module.name)
    for outcome in output.ReportedOutcome.__subclasses__():
        monkeypatch.setattr(outcome, "draw", lambda self, folder: None)


@pytest.fixture
def threaded(monkeypatch):
    """`with threaded("f"):` fails unless the block starts threads, and from a function f if named.

    Small input runs on one thread whatever `n_jobs` is, and would prove nothing about threads.
    """
    callers, start = [], threads._Helpers.start

    def note_and_start(self, count):
        callers.append(inspect.currentframe().f_back.f_back.f_code.co_name)
        start(self, count)

    @contextmanager
    def block(*functions):
        callers.clear()
        yield
        assert callers, "no thread was started"
        assert set(functions) <= set(callers)

    monkeypatch.setattr(threads._Helpers, "start", note_and_start)
    return block


@pytest.fixture(scope="module")
def client():
    import dask
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        # By default a killed worker is dropped for good unless it is back in 15 s.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10 minutes"}),
        LocalCluster(host="127.0.0.1", **options) as local,
        Client(local) as connection,
    ):
        yield connection
