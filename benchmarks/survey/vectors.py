"""The survey's rows for distances, measures, neighbours and HDBSCAN."""

from functools import partial

import numpy as np
import pandas as pd
import sklearn.cluster
import sklearn.metrics as theirs
import sklearn.neighbors
from scipy.cluster.hierarchy import fcluster
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics.cluster import contingency_matrix
from sklearn.neighbors import NearestNeighbors

import textflock
from benchmarks.survey.points import BIT_METRICS, REAL_METRICS, rows_for, shape_of, titles
from benchmarks.survey.races import Race
from textflock import metrics

PEER = "scikit-learn"


def races(large, data, folder):
    words, rows, labels = titles(data)
    n, most = (3000, len(rows)) if large else (120, 120)
    yield from _distances(rows[:n], words[:n], labels[:n])
    yield from _measures(rows[:most], words[:most], labels[:most], n)
    yield from _neighbours(rows[:most], words[: min(most, 8000)], n)


def _race(name, way, X, ours, plain, *arguments, peer=PEER, least=False, **options):
    sides = [partial(side, X, *arguments, **options) for side in (ours, plain)]
    return Race(name, way, shape_of(X), sides[0], peer, sides[1], least)


def _on_all_cores(measure):
    """Where that is quicker. Its products of matrices have BLAS's threads anyway."""

    def call(X, *arguments, metric="euclidean", **options):
        jobs = 1 if metric in ("euclidean", "cosine", "precomputed") else _jobs(X)
        return measure(X, *arguments, metric=metric, n_jobs=jobs, **options)

    return call


def _distances(X, words, labels):
    samples = textflock.silhouette_samples, _on_all_cores(theirs.silhouette_samples)
    scores = textflock.silhouette_score, _on_all_cores(theirs.silhouette_score)
    for metric in (*REAL_METRICS, *BIT_METRICS):
        rows = rows_for(metric, X[: 1500 if metric == "jensenshannon" else None])
        yield _race("pdist", metric, rows, textflock.pdist, pdist, metric, peer="SciPy")
        if metric != "jensenshannon":  # which scikit-learn lacks
            yield _race("silhouette_samples", metric, rows, *samples, labels, metric=metric)
    for way, rows, metric, more in (
        ("euclidean, float32", X.astype(np.float32), "euclidean", {}),
        ("euclidean, a frame", pd.DataFrame(X), "euclidean", {}),
        ("euclidean, weights", X, "euclidean", {"w": np.linspace(1, 2, X.shape[1])}),
        ("minkowski, p = 3", X[:1000], "minkowski", {"p": 3}),
        ("hamming, categories", (X * 20).astype(int), "hamming", {}),
    ):
        yield _race("pdist", way, rows, textflock.pdist, pdist, metric, peer="SciPy", **more)
    square, names = squareform(pdist(X)), np.array([f"class {label}" for label in labels])
    yield _race("silhouette_score", "precomputed", square, *scores, labels, metric="precomputed")
    yield _race("silhouette_score", "a frame, and names", pd.DataFrame(X), *scores, names)
    for metric in ("euclidean", "cosine", "manhattan"):
        yield _race("silhouette_score", metric, words, *scores, labels, metric=metric)

    def each_cut(X, Z, metric, max_clusters):
        for k in range(2, max_clusters + 1):
            theirs.silhouette_score(X, fcluster(Z, k, "maxclust"), metric=metric)

    Z, curve = textflock.linkage(X, "ward"), textflock.silhouette_curve
    for metric in ("precomputed", "euclidean", "cosine"):
        rows = square if metric == "precomputed" else X
        yield _race(
            "silhouette_curve", metric, rows, curve, each_cut, Z, metric=metric, max_clusters=10
        )


def _dunn(X, labels, metric):
    def extents(block, start):
        together = labels[start : start + len(block), None] == labels
        return np.where(together, np.inf, block).min(axis=1), (block * together).max(axis=1)

    parts = _on_all_cores(theirs.pairwise_distances_chunked)(X, reduce_func=extents, metric=metric)
    gaps, widths = map(np.concatenate, zip(*parts, strict=True))
    return gaps.min() / widths.max()


def _accuracy(labels, found):
    table = contingency_matrix(labels, found)
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(labels)


def _all_distances(X, labels, metric):
    theirs.pairwise_distances(X, metric=metric)


