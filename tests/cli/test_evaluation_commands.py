import json
import shlex
import sys

import pytest

from tests.cli.running import read_table, run
from textflock import Router, evaluate
from textflock._core.files.spreadsheets import write_csv
from textflock._domains.evaluation.recommending import spread_cuts


def write_memories(path, domains):
    listed = ((name, *pair) for name, pairs in domains.items() for pair in pairs)
    write_csv(path, ["domain", "source", "target"], listed)
    return path


def test_one_command_draws_the_papers_figures(mt, memories_path, split, tree, tmp_path):
    pytest.importorskip("matplotlib")
    options = "--paper", "--bleu", "--refined", "--test-every", 3, "--out", tmp_path
    shown = run("evaluate", memories_path, *options).stdout
    expected = evaluate(tree, *split)
    curves = read_table(tmp_path / "curves.csv")
    titles = ["delta", "perplexity", tree.settings["distance"], "refined"]
    assert [row["grouping"] for row in curves] == [title for title in titles for _ in range(9)]
    for measure in ("perplexity", "mixture_perplexity"):
        found = [float(row[measure]) for row in curves[18:27]]
        assert found == pytest.approx(getattr(expected, measure))
    assert all(0 < float(row["bleu"]) < float(row["chrf"]) for row in curves)
    assert len(read_table(tmp_path / "domains.csv")) == 4 * 9 * 9
    for name in ("figure-4-delta", "figure-5-perplexity", "curves"):
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert f"mixture perplexity within 2%: {expected.smallest_k('mixture_perplexity')}" in shown
    assert "small domains that merged gained" in shown
    assert "tok:13a" in shown


def test_given_test_text_trees_groupings_and_engines(mt, split, tree, tmp_path):
    train = write_memories(tmp_path / "train.csv", split[0])
    test = write_memories(tmp_path / "test.csv", split[1])
    tree.save(tmp_path / "t.tree")
    write_csv(tmp_path / "g.csv", ["domain", "cluster"], zip(tree.names, tree.cut(3), strict=True))
    engine = shlex.join([sys.executable, "-c", "import sys; sys.stdout.write(sys.stdin.read())"])
    given = "--tree", tmp_path / "t.tree", "--grouping", tmp_path / "g.csv", "--engine", engine
    result = run("evaluate", train, "--test", test, *given, "-k", "2-3,5", "--out", tmp_path)
    assert "has seen the test" not in result.stderr
    curves = read_table(tmp_path / "curves.csv")
    assert [row["k"] for row in curves] == ["2", "3", "5", "3"]
    expected = evaluate(tree, *split, n_clusters=[2, 3, 5, 3]).perplexity
    assert [float(row["perplexity"]) for row in curves] == pytest.approx(expected)
    assert "has seen the test" in run("evaluate", train, *given[:2]).stderr


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["-k", "0-3"], 1, "numbers from 1 to 9"),
        (["-k", "five"], 1, "not 'five'"),
        (["--test-every", "11"], 1, "too small"),
        (["--test-every", "2", "--test-share", ".2"], 1, "only one of"),
        (["--engine", "./no-such-engine"], 1, "not a program"),
    ],
)
def test_mistakes_get_a_message(memories_path, options, code, message):
    assert message in run("evaluate", memories_path, *options, code=code).stderr


@pytest.mark.parametrize("n", [201, 2150, 10**5])
def test_large_trees_get_fifty_cuts(n):
    sizes = spread_cuts(n)
    assert (len(set(sizes)), sizes[0], sizes[-1]) == (50, 1, n)


def test_export_takes_a_number_a_tree_or_a_table(memories, tree, tmp_path):
    memories = {("=" + name if name == "shop/returns" else name): p for name, p in memories.items()}
    path = tmp_path / "m.tsv"
    lines = [f"{name}\t{s}\t{t}\n" for name, pairs in memories.items() for s, t in pairs]
    path.write_text("".join(["domain\tsource\ttarget\n", *lines]), encoding="utf-8")
    run("domains", path, "-k", 3, "--out", tmp_path)
    [saved] = tmp_path.glob("*.tree")
    for given in (
        ["-k", 3],
        ["--tree", saved, "-k", 3],
        ["--grouping", tmp_path / "assignments.csv"],
    ):
        assert "cluster-2.arpa" in run("export", path, *given, "--out", tmp_path / "g").stdout
        shop = Router(tmp_path / "g").clusters[0].domains
        assert shop == ["=shop/returns", "shop/checkout", "shop/shipping"]
    assert "give -k" in run("export", path, "--out", tmp_path / "g", code=2).stderr
    assert "no part of an export" in run("export", path, "-k", 2, "--out", tmp_path, code=1).stderr
    wrong = "--grouping", tmp_path / "assignments.csv", "--grouping-column", "nope"
    assert "refined" in run("export", path, *wrong, "--out", tmp_path / "g", code=1).stderr


def test_route_explains_a_cluster_that_does_not_lead_the_mixture(
    memories_path, tmp_path, monkeypatch
):
    run("export", memories_path, "-k", 3, "--out", tmp_path)
    command = "route", tmp_path, memories_path.with_name("leaflet.txt")
    assert "Alone" not in run(*command).stdout
    monkeypatch.setattr("textflock._domains.export.router._Evidence.likeliest", lambda *_: 2)
    assert "cluster 2\n  Alone, that cluster's model predicts it best" in run(*command).stdout


def test_route_weighs_documents_and_places_memories(memories_path, tmp_path):
    run("export", memories_path, "-k", 3, "--out", tmp_path / "g")
    (tmp_path / "leaflet.txt").write_text("Take two tablets.\nKeep the syrup cool.\n")
    (tmp_path / "noise.txt").write_text("zzz\n")
    files = tmp_path / "leaflet.txt", tmp_path / "noise.txt"
    shown = run("route", tmp_path / "g", *files).stdout
    assert "leaflet: belongs in cluster 0" in shown
    assert "noise: matches no cluster" in shown
    leaflet, noise = json.loads(run("route", tmp_path / "g", *files, "--json").stdout)["documents"]
    expected = Router(tmp_path / "g").distribution(files[0].read_text())
    assert {w["cluster"]: w["weight"] for w in leaflet["weights"]} == pytest.approx(expected)
    mixture = Router(tmp_path / "g").mixture(files[0].read_text().splitlines())
    assert {w["cluster"]: w["weight"] for w in leaflet["mixture"]["weights"]} == mixture.weights
    assert leaflet["novelty"] == mixture.novelty < 1 < noise.pop("novelty")
    assert noise.pop("mixture") == {"weights": [], "background": 1}
    assert noise == {"name": "noise", "cluster": None, "weights": []}
    assert "like no cluster" in shown
    assert (
        "shop/returns: belongs in cluster 1" in run("route", tmp_path / "g", memories_path).stdout
    )
    assert "not an exported grouping" in run("route", tmp_path, files[0], code=1).stderr
