"""The rows that the survey of vectors and trees takes."""

from functools import cache

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

from textflock import read_texts

REAL_METRICS = (
    *("euclidean", "sqeuclidean", "cosine", "correlation", "cityblock", "chebyshev", "minkowski"),
    *("canberra", "braycurtis", "seuclidean", "mahalanobis", "jensenshannon"),
)
BIT_METRICS = ("hamming", "jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule")


@cache
def titles(data):
    """Of programming questions, shuffled: TF-IDF rows, their 96 main directions, and classes."""
    table = read_texts(data / "texts" / "stackoverflow.tsv.gz")
    labels = dict(zip(table.texts, table.labels, strict=True))
    words = TfidfVectorizer(min_df=2).fit_transform(labels)
    order = np.random.default_rng(5).permutation(np.flatnonzero(np.diff(words.indptr) > 2))
    rows = TruncatedSVD(96, random_state=0).fit_transform(words[order])
    return words[order], rows, np.unique(list(labels.values()), return_inverse=True)[1][order]


def rows_for(metric, rows):
    """Signs for the metrics of bits, and shares for those that need them."""
    if metric in BIT_METRICS:
        return rows > 0
    if metric == "mahalanobis":  # whose time grows with the square of the width
        return np.ascontiguousarray(rows[:, :24])
    return np.abs(rows) if metric in ("braycurtis", "jensenshannon") else rows


def shape_of(X):
    kind = " sparse" if hasattr(X, "tocsr") else " bits" if np.asarray(X).dtype == bool else ""
    return " x ".join(f"{size:,}" for size in np.shape(X)) + kind
