"""Neighbours, duplicates and HDBSCAN beside their peers, and awkward data beside ordinary data."""

import math
from contextlib import suppress
from functools import cache, partial

import fastcluster
import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn import cluster
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from benchmarks.isolated import isolated
from benchmarks.tables import best_time, duration, megabytes, ratio
from benchmarks.vectors import inputs
from benchmarks.vectors.awkward import KINDS
from benchmarks.vectors.product import WIDEST_KERNELS
from textflock import (
    HDBSCAN,
    cluster_vectors,
    deduplicate,
    linkage_vector,
    nearest_neighbors,
    radius_neighbors,
)
from textflock._kernels import simd

K, RADIUS = 15, 0.05


def our_nearest(X):
    return nearest_neighbors(X, K)[1]


def faiss_nearest(X):
    import faiss

    return faiss.knn(X, X, K + 1, faiss.METRIC_INNER_PRODUCT)[1][:, 1:]


def plain_nearest(X, metric="euclidean", queries=None):
    search = NearestNeighbors(n_neighbors=K, metric=metric, n_jobs=-1).fit(X)
    return search.kneighbors(queries)[1]


def descent_nearest(X):
    from pynndescent import NNDescent

    return NNDescent(X, "dot", n_neighbors=K + 1, low_memory=False).neighbor_graph[0][:, 1:]


def our_duplicates(X):
    return deduplicate(X, RADIUS)


def faiss_pairs(X):
    import faiss

    index = faiss.IndexFlatIP(X.shape[1])
    index.add(X)
    return index.range_search(X, 1 - RADIUS)[0]


def our_labels(X):
    return HDBSCAN(K).fit(X).labels_


def fast_labels(X):
    import fast_hdbscan

    # It does not count a row among its own neighbours.
    return fast_hdbscan.HDBSCAN(min_cluster_size=K, min_samples=K - 1).fit(X).labels_


def plain_labels(X):
    return cluster.HDBSCAN(K, n_jobs=-1, copy=True).fit(X).labels_


def on_five_axes(X):
    centred = X - X.mean(axis=0)
    return np.ascontiguousarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -5:])


def measured(call, X):
    """After a small call, so that no compiling counts, and on BLAS's widest kernel."""
    widest = WIDEST_KERNELS.get(simd.instruction_set())
    settings = {"OPENBLAS_CORETYPE": widest} if widest else {}
    return isolated(partial(call, X), warm_up=partial(call, X[:5000]), environment=settings)


def recall(found, true):
    return f"recall {(found[:, :, None] == true[:, None]).any(axis=1).mean():.4f}"


def agreement(found, true):
    return f"adjusted Rand {adjusted_rand_score(found, true):.3f}"


WORK = {
    "the 15 nearest": (
        our_nearest,
        recall,
        {
            "faiss, flat": faiss_nearest,
            "scikit-learn": plain_nearest,
            "pynndescent, approximate": descent_nearest,
        },
    ),
    "duplicates": (our_duplicates, lambda *_: "", {"faiss, flat, the pairs alone": faiss_pairs}),
    "HDBSCAN": (our_labels, agreement, {"fast_hdbscan": fast_labels}),
    "HDBSCAN, five axes": (
        our_labels,
        agreement,
        {"fast_hdbscan": fast_labels, "scikit-learn": plain_labels},
    ),
    "`cluster_vectors`": (cluster_vectors, None, {}),
}


@pytest.mark.long
@pytest.mark.parametrize("work", WORK)
def test_embeddings(work, minilm, product, table):
    X, (ours, compare, peers) = on_five_axes(minilm) if "five" in work else minilm, WORK[work]
    own = measured(ours, X)
    for name, call in {"textflock": None, **peers}.items():
        run = measured(call, X) if call else own
        row = {"Work": work, "Program": name, "Time": duration(run.seconds)}
        row |= {"Products": f"{run.seconds / product[0]:.3f}", "Memory": megabytes(run.memory)}
        row["Times ours"] = ratio(run.seconds / own.seconds) if call else ""
        row["Against our answer"] = compare(run.result, own.result) if call else ""
        table("neighbours", row, keys=2)


@pytest.fixture(scope="module")
def tfidf(data):
    rows = TfidfVectorizer().fit_transform(inputs.distinct_texts(data)[:20_000])
    return rows[np.diff(rows.indptr) > 0]


