"""A user's table through `texts` and `assign`: its columns, corrections and notes."""

import numpy as np
import pytest

from tests.cli.running import read_table, run, strict, write_table
from tests.texts.planted import classes, planted
from textflock import TextClusters

pytestmark = pytest.mark.usefixtures("no_figures")

HEADER = ["Ticket ID", "Opened", "Team", "What they said", "Our reply"]
NAMED = "--text-column", "What they said", "--date-column", "opened", "--by", "team"


def tickets(path, topics, days, seed=0):
    rows = zip(topics, planted(topics, seed), planted(topics[::-1], 9), strict=True)
    cells = [
        [7000000 + i, days[i % len(days)], "north" if topic else "south", text, reply]
        for i, (topic, text, reply) in enumerate(rows)
    ]
    return write_table(path, HEADER, cells)


@pytest.fixture
def old(tmp_path):
    return tickets(tmp_path / "old.csv", classes(120, 3), ["16/02/2026", "23/02/2026"])


def test_labels_keep_the_users_columns_and_the_model_remembers_them(old, tmp_path):
    printed = run("texts", old, "-k", 3, *NAMED, "--out", tmp_path / "a").stdout
    assert "Where Team is “south”" in printed
    model, rows = (
        TextClusters.load(tmp_path / "a/topics.model"),
        read_table(tmp_path / "a/labels.csv"),
    )
    assert [{name: row[name] for name in HEADER} for row in rows] == read_table(old)
    assert [row["topic"] for row in rows] == [model.names[i] for i in model.labels]
    np.testing.assert_allclose([float(x["confidence"]) for x in rows], model.confidences, atol=1e-4)

    new = tickets(tmp_path / "new.csv", np.zeros(30, int), ["02/03/2026", "03/03/2026"], 1)
    for folder, source in ("ba", "cb"):
        run(
            "assign",
            tmp_path / source,
            new,
            *["--update"] * (folder == "b"),
            "--out",
            tmp_path / folder,
        )
        days = {row["day"] for row in read_table(tmp_path / folder / "over-time.csv")}
        assert days == {"2026-03-02", "2026-03-03"}
        (cell,) = read_table(tmp_path / folder / "breakdown.csv")
        assert (cell["column"], cell["value"], cell["size"]) == ("Team", "south", "30")
        trend = read_table(tmp_path / folder / "trend.csv")[model.labels[0]]
        assert (trend["trend"], trend["earlier_share"]) == ("up", "0.3333")


def test_a_file_may_lack_the_remembered_columns(old, tmp_path):
    run("texts", old, "-k", 3, *NAMED, "--out", tmp_path / "a")
    new = write_table(tmp_path / "new.csv", ["text", "Opened"], [[planted([0])[0], "soon"]])
    result = run("assign", tmp_path / "a", new, "--labels")
    assert result.stdout.split() == [read_table(tmp_path / "a/labels.csv")[0]["cluster"]]
    assert "'Opened', is not used" in result.stderr


def test_a_row_is_moved_and_a_topic_dropped(old):
    arguments = "texts", old, "-k", 3, *NAMED, "--json"
    before = np.array(strict(run(*arguments).stdout)["labels"])
    row = 1 + np.argmax(before == 0)
    found = strict(run(*arguments, "--move", row, 2, "--drop", 0).stdout)
    before[row - 1] = 2
    assert found["labels"] == (before - 1).tolist()
    assert len(found["dropped_rows"]) == 39


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--by", "colour"), "no column 'colour' for --by"),
        (("--id-column", "9"), "not its number"),
        (("--move", 121, 0), "there are 120"),
        (("--move", 1, 0, "--move", 1, 1), "two topics"),
    ],
)
def test_mistakes_are_explained(old, options, message):
    assert message in run("texts", old, *NAMED[:2], *options, code=1).stderr


def test_what_was_left_out_is_told(tmp_path):
    texts = [f"Hello,\n\n{text}\n\nSent from my iPhone" for text in planted(classes(240, 4))]
    arguments = "texts", write_table(tmp_path / "in.csv", ["text"], zip(texts)), "-k", 4
    assert "left out of 240 texts" in run(*arguments).stdout
    found = strict(run(*arguments, "--json").stdout)
    assert found["left_out"]["texts"] == 240
    assert "iPhone" not in found["clusters"][0]["typical_texts"][0]
    assert "left out" not in run(*arguments, "--boilerplate", "keep").stdout


def test_languages_that_will_part_the_topics_are_told(tmp_path):
    frames = "this is the {} and it was with them", "das ist der {} und er war nicht mit uns"
    texts = [frames[i % 2].format(text) for i, text in enumerate(planted(classes(120, 3)))]
    path = write_table(tmp_path / "in.csv", ["text"], zip(texts))
    assert "will part by language" in run("texts", path, "-k", 3, "--boilerplate", "keep").stdout
