"""From raw texts to described clusters in one call."""

import warnings
from collections.abc import Collection
from copy import copy

import numpy as np

from textflock._core.checks.arguments import Seed, Whole, generator, one_of, truth, whole_number
from textflock._core.checks.arrays import MatrixLike, stack_rows
from textflock._core.checks.inputs import TextsLike, as_texts
from textflock._core.execution.blas import serial_blas
from textflock._core.frames import RowNames
from textflock._core.public import public
from textflock._texts.choices import Boilerplate, MethodName, Representation
from textflock._texts.distinct import Distinct, kinds_by_shared_terms
from textflock._texts.features.embeddings import Embeddings, can_encode
from textflock._texts.features.vectorizing import Vectorizer, count_dimensions
from textflock._texts.methods.levels.merits import USUAL_MOST, Limits, best_k, trace_merits
from textflock._texts.methods.numbering import cluster_count, draw_seed, number_by_size
from textflock._texts.methods.registry import METHODS, label_texts
from textflock._texts.methods.space import Space
from textflock._texts.model.batches import Learned, marks_of
from textflock._texts.model.description import describe
from textflock._texts.model.hierarchy import Regions
from textflock._texts.model.kept import KeptTexts
from textflock._texts.model.model import TopicModel
from textflock._texts.namers import Namer, check_namer, named_by
from textflock._texts.result import TextClusters
from textflock._vectors.pairwise.rows import (
    Rows,
    dense_vectors,
    nonzero_rows,
)

_TOO_MANY_TO_READ = 10  # distinct texts; fewer often share no word, and that is plain to see
_TRIAL_K = 60  # clusters, which sets the width of the vectors on which k is chosen


