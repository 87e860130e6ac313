import io

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from sklearn.neighbors import KNeighborsClassifier

from textflock import cluster_texts, evaluate, linkage, plots

pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def topics(tickets):
    return cluster_texts(tickets.texts, random_state=0).rename({0: r"_$\nonsense$"})


@pytest.mark.parametrize("name", plots.__all__)
def test_each_figure_draws_on_the_axes_given_or_on_its_own(name, topics, tree, split):
    arguments = {
        "dendrogram": lambda: (tree, 3),
        "silhouettes": lambda: (tree,),
        "evaluation_curve": lambda: (evaluate(tree, *split),),
        "score_boxes": lambda: ({"swarm": [0.7, 0.8], "k-means": [0.5, 0.7]},),
        "topics_over_time": lambda: (topics, np.arange("2026-01-01", "2026-03-22", dtype="M8[D]")),
    }.get(name, lambda: (topics,))()
    given = Figure().add_subplot()
    assert getattr(plots, name)(*arguments, ax=given) is given
    assert given.has_data()
    assert not pyplot.get_fignums()
    given.figure.savefig(io.BytesIO())
    assert getattr(plots, name)(*arguments).figure is pyplot.gcf()
    pyplot.close("all")


def test_bars_are_the_sizes_and_the_map_keeps_topics_together(topics):
    bars, scatter = Figure().subplots(2)
    assert [bar.get_width() for bar in plots.topic_sizes(topics, ax=bars).patches] == [
        *topics.sizes
    ]
    assert [label.get_text() for label in bars.get_yticklabels()] == topics.names
    points = plots.topic_map(topics, ax=scatter).collections[0].get_offsets().data
    assert KNeighborsClassifier().fit(points, topics.labels).score(points, topics.labels) > 0.9


@pytest.mark.parametrize("name", plots.__all__)
def test_the_wrong_kind_of_object_is_told_what_to_give(name):
    Z = linkage([[0], [1], [3]])
    advice = {"dendrogram": "use textflock.hierarchy.dendrogram", "score_boxes": "must map"}
    with pytest.raises(ValueError, match=advice.get(name, r"that textflock\.\w+ returns")):
        getattr(plots, name)(Z, *[[]] * (name == "topics_over_time"))
    assert not pyplot.get_fignums()
