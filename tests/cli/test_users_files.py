"""No command replaces a file that it read, reads its own output, or leaves anything behind."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.cli.running import MEMORIES, TICKETS, run
from textflock import read_domains

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, tree):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    shutil.copy(MEMORIES, "memories.tsv")
    shutil.copy(TICKETS, "tickets.tsv")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(command, path):
    before = snapshot()
    assert f"would replace the input {path}:" in run(*command.split(), code=1).stderr
    assert snapshot() == before


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        ("evaluate data", "domains.csv", "memories"),
        ("domains data", "clusters.csv", "memories"),
        ("texts data -k 2", "labels.csv", "tickets"),
        ("compare data --runs 1 --methods kmeans", "runs.csv", "tickets"),
        ("evaluate memories.tsv --test {}", "curves.csv", "memories"),
        ("evaluate memories.tsv --grouping {}", "domains.csv", "grouping"),
        ("domains memories.tsv --only {}", "assignments.csv", "names"),
        ("evaluate memories.tsv --tree {} --distance delta", "delta.tree", "tree"),
    ],
)
def test_no_input_is_replaced(command, name, content, memories, tree):
    path = Path("data", name)
    if content == "tree":
        tree.save(path)
    elif content == "grouping":
        path.write_text("domain,cluster\n" + "".join(f"{n},{len(n) % 2}\n" for n in memories))
    elif content == "names":
        path.write_text("\n".join(memories))
    else:
        shutil.copy(f"{content}.tsv", path)
    refused(f"{command.format(path)} --out data", path)


@pytest.mark.skipif(os.name != "posix", reason="needs links")
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_nor_is_one_that_an_output_links_to(link):
    np.save("vectors.npy", np.random.default_rng(0).random((80, 3)))
    for name in ("tickets.tsv", "vectors.npy"):
        link(Path(name).absolute(), "data/labels.csv")
        refused("texts tickets.tsv -k 2 --embeddings vectors.npy --out data", name)
        os.unlink("data/labels.csv")


def test_an_export_does_not_replace_the_text_that_it_was_made_from():
    run("export", "memories.tsv", "-k", 3, "--out", "data")
    refused("export data -k 2 --out data", Path("data/cluster-0.source"))


@pytest.mark.parametrize("out", ["data", "data/results", "data/deep/er"])
@pytest.mark.parametrize("command", ["texts -k 2", "domains -k 2", "evaluate -k 2", "export -k 2"])
def test_a_second_run_does_not_read_the_first(command, out):
    shutil.copy("tickets.tsv" if "texts" in command else "memories.tsv", "data")
    out += "/export" * (command.startswith("export") and out == "data")
    first = run(*command.split(), "data", "--out", out, "--json").stdout, snapshot()
    assert (run(*command.split(), "data", "--out", out, "--json").stdout, snapshot()) == first


def test_results_that_later_runs_did_not_write_are_still_no_input(memories):
    shutil.copy("memories.tsv", "data")
    for options in (["-k", "auto", "--split", 2], [], []):
        run("domains", "data", *options, "--out", "data/results")
    assert Path("data/results/parts.csv").exists()
    with pytest.warns(UserWarning, match="written by an earlier run"):
        assert read_domains("data") == read_domains("data/results/parts.csv") == memories


def test_an_export_is_no_part_of_the_corpus_around_it(memories):
    shutil.copy("memories.tsv", "data")
    run("export", "data", "-k", 2, "--out", "data/export")
    Path("data/export/cluster-mine.csv").write_text("source,target\na,b\n")
    with pytest.warns(UserWarning, match=r"skipped 10 files \(written by an earlier run\)"):
        assert read_domains("data") == memories | {"export/cluster-mine": [("a", "b")]}


def test_a_table_that_the_first_release_listed_may_be_the_users():
    """Its results.json has no checksums, and it could write over its input."""
    Path("data/results.json").write_text(
        '{"format":"textflock evaluate","run":{"files":["domains.csv","results.json"]}}'
    )
    shutil.copy("memories.tsv", "data/domains.csv")
    refused("evaluate data --out data", Path("data/domains.csv"))
    assert "may be an earlier run's result" in run("domains", "data").stderr


def test_a_result_that_the_user_changed_is_theirs():
    run("evaluate", "memories.tsv", "--out", "data")
    shutil.copy("memories.tsv", "data/domains.csv")
    refused("evaluate data --out data", Path("data/domains.csv"))


def test_parts_that_the_user_changed_are_theirs():
    shutil.copy("memories.tsv", "data")
    run(*(command := "domains data --split 2 --out data").split())
    with Path("data/parts.jsonl").open("a") as file:
        file.write('{"domain": "mine", "source": "a", "target": "b"}\n')
    refused(command, Path("data/parts.jsonl"))


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_the_engine_and_removes_its_copy_of_the_text(name):
    Path("engine.py").write_text(
        "import os, time\nos.symlink(str(os.getpid()), 'started')\ntime.sleep(600)"
    )
    arguments = ["evaluate", "memories.tsv", "--engine", f"'{sys.executable}' engine.py"]
    with subprocess.Popen(
        [sys.executable, "-m", "textflock", *arguments],
        env=os.environ | {"TMPDIR": os.path.abspath("data")},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # we may be under nohup
    ) as command:
        while command.poll() is None and not os.path.lexists("started"):
            time.sleep(0.02)
        assert list(Path("data").glob("*/0.source"))
        command.send_signal(signal.Signals[name])
    assert command.returncode == 128 + signal.Signals[name]
    assert not psutil.pid_exists(int(os.readlink("started")))
    assert os.listdir("data") == []
