"""A call of each kind of work, on synthetic input whose size grows with `scale`."""

import _thread
import time
from functools import partial

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist

import textflock as tf


def synthetic_texts(count, rng):
    words = rng.zipf(1.3, (count, 10)) % 5000 + 7 * rng.integers(4, size=(count, 1))
    return [" ".join(f"w{word}" for word in row) for row in words.tolist()]


def assert_threads_end(count_before):
    """A thread that has done its work may take a moment more to go."""
    deadline = time.monotonic() + 10
    while _thread._count() > count_before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert _thread._count() <= count_before


def jobs(scale, n_jobs):
    """Functions without arguments, each of which returns numbers."""
    rng = np.random.default_rng(0)
    points = rng.random((40 * scale, 30))
    condensed, labels = pdist(points), np.arange(len(points)) % 7
    tree = tf.linkage(condensed)
    texts = synthetic_texts(100 * scale, rng)
    domains = {f"d{d}": texts[d :: scale + 2] for d in range(scale + 2)}
    grown = tf.cluster_domains(domains)
    seeded = {"random_state": 0, "n_jobs": n_jobs}

    def cluster_domains(distance):
        return tf.cluster_domains(domains, distance, n_jobs=n_jobs).merges

    def fit(clusterer, **options):
        return clusterer(3, **options, **seeded).fit(points).labels_

    def agglomerate(method, **options):
        estimator = tf.AgglomerativeClustering(
            linkage=method, compute_distances=True, n_jobs=n_jobs, **options
        )
        return np.column_stack([estimator.fit(points).children_, estimator.distances_])

    def lasting_topics():
        updated = tf.cluster_texts(texts[::2], **seeded).update(texts[1::4])
        return updated.at(updated.levels[-1]).predict(texts[3::4], reject=0.1)

    band = sparse.diags_array([1.0, 1.0], offsets=[1, 7], shape=(len(points),) * 2)
    distances = ("perplexity", "delta", "context", "tfidf", "continuation")
    return {
        "linkage": partial(tf.linkage, condensed, "average", n_jobs=n_jobs),
        "optimal_ordering": partial(
            tf.linkage, condensed, "ward", "euclidean", True, n_jobs=n_jobs
        ),
        "linkage of points": partial(tf.linkage, points, "centroid", n_jobs=n_jobs),
        "linkage_vector": partial(tf.linkage_vector, points, "ward", n_jobs=n_jobs),
        "centroid of wide rows": partial(tf.linkage_vector, points, "centroid", n_jobs=n_jobs),
        "linkage of bits": partial(tf.linkage, points > 0.5, "average", "jaccard", n_jobs=n_jobs),
        "pdist": partial(tf.pdist, points, "correlation", n_jobs=n_jobs),
        "cophenet": partial(tf.hierarchy.cophenet, tree),
        "cut_tree": partial(tf.hierarchy.cut_tree, tree),
        "dunn": partial(tf.metrics.dunn, points, labels, n_jobs=n_jobs),
        "davies_bouldin": partial(tf.metrics.davies_bouldin, points, labels, n_jobs=n_jobs),
        "nearest_neighbors": partial(tf.nearest_neighbors, points, 5, n_jobs=n_jobs),
        "radius_neighbors": lambda: tf.radius_neighbors(points[:, :3], 0.2, n_jobs=n_jobs).data,
        "deduplicate": partial(tf.deduplicate, points, 0.1, n_jobs=n_jobs),
        "HDBSCAN": lambda: tf.HDBSCAN(3, n_jobs=n_jobs).fit(points).probabilities_,
        "AgglomerativeClustering": partial(agglomerate, "single"),
        "Ward along a graph": partial(agglomerate, "ward", connectivity=band),
        "average along a graph": partial(agglomerate, "average", connectivity=band),
        "cut": partial(tf.cut, tree, range(1, len(points), 4)),
        "silhouette_samples": partial(tf.silhouette_samples, points, labels, n_jobs=n_jobs),
        "silhouette_curve": partial(tf.silhouette_curve, condensed, tree, n_jobs=n_jobs),
        "NgramModel": lambda: tf.NgramModel.fit(texts, n_jobs=n_jobs).perplexity(texts, n_jobs=1),
        "NgramModel, pruned": lambda: np.concatenate(
            tf.NgramModel.fit(texts, 4, prune=(1, 1, 2), n_jobs=n_jobs).word_scores(texts)
        ),
        "sentence_score": lambda: tf.NgramModel.fit(texts[:99]).sentence_score(" ".join(texts)),
        **{distance: partial(cluster_domains, distance) for distance in distances},
        "group_domains": partial(tf.group_domains, domains, 2, **seeded),
        "group_domains, previous": partial(
            tf.group_domains, domains, previous={"d0": 0, "d1": 1}, **seeded
        ),
        "evaluate": lambda: tf.evaluate(grown, domains, domains, n_jobs=n_jobs).perplexity,
        "split_domains": lambda: list(
            map(
                len,
                tf.split_domains(
                    {"a": texts[:150], "b": texts[:99]}, n_parts=2, n_jobs=n_jobs
                ).values(),
            )
        ),
        "select": lambda: list(map(len, tf.select(domains, texts[:9], n_jobs=n_jobs).values())),
        "cluster_texts": lambda: tf.cluster_texts(texts, 4, **seeded).labels,
        "topics, updated": lasting_topics,
        "Cludipso": partial(fit, tf.Cludipso, n_particles=5, n_cycles=100),
        "Chameleon": partial(fit, tf.Chameleon),
        "KMajorClust": partial(fit, tf.KMajorClust),
    }