@pytest.mark.long
def test_other_shapes(minilm, tfidf, table):
    plane, some, one = inputs.clustered_points(10**6), minilm[:1000], minilm[:1]
    cases = {
        "15 nearest, 100 x 384": (
            partial(our_nearest, some[:100]),
            partial(plain_nearest, some[:100]),
        ),
        "15 nearest, 2,000 x 384": (
            partial(our_nearest, minilm[:2000]),
            partial(plain_nearest, minilm[:2000]),
        ),
        "1,000 nearest, 5,000 x 384": (
            partial(nearest_neighbors, minilm[:5000], 1000),
            lambda: NearestNeighbors(n_neighbors=1000, n_jobs=-1).fit(minilm[:5000]).kneighbors(),
        ),
        "1 query, 100,000 x 384": (
            partial(nearest_neighbors, minilm, K, queries=one),
            partial(plain_nearest, minilm, queries=one),
        ),
        "1,000 queries, 100,000 x 384": (
            partial(nearest_neighbors, minilm, K, queries=some),
            partial(plain_nearest, minilm, queries=some),
        ),
        "15 nearest by cosine, 20,000 TF-IDF rows": (
            partial(nearest_neighbors, tfidf, K, "cosine"),
            partial(plain_nearest, tfidf, "cosine"),
        ),
        "radius 0.5, 20,000 x 384": (
            partial(radius_neighbors, minilm[:20_000], 0.5),
            lambda: (
                NearestNeighbors(n_jobs=-1)
                .fit(minilm[:20_000])
                .radius_neighbors_graph(None, 0.5, "distance")
            ),
        ),
        "HDBSCAN, 200 x 384": (partial(our_labels, some[:200]), partial(plain_labels, some[:200])),
        "HDBSCAN, 3,000 x 384": (
            partial(our_labels, minilm[:3000]),
            partial(plain_labels, minilm[:3000]),
        ),
        "15 nearest, 1,000,000 x 2, against SciPy's `KDTree`": (
            partial(our_nearest, plane),
            lambda: KDTree(plane).query(plane, K + 1, workers=-1),
        ),
    }
    for name, calls in cases.items():
        # Not in turns, since the peer's idle threads would spin through our next call.
        ours, theirs = (best_time(call) for call in calls)
        row = {"Work": name, "textflock": duration(ours), "Peer": duration(theirs)}
        table("shapes", row | {"Ratio": ratio(theirs / ours)})


TREES = {
    "single": ("single", "euclidean"),
    "Ward": ("ward", "euclidean"),
    "cosine average": ("average", "cosine"),
    "complete": ("complete", "euclidean"),
}
CALLS = {name: partial(lambda job, X: linkage_vector(X, *job), job) for name, job in TREES.items()}
CALLS |= {"nearest": our_nearest, "duplicates": our_duplicates, "HDBSCAN": our_labels}


@pytest.fixture(scope="module")
def ordinary(minilm, tfidf):
    @cache
    def rows_and_times(name):
        spread = np.random.default_rng(0).standard_normal((384, 4096), np.float32) / 64
        shapes = {"narrow": inputs.gaussian(5000, 20), "minilm": minilm[:12_000]}
        X = (shapes | {"wide": minilm[:5000] @ spread, "tfidf": tfidf[:6000]})[name]
        return X, {name: best_time(call, X) for name, call in CALLS.items()}

    return rows_and_times


def dense_tree(X, method, metric):
    return fastcluster.linkage(X if isinstance(X, np.ndarray) else X.toarray(), method, metric)


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
def test_awkward(kind, ordinary, table):
    plain, usual = ordinary(KINDS[kind][0])
    X = KINDS[kind][1](plain)
    times = {name: best_time(call, X, rounds=2) for name, call in CALLS.items()}
    worst = max(TREES, key=lambda name: times[name] / usual[name])
    limit = math.ceil(2 * times[worst])
    theirs = f"over {limit} s"
    with suppress(TimeoutError):
        run = isolated(partial(dense_tree, X, *TREES[worst]), most_seconds=limit)
        theirs = duration(run.seconds)
    row = {"Data": kind, "Rows": KINDS[kind][0]}
    row |= {name: f"{times[name] / usual[name]:.1f}" for name in CALLS}
    table("awkward", row | {"Worst tree": duration(times[worst]), "fastcluster": theirs})
