"""The methods by name, and how they all treat empty and duplicate texts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textflock._core.checks.arguments import Seed
from textflock._core.execution.blas import serial_blas, thread_pools
from textflock._kernels.arrays import Labels, members_of
from textflock._texts.choices import MethodName, Representation
from textflock._texts.distinct import Distinct
from textflock._texts.methods.numbering import draw_seed
from textflock._texts.methods.space import Space
from textflock._texts.methods.swarm.fitting import Swarm
from textflock._texts.methods.swarm.refining import Assigner
from textflock._vectors.pairwise.rows import Rows, dense, nonzero_rows


@dataclass(frozen=True)
class Method:
    title: str
    representation: Representation


_FEW_CLUSTERS = 12

METHODS: dict[MethodName, Method] = {
    "kmeans": Method("k-means", "tfidf"),
    "kmajorclust": Method("K-MajorClust", "tfidf"),
    "chameleon": Method("CHAMELEON", "tfidf"),
    "cludipso": Method("CLUDIPSO", "tfidf"),
    "swarm": Method("SilhouetteSwarm", "latent"),
}


def text_swarm(k: int, random_state: Seed, n_jobs: int | None, least: int = 1) -> Swarm:
    """Smaller than the estimator's own swarm. Few clusters gain by more starts, many by cycles."""
    return Swarm(
        k,
        n_particles=4 if k <= _FEW_CLUSTERS else 2,
        n_cycles=3 if k <= _FEW_CLUSTERS else min(max(3, 400 // k), 12),
        n_groups=max(300, min(5 * k, 3000)),
        min_cluster_size=least if least > 1 else None,
        random_state=random_state,
        n_jobs=n_jobs,
    )


def label_texts(
    method: MethodName,
    vectors: Rows,
    distinct: Distinct,
    k: int,
    random_state: Seed,
    n_jobs: int | None,
    least: int = 1,
) -> tuple[Labels, Assigner]:
    """Each text's cluster, of `least` texts or more, and what assigns new texts.

    `vectors` holds the distinct texts alone. A text with nothing to cluster by gets -1.
    """
    if k > len(distinct.rows):
        raise ValueError(
            f"n_clusters={k} is too many: of the {len(distinct.places)} texts, only "
            f"{len(distinct.rows)} differ in more than case, word order, endings, articles and "
            "punctuation, and are not empty"
        )
    if k <= (telling := nonzero_rows(vectors)).sum() < len(telling):
        vectors, distinct = vectors[telling], distinct.only(telling)
    own, assigner = _fit(method, vectors, k, random_state, n_jobs, least)
    with serial_blas():
        assigner = assigner or Assigner.of_centroids(Space(vectors, False, 1), own, k)
    if np.bincount(own, distinct.copies).min() < least:
        own = _top_up(own, vectors, distinct.copies, least)
    return np.append(own, -1)[distinct.places], assigner


def estimator_of(method: MethodName) -> Any:
    """All but the swarm need scikit-learn, which is slow to import."""
    if method == "swarm":
        return Swarm
    from sklearn.cluster import KMeans

    from textflock._texts.methods.chameleon import Chameleon
    from textflock._texts.methods.cludipso import Cludipso
    from textflock._texts.methods.majorclust import KMajorClust

    return {"kmajorclust": KMajorClust, "chameleon": Chameleon, "cludipso": Cludipso}.get(
        method, KMeans
    )


def _fit(
    method: MethodName, vectors: Rows, k: int, random_state: Seed, n_jobs: int | None, least: int
) -> tuple[Labels, Assigner | None]:
    """Labels, and the method's own assigner if it has one."""
    if method == "swarm":
        swarm = text_swarm(k, random_state, n_jobs, least)._fit_rows(vectors, are_units=True)
        return swarm.labels_, Assigner(swarm.centres_, swarm.offsets_)
    kind = estimator_of(method)
    if method != "kmeans":
        estimator = kind(k, random_state=random_state, n_jobs=n_jobs)
        return estimator.fit_predict(vectors).astype(np.int64), None
    plain_seed = isinstance(random_state, int | np.integer) and random_state < 2**32
    kmeans = kind(k, n_init=1, random_state=random_state if plain_seed else draw_seed(random_state))
    # On several threads, scikit-learn adds up centroids in whichever order the threads finish.
    with serial_blas(), thread_pools("sklearn.cluster").select(user_api="openmp").limit(limits=1):
        kmeans.fit(vectors)
    if (found := len(np.unique(kmeans.labels_))) < k:
        raise ValueError(f"k-means found {found} clusters, not {k}: too few texts' vectors differ")
    centres = kmeans.cluster_centers_.astype(np.float32)
    return kmeans.labels_.astype(np.int64), Assigner(centres.T, np.square(centres).sum(axis=1) / 2)


def _top_up(labels: Labels, vectors: Rows, copies: Labels, least: int) -> Labels:
    """Each small cluster takes the texts that lose least by it, from those that can spare them."""
    sizes, own = np.bincount(labels, copies), labels.copy()
    with serial_blas():
        centres = Space(vectors, False, 1).centroids(own, len(sizes))
        fits = np.empty(len(own))
        for cluster, rows in enumerate(members_of(own)):
            fits[rows] = vectors[rows] @ dense(centres[[cluster]])[0]
        for cluster in np.flatnonzero(sizes < least).tolist():
            for row in np.argsort(fits - vectors @ dense(centres[[cluster]])[0], kind="stable"):
                if sizes[cluster] >= least:
                    break
                if sizes[own[row]] - copies[row] >= least:
                    sizes[[own[row], cluster]] += -copies[row], copies[row]
                    own[row] = cluster
    if sizes.min() < least:
        raise ValueError(
            f"found no {len(sizes)} clusters of min_cluster_size={least} texts each, as equal "
            "texts must stay together: ask for fewer clusters, or smaller ones"
        )
    return own