@public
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
    boilerplate: Boilerplate = "drop",
    namer: Namer | None = None,
    random_state: Seed = 0,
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
    language, embeddings, stop_words, boilerplate : as for `TextVectorizer`.
    max_clusters : the most clusters to choose, and on any level. None is 200.
    min_cluster_size : the fewest texts in a cluster, on any level. Equal texts all count.
    namer : `namer(key words, examples)` gives each topic's name. The examples are masked.
    random_state : one seed gives one result, whatever `n_jobs` is. None draws a new one.
    """
    rows, texts = RowNames.of(texts), as_texts(texts)
    usual = METHODS[one_of("method", method, METHODS)].representation
    check_namer(namer)
    vectorizer = Vectorizer(
        representation or (usual if embeddings is None else "latent"),
        language=language,
        embeddings=embeddings,
        stop_words=stop_words,
        boilerplate=boilerplate,
        n_jobs=n_jobs,
    )
    sizes = n_clusters, max_clusters, min_cluster_size
    topics = _fit(texts, rows, vectorizer, representation, method, sizes, random_state)
    return named_by(namer, topics, texts)


def _fit(
    texts: list[str],
    rows: RowNames | None,
    vectorizer: Vectorizer,
    representation: Representation | None,
    method: MethodName,
    sizes: tuple[Whole | None, Whole | None, Whole | None],
    random_state: Seed,
    dtype: type = np.float32,
) -> TextClusters:
    """`representation` is the one that the user chose, and `dtype` that of the embeddings."""
    n_clusters, max_clusters, min_cluster_size = sizes
    embeddings, n_jobs = vectorizer.embeddings, vectorizer.n_jobs
    k = None if n_clusters is None or not texts else cluster_count(n_clusters, len(texts))
    has_words = (
        any(texts) or embeddings is None or can_encode(embeddings) or representation == "embeddings"
    )
    limits = _limits(
        k, max_clusters, min_cluster_size, len(texts), "texts" if has_words else "rows"
    )
    generator(random_state)  # refuses a bad seed before any slow work
    read = vectorizer.read(texts, k or 1, dtype)
    terms, embedded, sequences, distinct = read.terms, read.embedded, read.sequences, read.distinct
    if not len(distinct.rows):
        raise ValueError(
            f"there is nothing to cluster by: none of the {len(texts):,} texts has a word"
        )
    if not has_words and (k or 1) > len(distinct.rows):
        raise ValueError(f"n_clusters={k} is too many: only {len(distinct.rows):,} rows differ")
    curve = vectors = None
    if k is None:
        trial = copy(vectorizer)
        trial.representation, trial.n_clusters = representation or "latent", _TRIAL_K
        vectors = trial.learn(terms, embedded, has_words)
        curve = _trace_curve(vectors, distinct, limits, random_state, n_jobs)
        k = best_k(curve)
        same_width = not trial.views_ or count_dimensions(k) == count_dimensions(_TRIAL_K)
        if same_width and trial.representation == vectorizer.representation:
            vectorizer = trial
        else:  # so that a chosen k gives the same topics as that k given
            vectors = None
    vectorizer.n_clusters = k
    vectors = vectorizer.learn(terms, embedded, has_words) if vectors is None else vectors
    vectors = vectors if len(distinct.rows) == len(texts) else vectors[distinct.rows]
    n_kinds = kinds_by_shared_terms(terms.counts[distinct.rows]) if embedded is None else len(texts)
    counted = np.zeros(len(texts), bool)
    kept = KeptTexts.of(vectorizer, terms, embedded, counted, sequences)
    del read, terms, embedded
    found, assigner = label_texts(method, vectors, distinct, k, random_state, n_jobs, limits.least)
    if not (has_cluster := found[distinct.rows] >= 0).all():
        vectors = vectors[has_cluster]
    counted[distinct.rows[has_cluster]] = True

    if len(distinct.rows) >= _TOO_MANY_TO_READ and n_kinds < max(k, 2) < len(distinct.rows):
        warnings.warn(
            f"nothing tells {'these' if n_kinds < 2 else 'most of these'} texts apart but words "
            f"that no other text has, such as numbers: without those, only {n_kinds} would "
            "differ, so any further clusters are arbitrary",
            stacklevel=3,
        )
    if not has_words and len(distinct.rows) > 1 and not vectors.any():
        warnings.warn("the rows all point the same way: subtract their mean first", stacklevel=3)
    empty = np.flatnonzero(found < 0)
    if len(empty) and not has_words:
        warnings.warn(
            f"{len(empty):,} of {len(texts):,} rows have no direction, like zeros; they get -1",
            stacklevel=3,
        )
    elif len(empty):
        warnings.warn(
            f"{len(empty):,} of {len(texts):,} texts are empty, or hold only stop words, symbols, "
            "links and words that no other text has; they get -1",
            stacklevel=3,
        )
    labels = number_by_size(found)
    blank = int(np.argmax(labels == 0))
    labels[empty], found[empty] = 0, found[blank]
    regions, seed = Regions(assigner, found, blank), draw_seed(random_state)
    learned = Learned().with_texts(
        texts if has_words else marks_of(np.asarray(stack_rows(embeddings))), is_update=False
    )
    model = TopicModel(kept, labels, regions, limits, seed, learned=learned)
    return TextClusters(*describe(model, vectors, empty), curve, method, model, rows)


@public
def cluster_vectors(
    X: MatrixLike,
    n_clusters: Whole | None = None,
    *,
    max_clusters: Whole | None = None,
    min_cluster_size: Whole | None = None,
    exact: bool = True,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> TextClusters:
    """Clusters embeddings as `cluster_texts` does, but with no words.

    It scales the rows to length 1, and compares them by angle along their main axes.
    The result has levels, typical rows and outliers, and can be saved. Give it new rows as
    `predict(embeddings=rows)`. Equal rows count once, and a row of zeros gets -1.

    It is a heuristic, and compares no pairs of rows. `exact=False` is for millions of them: it
    works on a float16 copy, and learns the axes from a sample. The other arguments are those of
    `cluster_texts`.
    """
    dtype = np.float32 if truth("exact", exact) else np.float16
    if not (rows := dense_vectors(X, "X")).any():
        raise ValueError("there is nothing to cluster by: X has no row that is not all zeros")
    vectorizer = Vectorizer(language="none", embeddings=rows, boilerplate="keep", n_jobs=n_jobs)
    texts, sizes = [""] * len(rows), (n_clusters, max_clusters, min_cluster_size)
    found = _fit(texts, RowNames.of(X), vectorizer, None, "swarm", sizes, random_state, dtype)
    found._model.kept.vectorizer.embeddings = None  # the model has its own copy
    return found


def _limits(
    k: int | None, most: Whole | None, least: Whole | None, n_texts: int, noun: str
) -> Limits:
    limits = Limits(
        max(USUAL_MOST, k or 1) if most is None else whole_number("max_clusters", most, 1),
        1 if least is None else whole_number("min_cluster_size", least, 1),
    )
    if k and k > limits.most:
        raise ValueError(f"n_clusters={k} is more than max_clusters={most}")
    if (k or 1) * limits.least > n_texts > 0:
        raise ValueError(
            f"min_cluster_size={least} needs {(k or 1) * limits.least:,} {noun}"
            f"{f' for {k} clusters' if k else ''}, but there are {n_texts:,}"
        )
    return limits


def _trace_curve(
    vectors: Rows, distinct: Distinct, limits: Limits, random_state: Seed, n_jobs: int | None
) -> dict[int, float]:
    shaping = nonzero_rows(vectors)[distinct.rows]
    rows = distinct.rows[shaping]
    space = Space.of_vectors(vectors if len(rows) == vectors.shape[0] else vectors[rows], n_jobs)
    with serial_blas():
        return trace_merits(space, distinct.copies[shaping], limits, random_state)
