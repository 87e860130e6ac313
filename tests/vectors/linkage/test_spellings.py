"""Every entry point takes the same names of metrics, and the same columns of vectors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy as scipys
from sklearn import cluster, metrics
from sklearn.preprocessing import normalize

import textflock
from textflock import hierarchy

X = np.random.default_rng(0).normal(size=(30, 4))
Z, LABELS = scipys.linkage(X), np.arange(30) % 3
# Each of ours, and the peer's.
CALLS = {
    "linkage": [lambda X, m, f=f: f(X, "average", m) for f in (textflock.linkage, scipys.linkage)],
    "linkage_vector": [
        lambda X, m, f=f: f(X, "single", m) for f in (textflock.linkage_vector, scipys.linkage)
    ],
    "fclusterdata": [
        lambda X, m, h=h: h.fclusterdata(X, 5, "maxclust", m) for h in (hierarchy, scipys)
    ],
    "optimal_leaf_ordering": [
        lambda X, m, h=h: h.optimal_leaf_ordering(Z, X, m) for h in (hierarchy, scipys)
    ],
    "AgglomerativeClustering": [
        lambda X, m, p=p: p.AgglomerativeClustering(metric=m, linkage="average").fit(X).children_
        for p in (textflock, cluster)
    ],
    "silhouette_samples": [
        lambda X, m, p=p: p.silhouette_samples(X, LABELS, metric=m) for p in (textflock, metrics)
    ],
}


@pytest.mark.parametrize("name", CALLS)
def test_scikit_learns_names_and_numpys_strings(name):
    ours, theirs = CALLS[name]
    for given, meant in {"manhattan": "cityblock", "l1": "cityblock", "l2": "euclidean"}.items():
        for spelled in (given, np.str_(given), np.str_(meant)):
            assert_allclose(ours(X, spelled), theirs(X, meant))


@pytest.mark.parametrize("name", CALLS)
def test_a_column_of_vectors(name):
    ours, theirs = CALLS[name]
    of_pandas = pd.Series(list(X)), pd.DataFrame({"v": X.tolist()})
    for column in (*of_pandas, pl.Series(X.tolist()), pl.Series(X)):
        assert_allclose(ours(column, "cosine"), theirs(X, "cosine"))


@pytest.mark.parametrize(
    "ward",
    [
        lambda X, metric: textflock.linkage(X, "ward", metric),
        lambda X, metric: textflock.AgglomerativeClustering(metric=metric).fit(X).children_,
    ],
)
def test_ward_says_what_to_do_about_the_cosine(ward):
    with pytest.raises(ValueError, match=r"scale the rows to length 1 with sklearn\..*normalize"):
        ward(X, "cosine")
    assert_allclose(ward(normalize(X), "l2")[:, :2], scipys.ward(normalize(X))[:, :2])


@pytest.mark.parametrize("metric", ["haversine", "nan_euclidean", "precomputed"])
def test_a_metric_that_scipy_lacks_is_sent_on(metric):
    with pytest.raises(ValueError, match=r"give .*`linkage`"):
        textflock.linkage_vector(X, "single", metric)


def test_centroid_heights_are_as_exact_as_the_coordinates():
    far = np.vstack([X, X[::-1] * 1.1 + 1e9])
    for method in ("centroid", "median"):
        ours, theirs = textflock.linkage_vector(far, method), scipys.linkage(far, method)
        assert_allclose(ours, theirs, rtol=0, atol=8 * np.spacing(1e9))
