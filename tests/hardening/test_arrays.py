"""No array crashes the interpreter: each gives a result or a refusal, and is left unchanged."""

import pickle
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import textflock as tf
from tests.hardening import arrays
from textflock import metrics

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

N = 13
LABELS = np.arange(N) % 3
POINTS = np.random.default_rng(0).random((N, 5)) + 3 * np.eye(5)[LABELS]
POINTS[POINTS < 0.3] = 0
CONDENSED = pdist(POINTS)
SQUARE = squareform(CONDENSED)
TREE = tf.linkage(CONDENSED, "average")
TEXTS = [f"topic{label} word{i}" for i, label in enumerate(LABELS)]
NAMES = list("abcdefghijklm")
MERGES = np.array([(0, j, j) for j in range(1, N)], float)

CLUSTERERS = {
    "Chameleon": partial(tf.Chameleon, 3, random_state=0),
    "Cludipso": partial(tf.Cludipso, 3, n_particles=4, n_cycles=20, random_state=0),
    "KMajorClust": partial(tf.KMajorClust, 3, random_state=0),
    "SilhouetteSwarm": partial(tf.SilhouetteSwarm, 3, n_particles=2, n_cycles=1, random_state=0),
}
MEASURES = [metrics.dunn, metrics.davies_bouldin, metrics.expected_density, metrics.lambda_measure]


class GivenDistance:
    def __init__(self, matrix, row):
        self.matrix, self.row = matrix, row

    def all_pairs(self):
        return self.matrix

    def merge(self, i, j):
        pass

    def distances_from(self, i, others):
        return self.row if len(others) == N - 2 else np.ones(len(others))


def own_tree(matrix=SQUARE, row=SQUARE[0, 2:], linkage="refit"):
    domains = {name: [name] for name in NAMES}
    return tf.cluster_domains(domains, GivenDistance(matrix, row), linkage).merges


def fit(name, metric, X):
    return CLUSTERERS[name](metric=metric).fit(X).labels_


def agglomerate(X=POINTS, weights=None, **options):
    estimator = tf.AgglomerativeClustering(3, compute_distances=True, **options)
    return estimator.fit(X, sample_weight=weights).distances_


def predict(metric, known, X):
    return CLUSTERERS["SilhouetteSwarm"](metric=metric).fit(known).predict(X)


def embedded(embeddings):
    return tf.TextVectorizer(embeddings=embeddings, language="none").fit_transform(TEXTS).shape


def row_calls():
    """Those that take sparse rows too. Each is a good argument, and a function of it."""
    for metric in ("euclidean", "cosine", "sqeuclidean", "manhattan", "precomputed"):
        good = SQUARE if metric == "precomputed" else POINTS
        silhouettes = partial(tf.silhouette_samples, labels=LABELS, metric=metric)
        yield f"silhouette_samples {metric}", (good, silhouettes)
        if metric != "sqeuclidean":
            yield f"Cludipso {metric}", (good, partial(fit, "Cludipso", metric))
    for metric, good in (("cosine", POINTS), ("precomputed", SQUARE)):
        for name in CLUSTERERS:
            yield f"{name} {metric}", (good, partial(fit, name, metric))
        for measure in MEASURES:
            call = partial(measure, labels=LABELS, metric=metric)
            yield f"{measure.__name__} {metric}", (good, call)
        yield f"predict {metric}", (good, partial(predict, metric, good))
        sampled = {"metric": metric, "sample_size": 9, "random_state": 0}
        yield f"sampled {metric}", (good, partial(tf.silhouette_score, labels=LABELS, **sampled))
    for method in ("ward", "average", "single"):
        free = partial(agglomerate, linkage=method)
        yield f"agglomerate {method}", (POINTS, free)
        yield f"agglomerate {method} linked", (POINTS, partial(free, connectivity=SQUARE < 4))
    yield "agglomerate connectivity", (SQUARE, lambda graph: agglomerate(connectivity=graph))


