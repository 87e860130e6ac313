"""Pickles of routers, trees and results."""

import json
import pickle
import pickletools
import sys
from pathlib import Path

import pandas as pd
import pytest

import textflock
from tests.migrations.domain_objects import DOMAINS, TEST, TEXT, make_objects, numbers_of
from textflock._migrations.modules import Remains

FIXTURES = Path(__file__).parents[1] / "fixtures"

pytestmark = pytest.mark.filterwarnings("ignore:the text is too small")


@pytest.mark.skipif(sys.platform == "win32", reason="the routers hold POSIX paths")
@pytest.mark.parametrize("version", [1, "1-used", 2])  # a used router has cached its models
def test_a_pickle_gives_the_answers_that_it_gave(version):
    folder = FIXTURES / f"domain-pickles-v{version}"
    opened = pickle.loads((folder / "objects.pickle").read_bytes())
    for objects in (opened, pickle.loads(pickle.dumps(opened))):
        found = numbers_of(objects)
        for name, expected in json.loads((folder / "answers.json").read_bytes()).items():
            assert found[name] == pytest.approx(expected, rel=1e-5), name


def test_a_new_pickle_names_nothing_private(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    objects = make_objects()
    clusters = textflock.analyse_domains(DOMAINS, 2)
    assert clusters.keywords.of([0])
    more = [
        clusters,
        textflock.recommend_grouping(DOMAINS, TEST),
        objects["router"].route(TEST),
        textflock.NgramModel.fit(TEXT, tokenizer="lmplz"),
        textflock.NgramModel.fit(TEXT).score(pd.Series(TEXT, ["a", "b"])),
        textflock.clean(DOMAINS | {"copy": DOMAINS["shop"]}),
        textflock.audit(DOMAINS | {"copy": DOMAINS["shop"]}),
        textflock.update_grouping(DOMAINS, {"shop": 0}),
        objects["router"].model({0: 1}),
    ]
    words = {x for _, x, _ in pickletools.genops(pickle.dumps([objects, more])) if type(x) is str}
    assert "textflock" in words
    assert [word for word in words if word.startswith("textflock.")] == []


def test_an_old_score_keeps_its_index():
    score, rows = textflock.TextScore.__new__(textflock.TextScore), Remains()
    rows.held = pd.Index(["a", "b"])
    score.__setstate__({"sentence_log10": [-1.0, -2.0], "_rows": rows})
    assert score.to_frame().index.tolist() == ["a", "b"]
