"""Quality on real corpora, with fewer runs than the published tables."""

import numpy as np
import pytest

from textflock import compare_methods, read_texts


def scores(data, name, method, runs, measure="f"):
    table = read_texts(data / "texts" / f"{name}.tsv.gz", need_labels=True)
    return compare_methods({name: table}, [method], runs=runs).scores(name, measure)[method]


@pytest.mark.parametrize(
    ("name", "least", "most"), [("r4", 0.48, 0.75), ("r6", 0.26, 0.38), ("r8b", 0.18, 0.25)]
)
def test_cludipso_fails_on_large_corpora_as_in_the_paper(data, name, least, most):
    assert least - 0.03 <= scores(data, name, "cludipso", 3).mean() <= most + 0.03


@pytest.mark.parametrize("name", ["news48", "reuters48"])
def test_both_swarms_do_well_on_small_corpora(data, name):
    assert (
        scores(data, name, "swarm", 5).mean() >= scores(data, name, "cludipso", 10).mean() >= 0.75
    )


@pytest.mark.parametrize(
    ("name", "mean", "worst"), [("r4", 0.75, 0.57), ("r6", 0.66, 0.51), ("r8b", 0.70, 0.57)]
)
def test_the_swarm_wins_on_large_corpora(data, name, mean, worst):
    found = scores(data, name, "swarm", 5)
    assert found.mean() >= mean
    assert found.min() > worst


def test_accuracy_on_short_texts(data):
    names = ["agnews", "searchsnippets", "stackoverflow", "biomedical", "googlenews_t", "tweet"]
    assert np.mean([scores(data, name, "swarm", 1, "accuracy") for name in names]) >= 0.73
