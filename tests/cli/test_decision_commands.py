"""One k and one grouping from `domains`, `evaluate` and `export`; and `select` and `audit`."""

from itertools import cycle

import pytest
from sklearn.metrics import adjusted_rand_score

from tests.cli.running import MEMORIES, read_table, run, strict, write_table
from tests.domains import plain
from textflock import Router, group_domains, hold_out, read_domains, select

pytestmark = pytest.mark.usefixtures("no_figures")


def table_of(path, domains):
    rows = [
        (name, *((x, x) if isinstance(x, str) else x)) for name, own in domains.items() for x in own
    ]
    return write_table(path, ["domain", "source", "target"], rows)


def exported(folder):
    return {name: c for c, one in Router(folder).clusters.items() for name in one.domains}


@pytest.fixture
def hard(tmp_path):
    """Domains on which the start of the refinement matters."""
    targets, sources = (plain.random_domains(seed, 30, 40, 40) for seed in (1, 2))
    pairs = {name: list(zip(cycle(sources[name]), own)) for name, own in targets.items()}
    return table_of(tmp_path / "hard.csv", pairs)


def test_export_ships_what_domains_showed(hard, tmp_path):
    differs = False
    for k, *side in ([4], [7], ["auto"], [5, "--side=source"]):
        shown = strict(run("domains", hard, "-k", k, *side, "--json").stdout)
        labels = shown["groupings"]["refined"]["labels"]
        run("export", hard, "-k", k, *side, "--out", tmp_path / "g")
        assert exported(tmp_path / "g") == dict(zip(shown["domains"], labels, strict=True))
        differs |= group_domains(read_domains(hard), max(labels) + 1).tolist() != labels
    assert differs


@pytest.mark.parametrize("options", [[], ["--seed", 3, "--tolerance", 0.001]])
def test_evaluate_recommends_the_k_that_domains_chooses(hard, options):
    shown = strict(run("domains", hard, "-k", "auto", "--json", *options).stdout)
    judged = strict(run("evaluate", hard, "--json", *options).stdout)
    decision = judged["decision"]
    assert (
        decision["recommended_k"]
        == shown["trees"]["continuation"]["k"]
        == decision["good_range"][0]
    )
    assert decision["curves"]["perplexity"] == pytest.approx(
        [x["perplexity"] for x in shown["validation"]]
    )
    assert list(judged["groupings"]) == ["continuation"]


def test_evaluate_judges_that_method_on_its_training_text(hard, tmp_path):
    train = table_of(tmp_path / "train.csv", hold_out(read_domains(hard), every=4)[0])
    shown = strict(run("domains", train, "-k", 7, "--json").stdout)
    judged = strict(run("evaluate", hard, "--test-every", 4, "-k", 7, "--refined", "--json").stdout)
    labels = shown["groupings"]["refined"]["labels"]
    assert adjusted_rand_score(judged["groupings"]["refined"]["labels"], labels) == 1
    whole = strict(run("domains", hard, "-k", 7, "--json").stdout)
    assert judged["decision"]["labels"] == whole["groupings"]["refined"]["labels"]
    assert judged["decision"]["firmness"] == whole["firmness"]["firmness"]


@pytest.mark.parametrize(
    ("command", "name"), [("domains", "assignments.csv"), ("evaluate", "decision.csv")]
)
def test_export_takes_a_folder_that_was_reviewed(tmp_path, command, name):
    summary = run(command, MEMORIES, "-k", 3, "--out", tmp_path / "r").stdout
    assert summary.startswith("Only k = 3" if command == "evaluate" else "9 domains")
    rows, column = (
        read_table(tmp_path / "r" / name),
        "refined" if command == "domains" else "cluster",
    )
    rows[0][column] = "2"
    write_table(tmp_path / "r" / name, list(rows[0]), [row.values() for row in rows])
    run("export", MEMORIES, "--grouping", tmp_path / "r", "--out", tmp_path / "g")
    assert exported(tmp_path / "g") == {row["domain"]: int(row[column]) for row in rows}
    refused = run("export", MEMORIES, "--grouping", tmp_path, "--out", tmp_path / "g", code=1)
    assert "holds no results" in refused.stderr


def test_a_domain_between_two_clusters_is_the_least_firm(memories, tmp_path):
    between = memories["health/cream"][:5] + memories["shop/returns"][:5]
    rest = {name: own[5:] if own[0] in between else own for name, own in memories.items()}
    path = table_of(tmp_path / "in.csv", rest | {"between": between})
    summary = run("domains", path, "-k", 3, "--out", tmp_path / "r").stdout
    rows = read_table(tmp_path / "r" / "firmness.csv")
    loosest = min(rows, key=lambda row: float(row["firmness"]))
    assert loosest["domain"] == "between"
    assert {loosest["cluster"], loosest["next_best"]} == {"0", "1"}
    assert "between: in" in summary


def test_select_prints_a_table_that_reads_back(memories, tmp_path):
    (tmp_path / "sample.txt").write_text("Take two tablets.\nKeep the syrup cool.\n")
    arguments = "select", MEMORIES, "--sample", tmp_path / "sample.txt", "--share", 0.2
    expected = select(memories, ["Take two tablets.", "Keep the syrup cool."], 0.2)
    printed = run(*arguments)
    (tmp_path / "printed.tsv").write_bytes(printed.stdout_bytes)
    assert "Chose 18 of 90 segments" in printed.stderr
    run(*arguments, "--out", tmp_path / "r")
    assert read_domains(tmp_path / "printed.tsv") == expected
    assert read_domains(tmp_path / "r" / "selected.csv") == expected
    odd = {"-a": [("-?, --help order", '=1+1 "é"')]}
    run(
        "select", table_of(tmp_path / "odd.csv", odd), "--sample", MEMORIES, "--out", tmp_path / "o"
    )
    assert read_domains(tmp_path / "o" / "selected.jsonl") == odd
    assert list(strict(run(*arguments, "--json").stdout)["selected"]) == list(expected)


def test_audit_lists_findings_and_terms(memories, tmp_path):
    odd = {"=copy": memories["health/cream"], "a": [("File", "File")] * 2 + [("File", "Archivio")]}
    path = table_of(tmp_path / "in.csv", memories | odd)
    assert "1 copy" in run("audit", path, "--out", tmp_path / "r").stdout
    [row] = read_table(tmp_path / "r" / "findings.csv")
    assert {row["domain"].lstrip("'"), row["others"].lstrip("'")} == {"=copy", "health/cream"}
    terms = [(x["translation"], x["uses"]) for x in read_table(tmp_path / "r" / "terms.csv")]
    assert terms == [("File", "2"), ("Archivio", "1")]
    assert strict(run("audit", MEMORIES, "--json").stdout)["findings"] == []
