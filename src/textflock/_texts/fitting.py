"""From raw texts to described clusters in one call."""

import warnings
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass

import numpy as np

from textflock._core.checks.arguments import Seed, Whole, generator, one_of, whole_number
from textflock._core.checks.inputs import TextsLike, as_texts
from textflock._core.execution.blas import serial_blas
from textflock._core.execution.threads import thread_count
from textflock._core.frames import RowNames
from textflock._core.tokens.counting import Terms
from textflock._kernels.arrays import Labels, Singles
from textflock._texts.distinct import Distinct, kinds_by_shared_terms
from textflock._texts.features.embeddings import Embeddings
from textflock._texts.features.vectorizer import Representation, TextVectorizer
from textflock._texts.methods.base import cluster_count, numbered_by_size
from textflock._texts.methods.registry import METHODS, MethodName, label_texts
from textflock._texts.methods.swarm.space import Space
from textflock._texts.model.batches import Learned
from textflock._texts.model.hierarchy import Territory
from textflock._texts.model.levels import USUAL_MOST, Limits, best_k, survey
from textflock._texts.model.memory import TextMemory
from textflock._texts.model.model import TopicModel
from textflock._texts.result import TextClusters, described
from textflock._vectors.pairwise.rows import Rows, dense, nonzero_rows

_TOO_MANY_TO_READ = 10  # distinct texts; fewer often share no word, and that is plain to see
_SURVEYED_AS = 60  # clusters, which sets the width of the vectors on which k is chosen


def cluster_texts(
    texts: TextsLike,
    n_clusters: Whole | None = None,
    *,
    method: MethodName = "swarm",
    representation: Representation | None = None,
    language: str | None = None,
    embeddings: Embeddings = None,
    max_clusters: Whole | None = None,
    min_cluster_size: Whole | None = None,
    stop_words: Collection[str] | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> TextClusters:
    """Clusters texts into exactly `n_clusters` non-empty clusters, and describes each.

    Every text keeps its row. Texts with the same terms count once and share a cluster. Texts with
    nothing to cluster by (empty, or all stop words) get -1. If fewer than `n_clusters` texts
    differ, stop words and emoji count as terms, or else links, markup and long numbers.

    Parameters
    ----------
    n_clusters : None chooses it, for any method.
    method : "swarm", "cludipso", "kmeans", "kmajorclust" or "chameleon".
    representation : as for `TextVectorizer`. None is "latent" for the swarm and with
        `embeddings`, and otherwise "tfidf".
    language, embeddings, stop_words : as for `TextVectorizer`.
    max_clusters : the most clusters to choose, and on any level. None is 200.
    min_cluster_size : the fewest texts in a cluster, on any level. Equal texts all count.
    random_state : one seed gives one result, whatever `n_jobs` is.
    """
    rows, texts = RowNames.of(texts), as_texts(texts)
    usual = METHODS[one_of("method", method, METHODS)].representation
    k = None if n_clusters is None or not texts else cluster_count(n_clusters, len(texts))
    limits = _limits(k, max_clusters, min_cluster_size, len(texts))
    generator(random_state)  # refuses a bad seed before any slow work
    vectorizer = TextVectorizer(
        representation or (usual if embeddings is None else "latent"),
        language=language,
        embeddings=embeddings,
        stop_words=stop_words,
        n_jobs=n_jobs,
    )
    terms, embedded, wording, distinct = vectorizer._read_for_clusters(texts, k or 1)
    if not len(distinct.rows):
        raise ValueError(
            f"there is nothing to cluster by: none of the {len(texts):,} texts has a word"
        )
    curve = None
    if k is None:
        surveyor = copy(vectorizer).set_params(representation=representation or "latent")
        curve = _curve(surveyor, terms, embedded, distinct, limits, _seed(random_state))
    k = k or best_k(curve or {})
    n_kinds = kinds_by_shared_terms(terms.counts[distinct.rows]) if embedded is None else len(texts)
    vectors = vectorizer.set_params(n_clusters=k)._learn(terms, embedded)[distinct.rows]
    counted = np.zeros(len(texts), bool)
    memory = TextMemory.of(vectorizer, terms, embedded, counted, wording)
    del terms, embedded
    found, rule = label_texts(method, vectors, distinct, k, random_state, n_jobs, limits.least)
    if not (placed := found[distinct.rows] >= 0).all():
        vectors = vectors[placed]
    counted[distinct.rows[placed]] = True

    if n_kinds < max(k, 2) < len(distinct.rows) >= _TOO_MANY_TO_READ:
        warnings.warn(
            f"nothing tells {'these' if n_kinds < 2 else 'most of these'} texts apart but words "
            f"that no other text has, such as numbers: without those, only {n_kinds} would "
            "differ, so any further clusters are arbitrary",
            stacklevel=2,
        )
    empty = np.flatnonzero(found < 0)
    if len(empty):
        warnings.warn(
            f"{len(empty):,} of {len(texts):,} texts are empty, or hold only stop words, symbols, "
            "links and words that no other text has; they get -1",
            stacklevel=2,
        )
    labels = numbered_by_size(found)
    blank = int(np.argmax(labels == 0))
    labels[empty], found[empty] = 0, found[blank]
    territory, seed = Territory(rule, found, blank), _seed(random_state)
    learned = Learned().with_texts(texts, is_update=False)
    model = TopicModel(memory, labels, territory, limits, seed, learned=learned)
    return described(model, vectors, empty, curve, method, rows)


def _seed(random_state: Seed) -> int:
    return int(generator(random_state).integers(2**32))


def _limits(k: int | None, most: Whole | None, least: Whole | None, n_texts: int) -> Limits:
    limits = Limits(
        max(USUAL_MOST, k or 1) if most is None else whole_number("max_clusters", most, 1),
        1 if least is None else whole_number("min_cluster_size", least, 1),
    )
    if k and k > limits.most:
        raise ValueError(f"n_clusters={k} is more than max_clusters={most}")
    if (k or 1) * limits.least > n_texts > 0:
        raise ValueError(
            f"min_cluster_size={least} needs {(k or 1) * limits.least:,} texts"
            f"{f' for {k} clusters' if k else ''}, but there are {n_texts:,}"
        )
    return limits


def _curve(
    surveyor: TextVectorizer,
    terms: Terms,
    embedded: Singles | None,
    distinct: Distinct,
    limits: Limits,
    seed: int,
) -> dict[int, float]:
    vectors = surveyor.set_params(n_clusters=_SURVEYED_AS)._learn(terms, embedded)
    telling = nonzero_rows(vectors)[distinct.rows]
    rows = vectors[distinct.rows[telling]].astype(np.float32, copy=False)
    space = Space(rows, False, thread_count(surveyor.n_jobs))
    with serial_blas():
        return survey(space, distinct.copies[telling], limits, np.random.default_rng(seed))


@dataclass(frozen=True)
class _Centroids:
    """The first release's pickles name this class, and `TextClusters`, in this module."""

    centres: Rows

    def predict(self, vectors: Rows) -> Labels:
        return np.asarray(dense(vectors @ self.centres.T).argmax(axis=1))
