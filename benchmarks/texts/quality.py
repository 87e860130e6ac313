"""Prints the quality tables of docs/benchmarks/texts.md.

    python benchmarks/texts/quality.py FOLDER TABLE [--cache FOLDER]

Embedding with MiniLM is slow; --cache keeps the embeddings. The table `evoc` needs that package.
"""

import argparse
import time
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from textflock import (
    TextVectorizer,
    cluster_texts,
    cluster_vectors,
    cut,
    linkage_vector,
    metrics,
    read_texts,
)
from textflock._texts.methods.registry import text_swarm
from textflock._texts.summaries import silhouette
from textflock._vectors.pairwise.rows import membership, unit_rows

SIX = ["agnews", "searchsnippets", "stackoverflow", "biomedical", "googlenews_t", "tweet"]
TEN = [*SIX, "banking77", "hwu64", "insurance", "sib200_en"]
SEEDS = range(3)
N_SAMPLES = 10


@dataclass
class Labelled:
    name: str
    texts: np.ndarray
    classes: np.ndarray
    cache: Path | None

    @property
    def k(self):
        return int(self.classes.max()) + 1

    @cached_property
    def minilm(self):
        path = self.cache and self.cache / f"{self.name}.minilm.npy"
        if path and path.exists():
            return np.load(path)
        encoder = TextVectorizer("embeddings", embeddings="all-MiniLM-L6-v2")
        vectors = encoder.fit_transform(self.texts)
        if path:
            np.save(path, vectors)
        return vectors

    def accuracy(self, runs):
        return 100 * np.mean([metrics.accuracy(self.classes, labels) for labels in runs])

    def fits(self, k, embeddings):
        return [cluster_texts(self.texts, k, embeddings=embeddings, random_state=s) for s in SEEDS]


def cosines_to_centres(X, labels, new):
    X, labels = X[labels >= 0], labels[labels >= 0]
    return unit_rows(new) @ unit_rows(membership(labels, labels.max() + 1) @ X).T


def accuracy(corpus):
    k, row = corpus.k, {}
    for title, embeddings in {"text": None, "MiniLM": corpus.minilm}.items():
        X = TextVectorizer(n_clusters=k, embeddings=embeddings).fit_transform(corpus.texts)
        rivals = (KMeans(k, n_init=1, random_state=seed).fit_predict(X) for seed in SEEDS)
        row[f"**{title}: swarm**"] = corpus.accuracy(
            fit.labels for fit in corpus.fits(k, embeddings)
        )
        row[f"{title}: k-means"] = corpus.accuracy(rivals)
        row[f"{title}: Ward"] = corpus.accuracy([cut(linkage_vector(X, "ward"), k)])
    return row


def samples(corpus):
    rng = np.random.default_rng(list(corpus.name.encode()))
    runs = [_on_sample(corpus, _draw_sample(corpus, rng)) for _ in range(N_SAMPLES)]
    return {title: np.mean([run[title] for run in runs]) for title in runs[0]}


def _draw_sample(corpus, rng):
    """300 to 1,000 rows, from 8 to 20 classes or all that there are, in their own proportions."""
    rows = []
    while len(rows) < 300:
        chosen = rng.permutation(corpus.k)[: rng.integers(8, 21)]
        rows = np.flatnonzero(np.isin(corpus.classes, chosen))
    return np.sort(rng.permutation(rows)[: rng.integers(300, 1001)])


def _on_sample(corpus, rows):
    classes = np.unique(corpus.classes[rows], return_inverse=True)[1]
    part, X = Labelled(corpus.name, corpus.texts[rows], classes, None), corpus.minilm[rows]
    k = part.k
    runs = {
        "**words and MiniLM**": (fit.labels for fit in part.fits(k, X)),
        "words alone": (fit.labels for fit in part.fits(k, None)),
        "MiniLM alone": (cluster_vectors(X, k, random_state=seed).labels for seed in SEEDS),
        "k-means": (KMeans(k, n_init=1, random_state=seed).fit_predict(X) for seed in SEEDS),
        "Ward": [cut(linkage_vector(X, "ward"), k)],
    }
    return {title: part.accuracy(labels) for title, labels in runs.items()}


def evoc(corpus):
    from evoc import EVoC

    def labels_of(seed):
        labels = EVoC(random_state=seed).fit_predict(X := corpus.minilm)
        found = labels >= 0
        return np.where(
            found, labels, cosines_to_centres(X[found], labels[found], X).argmax(axis=1)
        )

    return {"EVoC": corpus.accuracy(map(labels_of, SEEDS))}


def choice(corpus):
    X = corpus.minilm
    chosen = corpus.fits(None, X)
    best = [max(corpus.accuracy([fit.at(k).labels]) for k in fit.levels) for fit in chosen]
    return {
        "classes": str(corpus.k),
        "chosen k": ", ".join(str(fit.n_clusters) for fit in chosen),
        "**k chosen**": corpus.accuracy(fit.labels for fit in chosen),
        "best level": np.mean(best),
    }


