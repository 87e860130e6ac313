"""report.html in a real browser."""

import re

import numpy as np
import pytest

from tests.cli.running import MEMORIES, TICKETS, run, strict, write_table
from tests.domains import plain
from textflock import DomainTree
from textflock._domains import analysis
from textflock._render.report import texts

pytestmark = [pytest.mark.unsanitized, pytest.mark.usefixtures("no_figures")]

AWKWARD = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    "<img src=x onerror=alert(2)>",
    "&lt;b&gt; $data \"' \\u003c",
    "__proto__",
    "法律 قانون विधि (a+",
]
CARDS = """cards => cards.map(card => [
    Number(card.querySelector(".number").textContent),
    card.querySelector("h3").textContent,
    [...card.querySelectorAll("li > :first-child")].map(member => member.textContent),
])"""


def shown(page):
    """Each cluster's key words and listed members, by its number."""
    cards = page.locator(".cluster").evaluate_all(CARDS)
    return {number: (words, sorted(members)) for number, words, members in cards}


def results(folder):
    return strict((folder / "results.json").read_text())


def listed(grouping):
    return {
        cluster["cluster"]: (", ".join(cluster["keywords"]), sorted(cluster["members"]))
        for cluster in grouping["clusters"]
    }


def search(page, words):
    page.locator(".controls [type=search]").fill(words)


def test_the_slider_gives_every_cut_of_every_tree(opened, tmp_path):
    run("domains", MEMORIES, "--paper", "-k", 2, "--seed", 7, "--out", tmp_path)
    page, found = opened(tmp_path), results(tmp_path)
    assert shown(page) == listed(found["groupings"]["refined"])
    for index, key in enumerate(found["trees"]):
        tree = DomainTree.load(tmp_path / f"{key}.tree")
        page.get_by_label("Method").select_option(index=index)
        page.get_by_role("slider").press("Home")
        for k in range(2, 10):
            page.keyboard.press("ArrowRight")
            clusters = shown(page)
            members = [np.array(tree.names)[tree.cut(k) == c].tolist() for c in range(k)]
            assert [clusters[c][1] for c in range(len(clusters))] == members
            if k == 2:
                assert clusters == listed(found["groupings"][key])
    assert sorted(page.locator(".leaf").all_inner_texts()) == tree.names
    page.get_by_role("button", name="Refined at k = 2").click()
    assert shown(page) == listed(found["groupings"]["refined"])
    record = page.locator("#run").inner_text()
    assert f"textflock domains memories.tsv --paper -k 2 --seed 7 --out {tmp_path.name}" in record
    assert "seed\n7" in record
    assert f"textflock\n{found['run']['versions']['textflock']}" in record


def test_domains_are_found_by_name_or_key_word(opened, tmp_path):
    run("domains", MEMORIES, "-k", "auto", "--out", tmp_path)
    page = opened(tmp_path)
    words, members = shown(page)[0]
    search(page, "SYRUP heal")
    assert shown(page) == {0: (words, ["health/syrup"])}
    search(page, words)
    assert shown(page) == {0: (words, members)}
    search(page, ".*")
    assert shown(page) == {}
    search(page, "")
    page.get_by_role("img", name="Validation perplexity").click(position={"x": 2, "y": 50})
    assert list(shown(page)) == [0]


def test_a_long_chain_opens_and_zooms_to_its_names(opened, tmp_path, monkeypatch):
    n = 2150
    domains = plain.random_domains(0, n, 60, 2)
    rows = [(name, line, line) for name, lines in domains.items() for line in lines]
    path = write_table(tmp_path / "in.csv", ["domain", "source", "target"], rows)
    settings = {"distance": "delta", "linkage": "refit"}
    merges = [(0, j, j - 100) for j in range(1, n)]
    chain = DomainTree(sorted(domains), 1 - np.eye(n), merges, settings)
    monkeypatch.setattr(analysis, "build_trees", lambda *arguments: {"continuation": chain})
    printed = run("domains", path, "-k", 20, "--no-refine", "--out", tmp_path).stdout
    assert "over 80% of the domains under continuation" in " ".join(printed.split())
    page = opened(tmp_path)
    assert "2,131 domains" in page.locator(".cluster").first.inner_text()
    page.get_by_label("k =").fill(str(n))
    assert page.get_by_role("status").inner_text().startswith("2,150 clusters")
    assert page.locator("*").count() < 2000
    assert page.locator(".leaf").all_inner_texts() == ["2,150 domains in small branches"]
    for _ in range(3):
        page.locator(".dendrogram").click()
    names = page.locator(".leaf").all_inner_texts()
    start = chain.names.index(names[0])
    assert names == chain.names[start : start + 48]


