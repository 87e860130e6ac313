"""Prints the quality tables of docs/benchmarks/texts.md.

    python benchmarks/text_quality.py FOLDER accuracy|ablation|choice [--cache FOLDER]

`accuracy` embeds the corpora with MiniLM, which is slow; --cache keeps the embeddings.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from textflock import SilhouetteSwarm, TextVectorizer, cluster_texts, metrics
from textflock._readers.texts import read_texts
from textflock._texts.swarm.refining import scored
from textflock._texts.swarm.space import Space

SIX = ["agnews", "searchsnippets", "stackoverflow", "biomedical", "googlenews_t", "tweet"]
OTHERS = ["banking77", "gnad_de", "thucnews_zh"]
ENGLISH = [*SIX, "banking77"]
SEEDS = range(5)


def accuracy(name, texts, classes, k, cache):
    def mean(**options):
        runs = [cluster_texts(texts, k, random_state=seed, **options).labels for seed in SEEDS]
        return f"{100 * np.mean([metrics.accuracy(classes, labels) for labels in runs]):.1f}"

    row = {"TF-IDF, k-means": mean(method="kmeans"), "swarm": mean(), "swarm, MiniLM": ""}
    if name in ENGLISH:
        row["swarm, MiniLM"] = mean(
            embeddings=minilm(texts, cache and cache / f"{name}.minilm.npy")
        )
    return row


def minilm(texts, path):
    if path and path.exists():
        return np.load(path)
    vectors = TextVectorizer("embeddings", embeddings="all-MiniLM-L6-v2").fit_transform(texts)
    if path:
        np.save(path, vectors)
    return vectors


def ablation(name, texts, classes, k, cache):
    """On one thread, k-means restarts until it has had at least the swarm's processor time."""
    X = TextVectorizer(n_clusters=k).fit_transform(texts)
    X, classes = X[used := X.any(axis=1)], np.array(classes)[used]

    def silhouette(labels):
        return scored(Space(X, False, 1), labels.astype(np.int64), k, 1).objective

    runs = []
    with threadpool_limits(1):
        for seed in SEEDS:
            start = time.process_time()
            swarm = SilhouetteSwarm(k, random_state=seed, n_jobs=1).fit_predict(X)
            seconds, start = time.process_time() - start, time.process_time()
            restarts = []
            while time.process_time() - start < seconds:
                restarts.append(
                    KMeans(k, n_init=1, random_state=1000 * seed + len(restarts)).fit(X)
                )
            found = {
                "k-means, least inertia": min(restarts, key=lambda run: run.inertia_).labels_,
                "k-means, best silhouette": max((run.labels_ for run in restarts), key=silhouette),
                "swarm, no cycles": SilhouetteSwarm(k, n_cycles=0, random_state=seed).fit_predict(
                    X
                ),
                "swarm": swarm,
            }
            scores = [
                (silhouette(ls), 100 * metrics.accuracy(classes, ls)) for ls in found.values()
            ]
            runs.append([(seconds, len(restarts)), *scores])
    cost, *means = np.mean(runs, axis=0)
    cells = {
        title: "{:.3f} / {:.1f}".format(*mean) for title, mean in zip(found, means, strict=True)
    }
    return {"seconds": f"{cost[0]:.1f}", "restarts": f"{cost[1]:.0f}", **cells}


def choice(name, texts, classes, k, cache):
    chosen, told = (cluster_texts(texts, asked, random_state=0) for asked in (None, k))
    return {
        "classes": k,
        "chosen k": chosen.n_clusters,
        "F": f"{metrics.f_measure(classes, chosen.labels):.2f}",
        "F with the true k": f"{metrics.f_measure(classes, told.labels):.2f}",
    }


def main():
    tables = {table.__name__: table for table in (accuracy, ablation, choice)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".* texts are empty")
    for number, name in enumerate([*SIX, *OTHERS, "r4", "r6", "r8b"]):
        corpus = read_texts(arguments.folder / f"{name}.tsv.gz", need_labels=True)
        k = len(set(corpus.labels))
        row = tables[arguments.table](name, corpus.texts, corpus.labels, k, arguments.cache)
        if number == 0:
            print("| corpus |", " | ".join(row), "|\n|" + "---|" * (len(row) + 1))
        print(f"| {name} |", " | ".join(map(str, row.values())), "|", flush=True)


if __name__ == "__main__":
    main()
