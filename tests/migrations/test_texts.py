"""Pickles of topics and of the estimators of texts: old ones, and what new ones hold."""

import io
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import textflock
from tests.migrations import text_objects, ticket_topics
from tests.migrations.questions import NEW_TEXTS, answers_of

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIRST = sorted(FIXTURES.glob("pickles-v1/[CKST]*.pickle"))


def names_in(content):
    names = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            names.add((module, name))
            return super().find_class(module, name)

    Noting(io.BytesIO(content)).load()
    return names


def assert_public(thing):
    names = names_in(pickle.dumps(thing))
    ours = {name for name in names if name[0].partition(".")[0] not in ("numpy", "scipy")}
    assert ours
    assert {module for module, _ in ours} <= {"textflock", "textflock.metrics"}
    assert not any(name.startswith("_") for _, name in ours)


def without_names(answer):
    """These pickles hold none of the names that were made on first use, so they get today's."""
    return (
        re.sub(r">, \[.*?\], \[\[", ">, [[", answer, count=1) if isinstance(answer, str) else answer
    )


# Version 1 is the last that named private classes, and 2 the first that holds parts.
@pytest.mark.parametrize("version", [1, 2])
def test_pickles_give_the_answers_that_they_gave(version):
    folder = FIXTURES / f"text-pickles-v{version}"
    expected = json.loads((folder / "answers.json").read_bytes())
    things = pickle.loads((folder / "objects.pickle").read_bytes())
    assert things.keys() == expected.keys()
    assert "Named" in things["corrected"].names
    for name, thing in things.items():
        for opened in (thing, pickle.loads(pickle.dumps(thing))):
            found = text_objects.ask(opened)
            np.testing.assert_allclose(found.pop("reals"), expected[name]["reals"], atol=1e-5)
            for key, answer in found.items():
                assert without_names(answer) == without_names(expected[name][key]), name


@pytest.mark.parametrize("name", ["wrapped", "languages"])
def test_topics_of_tickets_give_the_answers_that_they_gave(name, tickets):
    expected = json.loads((FIXTURES / "topics-v4" / "answers.json").read_bytes())[name]
    pickled = pickle.loads((FIXTURES / "text-pickles-v3" / "objects.pickle").read_bytes())[name]
    assert_public(pickled)
    reals = expected.pop("reals")
    for topics in (textflock.TextClusters.load(FIXTURES / "topics-v4" / f"{name}.model"), pickled):
        found = ticket_topics.ask(topics, tickets.texts)
        np.testing.assert_allclose(found.pop("reals"), reals, atol=1e-5)
        assert found == expected


@pytest.mark.filterwarnings("ignore:1 of 40 texts are empty")
def test_a_new_pickle_names_nothing_private_and_nothing_of_scikit_learn(tickets):
    things = text_objects.make(tickets.texts)
    batch = things["swarm"].assign(NEW_TEXTS)
    comparison = textflock.compare_methods({"tickets": tickets}, ["kmeans"], runs=1)
    for thing in (*things.values(), batch, comparison):
        assert_public(thing)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", FIRST, ids=lambda path: path.stem)
def test_the_first_pickles_become_new_ones(path):
    old = pickle.loads(path.read_bytes())
    assert_public(old)
    assert answers_of(pickle.loads(pickle.dumps(old))) == answers_of(old)


def test_clusters_that_can_only_predict_still_show_themselves():
    old = pickle.loads((FIXTURES / "pickles-v1" / "TextClusters-swarm.pickle").read_bytes())
    assert old.names[0] == "please"
    assert old.names[0] in old._repr_html_()


def test_a_pickle_from_a_later_release_is_refused(twelve_topics):
    state = textflock.Chameleon().__getstate__() | {"version": 3}
    with pytest.raises(ValueError, match="upgrade textflock"):
        textflock.Chameleon().__setstate__(state)
    state = twelve_topics.__getstate__()
    state["header"]["version"] += 1
    with pytest.raises(ValueError, match="upgrade textflock"):
        object.__new__(textflock.TextClusters).__setstate__(state)
