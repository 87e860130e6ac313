"""The overview of topics, in a real browser."""

import numpy as np
import pytest

from tests.cli.running import run, write_table
from tests.texts.planted import classes, planted
from textflock import analyse_domains, compare_methods, recommend_grouping, write_report

pytestmark = pytest.mark.unsanitized

TEXTS = planted(classes(480))
DATES = [f"2026-{1 + i % 12:02}-15" for i in range(479)] + [None]


def table(page):
    return [row.locator("td").all_inner_texts() for row in page.locator(".topics tbody tr").all()]


def test_every_view_follows_the_level(opened, twelve_topics, tmp_path):
    topics = twelve_topics.rename({0: "<img src=x onerror=alert(1)>"})
    write_report(topics, TEXTS, tmp_path / "report.html", dates=DATES)
    page = opened(tmp_path)
    assert page.locator("main h2").first.inner_text() == "12 topics, largest first"
    buttons = page.get_by_role("group", name="Levels").get_by_role("button")
    assert buttons.all_inner_texts() == list(map(str, topics.levels))
    for k in (12, 3):
        buttons.nth(topics.levels.index(k)).click()
        level, rows = topics.at(k), table(page)
        assert [row[1].split("\n")[0] for row in rows] == level.names
        assert [int(row[2]) for row in rows] == level.sizes.tolist()
        assert rows[0][4].split("\n") == [TEXTS[i] for i in level.typical[0][:2]]
        assert page.locator(".cluster h2").all_inner_texts() == level.names
        bars = page.get_by_role("img", name=f"Texts by week: {level.names[1]}").locator("title")
        counts = [int(title.split()[1]) for title in bars.all_text_contents()]
        assert sum(counts) == sum(level.labels[:-1] == 1)
        page.locator(".map circle").first.dispatch_event("pointerenter")
        assert (
            page.locator(".pointed").inner_text() == f"{level.names[level.labels[0]]}: {TEXTS[0]}"
        )
        assert page.locator(".map circle").count() == 480
    assert "left out: 1 text." in page.locator("main").inner_text()
    assert page.locator("img").count() == 0


@pytest.mark.usefixtures("no_figures")
def test_assigned_texts_that_fit_nothing_are_listed(opened, twelve_topics, tmp_path):
    twelve_topics.save(tmp_path / "model")
    new = write_table(tmp_path / "new.csv", ["text"], zip([TEXTS[0], "zebra", "okapi"]))
    run("assign", tmp_path / "model", new, "--reject", 0.05, "--out", tmp_path / "out")
    rows = table(opened(tmp_path / "out"))
    assert rows[0][:3] == ["-1", "None of these", "2"]
    assert rows[1][4] == TEXTS[0]
    assert [row[2] for row in rows[2:]] == ["0"] * 11


def test_the_page_has_findings_ids_and_breakdowns(opened, twelve_topics, tmp_path):
    ids = ["ann@example.com", *range(70000001, 70000480)]
    teams = ["<b>" if label == 0 else "rest" for label in twelve_topics.labels]
    write_report(twelve_topics, TEXTS, tmp_path / "report.html", ids=ids, by={"Team": teams})
    assert "ann@" not in (tmp_path / "report.html").read_text("utf-8")
    page, name = opened(tmp_path), twelve_topics.names[0]
    opening = page.locator("body > header").inner_text()
    assert f"Where Team is “<b>”, “{name}” stands out" in opening
    assert "silhouette" not in opening
    assert str(ids[twelve_topics.typical[1][0]]) in table(page)[1][4]
    cells = page.locator(".breakdown tbody tr").first.locator("td").all_inner_texts()
    assert cells == [name, "0.0% (0)", "100.0% (40)"]
    page.get_by_role("searchbox").first.fill("70000123")
    assert TEXTS[123] in page.locator(".members li").inner_text()


def test_the_map_zooms_and_pans(opened, twelve_topics, tmp_path):
    write_report(twelve_topics, TEXTS, tmp_path / "report.html")
    page = opened(tmp_path)

    def places():
        return np.array(
            [float(page.locator(".map circle").nth(i).get_attribute("cx")) for i in (0, 1)]
        )

    whole = places()
    page.get_by_role("button", name="Zoom in").click()
    zoomed = places()
    assert np.diff(zoomed) == pytest.approx(2 * np.diff(whole))
    page.locator(".map").hover(position={"x": 200, "y": 200})
    page.mouse.down()
    page.locator(".map").hover(position={"x": 250, "y": 200})
    page.mouse.up()
    assert places() == pytest.approx(zoomed + 50)
    page.get_by_role("button", name="Whole map").click()
    assert places() == pytest.approx(whole)


