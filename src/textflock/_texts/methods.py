"""The methods by name, and the one rule for empty and duplicate texts that they all follow."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

from textflock._execution.blas import serial_blas, thread_pools
from textflock._kernels.arrays import Labels, by_first_use
from textflock._pairwise.rows import Rows
from textflock._texts.chameleon import Chameleon
from textflock._texts.cludipso import Cludipso
from textflock._texts.majorclust import KMajorClust
from textflock._texts.swarm.estimator import SilhouetteSwarm
from textflock._texts.vectorizer import Representation
from textflock._validation.arguments import Seed, generator


@dataclass(frozen=True)
class Method:
    title: str
    estimator: Any
    representation: Representation


MethodName = Literal["kmeans", "kmajorclust", "chameleon", "cludipso", "swarm"]
METHODS: dict[MethodName, Method] = {
    "kmeans": Method("k-means", KMeans, "tfidf"),
    "kmajorclust": Method("K-MajorClust", KMajorClust, "tfidf"),
    "chameleon": Method("CHAMELEON", Chameleon, "tfidf"),
    "cludipso": Method("CLUDIPSO", Cludipso, "tfidf"),
    "swarm": Method("SilhouetteSwarm", SilhouetteSwarm, "latent"),
}


@dataclass(frozen=True)
class Distinct:
    """`rows` has the first of each set of equal texts, and text t is `rows[places[t]]`.

    Empty texts are left out: their place is -1.
    """

    rows: Labels
    places: Labels


def distinct_texts(counts: Rows, embedded: NDArray[np.float32] | None = None) -> Distinct:
    """Texts are equal if their terms and embeddings are, which a 64-bit hash decides."""
    rng = np.random.default_rng(0)
    salts = rng.integers(2**63, size=counts.shape[1], dtype=np.uint64) * 2 + 1
    running = np.zeros(counts.nnz + 1, np.uint64)
    np.cumsum(salts[counts.indices] * counts.data.astype(np.uint64), out=running[1:])
    keys, usable = np.diff(running[counts.indptr]), np.diff(counts.indptr) > 0
    if embedded is not None:
        salts = rng.integers(2**63, size=embedded.shape[1], dtype=np.uint64) * 2 + 1
        keys += np.einsum("ij,j->i", embedded.view(np.uint32), salts, dtype=np.uint64)
        usable |= embedded.any(axis=1)
    rows = np.flatnonzero(usable)
    places = np.full(len(keys), -1, np.int64)
    places[rows], firsts = by_first_use(keys[rows])
    return Distinct(rows[firsts], places)


def label_texts(
    method: MethodName,
    vectors: Rows,
    distinct: Distinct,
    k: int,
    random_state: Seed,
    n_jobs: int | None,
) -> tuple[Labels, Any]:
    """Each text's cluster, and the fitted estimator, if any was needed.

    `vectors` holds the distinct texts alone. Empty texts join the largest cluster, or form the
    last one if there would not be k clusters otherwise.
    """
    empty, n_distinct = distinct.places < 0, len(distinct.rows)
    if k > n_distinct + empty.any():
        raise ValueError(
            f"n_clusters={k} is too many: of the {len(empty)} texts, only "
            f"{n_distinct + empty.any()} differ in more than case, word order and stop words"
        )
    if k > n_distinct:
        return np.where(empty, n_distinct, distinct.places), None
    estimator = _fitted(method, vectors, k, random_state, n_jobs)
    labels = estimator.labels_.astype(np.int64)[distinct.places]
    labels[empty] = np.bincount(labels[~empty]).argmax()
    return labels, estimator


def _fitted(
    method: MethodName, vectors: Rows, k: int, random_state: Seed, n_jobs: int | None
) -> Any:
    if method != "kmeans":
        return METHODS[method].estimator(k, random_state=random_state, n_jobs=n_jobs).fit(vectors)
    rng = generator(random_state)
    plain_seed = isinstance(random_state, int | np.integer) and random_state < 2**32
    kmeans = KMeans(k, n_init=1, random_state=random_state if plain_seed else rng.integers(2**32))
    # On several threads, scikit-learn adds up centroids in whichever order the threads finish.
    with serial_blas(), thread_pools("sklearn.cluster").select(user_api="openmp").limit(limits=1):
        kmeans.fit(vectors)
    if (found := len(np.unique(kmeans.labels_))) < k:
        raise ValueError(f"k-means found {found} clusters, not {k}: too few texts' vectors differ")
    return kmeans
