"""Key words, and names in any script."""

import warnings

import pytest

from tests.domains import plain
from textflock import cluster_domains
from textflock._domains.keywords import Keywords
from textflock._render.naming import describe_members, shorten, width_of
from textflock._render.plots.canvas import saved_figure


@pytest.mark.parametrize("seed", range(3))
def test_key_words_of_nodes_are_those_of_their_members(seed):
    letters = str.maketrans("0123456789", "bcdfghjklm")
    domains = {
        name: [line.translate(letters) for line in lines]
        for name, lines in plain.random_domains(seed, 25, 400, 30).items()
    }
    topics, linkage = Keywords(domains, None, "none"), cluster_domains(domains).linkage
    members = [[d] for d in range(25)]
    for a, b in linkage[:, :2].astype(int):
        members.append(members[a] + members[b])
    assert topics.of_nodes(linkage) == list(map(topics.of, members))
    assert len(topics.of(members[-1])) == 8


def test_key_words_skip_stop_words_and_numbers_and_pair_chinese_characters():
    domains = {"a": ["the courts 2024", "courts"], "b": ["法律"], "c": ["123 ..."]}
    found = list(map(Keywords(domains, None, "en").of, [[0], [1], [2]]))
    assert found == [["courts"], ["法律"], []]
    assert Keywords({"a": ["1"], "b": ["."]}, None, None).of([0, 1]) == []


def test_names_are_measured_in_columns():
    assert shorten("中华人民共和国法律", 9) == "中华…法律"
    assert shorten("e\u0301" * 9, 3) == "e\u0301…e\u0301"
    names = [f"法律/民法/{i}" for i in range(30)] + [f"医学{i}" for i in range(5)]
    assert describe_members(names, width=32) == "法律/民法/* (30), 医学0, 4 more"
    for width in range(14, 60):
        assert width_of(describe_members(names, width=width)) <= width


def test_figures_fall_back_on_other_fonts_and_warn_once(tmp_path):
    def drawn(title):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            with saved_figure(tmp_path / "a.png", 1, 1) as figure:
                text = figure.suptitle(title)
        return len(text.get_fontfamily()), [str(warning.message) for warning in caught]

    assert drawn("\U0001d49c") == (2, [])  # in matplotlib's STIX fonts, and not in DejaVu Sans
    _, [warning] = drawn("\U000e0fff\U000e0ffe")  # unassigned
    assert "boxes for 2 characters" in warning