def lasting(corpus):
    row = {}
    for title, embedded in {"text": False, "MiniLM": True}.items():
        runs = [
            _strangers(corpus, embedded, seed) | _update(corpus, embedded, seed) for seed in SEEDS
        ]
        row |= {f"{title}: {key}": 100 * np.mean([run[key] for run in runs]) for key in runs[0]}
    return row


def _part(corpus, rows, embedded):
    return {"texts": corpus.texts[rows], "embeddings": corpus.minilm[rows] if embedded else None}


def _strangers(corpus, embedded, seed):
    """A quarter of the classes are withheld, and 30% of the texts of the others."""
    rng = np.random.default_rng(seed)
    known = ~np.isin(corpus.classes, rng.permutation(corpus.k)[: corpus.k // 4])
    fitted = known & (rng.random(len(known)) < 0.7)
    old, new = (_part(corpus, rows, embedded) for rows in (fitted, ~fitted))
    model = cluster_texts(n_clusters=len(set(corpus.classes[fitted])), random_state=seed, **old)
    spaces = [
        [model.vectorizer.transform(p["texts"], embeddings=p["embeddings"]) for p in (old, new)]
    ]
    spaces += [[old["embeddings"], new["embeddings"]]] if embedded else []
    plain = (cosines_to_centres(X, model.labels, Y).max(axis=1) for X, Y in spaces)
    return {
        "AUROC": roc_auc_score(known[~fitted], model.confidence(**new)),
        "of the cosine": max(roc_auc_score(known[~fitted], cosines) for cosines in plain),
        "rejected": np.mean(model.predict(reject=0.05, **new)[known[~fitted]] < 0),
    }


def _update(corpus, embedded, seed):
    """A fifth more texts, of which up to a third are of a withheld class of at least mean size."""
    rng, sizes = np.random.default_rng(seed), np.bincount(corpus.classes)
    withheld = corpus.classes == rng.choice(np.flatnonzero(sizes >= sizes.mean()))
    others = rng.permutation(np.flatnonzero(~withheld))
    old, n_new = others[: 5 * len(others) // 6], len(others) // 6
    strangers = rng.permutation(np.flatnonzero(withheld))[: n_new // 3]
    new = np.concatenate([strangers, others[len(old) :]])[:n_new]
    k = len(set(corpus.classes[old]))
    model = cluster_texts(n_clusters=k, random_state=seed, **_part(corpus, old, embedded))
    is_new = model.update(**_part(corpus, new, embedded)).labels[len(old) :] >= k
    return {"found": is_new[: len(strangers)].mean(), "astray": is_new[len(strangers) :].mean()}


def ablation(corpus):
    """On one thread, k-means restarts until it has had at least the swarm's processor time."""
    k, X = corpus.k, TextVectorizer(n_clusters=corpus.k).fit_transform(corpus.texts)
    X, classes = X[used := X.any(axis=1)], corpus.classes[used]
    runs = []
    with threadpool_limits(1):
        for seed in SEEDS:
            start = time.process_time()
            swarm = text_swarm(k, seed, 1)._fit_rows(X).labels_
            seconds, start = time.process_time() - start, time.process_time()
            restarts = []
            while time.process_time() - start < seconds:
                restarts.append(
                    KMeans(k, n_init=1, random_state=1000 * seed + len(restarts)).fit(X)
                )
            found = {
                "k-means": min(restarts, key=lambda run: run.inertia_).labels_,
                "swarm, no cycles": replace(text_swarm(k, seed, 1), n_cycles=0)
                ._fit_rows(X)
                .labels_,
                "swarm": swarm,
            }
            runs.append(
                [(silhouette(X, ls, 1), metrics.accuracy(classes, ls)) for ls in found.values()]
            )
    means = zip(found, np.mean(runs, axis=0), strict=True)
    return {title: f"{score:.3f} / {100 * right:.1f}" for title, (score, right) in means}


def print_row(title, cells):
    print("|", " | ".join([title, *(c if isinstance(c, str) else f"{c:.1f}" for c in cells)]), "|")


def main():
    tables = {
        "accuracy": (accuracy, TEN),
        "samples": (samples, TEN),
        "choice": (choice, TEN),
        "evoc": (evoc, TEN),
        "lasting": (lasting, ["tweet", "banking77", "hwu64", "sib200_en"]),
        "ablation": (ablation, [*SIX, "banking77", "gnad_de", "thucnews_zh"]),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".* texts (are empty|have boilerplate)")
    measure, names = tables[arguments.table]
    rows = []
    for name in names:
        table = read_texts(arguments.folder / f"{name}.tsv.gz", need_labels=True)
        classes = np.unique(table.labels, return_inverse=True)[1]
        rows.append(
            measure(Labelled(name, np.array(table.texts, object), classes, arguments.cache))
        )
        if len(rows) == 1:
            print_row("corpus", rows[0])
            print("|---" * (len(rows[0]) + 1) + "|")
        print_row(name, rows[-1].values())
        if names is TEN and len(rows) in (len(SIX), len(TEN)):
            columns = zip(*(row.values() for row in rows), strict=True)
            means = ["" if isinstance(cells[0], str) else np.mean(cells) for cells in columns]
            print_row(f"**mean of {len(rows)}**", means)


if __name__ == "__main__":
    main()
