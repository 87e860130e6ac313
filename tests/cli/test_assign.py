import pytest

from tests.cli.running import TICKETS, read_table, run, strict, write_table
from tests.texts.planted import classes, planted
from textflock import TextClusters, cluster_texts, read_texts

pytestmark = pytest.mark.usefixtures("no_figures")

NEW = planted(classes(120, 4), 1)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A folder with a model of three topics, and a file that holds a fourth too."""
    folder = tmp_path_factory.mktemp("fitted")
    write_table(folder / "old.csv", ["text"], zip(planted(classes(90, 3))))
    rows = [(f"{1 + i % 20}/3/2026", "mine", text) for i, text in enumerate(NEW)]
    write_table(folder / "new.csv", ["Created At", "topic", "text"], rows)
    run("texts", folder / "old.csv", "-k", 3, "--out", folder / "first")
    return folder


def test_new_texts_get_the_models_topics(fitted, tmp_path):
    model = TextClusters.load(fitted / "first" / "topics.model")
    options = "--reject", 0.05, "--date-column", "created at", "--out", tmp_path
    printed = run("assign", fitted / "first", fitted / "new.csv", *options).stdout
    expected, written = model.predict(NEW, reject=0.05), read_table(tmp_path / "labels.csv")
    assert [int(row["cluster"]) for row in written] == expected.tolist()
    assert [row["textflock_topic"] for row in written] == [[*model.names, ""][i] for i in expected]
    assert [float(row["confidence"]) for row in written] == model.confidence(NEW).round(4).tolist()
    assert written[0]["topic"] == "mine"
    assert f"{sum(expected < 0)} fit none" in printed
    over_time = read_table(tmp_path / "over-time.csv")
    assert sum(int(row["size"]) for row in over_time) == sum(expected >= 0)
    assert over_time[-1]["day"] == "2026-03-20"
    assert not (tmp_path / "topics.model").exists()


def test_an_update_writes_a_new_model_and_never_over_the_old(fitted, tmp_path):
    model, arguments = fitted / "first" / "topics.model", (fitted / "new.csv", "--update")
    before = model.read_bytes()
    assert "needs --out" in run("assign", model, *arguments, code=2).stderr
    assert (
        "replace the input"
        in run("assign", model, *arguments, "--out", model.parent, code=1).stderr
    )
    found = strict(run("assign", model, *arguments, "--out", tmp_path, "--json").stdout)
    assert model.read_bytes() == before
    assert [topic["is_new"] for topic in found["clusters"]] == [False, False, False, True]
    assert found["labels"][3::4] == [3] * 30
    assert TextClusters.load(tmp_path / "topics.model").labels[90:].tolist() == found["labels"]


@pytest.mark.parametrize("command", ["texts", "assign"])
def test_names_and_merges_come_from_a_file(fitted, tmp_path, command):
    (tmp_path / "names.csv").write_text(
        "My topics\n\nID;Name\n2;'=Both\n1.0;All\xa0alone\n0; '=Both\n", "utf-8"
    )
    data = (
        [fitted / "old.csv", "-k", 3]
        if command == "texts"
        else [fitted / "first", fitted / "old.csv"]
    )
    run(command, *data, "--names", tmp_path / "names.csv", "--out", tmp_path / "out")
    assert TextClusters.load(tmp_path / "out" / "topics.model").names == ["=Both", "All alone"]
    before, after = (read_table(f / "labels.csv") for f in (fitted / "first", tmp_path / "out"))
    assert [row["cluster"].replace("2", "0") for row in before] == [row["cluster"] for row in after]


def test_a_file_of_merges_is_not_applied_twice(fitted, tmp_path):
    (tmp_path / "names.csv").write_text("cluster,name\n0,Both\n1,Both\n")
    arguments = fitted / "new.csv", "--names", tmp_path / "names.csv"
    run("assign", fitted / "first", *arguments, "--update", "--out", tmp_path / "next")
    assert "already merged 0, 1" in run("assign", tmp_path / "next", *arguments, code=1).stderr
    (tmp_path / "names.csv").write_text("cluster,name\n2,Both\n")
    assert strict(run("assign", tmp_path / "next", *arguments, "--json").stdout)["k"] == 2


@pytest.mark.parametrize("command", ["texts", "assign"])
def test_a_topic_is_split_before_it_is_named(fitted, tmp_path, command):
    (tmp_path / "names.csv").write_text("cluster,name\n3,The lesser part\n")
    model = [fitted / "first"] if command == "assign" else ["-k", 3]
    options = "--split", 1, "--names", tmp_path / "names.csv", "--out", tmp_path / "out"
    run(command, *model, fitted / "old.csv", *options)
    expected = TextClusters.load(fitted / "first" / "topics.model").split(1)
    found = TextClusters.load(tmp_path / "out" / "topics.model")
    assert (found.labels.tolist(), found.names[3]) == (expected.labels.tolist(), "The lesser part")


def test_the_folder_of_a_fit_is_refused_before_any_work(fitted):
    first = fitted / "first"
    for arguments in (
        ["assign", first, fitted / "new.csv"],
        ["texts", fitted / "old.csv", "--names", first / "clusters.csv"],
    ):
        refused = run(*arguments, "--out", first, code=1)
        assert ("replace the input" in refused.stderr, refused.stdout) == (True, "")


def test_an_unchanged_clusters_csv_changes_no_label(fitted):
    arguments = "assign", fitted / "first", fitted / "new.csv", "--json"
    plain, named = run(*arguments), run(*arguments, "--names", fitted / "first" / "clusters.csv")
    assert strict(plain.stdout)["clusters"] == strict(named.stdout)["clusters"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cluster,name\n3,A\n", "from 0 to 2, not 3"),
        ("cluster,name\n0,A\n0,B\n", "two names"),
        ("cluster,name\nfirst,A\n", "must be an id"),
        ("cluster,title\n0,A\n", "cluster and name columns"),
        ("size,name\n0,A\n", "a cluster column"),
    ],
)
def test_a_bad_file_of_names_is_explained(fitted, tmp_path, content, message):
    (tmp_path / "names.csv").write_text(content)
    arguments = fitted / "first", fitted / "new.csv", "--names", tmp_path / "names.csv"
    assert message in run("assign", *arguments, code=1).stderr


def test_levels_csv_holds_the_tree_and_assign_can_use_any_level(fitted):
    model = TextClusters.load(fitted / "first" / "topics.model")
    rows, (*_, above, finest) = read_table(fitted / "first" / "levels.csv"), model.levels
    assert len(rows) == sum(model.levels)
    parents = {int(row["cluster"]): int(row["part_of"]) for row in rows[-finest:]}
    assert [parents[i] for i in model.at(finest).labels] == model.at(above).labels.tolist()
    printed = run("assign", fitted / "first", fitted / "new.csv", "-k", finest, "--labels").stdout
    assert list(map(int, printed.split())) == model.at(finest).predict(NEW).tolist()


def test_limits_and_stop_words(fitted, tmp_path):
    (tmp_path / "stop.txt").write_text("\n".join(f"T0x{i}" for i in range(10)))
    options = "--max-clusters", 4, "--min-cluster-size", 25, "--stop-words", tmp_path / "stop.txt"
    printed = run("texts", fitted / "old.csv", *options, "--json").stdout
    found = strict(printed)
    assert found["levels"][-1] <= 3
    assert not any(w.startswith("t0") for topic in found["clusters"] for w in topic["keywords"])


def test_texts_that_the_model_has_learned_do_not_count_twice(tmp_path):
    week = TICKETS.with_name("next-week.tsv")
    run("texts", TICKETS, "-k", 4, "--out", tmp_path / "a")
    run("assign", tmp_path / "a", week, "--update", "--out", tmp_path / "b")
    header, *lines = week.read_text().splitlines()
    (again := tmp_path / "again.tsv").write_text("\n".join([header, "A new text", *lines[:5:-1]]))
    (mixed := tmp_path / "mixed.tsv").write_text("\n".join([header, *sorted(lines)]))
    cases = {week: "rows 1 to 25", again: "rows 2 to 20", TICKETS: "rows 1 to 80", mixed: "just"}
    for path, which in cases.items():
        refused = run("assign", tmp_path / "b", path, "--update", "--out", tmp_path / "c", code=1)
        assert f"already learned from {which}" in refused.stderr
    header, *lines = TICKETS.read_text().splitlines()
    mixed.write_text("\n".join([header, *sorted(lines)]))
    arguments = "assign", tmp_path / "b", mixed, "--update", "--out", tmp_path / "c"
    assert "rows 1 to 80" in run(*arguments, code=1).stderr
    run(*arguments, "--count-again")
    topics = TextClusters.load(tmp_path / "c/topics.model")
    assert len(topics.update(["reset it"] * 5).update(["reset it"] * 5).labels) == 195


def test_an_empty_text_gets_no_topic(tmp_path):
    run("texts", TICKETS, "-k", 4, "--out", tmp_path / "a")
    new = write_table(tmp_path / "new.csv", ["id", "text"], [(1, ""), (2, "my parcel is late")])
    for more in ([], ["--update"]):
        found = strict(
            run("assign", tmp_path / "a", new, *more, "--json", "--out", tmp_path / "b").stdout
        )
        assert found["labels"][0] == -1 < found["labels"][1]
        assert sum(topic["size"] for topic in found["clusters"]) == 1


@pytest.mark.parametrize("update", [False, True])
def test_python_gives_the_commands_answer(fitted, tmp_path, update):
    options = ["--update"] * update + ["--date-column", "created at", "--json", "--out", tmp_path]
    printed = strict(run("assign", fitted / "first", fitted / "new.csv", *options).stdout)
    topics = cluster_texts(read_texts(fitted / "old.csv").texts, 3)
    batch = topics.assign(NEW, update=update)
    assert batch.labels.tolist() == printed["labels"]
    assert batch.confidences == pytest.approx(printed["confidences"], abs=1e-4)
    assert batch.to_frame("clusters").to_dict("records") == printed["clusters"]
    assert (batch.n_known, batch.topics.n_clusters) == (3, 3 + update)
    sizes = batch.over_time(read_texts(fitted / "new.csv").columns["Created At"])["size"]
    assert sizes.tolist() == [int(row["size"]) for row in read_table(tmp_path / "over-time.csv")]
