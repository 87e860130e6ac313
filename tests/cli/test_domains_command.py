import csv
import lzma
from pathlib import Path

import numpy as np
import pytest

from tests.cli import running
from tests.domains import plain
from textflock import DomainTree, NgramModel, cluster_domains, read_domains
from textflock._cli import main

SAMPLE = Path(__file__).parents[2] / "examples" / "memories.tsv"
TOPICS = ["0", "0", "0", "1", "1", "1", "2", "2", "2"]


def run(*arguments):
    return running.runner().invoke(main, ["domains", *map(str, arguments)], catch_exceptions=False)


def columns(path):
    with path.open(encoding="utf-8", newline="") as file:
        return {column[0]: list(column[1:]) for column in zip(*csv.reader(file), strict=True)}


def write_folder(folder, domains):
    folder.mkdir()
    for name, lines in domains.items():
        (folder / f"{name}.txt").write_text("\n".join(lines))
    return folder


def test_the_papers_five_methods_run_side_by_side(tmp_path):
    result = run(SAMPLE, "--paper", "-k", 3, "--out", tmp_path)
    assert "health/cream, health/syrup, health/tablets" in result.stdout
    assigned = columns(tmp_path / "assignments.csv")
    methods = ["perplexity", "delta", "perplexity-single", "perplexity-complete", "context"]
    assert list(assigned) == ["domain", *methods, "refined"]
    assert assigned["perplexity"] == assigned["refined"] == TOPICS
    for method in methods:
        expected = cluster_domains(read_domains(SAMPLE), *method.split("-"))
        saved = DomainTree.load(tmp_path / f"{method}.tree")
        np.testing.assert_array_equal(saved.merges, expected.merges)
        curve = columns(tmp_path / "silhouettes.csv")[method]
        assert curve == ["", *map(str, expected.silhouettes()[1:].tolist())]
    assert len(list(tmp_path.glob("figure-[123]-*.png"))) == 3


def test_only_selects_from_a_compressed_table(tmp_path):
    (tmp_path / "m.tsv.xz").write_bytes(lzma.compress(SAMPLE.read_bytes()))
    (tmp_path / "names").write_text("shop/returns\nhealth/cream\n")
    result = run(tmp_path / "m.tsv.xz", "--only", tmp_path / "names", "-k", 1)
    assert "2 domains, 20 segments" in result.stdout
    assert "nan" not in result.stdout


def test_auto_reports_its_choice(tmp_path):
    assert "Chose k = 3" in run(SAMPLE, "-k", "auto", "--out", tmp_path).stdout
    assert columns(tmp_path / "assignments.csv")["refined"] == TOPICS


def test_large_trees_are_folded_and_summarised(tmp_path):
    folder = write_folder(tmp_path / "in", plain.random_domains(0, 150, 60, 5))
    result = run(folder, "-k", 40, "--no-refine", "--out", tmp_path / "out")
    assert "and 15 smaller clusters" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 100
    assert list(columns(tmp_path / "out" / "assignments.csv")) == ["domain", "continuation"]


def test_parts_are_clustered_and_written(tmp_path):
    cats, laws = ["cats purr softly", "softly cats nap"] * 40, ["courts rule", "rule of law"] * 40
    folder = write_folder(tmp_path / "in", {"both": cats + laws, "cats": cats, "laws": laws})
    run(folder, "--split", 2, "-k", 2, "--out", tmp_path / "out")
    assigned = columns(tmp_path / "out" / "assignments.csv")
    assert assigned["domain"] == ["both#1", "both#2", "cats", "laws"]
    assert assigned["refined"] == ["0", "1", "0", "1"]
    assert columns(tmp_path / "out" / "parts.csv")["target"] == (cats + laws) * 2


def test_parts_are_exported_with_their_text_unchanged(tmp_path):
    flags = ["--quiet hides all", "'-q' hides all", "=quiet hides"] * 30
    laws = ["courts rule", "rule of law"] * 45
    folder = write_folder(tmp_path / "in", {"both": flags + laws, "flags": flags, "laws": laws})
    out, export = tmp_path / "out", tmp_path / "export"
    run(folder, "--split", 2, "-k", 2, "--out", out)
    options = "--grouping", out, "--out", export
    for memories in (out / "parts.jsonl", out / "parts.csv", folder):
        running.run("export", memories, *options)
        assert next(export.glob("cluster-0.t*")).read_text().splitlines() == flags * 2
    (only := tmp_path / "only.txt").write_text("flags\nlaws\n")
    some = running.run("export", out / "parts.jsonl", "--only", only, *options, code=1)
    assert "'both#1' that is not in the training text" in some.stderr
    assert f"no file to read in {out}\n" in running.run("export", out, *options, code=1).stderr
    (out / "parts.jsonl").unlink()
    assert "give the parts.jsonl that" in running.run("export", folder, *options, code=1).stderr


@pytest.mark.filterwarnings("ignore:the text is too small")
def test_own_models_are_found_by_name(tmp_path):
    pytest.importorskip("kenlm")
    domains = plain.random_domains(0, 3)
    folder = write_folder(tmp_path / "in", domains)
    for name, lines in domains.items():
        NgramModel.fit(lines).to_arpa(tmp_path / f"{name}.arpa")
    arguments = [folder, "--distance=perplexity", "--linkage=single", "--models", tmp_path]
    result = run(*arguments)
    assert result.exit_code == 0
    assert "may not share a vocabulary size" in result.stderr
    (tmp_path / "d1.arpa").write_text("not a model")
    assert "d1.arpa is not a KenLM model" in run(*arguments).stderr


def test_names_stay_text(tmp_path):
    names = ["=1+1", "$\\frac{$", "\x1b[31mred", "../up"]
    rows = "".join(f"{name}\tword {i}\tparola {i}\n" for i, name in enumerate(names))
    (tmp_path / "in.tsv").write_text("domain\tsource\ttarget\n" + rows)
    result = run(tmp_path / "in.tsv", "-k", 2, "--out", tmp_path / "out")
    assert "\\x1b[31mred" in result.stdout
    assert "'=1+1" in columns(tmp_path / "out" / "assignments.csv")["domain"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.tsv", "out"]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (None, [], "in.tsv"),
        ("", [], "in.tsv"),
        ("a\tx\ty\n", [], "only 'a'"),
        ("a\tx\ty\nb\tx\t\n", [], "'b'"),
        ("a\tx\ty\nb\tx\tz\n", ["-k", "3"], "from 1 to 2"),
        ("a\tx\ty\nb\tx\tz\n", ["--distance", "cosine"], "'cosine' is not one of"),
        ("a\tx\ty\nb\tx\tz\n", ["--paper", "--linkage", "ward"], "--paper takes neither"),
    ],
)
def test_bad_input_gets_a_short_error(tmp_path, table, options, message):
    if table is not None:
        (tmp_path / "in.tsv").write_text("domain\tsource\ttarget\n" + table)
    result = run(tmp_path / "in.tsv", *options)
    assert result.exit_code != 0
    assert message in result.stderr
    assert len(result.stderr.splitlines()) <= 4