def test_texts_are_all_there_and_searchable(opened, tmp_path):
    run("texts", TICKETS, "--out", tmp_path)
    page, found = opened(tmp_path), results(tmp_path)
    assert page.get_by_role("img", name="Merit of each k").is_visible()
    assert shown(page) == {
        cluster["cluster"]: (", ".join(cluster["keywords"]), sorted(cluster["typical_texts"]))
        for cluster in found["clusters"]
    }
    while (more := page.get_by_role("button", name="Show more")).count():
        more.first.click()
    everything = {c: members for c, (_, members) in shown(page).items()}
    assert [len(everything[c]) for c in range(found["k"])] == np.bincount(found["labels"]).tolist()
    search(page, everything[1][-1].upper())
    assert shown(page)[1][1] == everything[1][-1:]
    assert page.locator("mark").count()


def test_very_many_texts_are_sampled_and_the_page_says_so(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "MOST_TEXTS", 10)
    run("texts", TICKETS, "-k", 2, "--out", tmp_path)
    page = opened(tmp_path)
    assert "of the 80 texts" in page.get_by_text("searches a sample").inner_text()
    for cluster in results(tmp_path)["clusters"]:
        assert shown(page)[cluster["cluster"]][1] == sorted(cluster["typical_texts"])
        assert f"{cluster['size']} texts" in page.locator(".texts").inner_text()


def test_a_comparison_shows_scores_and_each_methods_clusters(opened, tmp_path):
    run("compare", TICKETS, "--methods", "kmeans,swarm", "--runs", 3, "--out", tmp_path)
    page, found = opened(tmp_path), results(tmp_path)
    assert page.locator("circle").count() == 6
    page.get_by_role("button", name="F mean").click()
    means = sorted((f"{row['f_mean']:.3f}" for row in found["summary"]), reverse=True)
    assert page.locator("td:nth-child(6)").all_inner_texts() == means
    median = sorted(found["runs"][:3], key=lambda one: one["f"])[1]
    option = page.locator("option", has_text="means").inner_text()
    assert f"seed {median['seed']}," in option
    page.get_by_label("Method").select_option(label=option)
    again = run("texts", TICKETS, "-k", 4, "--method=kmeans", "--seed", median["seed"], "--json")
    expected = [", ".join(cluster["keywords"]) for cluster in strict(again.stdout)["clusters"]]
    assert [shown(page)[c][0] for c in range(4)] == expected


def test_an_evaluation_puts_its_curves_under_the_slider(opened, tmp_path):
    run("evaluate", MEMORIES, "--refined", "--test-every", 3, "--out", tmp_path)
    page, found = opened(tmp_path), results(tmp_path)
    judged = found["groupings"]["continuation"]
    assert len(shown(page)) == judged["k"]
    assert page.locator(".facts dd").first.inner_text() == str(found["decision"]["recommended_k"])
    fewest = page.locator("section", has_text="Fewest clusters that keep")
    answers = fewest.locator("tbody tr").first.locator("td").all_inner_texts()
    assert answers == ["continuation", *map(str, judged["smallest_k"].values())]
    page.get_by_label("k =").fill("4")
    chart = page.locator("section", has_text="Own-cluster perplexity").filter(
        has=page.locator(".legend")
    )
    legend = chart.last.locator(".legend b").first.inner_text()
    assert float(legend) == pytest.approx(judged["curves"]["perplexity"][3], rel=1e-3)
    flat = page.locator("section", has_text="have no tree")
    assert flat.locator("td:last-child").count() == 9


@pytest.mark.parametrize(
    "arguments",
    [
        "domains two.csv",
        "domains two.csv -k 1",
        "texts two.csv --text-column target -k 1",
        "evaluate two.csv --test two.csv -k 2",
        "evaluate two.csv --test two.csv --grouping groups.csv",
    ],
)
def test_the_smallest_runs_draw_no_undefined_number(opened, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    rows = [("a", "cat", "gatto"), ("b", "cat", "gatto")]
    write_table(tmp_path / "two.csv", ["domain", "source", "target"], rows)
    write_table(tmp_path / "groups.csv", ["domain", "cluster"], [("a", "x"), ("b", "x")])
    run(*arguments.split(), "--out", "out")
    drawn = opened(tmp_path / "out").locator("main").inner_html()
    assert "Repeat this run" in drawn
    assert not re.search("NaN|undefined|Infinity|null", drawn)


@pytest.mark.parametrize("command", ["domains", "texts", "compare", "evaluate"])
def test_users_text_never_becomes_markup(opened, tmp_path, command):
    rows = [(text, f"{text} word{i}", text) for i, text in enumerate(AWKWARD)] * 3
    header = (
        ["label", "x", "text"]
        if command in ("texts", "compare")
        else ["domain", "source", "target"]
    )
    path = write_table(tmp_path / "&lt;i&gt;.csv", header, rows)
    options = ["--runs=1", "--method=kmeans"] if command == "compare" else ["-k", 6]
    options += ["--test-every=3"] if command == "evaluate" else []
    run(command, path, *options, "--out", tmp_path)
    page = opened(tmp_path)
    assert {member for _, members in shown(page).values() for member in members} == set(AWKWARD)
    assert page.title().endswith("&lt;i&gt;.csv")
    for text in AWKWARD:
        search(page, text)
        assert any(text in members for _, members in shown(page).values())
        assert page.locator("script, img").count() == 2  # the page's own data and code
