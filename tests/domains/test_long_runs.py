"""Checkpoints, Dask, Ctrl-C and fork, with real processes and real signals."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from distributed import get_task_stream

from tests.domains import plain
from textflock import cluster_domains, domain_distances
from textflock._core.execution import cluster
from textflock._core.execution.cluster import map_on_cluster
from textflock._domains import clustering, corpus
from textflock._domains.analysis import analyse_domains
from textflock._domains.distances.sparse import SparseDistance
from textflock._domains.recipe import DISTANCES, PAPER_METHODS, Recipe

ROOT = Path(__file__).parents[2]
DOMAINS = plain.random_domains(0, 12, 40)

# Saves after every step, and dies just before or just after its nth save takes effect.
KILLED_RUN = """
import os, signal, sys
from tests.domains import plain
from textflock import cluster_domains
from textflock._domains import checkpoint, first_matrix

checkpoint._LEAST_SECONDS = checkpoint._WORK_PER_SAVE = first_matrix._THREAD_BLOCK_SECONDS = 0
distance, path, saves = sys.argv[1], sys.argv[2], [int(sys.argv[3])]
replace = os.replace

def dying_replace(*paths):
    saves[0] -= 1
    if saves[0] or int(sys.argv[3]) % 2:
        replace(*paths)
    if not saves[0]:
        os.kill(os.getpid(), signal.SIGKILL)

os.replace = dying_replace
cluster_domains(plain.random_domains(0, 12, 40), distance, checkpoint=path, top=3)
"""


def assert_same_tree(tree, expected):
    np.testing.assert_array_equal(tree.distances, expected.distances)
    np.testing.assert_array_equal(tree.merges, expected.merges)


@pytest.mark.parametrize("distance", DISTANCES)
def test_a_run_killed_in_either_stage_resumes_to_the_same_tree(tmp_path, distance):
    path = tmp_path / "state"
    stages = []
    for saves in (4, 11, 3):
        command = [sys.executable, "-c", KILLED_RUN, distance, path, str(saves)]
        assert subprocess.run(command, cwd=ROOT, check=False).returncode == -signal.SIGKILL
        with np.load(path) as state:
            stages.append((bool(state["rows_done"].all()), len(state["merges"])))
    assert not stages[0][0]
    assert 0 < stages[1][1] == stages[2][1] - 3
    expected = cluster_domains(DOMAINS, distance, top=3)
    for _ in range(2):  # the second run finds the work done
        assert_same_tree(cluster_domains(DOMAINS, distance, checkpoint=path, top=3), expected)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"domains": {**DOMAINS, "d3": [*DOMAINS["d3"], "w1"]}}, "input"),
        ({"domains": dict(reversed(DOMAINS.items()))}, "input"),
        ({"distance": "perplexity"}, "distance"),
        ({"linkage": "single"}, "linkage"),
        ({"order": 2}, "order"),
    ],
)
def test_a_checkpoint_of_another_run_is_refused_and_kept(tmp_path, change, named):
    run = {"domains": DOMAINS, "distance": "delta", "checkpoint": tmp_path / "state"}
    cluster_domains(**run)
    before = (tmp_path / "state").read_bytes()
    with pytest.raises(ValueError, match=f"made with other {named}:"):
        cluster_domains(**run | change)
    assert (tmp_path / "state").read_bytes() == before


def forbid_first_rows(monkeypatch):
    """In this process alone. Dask's workers are others."""
    monkeypatch.setattr(SparseDistance, "first_row", lambda *_: pytest.fail("a row was computed"))


@pytest.mark.parametrize("distance", ["context", "perplexity", "tfidf"])
def test_one_checkpoint_serves_the_matrix_and_then_the_trees(distance, tmp_path, monkeypatch):
    run, saved = (
        {"domains": DOMAINS, "distance": distance, "top": 3},
        {"checkpoint": tmp_path / "s"},
    )
    trees = {name: cluster_domains(**run, linkage=name) for name in ("ward", "single", "refit")}
    domain_distances(**run, **saved)
    np.testing.assert_array_equal(trees["ward"].distances, trees["single"].distances)
    forbid_first_rows(monkeypatch)
    for name in (*trees, "refit"):
        assert_same_tree(cluster_domains(**run, **saved, linkage=name), trees[name])
        np.testing.assert_array_equal(domain_distances(**run, **saved), trees[name].distances)


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_two_runs_on_one_checkpoint_both_finish(step, tmp_path, monkeypatch):
    def run():
        return cluster_domains(DOMAINS, checkpoint=tmp_path / "state")

    def second_run_starts(*arguments):  # while the first is saving
        monkeypatch.undo()
        trees.append(run())
        getattr(os, step)(*arguments)

    trees = []
    monkeypatch.setattr(os, step, second_run_starts)
    trees.append(run())
    assert_same_tree(*trees)
    assert os.listdir(tmp_path) == ["state"]