def test_a_batch_is_shown_after_the_earlier_weeks(opened, twelve_topics, tmp_path):
    topics, new = twelve_topics.remember(dates=["2026-03-03"] * 480), planted([0] * 30, 1)
    write_report(topics.assign(new), new, tmp_path / "report.html", dates=["2026-03-24"] * 30)
    page, name = opened(tmp_path), topics.names[topics.labels[0]]
    assert f"Up on the weeks before: “{name}”" in page.locator("body > header").inner_text()
    assert table(page)[0][5].split() == ["8.3%", "▲", "up"]
    bars = (
        page.get_by_role("img", name=f"Texts by week: {name}").locator("title").all_text_contents()
    )
    assert (bars[0], bars[-1]) == ("2026-03-02: 40 texts", "2026-03-23: 30 texts")


@pytest.mark.parametrize("texts", [[], ["zebra"]])
def test_a_batch_with_nothing_to_show_gets_a_report(opened, twelve_topics, texts, tmp_path):
    batch = twelve_topics.assign(texts, dates=[None] * len(texts))
    write_report(batch, texts, tmp_path / "report.html", ids=texts, by={"Team": texts})
    assert "No topic's share has clearly changed" in opened(tmp_path).locator("body").inner_text()


def test_a_tree_gets_its_report(opened, tree, split, tmp_path):
    write_report(tree, dict(reversed(split[0].items())), tmp_path / "report.html", n_clusters=3)
    page = opened(tmp_path)
    assert page.locator(".cluster").count() == 3
    assert all(name in page.locator(".domains").inner_text() for name in tree.names)


def test_each_result_gets_its_commands_report(opened, split, twelve_topics, tmp_path):
    corpora = {"planted": (TEXTS, np.array(classes(480)))}
    comparison = compare_methods(corpora, "kmeans", runs=2)
    for result, data, shown in [
        (analyse_domains(split[0], 3), None, "efined"),
        (recommend_grouping(*split), None, "test segments (given)"),
        (twelve_topics.assign(["zebra", *TEXTS[:9]]), ["zebra", *TEXTS[:9]], "None of these"),
        (comparison, corpora, "Highest mean F-measure on planted"),
    ]:
        write_report(result, data, tmp_path / "report.html")
        assert shown in opened(tmp_path).locator("body").inner_text()
        with pytest.raises(ValueError, match="n_clusters goes with"):
            write_report(result, data, tmp_path / "report.html", n_clusters=2)
    with pytest.raises(ValueError, match="the corpora that were compared"):
        write_report(comparison, TEXTS, tmp_path / "report.html")


@pytest.mark.parametrize("rows", [[480], [-481], [0.5], [[0]], [], np.array([], int)])
def test_only_texts_have_places_on_the_map(twelve_topics, rows):
    assert twelve_topics.locate([479, -480]).shape == (2, 2)
    with pytest.raises(ValueError, match="positions among the 480 texts"):
        twelve_topics.locate(rows)


@pytest.mark.filterwarnings("ignore:a tree or grouping")
def test_a_missing_corpus_or_a_title_that_is_no_string_is_explained(memories, tmp_path):
    path, corpus = tmp_path / "report.html", (TEXTS, np.arange(len(TEXTS)) % 2)
    comparison = compare_methods({"a": corpus}, ["kmeans"], runs=1)
    with pytest.raises(ValueError, match="'a' must be a pair"):
        write_report(comparison, {"a": None}, path)
    with pytest.raises(ValueError, match="name must be a string, not 1"):
        write_report(comparison, {1: corpus}, path)
    with pytest.raises(ValueError, match="path must name"):
        write_report(comparison, {"a": corpus}, None)
    grouping = {name: number % 2 for number, name in enumerate(memories)}
    with pytest.raises(ValueError, match="must be a string, not 1"):
        write_report(recommend_grouping(memories, groupings={1: grouping}), None, path)


def test_data_that_does_not_match_is_refused(twelve_topics, tree, tmp_path):
    path = tmp_path / "report.html"
    with pytest.raises(ValueError, match="479 texts, but 480 labels"):
        write_report(twelve_topics, TEXTS[1:], path)
    with pytest.raises(ValueError, match="479 dates, but 480 texts"):
        write_report(twelve_topics, TEXTS, path, dates=DATES[1:])
    with pytest.raises(ValueError, match="but the data does not"):
        write_report(tree, {"other": ["a b"]}, path)
    with pytest.raises(ValueError, match="no report of a result of type list"):
        write_report([0, 1], TEXTS, path)
    assert not path.exists()
