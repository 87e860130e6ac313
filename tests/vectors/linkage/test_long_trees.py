"""Trees of vectors on Dask, and their progress."""

from contextlib import contextmanager

import numpy as np
import pytest
from distributed import get_task_stream
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from tests.vectors.linkage.samples import points
from textflock import linkage_vector
from textflock._vectors.linkage import crew, single
from textflock._vectors.linkage.screening import remainder, trees
from textflock._vectors.neighbours import meetings, scans


@pytest.mark.parametrize(
    ("method", "metric", "form", "tasks"),
    [
        ("ward", "euclidean", np.asarray, 20),
        ("ward", "euclidean", csr_array, 2),
        ("average", "cosine", np.asarray, 20),
        ("average", "euclidean", csr_array, 10),
        ("complete", "cosine", np.asarray, 30),
        ("single", "euclidean", np.asarray, 20),
    ],
)
def test_dask_shares_the_work_and_changes_no_bit(method, metric, form, tasks, client):
    X = form(points("words", 3600) if method != "single" else points("wide", 3600))
    with get_task_stream(client) as stream:
        tree = linkage_vector(X, method, metric, client=client.scheduler.address)
    assert len(stream.data) >= tasks
    assert_array_equal(tree, linkage_vector(X, method, metric))


@pytest.mark.parametrize(
    ("job", "form", "labels"),
    [
        (("ward",), np.asarray, {"Finding neighbours", "Merging"}),
        (("complete",), np.asarray, {"Finding neighbours", "Measuring clusters"}),
        (("single",), np.asarray, {"Finding neighbours"}),
        (("single",), csr_array, {"Spanning tree"}),
        (("single", "minkowski", 3), np.asarray, {"Spanning tree"}),
        (("median",), np.asarray, {"Merging"}),
    ],
)
def test_bars_fill_and_never_overflow(job, form, labels, monkeypatch):
    filled = set()

    @contextmanager
    def progress(label, total):
        steps = []
        yield steps.append
        assert sum(steps) <= total
        if sum(steps) > total / 2:
            filled.add(label)

    for module in (crew, single, remainder, meetings, scans, trees):
        monkeypatch.setattr(module, "progress", progress)
    linkage_vector(form(points("wide", 3300)), *job)
    assert labels <= filled


def test_dask_changes_no_tie_in_a_small_tree(client):
    X = np.random.default_rng(0).integers(5, size=(200, 3))
    assert_array_equal(linkage_vector(X, "ward", client=client), linkage_vector(X, "ward"))
