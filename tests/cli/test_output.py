"""JSON, the record of a run, and what failures leave in the folder."""

import errno
import os
import shlex
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from tests.cli.running import MEMORIES, TICKETS, run, strict, write_table
from textflock import cluster_domains, read_domains
from textflock._cli import main, output
from textflock._core.files.strict_json import to_json


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_numbers_that_json_lacks_become_null():
    value = {
        "a": np.array([[np.nan, 1]], np.float32),
        "b": (-np.inf, np.int8(2), np.float32("inf")),
    }
    assert to_json(value) == '{"a":[[null,1.0]],"b":[null,2,null]}'


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(
    "arguments",
    [("domains", MEMORIES, "-k", "auto", "--seed", 3, "--top", 0), ("texts", TICKETS, "-k", 1)],
)
def test_the_recorded_command_repeats_the_run_to_the_byte(arguments, tmp_path):
    printed = run(*arguments, "--json", "--out", tmp_path / "a b").stdout
    found, first = strict(printed), contents(tmp_path / "a b")
    assert (found["format"], found["version"]) == (f"textflock {arguments[0]}", 1)
    assert found == strict(first["results.json"])
    assert found["run"]["files"] == sorted(first)
    if os.name != "nt":
        run(*shlex.split(found["run"]["command"])[1:])
        assert contents(tmp_path / "a b") == first


def test_export_and_route_print_json_too(tmp_path):
    exported = strict(run("export", MEMORIES, "-k", 3, "--out", tmp_path, "--json").stdout)
    routed = strict(run("route", tmp_path, MEMORIES, "--json").stdout)
    assert (exported["format"], routed["format"]) == ("textflock export", "textflock route")
    homes = {name: one["cluster"] for one in exported["clusters"] for name in one["domains"]}
    assert {one["name"]: one["cluster"] for one in routed["documents"]} == homes


def test_domains_json_equals_the_library():
    found = strict(run("domains", MEMORIES, "-k", 1, "--json").stdout)
    tree, given = cluster_domains(read_domains(MEMORIES)), found["trees"]["continuation"]
    assert found["domains"] == tree.names
    assert given["merges"] == tree.merges.tolist()
    assert given["silhouettes"] == [None, *tree.silhouettes()[1:]]
    assert given["silhouette"] is None
    assert found["run"]["settings"]["distance"] == "continuation"


def test_the_record_has_the_warnings_and_follows_the_input(tmp_path):
    def record(*lines):
        path = write_table(tmp_path / "in.csv", ["id", "text"], enumerate(lines))
        return strict(run("texts", path, "-k", 2, "--json").stdout)["run"]

    first = record("cats purr", "dogs bark", "the")
    assert any("1 of 3 texts are empty" in warning for warning in first["warnings"])
    assert record("cats purr", "dogs bark", "the")["input_sha256"] == first["input_sha256"]
    assert record("cats", "purr dogs bark", "the")["input_sha256"] != first["input_sha256"]


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("step", range(10))
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failure_at_any_file_leaves_the_earlier_run_whole(tmp_path, monkeypatch, step, fault):
    run("domains", MEMORIES, "-k", 2, "--out", tmp_path)
    before, steps = contents(tmp_path), iter(range(10))
    assert len(before) == 7

    def fsync(descriptor):
        if next(steps) == step:
            raise fault

    monkeypatch.setattr(os, "fsync", fsync)
    full = isinstance(fault, OSError)
    result = run("domains", MEMORIES, "-k", 3, "--out", tmp_path, code=1 if full else 130)
    assert contents(tmp_path) == before
    assert ".textflock" not in result.stderr
    assert ("k = 3" in result.stdout) == full


@pytest.mark.usefixtures("no_figures")
def test_input_is_spared_and_leftovers_are_named(tmp_path):
    run("domains", MEMORIES, "--distance", "tfidf", "--out", tmp_path)
    assert "still holds tfidf.tree from" in run("domains", MEMORIES, "--out", tmp_path).stderr
    (tmp_path / "labels.csv").write_text("text\ncats purr\ndogs bark\n")
    before = contents(tmp_path)
    refused = run("texts", tmp_path / "labels.csv", "-k", 2, "--out", tmp_path, code=1)
    assert "would replace the input" in refused.stderr
    assert contents(tmp_path) == before


def test_the_report_needs_no_matplotlib(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert 'pip install ".[plot]"' in run("domains", MEMORIES, "--out", tmp_path).stderr
    assert (tmp_path / output._REPORT).exists()


def test_a_terminal_without_the_script_gets_escapes(tmp_path):
    rows = [("法律", "court", "corte"), ("b", "cat", "gatto")]
    path = write_table(tmp_path / "in.csv", ["domain", "source", "target"], rows)
    result = CliRunner(charset="cp1252").invoke(main, ["domains", str(path)])
    assert "\\u6cd5\\u5f8b" in result.stdout
