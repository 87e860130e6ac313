"""No command replaces a file that it read, reads its own output, or leaves anything behind."""

import json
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

from tests.cli.running import MEMORIES, TICKETS, read_table, run, write_table
from textflock import read_domains
from textflock._readers.texts import read_texts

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
    second = run(*command.split(), "data", "--out", out, "--json").stdout, snapshot()
    fresh, again = '"kept":false,"changed":null', '"kept":true,"changed":false'
    assert second == (first[0].replace(fresh, again), first[1])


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


def kept(command, path, cause):
    before = snapshot()
    assert f"{Path(path)} {cause}" in run(*command.split(), code=1).stderr
    assert snapshot() == before


def edit(path):
    with open(path, "ab") as file:
        file.write(b"\n")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("domains memories.tsv -k 2", "assignments.csv"),
        ("domains memories.tsv -k 2", "report.html"),
        ("domains memories.tsv --split 2", "parts.jsonl"),
        ("texts tickets.tsv -k 2", "clusters.csv"),
        ("texts tickets.tsv -k 2", "topics.model"),
        ("evaluate memories.tsv -k 2", "decision.csv"),
        ("audit memories.tsv", "findings.csv"),
        ("export memories.tsv -k 2", "cluster-0.target"),
    ],
)
def test_no_run_replaces_an_edited_result(command, name):
    run(*(command := f"{command} --out data").split())
    edit(f"data/{name}")
    kept(command, f"data/{name}", "has been edited")
    os.rename(f"data/{name}", "mine")
    run(*command.split())


def test_nor_does_another_command_or_a_later_run():
    run("domains", "memories.tsv", "--distance", "tfidf", "--out", "data")
    edit("data/clusters.csv")
    run("audit", "memories.tsv", "--out", "data")
    kept("texts tickets.tsv -k 2 --out data", "data/clusters.csv", "has been edited")


@pytest.mark.parametrize("name", ["labels.csv", "report.html", "results.json"])
def test_nor_is_a_file_replaced_that_no_run_wrote(name):
    Path("data", name).write_text("{}")
    kept("texts tickets.tsv -k 2 --out data", f"data/{name}", "may be a file of yours")


def test_a_table_without_a_checksum_is_replaced_only_by_its_equal():
    run(*(command := "domains memories.tsv -k 2 --out data").split())
    for _ in range(2):
        results = json.loads(Path("data/results.json").read_text())
        del results["run"]["checksums"]
        Path("data/results.json").write_text(json.dumps(results))
        if _:
            edit("data/firmness.csv")
            kept(command, "data/firmness.csv", "may be a file of yours")
        else:
            run(*command.split())


def test_another_file_without_a_checksum_is_known_by_its_time():
    run(*(command := "texts tickets.tsv -k 2 --out data").split())
    results = json.loads((path := Path("data/results.json")).read_text())
    del results["run"]["checksums"]["topics.model"]
    path.write_text(json.dumps(results))
    os.utime("data/topics.model", (time.time() + 5,) * 2)
    kept(command.replace("2", "3"), "data/topics.model", "may be a file of yours")
    os.utime("data/topics.model", (time.time() - 5,) * 2)
    run(*command.replace("2", "3").split())


def test_an_edit_of_the_json_is_kept_too():
    run(*(command := "audit memories.tsv --out data").split())
    results = json.loads((path := Path("data/results.json")).read_text())
    path.write_text(json.dumps(results | {"note": "mine"}))
    kept(command, "data/results.json", "has been edited")


def test_an_edited_result_is_no_memory(memories):
    shutil.copy("memories.tsv", "data")
    run("domains", "data", "--split", 2, "--out", "data/results")
    edit("data/results/parts.csv")
    with pytest.warns(UserWarning, match="written by an earlier run"):
        assert read_domains("data") == memories


def test_text_that_looks_like_a_formula_is_guarded_and_reads_back_as_it_was():
    texts = ["=cats purr", "'=cats purr", "''-dogs bark", "'dogs bark'", "-5", "@tax law"]
    write_table(Path("in.csv"), ["text"], zip(texts))
    run("texts", "in.csv", "-k", 2, "--out", "data")
    cells = [row["text"] for row in read_table(Path("data/labels.csv"))]
    assert cells == ["'=cats purr", "''=cats purr", "'''-dogs bark", *texts[3:5], "'@tax law"]
    assert read_texts("data/labels.csv").texts == read_texts("data/labels.jsonl").texts == texts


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