def _measures(X, words, labels, n):
    many = np.arange(len(X)) % (len(X) // 10)
    for name in ("davies_bouldin", "calinski_harabasz"):
        sides = getattr(metrics, name), getattr(theirs, f"{name}_score")
        yield _race(f"metrics.{name}", "", X, *sides, labels)
        yield _race(f"metrics.{name}", "float32", X.astype(np.float32), *sides, labels)
        yield _race(f"metrics.{name}", "clusters of 10", X, *sides, many)
        plain = partial(sides[1], words[:n].toarray(), labels[:n])
        ours = partial(sides[0], words[:n], labels[:n])
        yield Race(f"metrics.{name}", "", shape_of(words[:n]), ours, f"{PEER}, dense", plain)
    floor, some = {"peer": "all distances", "least": True}, labels[:n]
    for metric in ("euclidean", "cosine", "manhattan"):
        peer = f"{PEER}'s distances"
        for rows in (X[: 2 * n], words[:n]):
            part = labels[: rows.shape[0]]
            yield _race(
                "metrics.dunn", metric, rows, metrics.dunn, _dunn, part, peer=peer, metric=metric
            )
        for name in ("davies_bouldin", "expected_density", "lambda_measure"):
            sides = getattr(metrics, name), _all_distances
            yield _race(f"metrics.{name}", metric, X[:n], *sides, some, metric=metric, **floor)
    found = np.roll(labels, 1)
    peer = f"{PEER} and SciPy"
    yield _race("metrics.accuracy", "", labels, metrics.accuracy, _accuracy, found, peer=peer)
    peer = f"{PEER}'s `contingency_matrix`"
    yield _race(
        "metrics.f_measure", "", labels, metrics.f_measure, contingency_matrix, found, peer=peer
    )


def _jobs(rows):
    """scikit-learn's trees take 10 ms to start their threads."""
    return -1 if rows.shape[0] >= 2000 else 1


def _nearest(X, k, metric, queries=None):
    return (
        NearestNeighbors(
            n_neighbors=k, metric=metric, n_jobs=_jobs(X if queries is None else queries)
        )
        .fit(X)
        .kneighbors(queries)
    )


def _in_tree(X, k, metric):
    return cKDTree(X).query(X, k + 1, p=1 if metric == "manhattan" else 2, workers=_jobs(X))


def _within(X, radius, metric):
    index = NearestNeighbors(radius=radius, metric=metric, n_jobs=_jobs(X)).fit(X)
    return index.radius_neighbors_graph(mode="distance")


def _neighbours(X, words, n):
    nearest, narrow = (textflock.nearest_neighbors, _nearest), X[:, 1:4].copy()
    for metric in (
        "euclidean",
        "cosine",
        "correlation",
        "manhattan",
        "chebyshev",
        "hamming",
        "jaccard",
    ):
        rows = rows_for(metric, X if metric == "euclidean" else X[: 2 * n])
        yield _race("nearest_neighbors", metric, rows, *nearest, 10, metric)
    yield _race("nearest_neighbors", "cosine", words, *nearest, 10, "cosine")
    for metric in ("euclidean", "manhattan"):
        sides, peer = (textflock.nearest_neighbors, _in_tree), "SciPy's k-d tree"
        yield _race("nearest_neighbors", metric, narrow, *sides, 10, metric, peer=peer)
    yield _race("nearest_neighbors", "a fifth of the rows", X[:n], *nearest, n // 5, "euclidean")
    yield _race("nearest_neighbors", "5 queries", X, *nearest, 10, "euclidean", queries=X[:5] * 1.1)
    for rows, metric in ((X, "euclidean"), (X[: 3 * n], "cosine"), (narrow, "euclidean")):
        radius = np.median(textflock.nearest_neighbors(rows, 3, metric)[0])
        for name in ("radius_neighbors", "deduplicate"):
            sides, peer = (getattr(textflock, name), _within), f"{PEER}'s graph"
            yield _race(name, metric, rows, *sides, radius, metric, peer=peer)

    for rows in (X, narrow):
        name, ours = "KNeighborsTransformer", textflock.KNeighborsTransformer()
        plain = sklearn.neighbors.KNeighborsTransformer(n_jobs=_jobs(rows))
        yield _race(f"{name}.fit", "and `transform`", rows, ours.fit_transform, plain.fit_transform)
        ours, plain = ours.fit(rows), sklearn.neighbors.KNeighborsTransformer().fit(rows)
        sides = (
            partial(ours.kneighbors, rows[:50] * 1.1),
            partial(plain.kneighbors, rows[:50] * 1.1),
        )
        yield Race(f"{name}.kneighbors", "50 queries", shape_of(rows), sides[0], PEER, sides[1])
    for rows, metric in (
        (X[:n], "euclidean"),
        (X[:n], "cosine"),
        (X[:n], "manhattan"),
        (narrow, "euclidean"),
    ):
        ours = textflock.HDBSCAN(10, metric=metric)
        plain = sklearn.cluster.HDBSCAN(10, metric=metric, n_jobs=_jobs(rows), copy=True)
        yield _race("HDBSCAN.fit", metric, rows, ours.fit, plain.fit)
    index, new = NearestNeighbors(n_neighbors=20).fit(narrow), narrow[:n] * 1.1
    yield _race(
        "HDBSCAN.predict",
        "",
        new,
        ours.fit(narrow).predict,
        index.kneighbors,
        peer=f"{PEER}'s neighbours",
        least=True,
    )
