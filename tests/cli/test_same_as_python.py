"""The commands for memories and language models answer as their public functions do by default."""

import gzip

import pytest

import textflock
from tests.cli.running import EXAMPLES, MEMORIES, read_table, run, strict

DOMAINS = textflock.read_domains(MEMORIES)


def answer(*arguments):
    return strict(run(*arguments, "--json").stdout)


def assert_files_are_tables(folder, tables, names):
    for name in names:
        rows, table = read_table(folder / f"{name}.csv"), tables[name]
        assert list(rows[0]) == list(table)
        first, cells = next(iter(table.items()))
        assert [row[first] for row in rows] == list(map(str, cells))


@pytest.mark.parametrize("k", [2, 5, "auto"])
def test_domains_export_and_group_domains_agree(k, tmp_path):
    found, shown = textflock.analyse_domains(DOMAINS, k), answer("domains", MEMORIES, "-k", k)
    labels = textflock.group_domains(DOMAINS, k).tolist()
    assert shown["groupings"]["refined"]["labels"] == found.labels.tolist() == labels
    assert shown["firmness"]["firmness"] == found.firmness
    exported = answer("export", MEMORIES, "-k", k, "--out", tmp_path)["clusters"]
    assert {x: one["cluster"] for one in exported for x in one["domains"]} == dict(
        zip(DOMAINS, labels, strict=True)
    )


def test_the_files_of_domains_are_its_tables_and_read_back(tmp_path):
    run("domains", MEMORIES, "-k", "auto", "--out", tmp_path)
    found = textflock.analyse_domains(DOMAINS, "auto")
    names = "assignments", "firmness", "silhouettes", "validation"
    assert_files_are_tables(tmp_path, found.tables(), names)
    assert found.to_frame("clusters")["size"].sum() == 2 * len(DOMAINS)
    assert textflock.read_grouping(tmp_path, DOMAINS) == (DOMAINS, found.labels.tolist())


def test_recommend_grouping_takes_and_refuses_what_evaluate_does():
    shown = answer("evaluate", MEMORIES, "--paper", "-k", 3)["run"]["settings"]["groupings"]
    assert shown == [*textflock.recommend_grouping(DOMAINS, n_clusters=3, paper=True).evaluations]
    with pytest.raises(ValueError, match="only one of"):
        textflock.recommend_grouping(DOMAINS, test_every=3, test_share=0.5)
    with pytest.raises(ValueError, match="not 'all'"):
        textflock.recommend_grouping(DOMAINS, n_clusters="all")


def test_evaluate_is_recommend_grouping(tmp_path):
    found = textflock.recommend_grouping(DOMAINS)
    shown = answer("evaluate", MEMORIES, "--out", tmp_path)["decision"]
    assert (shown["recommended_k"], shown["labels"]) == (found.n_clusters, found.labels.tolist())
    assert {name: shown[name] for name in found.scores} == found.scores
    assert found.labels.tolist() == textflock.group_domains(found.train, found.n_clusters).tolist()
    assert_files_are_tables(tmp_path, found.tables(), ["decision", "curves", "domains"])


def test_route_is_the_routers_three_answers(tmp_path):
    run("export", MEMORIES, "-k", 3, "--out", tmp_path)
    router, documents = textflock.Router(tmp_path), textflock.read_domains(EXAMPLES / "leaflet.txt")
    [shown] = answer("route", tmp_path, EXAMPLES / "leaflet.txt")["documents"]
    route, lines = router.route(documents)["leaflet"], documents["leaflet"]
    cluster = router.assign(documents)["leaflet"]
    assert route == textflock.Route(cluster, router.distribution(lines), router.mixture(lines))
    assert (shown["cluster"], shown["novelty"]) == (cluster, route.mixture.novelty)


@pytest.mark.filterwarnings("ignore:the text is too small")
def test_lm_train_is_fit_on_read_sentences(tmp_path):
    (text := tmp_path / "text.gz").write_bytes(gzip.compress("<s> È b\r\nb c".encode("cp1252")))
    options = {"encoding": "cp1252", "skip_symbols": True}
    assert list(textflock.read_sentences(text, **options)) == [" È b", "b c"]
    sentences = textflock.read_sentences(text, **options)
    model = textflock.NgramModel.fit(sentences, tokenizer="lmplz", min_vocabulary_size=9)
    model.to_arpa(tmp_path / "arpa")
    shown = run("lm", "train", text, "--encoding", "cp1252", "--skip_symbols", "--vocab_pad", 9)
    assert shown.stdout == (tmp_path / "arpa").read_text("utf-8")
    assert model.vocabulary_size == 9


@pytest.mark.filterwarnings("ignore:a tree or grouping")
def test_write_report_follows_the_settings_of_the_run(tmp_path, monkeypatch, no_figures):
    def content(page):
        data = (tmp_path / page).read_text("utf-8").split('id="data">')[1].split("</script>")[0]
        return strict(data) | {"run": None}

    monkeypatch.chdir(tmp_path)
    (tree := textflock.cluster_domains(DOMAINS)).save("own.tree")
    run("evaluate", MEMORIES, "--tree=own.tree", "--language=none", "--test-every=3", "--out=out")
    options = {"groupings": {"own.tree": tree}, "language": "none", "test_every": 3}
    textflock.write_report(textflock.recommend_grouping(DOMAINS, **options), None, "own.html")
    assert content("own.html") == content("out/report.html")
