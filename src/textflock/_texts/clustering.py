"""From raw texts to described clusters in one call."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from textflock._execution.blas import serial_blas
from textflock._execution.threads import thread_count
from textflock._kernels.arrays import Labels
from textflock._output.frames import Columns, DataFrame, chosen_frame
from textflock._pairwise.rows import Rows, dense, nonzero_rows, unit_rows
from textflock._texts import summaries
from textflock._texts.base import by_size, cluster_count
from textflock._texts.embeddings import Embeddings
from textflock._texts.methods import METHODS, MethodName, distinct_texts, label_texts
from textflock._texts.swarm.estimator import SilhouetteSwarm
from textflock._texts.swarm.refining import scored
from textflock._texts.swarm.space import Space, averaging
from textflock._texts.vectorizer import Representation, TextVectorizer
from textflock._validation.arguments import Seed, Whole, generator, one_of
from textflock._validation.inputs import TextsLike, as_texts


@dataclass(frozen=True, eq=False, repr=False)
class TextClusters:
    """What `cluster_texts` found. Clusters are numbered from the largest down.

    Attributes
    ----------
    labels : each text's cluster, in input order.
    score : the mean cosine silhouette of the distinct texts' vectors; NaN for one cluster.
    keywords : for each cluster, the words that most set it apart.
    typical : for each cluster, the positions of its most typical texts.
    empty : the positions of the texts that had nothing to cluster by.
    curve : if k was chosen, the merit of each k that was tried; otherwise None.
    method, vectorizer : how the texts were clustered and represented.
    """

    labels: Labels
    score: float
    keywords: list[list[str]]
    typical: list[list[int]]
    empty: Labels
    curve: dict[int, float] | None
    method: MethodName
    vectorizer: TextVectorizer
    _assigner: Any
    _names: Labels

    @property
    def n_clusters(self) -> int:
        return len(self.keywords)

    @property
    def sizes(self) -> Labels:
        return np.bincount(self.labels)

    def predict(self, texts: TextsLike, *, embeddings: Embeddings = None) -> Labels:
        """The cluster of each new text. One without any known term goes where empty texts went.

        The swarm and k-means assign by their own rules; the others take the nearest centroid.
        """
        vectors = self.vectorizer.transform(texts, embeddings=embeddings)
        labels = np.full(vectors.shape[0], self.labels[self.empty[0]] if len(self.empty) else 0)
        if self.n_clusters > 1 and (known := nonzero_rows(vectors)).any():
            labels[known] = self._names[self._assigner.predict(vectors[known])]
        return labels

    def to_frame(self, table: Literal["texts", "clusters", "curve"] = "texts") -> DataFrame:
        """A pandas frame of the "texts" in input order, the "clusters", or the "curve" over k."""
        curve = self.curve or {}
        tables = {
            "texts": self._text_columns,
            "clusters": lambda: {
                "cluster": np.arange(self.n_clusters),
                "size": self.sizes,
                "keywords": [list(words) for words in self.keywords],
                "typical": [list(rows) for rows in self.typical],
            },
            "curve": lambda: {"k": np.array([*curve], int), "merit": np.array([*curve.values()])},
        }
        return chosen_frame(table, tables)

    def _text_columns(self) -> Columns:
        rows = np.arange(len(self.labels))
        topics = np.array([", ".join(words) for words in self.keywords], object)
        return {
            "cluster": self.labels,
            "keywords": topics[self.labels],
            "is_typical": np.isin(rows, np.concatenate(self.typical)),
            "is_empty": np.isin(rows, self.empty),
        }

    def __repr__(self) -> str:
        return (
            f"<TextClusters: {len(self.labels):,} texts in {self.n_clusters} clusters "
            f"by {self.method}, silhouette {self.score:.3f}>"
        )


@dataclass(frozen=True)
class _Centroids:
    centres: Rows

    def predict(self, vectors: Rows) -> Labels:
        with serial_blas():
            return np.asarray(dense(vectors @ self.centres.T).argmax(axis=1))


def cluster_texts(
    texts: TextsLike,
    n_clusters: Whole | None = None,
    *,
    method: MethodName = "swarm",
    representation: Representation | None = None,
    language: str | None = None,
    embeddings: Embeddings = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> TextClusters:
    """Clusters texts into exactly `n_clusters` non-empty clusters, and describes each.

    Every text keeps its row. Texts with the same terms count once and share a cluster. Texts with
    none (empty, or all stop words) take no part, and join the largest cluster.

    Parameters
    ----------
    n_clusters : None lets the swarm choose, for any method.
    method : "swarm", "cludipso", "kmeans", "kmajorclust" or "chameleon".
    representation : as for `TextVectorizer`. None is "latent" for the swarm and with
        `embeddings`, and otherwise "tfidf".
    language, embeddings : as for `TextVectorizer`.
    random_state : one seed gives one result, whatever `n_jobs` is.
    """
    texts = as_texts(texts)
    usual = METHODS[one_of("method", method, METHODS)].representation
    if representation is None:
        representation = usual if embeddings is None else "latent"
    k = None if n_clusters is None or not texts else cluster_count(n_clusters, len(texts))
    generator(random_state)  # refuses a bad seed before any slow work
    vectorizer = TextVectorizer(
        representation, language=language, embeddings=embeddings, n_jobs=n_jobs
    )
    terms, embedded = vectorizer._read(texts)
    distinct = distinct_texts(terms.counts, embedded)
    curve = None
    if k is None and len(distinct.rows):
        vectors = TextVectorizer(n_jobs=n_jobs)._learn(terms, embedded)[distinct.rows]
        chooser = SilhouetteSwarm(random_state=random_state, n_jobs=n_jobs).fit(vectors)
        k, curve = chooser.n_clusters_, chooser.curve_
    k = k or 1
    vectors = vectorizer.set_params(n_clusters=k)._learn(terms, embedded)[distinct.rows]
    found, estimator = label_texts(method, vectors, distinct, k, random_state, n_jobs)

    empty = np.flatnonzero(distinct.places < 0)
    if len(empty):
        warnings.warn(
            f"{len(empty):,} of {len(texts):,} texts are empty or hold only stop words and "
            "symbols; they were all put in one cluster",
            stacklevel=2,
        )
    names, own = by_size(found), found[distinct.rows]
    typical = [empty[:1].tolist()] * k  # stays only for a cluster of empty texts alone
    if len(own):
        centres = unit_rows(averaging(own, own.max() + 1) @ vectors, vectors.dtype)
        for name, rows in zip(names, summaries.typical_rows(vectors, own, centres), strict=False):
            typical[name] = distinct.rows[rows].tolist()
        if not hasattr(estimator, "predict"):
            estimator = _Centroids(centres)
    labels = names[found]
    score = _silhouette(vectors, own, n_jobs)
    keywords = summaries.keywords(terms, labels, k)
    return TextClusters(
        labels, score, keywords, typical, empty, curve, method, vectorizer, estimator, names
    )


def _silhouette(vectors: Rows, labels: Labels, n_jobs: int | None) -> float:
    used = nonzero_rows(vectors)
    names, labels = np.unique(labels[used], return_inverse=True)
    if len(names) < 2:
        return math.nan
    rows = (vectors if used.all() else vectors[used]).astype(np.float32, copy=False)
    with serial_blas():
        solution = scored(Space(rows, False, thread_count(n_jobs)), labels, len(names), 1)
    return float(solution.silhouettes.mean())
