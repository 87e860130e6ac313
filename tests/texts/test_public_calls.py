"""What the commands do, from Python."""

import pandas as pd
import pytest

from tests.cli.running import TICKETS, run, strict
from tests.texts.planted import classes, planted
from textflock import cluster_texts, compare_methods


def test_the_defaults_are_those_of_texts(tickets):
    printed = strict(run("texts", TICKETS, "--method", "kmeans", "--json").stdout)
    topics = cluster_texts(tickets.texts, method="kmeans")
    assert topics.labels.tolist() == printed["labels"]
    assert topics.agreement(tickets.labels) == printed["agreement"]
    assert topics.to_frame("curve").to_dict("records") == printed["curve"]


def test_the_defaults_are_those_of_compare(tickets):
    printed = strict(run("compare", TICKETS, "--methods", "kmeans", "--json").stdout)
    comparison = compare_methods({"tickets": (tickets.texts, tickets.labels)}, "kmeans")
    assert comparison.scores("tickets")["kmeans"].tolist() == [x["f"] for x in printed["runs"]]
    assert comparison.to_frame().f_mean.tolist() == [printed["summary"][0]["f_mean"]]
    assert comparison.to_frame("failures").empty


@pytest.mark.parametrize(
    ("corpora", "options", "message"),
    [
        ([["a"], ["x"]], {}, "must map names"),
        ({"a": ["a", "b", "c"]}, {}, "texts and their classes"),
        ({"a": (["a", "b"], ["x"])}, {}, "a class for each text"),
        ({"a": (["a", "b"], None)}, {}, "a class for each text"),
        ({"a": (["a", "b"], "xy")}, {"runs": 0}, "runs must be"),
        ({"a": (["a", "b"], "xy")}, {"methods": ["best"]}, "unknown method"),
    ],
)
def test_a_bad_comparison_is_explained(corpora, options, message):
    with pytest.raises(ValueError, match=message):
        compare_methods(corpora, **options)


def test_each_topic_of_a_level_names_the_one_that_it_is_part_of(twelve_topics):
    table = twelve_topics.to_frame("levels")
    coarse, fine = (twelve_topics.at(k) for k in twelve_topics.levels[:2])
    assert table.part_of[table.k == coarse.n_clusters].isna().all()
    parents = table.part_of[table.k == fine.n_clusters].to_numpy()
    assert (parents[fine.labels] == coarse.labels).all()


def test_topics_over_time(twelve_topics):
    table = pd.DataFrame(
        twelve_topics.over_time(["03/04/2026", "04/04/2026"] * 240, day_first=True)
    )
    assert table.day.astype(str).unique().tolist() == ["2026-04-03", "2026-04-04"]
    assert table["size"][:12].tolist() == [sum(twelve_topics.labels[::2] == i) for i in range(12)]


@pytest.mark.parametrize("update", [False, True])
def test_a_batch_keeps_its_index(twelve_topics, update):
    new = pd.Series(planted(classes(12), 1), index=list("abcdefghijkl"))
    batch = twelve_topics.assign(new, update=update)
    assert batch.to_frame().index.equals(new.index)
    assert (batch.topics.to_frame().index[-1] == "l") == update


def test_a_batch_that_was_learned_from_counts_again_only_on_request(twelve_topics):
    again = planted(classes(480))[100:140]
    with pytest.raises(ValueError, match="rows 1 to 40"):
        twelve_topics.assign(again, update=True)
    batch = twelve_topics.assign(again, update=True, count_again=True)
    assert batch.labels.tolist() == twelve_topics.labels[100:140].tolist()
    with pytest.raises(ValueError, match="takes no --reject"):
        twelve_topics.assign(again, update=True, reject=0.05)
