from itertools import pairwise

import numpy as np
import pytest

from tests.texts.planted import classes, lies_inside, planted
from textflock import cluster_texts, metrics
from textflock._texts.methods.levels.tree import grow_tree
from textflock._texts.methods.registry import METHODS
from textflock._texts.methods.space import Space

CLASSES = classes(480)
TEXTS = planted(CLASSES)


def test_one_fit_finds_the_topics_and_their_families():
    found = cluster_texts(TEXTS, random_state=0)
    assert {3, 12} <= set(found.levels)
    assert metrics.accuracy(CLASSES, found.at(12).labels) > 0.98
    assert metrics.accuracy(CLASSES // 4, found.at(3).labels) > 0.98


@pytest.mark.parametrize("method", METHODS)
def test_levels_nest_and_hold_the_fitted_topics(tickets, method):
    found = cluster_texts([*tickets.texts, tickets.texts[0]], 4, method=method, random_state=0)
    levels = found.levels
    assert levels == sorted(set(levels))
    assert 4 in levels
    assert len(levels) <= 6
    cuts = [found.at(k) for k in range(1, levels[-1] + 1)]
    assert [cut.n_clusters for cut in cuts] == list(range(1, levels[-1] + 1))
    new = ["my parcel is late", "zebra", *tickets.texts[:20]]
    for coarser, finer in pairwise(cuts):
        assert lies_inside(finer.labels, coarser.labels)
        both = [[*at.labels, *at.predict(new)] for at in (finer, coarser)]
        assert lies_inside(*both)
        assert finer.labels[0] == finer.labels[-1]
        assert finer.n_clusters in finer.levels
        assert finer.levels[-1] == levels[-1]
    assert cuts[-1].at(4).labels.tolist() == found.labels.tolist()
    with pytest.raises(ValueError, match=f"k must be a whole number from 1 to {levels[-1]}"):
        found.at(levels[-1] + 1)


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_always_takes_the_cheapest_merge(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(90, 5)).astype(np.float32)
    leaves, topics = np.append(np.arange(30), rng.integers(30, size=60)), rng.integers(3, size=30)
    tree = grow_tree(Space(X, False, 1), leaves, np.bincount(leaves), topics)
    rows = {leaf: X[leaves == leaf] for leaf in range(30)}
    topic = dict(enumerate(topics))

    def cost(pair):
        a, b = (rows[node] for node in pair)
        u, v = (part.sum(axis=0) / np.linalg.norm(part.sum(axis=0)) for part in (a, b))
        scale = np.sqrt(len(a) * len(b) / (len(a) + len(b)))
        return topic[pair[0]] != topic[pair[1]], scale * (1 - u @ v)

    for node, (left, right) in enumerate(tree.children.tolist(), 30):
        assert (left, right) == min(((i, j) for i in rows for j in rows if i < j), key=cost)
        rows[node] = np.vstack([rows.pop(left), rows.pop(right)])
        topic[node] = topic[left]


@pytest.mark.parametrize("most", [1, 2, 5])
def test_max_clusters_bounds_every_level(most):
    assert cluster_texts(TEXTS, max_clusters=most, random_state=0).levels[-1] <= most


@pytest.mark.parametrize("method", ["swarm", "kmeans"])
@pytest.mark.parametrize(("k", "least"), [(None, 50), (None, 300), (10, 45), (12, 40)])
def test_min_cluster_size_bounds_every_level(method, k, least):
    found = cluster_texts(TEXTS, k, method=method, min_cluster_size=least, random_state=0)
    assert found.n_clusters == (k or found.n_clusters)
    assert min(found.at(level).sizes.min() for level in found.levels) >= least


def test_stop_words_go_in_all_their_forms(tickets):
    found = cluster_texts(tickets.texts, 4, stop_words={"PARCELS", "the courier"}, random_state=0)
    shown = " ".join([*found.names, *(word for words in found.keywords for word in words)])
    assert "parcel" not in shown
    assert "courier" not in shown
    assert "tracking" in shown
    assert found.confidence(["tracking"]) == found.confidence(["parcel tracking"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 3, "max_clusters": 2}, "more than max_clusters=2"),
        ({"n_clusters": 3, "min_cluster_size": 2}, "needs 6 texts for 3 clusters"),
        ({"n_clusters": 2, "min_cluster_size": 2}, "equal texts must stay together"),
        ({"min_cluster_size": 0.5}, "min_cluster_size must be"),
        ({"stop_words": "english"}, "stop_words must be a list"),
        ({"stop_words": [3]}, r"stop_words\[0\]"),
    ],
)
def test_bad_limits_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        cluster_texts(["cat", "cat", "cat", "dog"], **options)
