import math

import numpy as np
import pytest

from tests.domains import plain
from textflock import NgramModel

pytestmark = pytest.mark.filterwarnings("ignore:the text is too small")


@pytest.mark.parametrize("order", [1, 2, 3, 4, 6, 9])
@pytest.mark.parametrize("seed", range(8))
def test_scores_follow_the_textbook(seed, order):
    train, test = plain.random_domains(seed, 2, 10 + 8 * seed, 120).values()
    test = [*test, "", "never seen w1", *train[:5]]
    reference = plain.KneserNey(train, order, 500)
    score = NgramModel.fit(train, order, vocabulary_size=500).score(test)
    expected = [-reference.loss([line]) / math.log(10) for line in test]
    np.testing.assert_allclose(score.sentence_log10, expected, rtol=1e-12)
    assert score.perplexity == pytest.approx(math.exp(reference.loss(test) / plain.tokens(test)))


@pytest.mark.parametrize("order", [2, 3, 6])
@pytest.mark.parametrize("seed", range(4))
def test_kenlm_scores_exported_models_the_same(tmp_path, seed, order):
    kenlm = pytest.importorskip("kenlm")
    train, test = plain.random_domains(seed, 2, 30, 150).values()
    model = NgramModel.fit(train, order, vocabulary_size=1000)
    model.to_arpa(tmp_path / "m.arpa")
    theirs = kenlm.Model(str(tmp_path / "m.arpa"))
    expected = [theirs.score(line) for line in test + train]
    np.testing.assert_allclose(model.score(test + train).sentence_log10, expected, rtol=1e-5)


@pytest.mark.parametrize("train", [["a"], ["c a b", "e d", "b e", "a b b", "e", "e"]])
@pytest.mark.parametrize("order", [2, 5])
def test_kenlm_loads_models_with_empty_orders_or_a_zero_discount(tmp_path, train, order):
    kenlm = pytest.importorskip("kenlm")
    model = NgramModel.fit(train, order)
    model.to_arpa(tmp_path / "m.arpa")
    theirs = kenlm.Model(str(tmp_path / "m.arpa")).perplexity("a b e z")
    assert model.perplexity(["a b e z"]) == pytest.approx(theirs, rel=1e-5)


@pytest.mark.filterwarnings("ignore:.* an ordinary word")
def test_words_that_look_like_markers_stay_words(tmp_path):
    kenlm = pytest.importorskip("kenlm")
    model = NgramModel.fit(["<s> a </s> <unk>", "a \\<s>"], 2, tokenizer="whitespace")
    renamed = NgramModel.fit(["x a y z", "a v"], 2)
    assert model.perplexity(["</s> <s> a"]) == renamed.perplexity(["y x a"])
    model.to_arpa(tmp_path / "m.arpa")
    theirs = kenlm.Model(str(tmp_path / "m.arpa")).perplexity("\\</s> \\<s> a")
    assert theirs == pytest.approx(renamed.perplexity(["y x a"]), rel=1e-5)


def test_a_token_with_a_space_is_refused_and_leaves_no_file(tmp_path):
    model = NgramModel.fit(["a\vb,c"], 2, tokenizer=lambda text: text.split(","))
    with pytest.raises(ValueError, match="cannot hold the token"):
        model.to_arpa(tmp_path / "m.arpa")
    assert not list(tmp_path.iterdir())


def test_discounts_do_not_depend_on_line_order(tmp_path):
    lines = ["e", "a f e", "f d", "c", "c c"]
    for ordered in (lines, lines[::-1]):
        NgramModel.fit(ordered, 2).to_arpa(tmp_path / "m.arpa")
        [unknown] = [x for x in (tmp_path / "m.arpa").read_text().splitlines() if "<unk>" in x]
        assert float(unknown.split()[0]) == pytest.approx(-0.94448, abs=1e-5)


def test_one_vocabulary_size_makes_perplexities_comparable():
    def perplexities(**options):
        models = (NgramModel.fit([line], 2, **options) for line in ("x", "a b c d e f g h"))
        return [model.perplexity(["a c p q r"]) for model in models]

    assert perplexities() == pytest.approx([5.8, 13.2], abs=0.05)
    assert perplexities(vocabulary_size=10**6) == pytest.approx([251_984, 5_194], rel=1e-4)


def test_unknown_words_are_counted_and_can_be_left_out():
    reference = plain.KneserNey(["a b", "b"], 2, 4)
    score = NgramModel.fit(["a b", "b"], 2).score(["a z", "b"])
    known = [reference.p(gram) for gram in plain.events(["a z", "b"], 2) if gram[-1] != "z"]
    assert (score.tokens, score.unknown_tokens) == (5, 1)
    assert score.perplexity_without_unknown == pytest.approx(math.prod(known) ** -0.25)


def test_falling_back_is_said_or_refused():
    with pytest.warns(UserWarning, match="order 1, 2"):
        assert NgramModel.fit(["a b"], 2).fallback_orders == (1, 2)
    with pytest.raises(ValueError, match="order 1, 2"):
        NgramModel.fit(["a b"], 2, strict=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sentences": []}, "sentences is empty"),
        ({"sentences": "a b"}, "not one string"),
        ({"order": 0}, "order"),
        ({"vocabulary_size": 3}, "vocabulary_size must be a whole number from 4"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        NgramModel.fit(**{"sentences": ["a b"], **arguments})


def test_perplexities_match_those_of_lmplz(twelve, reference):
    targets = [[target for _, target in twelve[name]] for name in reference["names"]]
    for train, expected in zip(targets, reference["perplexity_of_column_under_row"], strict=True):
        model = NgramModel.fit(train, vocabulary_size=reference["vocabulary_size"])
        np.testing.assert_allclose([model.perplexity(x) for x in targets], expected, rtol=1e-4)