def dense_calls():
    for method in ("ward", "complete"):
        given = partial(agglomerate, linkage=method, metric="precomputed")
        yield f"agglomerate {method} square", (SQUARE, given)
        yield f"agglomerate {method} square linked", (SQUARE, partial(given, connectivity=SQUARE))
    yield "agglomerate weights", (LABELS / 2, partial(agglomerate, POINTS))
    for method in ("single", "complete", "average", "weighted", "ward", "centroid", "median"):
        link = partial(tf.linkage, method=method)
        yield f"linkage {method} points", (POINTS, link)
        yield f"linkage {method} condensed", (CONDENSED, link)
        yield f"linkage {method} float32", (CONDENSED, partial(link, dtype="float32"))
        yield f"linkage {method} square", (SQUARE, partial(link, metric="precomputed"))
    for method in ("single", "ward", "centroid", "median"):
        yield f"linkage_vector {method}", (POINTS, partial(tf.linkage_vector, method=method))
    for metric in ("cosine", "cityblock", "correlation"):
        yield f"linkage {metric}", (POINTS, partial(tf.linkage, method="average", metric=metric))
    yield "nearest_neighbors", (POINTS, partial(tf.nearest_neighbors, k=2))
    yield "nearest queries", (POINTS, lambda rows: tf.nearest_neighbors(POINTS, 2, queries=rows))
    yield "radius_neighbors", (POINTS, lambda rows: tf.radius_neighbors(rows, 1).toarray())
    yield "deduplicate", (POINTS, partial(tf.deduplicate, radius=0.01))
    yield "linkage wide", (np.tile(POINTS, 9), partial(tf.linkage, method="ward"))
    yield "linkage ordered", (CONDENSED, partial(tf.linkage, optimal_ordering=True))
    yield "silhouette_curve condensed", (CONDENSED, partial(tf.silhouette_curve, Z=TREE))
    yield "silhouette_curve square", (SQUARE, partial(tf.silhouette_curve, Z=TREE))
    on_condensed = partial(tf.silhouette_score, metric="precomputed")
    yield "silhouette_score condensed", (CONDENSED, partial(on_condensed, labels=LABELS))
    yield "silhouette_score labels", (LABELS, partial(on_condensed, CONDENSED))
    yield "cut counts", (LABELS + 1, partial(tf.cut, TREE))
    for measure in MEASURES:
        yield f"{measure.__name__} labels", (LABELS, partial(measure, POINTS))
    for measure in (metrics.accuracy, metrics.f_measure):
        yield measure.__name__, (LABELS, partial(measure, LABELS))
    yield "embeddings", (POINTS, embedded)
    yield "DomainTree distances", (SQUARE, lambda d: tf.DomainTree(NAMES, d, MERGES).silhouettes())
    yield "DomainTree merges", (MERGES, lambda m: tf.DomainTree(NAMES, SQUARE, m).silhouettes())
    yield "own distance, refit", (SQUARE, own_tree)
    yield "own distance, ward", (SQUARE, partial(own_tree, linkage="ward"))
    yield "own distance, row", (SQUARE[0, 2:], partial(own_tree, SQUARE))


ROW_CALLS = dict(row_calls())
TREE_CALLS = {
    "cut": partial(tf.cut, n_clusters=[1, 3, N]),
    "cut min_size": partial(tf.cut, n_clusters=2, min_size=2),
    "silhouette_curve": partial(tf.silhouette_curve, CONDENSED),
}
CALLS = ROW_CALLS | dict(dense_calls()) | {name: (TREE, call) for name, call in TREE_CALLS.items()}


def results_of(call, arguments):
    """Of those that are not refused."""
    for argument in arguments:
        with suppress(*arrays.REFUSALS):
            yield np.asarray(call(argument), float)


def refuses(call, arguments):
    for argument in arguments:
        with pytest.raises(arrays.REFUSALS):
            call(argument)


def agrees(call, good, layouts, rtol=1e-7):
    expected = call(good)
    for layout, argument in layouts.items():
        before = pickle.dumps(argument)
        np.testing.assert_allclose(call(argument), expected, rtol, 1e-12, err_msg=layout)
        assert pickle.dumps(argument) == before, f"the {layout} argument was changed"


@pytest.mark.parametrize("name", CALLS)
def test_layout_changes_no_result(name):
    good, call = CALLS[name]
    # A float32 work space is rounded before the first merge or after it, as the layout allows.
    agrees(call, good, arrays.same_values(good), 1e-6 if "float32" in name else 1e-7)


@pytest.mark.parametrize("name", CALLS)
def test_what_holds_no_numbers_is_refused(name):
    good, call = CALLS[name]
    hopeless = arrays.no_values(good)
    refuses(call, hopeless[:3] if "sampled" in name else hopeless)  # a sample may miss one NaN


@pytest.mark.parametrize("name", CALLS)
def test_odd_shapes_types_and_values_are_refused_or_give_numbers(name):
    good, call = CALLS[name]
    results = list(results_of(call, arrays.other_values(good)))
    assert results
    if name.startswith(("dunn", "davies_bouldin")):  # which are NaN or infinite for some labels
        assert not any((result < 0).any() for result in results)
    else:
        first = int(name.startswith(("silhouette_curve", "DomainTree")))  # one cluster scores NaN
        assert all(np.isfinite(result.ravel()[first:]).all() for result in results)


@pytest.mark.parametrize("name", ROW_CALLS)
def test_sparse_layout_changes_no_result(name):
    good, call = ROW_CALLS[name]
    agrees(call, sparse.csr_array(good), arrays.same_sparse_values(good))


@pytest.mark.parametrize("name", ROW_CALLS)
def test_malformed_sparse_matrices_are_refused(name):
    good, call = ROW_CALLS[name]
    refuses(call, arrays.broken_sparse(good))


@pytest.mark.parametrize("name", TREE_CALLS)
def test_a_linkage_matrix_is_refused_unless_its_children_make_a_tree(name):
    call, trees = TREE_CALLS[name], list(arrays.broken_trees(TREE))
    refuses(call, [tree for tree in trees if not arrays.is_tree(tree)])
    for tree in filter(arrays.is_tree, trees):  # only heights and counts differ, and are not read
        np.testing.assert_array_equal(call(tree), call(TREE))


@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid"])
def test_any_array_can_be_given_up_as_work_space(method):
    link = partial(tf.linkage, method=method, preserve_input=False)
    for layout, argument in arrays.same_values(CONDENSED.copy()).items():
        np.testing.assert_array_equal(link(argument), link(CONDENSED.copy()), err_msg=layout)
    for argument in arrays.other_values(CONDENSED.copy()):
        with suppress(*arrays.REFUSALS):
            link(argument)