def test_the_papers_five_trees_count_once_and_share_their_matrix(monkeypatch):
    expected = [cluster_domains(DOMAINS, *pair) for pair in PAPER_METHODS]
    counting = Mock(wraps=corpus.CountedCorpora)
    filling = Mock(wraps=clustering.fill_lower)
    monkeypatch.setattr(corpus, "CountedCorpora", counting)
    monkeypatch.setattr(clustering, "fill_lower", filling)
    trees = clustering.build_trees(corpus.Corpus(DOMAINS), [Recipe(*p) for p in PAPER_METHODS])
    assert (counting.call_count, filling.call_count) == (1, 3)
    for pair in zip(trees.values(), expected, strict=True):
        assert_same_tree(*pair)
        assert pair[0].settings == pair[1].settings


def test_a_tree_and_its_refined_grouping_count_continuations_once(monkeypatch):
    counting = Mock(wraps=corpus.continuation_counts)
    monkeypatch.setattr(corpus, "continuation_counts", counting)
    analyse_domains(DOMAINS, 2)
    assert counting.call_count == 1


@pytest.mark.parametrize("distance", DISTANCES)
def test_dask_does_the_work_and_gives_the_same_bits(client, distance, monkeypatch):
    expected = domain_distances(DOMAINS, distance)
    forbid_first_rows(monkeypatch)
    ours = domain_distances(DOMAINS, distance, client=client.scheduler.address)
    np.testing.assert_array_equal(ours, expected)


def test_dask_shares_ward_on_tfidf_and_the_tree_outlives_its_client(client, monkeypatch):
    monkeypatch.setattr("textflock._domains.recipe._MOST_FOR_MATRIX", 0)
    monkeypatch.setattr("textflock._vectors.linkage.engines._FEW_SPARSE_ROWS", 0)
    expected = cluster_domains(DOMAINS, "tfidf", "ward")
    with get_task_stream(client) as stream:
        tree = cluster_domains(DOMAINS, "tfidf", "ward", client=client.scheduler.address)
    assert stream.data
    assert "distances" not in vars(tree)
    assert_same_tree(tree, expected)


def test_shared_data_reaches_each_worker_once(client):
    def where(shared, item):
        time.sleep(0.02)
        return os.getpid(), shared.setdefault("copy", os.urandom(8))

    found = {result for _, result in map_on_cluster(client, where, {}, range(30))}
    assert len(found) == len({pid for pid, _ in found})


@pytest.mark.parametrize("victims", [1, 2])
def test_killed_workers_change_nothing(client, monkeypatch, victims):
    client.wait_for_workers(2, timeout=300)
    pids = list(client.run(os.getpid).values())[:victims]
    domains = plain.random_domains(1, 60, 40)

    def killing_map(connection, function, shared, items):
        def slowly(*arguments):
            time.sleep(0.03)
            return function(*arguments)

        for done, result in enumerate(map_on_cluster(connection, slowly, shared, items)):
            while done == 3 and pids:
                os.kill(pids.pop(), signal.SIGKILL)
            yield result

    monkeypatch.setattr(cluster, "map_on_cluster", killing_map)
    tree = cluster_domains(domains, "delta", client=client)
    assert not pids
    assert_same_tree(tree, cluster_domains(domains, "delta"))


def test_ctrl_c_ends_a_long_command_and_leaves_no_output(tmp_path):
    rng = np.random.default_rng(0)
    lines = [" ".join(map(str, rng.zipf(1.3, 12))) for _ in range(3000)]
    rows = (f"d{d}\t{lines[i]}\t{lines[i]}\n" for d in range(3000) for i in rng.choice(3000, 40))
    (tmp_path / "in.tsv").write_text("domain\tsource\ttarget\n" + "".join(rows))
    command = [
        sys.executable,
        "-m",
        "textflock",
        "domains",
        "in.tsv",
        "--distance=delta",
        "--out=o",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as run:
        shown = b""
        while b"Distances" not in shown and (more := os.read(run.stderr.fileno(), 99)):
            shown += more
        run.send_signal(signal.SIGINT)
        rest = run.stderr.read()
    assert run.returncode == 130
    assert b"Traceback" not in rest
    assert not list((tmp_path / "o").iterdir())


def merges_of_delta(_=None):
    return cluster_domains(DOMAINS, "delta", n_jobs=2).merges.tolist()


@pytest.mark.unsanitized
@pytest.mark.filterwarnings("ignore:.*fork")
def test_runs_agree_after_fork_and_from_several_threads(threaded):
    with threaded():
        expected = merges_of_delta()
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(merges_of_delta, range(8))) == [expected] * 8
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(merges_of_delta() != expected)
    )
    child.start()
    child.join()
    assert child.exitcode == 0
