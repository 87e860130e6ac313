import numpy as np
import pytest
from distributed import LocalCluster

from tests.cli.running import read_table, run
from textflock import cluster_texts, metrics


def test_texts_labels_every_row_in_order(tickets, tickets_path, tmp_path):
    shown = run("texts", tickets_path, "-k", 4, "--out", tmp_path).stdout
    expected = cluster_texts(tickets.texts, 4, random_state=0)
    written = read_table(tmp_path / "labels.csv")
    assert [int(row["cluster"]) for row in written] == expected.labels.tolist()
    assert [row["text"] for row in written] == tickets.texts
    assert [row["label"] for row in written] == tickets.labels
    first = read_table(tmp_path / "clusters.csv")[0]
    assert first["keywords"].split() == expected.keywords[0]
    assert f"0 ({first['size']} texts): {expected.keywords[0][0]}" in shown
    assert first["most_typical_text"] in shown
    assert "Against the labels" in shown
    printed = run("texts", tickets_path, "-k", 4, "--labels").stdout
    assert list(map(int, printed.split())) == expected.labels.tolist()


def test_texts_shows_the_curve_when_it_chooses_k(tickets_path, tmp_path):
    assert "<- chosen" in run("texts", tickets_path, "--out", tmp_path).stdout
    best = max(read_table(tmp_path / "curve.csv"), key=lambda row: float(row["merit"]))
    assert int(best["k"]) == len(read_table(tmp_path / "clusters.csv"))
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_texts_keeps_clashing_columns_and_prints_no_control_characters(tmp_path):
    (tmp_path / "in.csv").write_text("cluster,text\nx,cats \x1b[31m purr\ny,=tax\nz,cats nap\n")
    shown = run("texts", tmp_path / "in.csv", "-k", 2, "--out", tmp_path).stdout
    assert "\x1b" not in shown
    expected = {"row": "2", "textflock_cluster": "1", "topic": "tax", "confidence": "0.0"}
    expected |= {"text": "'=tax", "cluster": "y"}
    assert read_table(tmp_path / "labels.csv")[1] == expected


def test_texts_takes_embeddings_from_a_file(tickets_path, tmp_path):
    groups = np.arange(80) % 2
    np.save(tmp_path / "e.npy", np.eye(2)[groups])
    options = ["-k", 2, "--representation", "embeddings", "--embeddings", tmp_path / "e.npy"]
    printed = run("texts", tickets_path, *options, "--labels").stdout
    assert metrics.accuracy(groups, printed.split()) == 1
    (tmp_path / "e.npy").write_text("broken")
    assert "not a NumPy array" in run("texts", tickets_path, *options, code=1).stderr


def test_compare_writes_the_papers_tables_and_figures(tickets, tickets_path, tmp_path):
    shown = run("compare", tickets_path, "--runs", 2, "--seed", 5, "--out", tmp_path).stdout
    runs, summary = read_table(tmp_path / "runs.csv"), read_table(tmp_path / "summary.csv")
    assert [row["representation"] for row in summary] == ["tfidf"] * 4 + ["latent"]
    for row in summary:
        method = row["method"]
        scores = [float(one["f"]) for one in runs if one["method"] == method]
        labels = cluster_texts(tickets.texts, 4, method=method, random_state=6).labels
        assert scores[1] == pytest.approx(metrics.f_measure(tickets.labels, labels))
        found = [float(row[name]) for name in ("f_min", "f_mean", "f_max")]
        assert found == pytest.approx([min(scores), np.mean(scores), max(scores)])
        assert method in shown
    for name in ("boxplots.png", "bars.png"):
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")


def test_compare_can_give_all_methods_one_representation(tickets_path):
    options = ["--methods", "kmeans,swarm", "--runs", 1, "--representation", "latent"]
    assert run("compare", tickets_path, *options).stdout.count("latent") == 2


def test_compare_reports_a_corpus_that_fails_and_goes_on(tickets_path, tmp_path):
    (tmp_path / "same.tsv").write_text("label\ttext\na\tcat\nb\tcat\n")
    options = ["--methods", "kmeans", "--runs", 1, "--out", tmp_path]
    result = run("compare", tmp_path / "same.tsv", tickets_path, *options)
    assert "kmeans failed on same" in result.stderr
    assert [row["corpus"] for row in read_table(tmp_path / "summary.csv")] == ["tickets"]
    assert "unknown method" in run("compare", tickets_path, "--methods", "x", code=1).stderr


def test_compare_gives_the_same_results_on_threads_and_on_a_cluster(tickets_path, tmp_path):
    def results(*options):
        run("compare", tickets_path, "--runs", 2, "--out", tmp_path, *options)
        return [{**row, "seconds": None} for row in read_table(tmp_path / "runs.csv")]

    expected = results("--jobs", 1)
    assert results("--jobs", 3) == expected
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, local_directory=tmp_path, **local) as cluster:
        assert results("--scheduler", cluster.scheduler_address) == expected
        assert cluster.scheduler.n_tasks >= len(expected)
