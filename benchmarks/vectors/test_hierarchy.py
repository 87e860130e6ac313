"""Linkage and silhouettes beside fastcluster, SciPy, scikit-learn and kmedoids."""

from functools import partial
from statistics import geometric_mean

import fastcluster
import kmedoids
import numpy as np
import pytest
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfVectorizer

import textflock
from benchmarks.isolated import isolated
from benchmarks.tables import best_time, duration, figure, megabytes, race, ratio
from benchmarks.vectors.inputs import gaussian
from textflock._readers.texts import read_texts
from textflock._vectors.linkage.merging import METHODS

SIZES = [2_000, 10_000, pytest.param(20_000, marks=pytest.mark.long)]
KINDS = ["2-d", "128-d", "text"]
STORED = {"metric": "precomputed"}


def stackoverflow(data):
    corpus = read_texts(data / "texts" / "stackoverflow.tsv.gz", need_labels=True)
    return TfidfVectorizer().fit_transform(corpus.texts), np.array(corpus.labels)


def condensed(kind, n, request):
    if kind == "2-d":
        return pdist(gaussian(n, 2))
    X = (
        stackoverflow(request.getfixturevalue("data"))[0][:n]
        if kind == "text"
        else gaussian(n, 128)
    )
    metric, y, filled = "cosine" if kind == "text" else "euclidean", np.empty(n * (n - 1) // 2), 0
    for top in range(0, n, 500):
        for i, row in enumerate(metrics.pairwise_distances(X[top : top + 500], X[top:], metric)):
            y[filled : filled + len(row) - i - 1] = row[i + 1 :]
            filled += len(row) - i - 1
    return y


def rounds_for(n):
    return {100: 300, 2_000: 7, 10_000: 2}.get(n, 1)


def one_read(array):
    return best_time(array.max, rounds=5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [100, *SIZES])
def test_linkage(n, kind, table, request):
    y, key = condensed(kind, n, request), {"n": f"{n:,}", "Data": kind}
    read, ours, gains = one_read(y), {}, {}
    # fastcluster's quickest call. Version 1.3 copies its input even so, and leaves it whole.
    checksum = y.sum()
    for method in METHODS:
        ours[method], theirs = race(
            lambda m=method: textflock.linkage(y, m),
            lambda m=method: fastcluster.linkage(y, m, preserve_input=False),
            rounds_for(n),
        )
        assert y.sum() == checksum
        if method == "single":
            theirs = min(theirs, best_time(scipy_hierarchy.single, y, rounds=rounds_for(n)))
        gains[method] = theirs / ours[method]
    gains["Mean of four"] = geometric_mean(gains[method] for method in METHODS[1:5])
    table("linkage", key | {name: ratio(gain) for name, gain in gains.items()}, keys=2)
    times = {name: f"{duration(time)} ({time / read:.0f})" for name, time in ours.items()}
    table("linkage-times", key | times, keys=2)


@pytest.mark.parametrize("method", ["single", "average", "ward"])
@pytest.mark.parametrize("kind", KINDS)
def test_optimal_ordering(kind, method, table, request):
    y, trees = condensed(kind, 2_000, request), []
    link = partial(textflock.linkage, y, method, optimal_ordering=True)
    ours = best_time(link)
    theirs = best_time(
        lambda: trees.append(scipy_hierarchy.linkage(y, method, optimal_ordering=True)), rounds=1
    )
    assert np.array_equal(link()[:, :2], trees[0][:, :2])
    row = {"Data": kind, "Method": method, "textflock": duration(ours), "SciPy": duration(theirs)}
    table("ordering", row | {"Ratio": ratio(theirs / ours)}, keys=2)


@pytest.mark.parametrize("kind", KINDS)
def test_linkage_memory(kind, table, request):
    y = condensed(kind, 10_000, request)

    def most(library, preserve, methods):
        calls = (partial(library.linkage, y, method, preserve_input=preserve) for method in methods)
        return megabytes(max(isolated(call).memory for call in calls))

    row = {"Data": kind, "textflock, single": most(textflock, True, ["single"])}
    for library, methods in [(textflock, METHODS), (fastcluster, ["average"])]:
        row[library.__name__] = most(library, True, methods)
        row[f"{library.__name__}, `preserve_input=False`"] = most(library, False, ["average"])
    table("memory", row)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", SIZES)
def test_stored_silhouette(n, kind, table, request):
    y = condensed(kind, n, request)
    square, labels = squareform(y), np.random.default_rng(0).integers(20, size=n)
    ours, rival = race(
        lambda: textflock.silhouette_score(square, labels, **STORED),
        lambda: kmedoids.silhouette(square, labels, n_cpu=2),
        5,
    )
    usual = best_time(metrics.silhouette_score, square, labels, rounds=2, **STORED)
    half = best_time(textflock.silhouette_score, y, labels, **STORED)
    row = {
        "n": f"{n:,}",
        "Data": kind,
        "textflock": f"{duration(ours)} ({ours / one_read(square):.1f})",
        "kmedoids": duration(rival),
        "scikit-learn": duration(usual),
        "Ratio": ratio(min(rival, usual) / ours),
        "textflock, condensed": f"{duration(half)} ({half / one_read(y):.1f})",
    }
    table("stored", row, keys=2)


@pytest.mark.parametrize(
    ("kind", "metric"),
    [
        ("text", "cosine"),
        ("text", "euclidean"),
        (2, "euclidean"),
        (384, "euclidean"),
        (384, "cosine"),
    ],
)
def test_silhouette_of_observations(kind, metric, table, request):
    if kind == "text":
        X, labels = stackoverflow(request.getfixturevalue("data"))
        name, values = "stackoverflow, 20,000 TF-IDF rows", X.data
    else:
        values = X = gaussian(10_000, kind).astype(np.float32 if kind > 2 else float)
        name, labels = f"10,000 x {kind}, {X.dtype}", np.arange(len(X)) % 20
    ours = best_time(textflock.silhouette_score, X, labels, metric=metric)
    theirs = min(
        best_time(metrics.silhouette_score, X, labels, metric=metric, n_jobs=n_jobs, rounds=1)
        for n_jobs in (1, 2)
    )
    row = {"Data": name, "Metric": metric}
    row["textflock"] = f"{duration(ours)} ({figure(ours / one_read(values))})"
    table(
        "streamed", row | {"scikit-learn": duration(theirs), "Ratio": ratio(theirs / ours)}, keys=2
    )


@pytest.mark.parametrize("n", SIZES)
def test_curve(n, table, request):
    y = condensed("text", n, request)
    square, tree = squareform(y), textflock.linkage(y, "average")
    ours = best_time(textflock.silhouette_curve, square, tree, rounds=rounds_for(n) + 1)
    row = {"n": f"{n:,}", "textflock": f"{duration(ours)} ({ours / one_read(square):.1f})"}
    row |= {"scikit-learn, cut by cut": "not run", "Ratio": ""}
    if n == 2_000:
        cuts = textflock.cut(tree, range(2, n)).T
        theirs = best_time(
            lambda: [metrics.silhouette_score(square, labels, **STORED) for labels in cuts],
            rounds=1,
        )
        row |= {"scikit-learn, cut by cut": duration(theirs), "Ratio": ratio(theirs / ours)}
    table("curve", row)
