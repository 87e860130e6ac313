"""Short texts: CLUDIPSO beside research code, and the swarm beside the usual pipeline."""

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from benchmarks.isolated import isolated
from benchmarks.tables import best_time, duration, figure, megabytes, ratio
from textflock import Cludipso, TextVectorizer, cluster_texts, metrics, read_texts, write_report

SAMPLED_CALLS = 500
# Synthetic: 12 words a text, by Zipf's law, 40% from one of 20 topics and the rest from a common
# stock of 200,000. It runs in a process of its own, so that the peak memory is its alone.
SCALING = """
import json, sys, time
import numpy as np
from benchmarks.isolated import resident
from textflock import cluster_texts, metrics

def texts_of(topics, rng):
    shape = len(topics), 12
    common = (200_000 ** rng.random(shape)).astype(int)
    topical = 200_000 + 5000 * topics[:, None] + (5000 ** rng.random(shape)).astype(int)
    words = np.where(rng.random(shape) < 0.4, topical, common)
    return [" ".join(f"w{word}" for word in row) for row in words.tolist()]

rng = np.random.default_rng(0)
topics = rng.integers(20, size=int(sys.argv[1]))
texts = [text for part in np.array_split(topics, 100) for text in texts_of(part, rng)]
start = time.perf_counter()
labels = cluster_texts(texts, 20, random_state=0).labels
seconds = time.perf_counter() - start
peak_gb = resident("VmHWM") / 1e9  # getrusage would count the parent's peak too
accuracy = metrics.accuracy(topics, labels)
print(json.dumps(dict(seconds=seconds, peak_gb=peak_gb, accuracy=accuracy)))
"""


def corpus(data, name):
    return read_texts(data / "texts" / f"{name}.tsv.gz", need_labels=True)


def labels_of(texts, k):
    return cluster_texts(texts, k).labels


def test_cludipso_on_r8b(benchmark, data, table):
    """The peer is one call for each position that is scored. A sample of calls is timed."""
    X = TextVectorizer("tfidf").fit_transform(corpus(data, "r8b").texts)
    distances = pairwise_distances(X, metric="cosine")
    positions = np.random.default_rng(0).integers(8, size=(SAMPLED_CALLS, X.shape[0]))
    start = time.perf_counter()
    for labels in positions:
        silhouette_score(distances, labels, metric="precomputed")
    a_call = (time.perf_counter() - start) / SAMPLED_CALLS
    swarm = benchmark.pedantic(Cludipso(8, random_state=0, n_jobs=1).fit, (X,), rounds=5)
    ours = benchmark.stats["median"]
    peers = {"only the particles that moved": swarm.n_evaluations_, "every particle": 50 * 10_000}
    for scored, calls in peers.items():
        row = {
            "the loop scores": scored,
            "calls": f"{calls:,}",
            "its time, extrapolated": duration(calls * a_call),
            "textflock": duration(ours),
            "speed-up": ratio(calls * a_call / ours),
        }
        table("cludipso", row)


@pytest.mark.parametrize("name", ["r8b", "agnews", "stackoverflow", "googlenews_t"])
def test_raw_text_to_labels(benchmark, data, table, name):
    labelled = corpus(data, name)
    texts, k = labelled.texts, len(set(labelled.labels))
    result = benchmark.pedantic(cluster_texts, (texts, k), {"random_state": 0}, rounds=3)
    ours = benchmark.stats["min"]

    def with_accuracy(seconds, labels):
        return f"{duration(seconds)} ({100 * metrics.accuracy(labelled.labels, labels):.0f}%)"

    row = {"corpus": name, "texts": f"{len(texts):,}", "k": k}
    row["textflock"] = with_accuracy(ours, result.labels)
    for title, starts in {"one start": 1, "ten starts": 10}.items():
        usual = make_pipeline(
            TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True),
            TruncatedSVD(2 * k, random_state=0),
            Normalizer(),
            KMeans(k, n_init=starts, random_state=0),
        )
        theirs = best_time(usual.fit, texts)
        row[f"k-means, {title}"] = with_accuracy(theirs, usual[-1].labels_)
        row[f"speed-up over {title}"] = ratio(theirs / ours)
    table("pipeline", row)


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "k"),
    [("insurance", None), ("stackoverflow", None), ("googlenews_t", 200), ("stackoverflow", 200)],
)
def test_time_and_memory(data, table, name, k):
    texts = corpus(data, name).texts
    call, warm_up = partial(labels_of, texts, k), partial(labels_of, texts[:50], 3)
    run = min((isolated(call, warm_up=warm_up) for _ in range(2)), key=lambda run: run.seconds)
    row = {"job": f"{name}, k {f'= {k}' if k else 'chosen'}", "time": duration(run.seconds)}
    table("jobs", row | {"memory": megabytes(run.memory)})


def test_steps_after_fitting(data, table, tmp_path):
    """Each is timed once, in this order, since a model keeps what it has worked out."""
    texts = corpus(data, "stackoverflow").texts
    model, new = cluster_texts(texts[:16_000], 20, random_state=0), texts[16_000:]
    steps = {
        "`levels` of 16,000 Stack Overflow titles": lambda: model.levels,
        "their `names`": lambda: model.names,
        "`save`": lambda: model.save(tmp_path / "model"),
        "`predict` of 4,000 more, with `reject`": lambda: model.predict(new, reject=0.05),
        "`update` with those": lambda: model.update(new),
        "`write_report`": lambda: write_report(model, texts[:16_000], tmp_path / "report.html"),
    }
    for task, step in steps.items():
        table("other", {"task": task, "time": duration(best_time(step, rounds=1))})


def test_synthetic_texts_at_scale(benchmark, table):
    def run(n_texts):
        command = [sys.executable, "-c", SCALING, str(n_texts)]
        return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))

    runs = {100_000: run(100_000), 1_000_000: benchmark.pedantic(run, (1_000_000,), rounds=1)}
    for n_texts, measured in runs.items():
        row = {
            "synthetic texts": f"{n_texts:,}",
            "time": duration(measured["seconds"]),
            "against the first": ratio(measured["seconds"] / runs[100_000]["seconds"]),
            "peak memory": f"{figure(measured['peak_gb'])} GB",
            "accuracy": f"{100 * measured['accuracy']:.1f}",
        }
        table("scale", row)
