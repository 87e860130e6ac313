"""A model's files keep its tokeniser, and do not spell its text. KenLM's binaries score."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.lm.arpa_files import PEERS, TEST, TRAIN, assert_same_model, entries, text_of
from textflock import NgramModel, export_grouping, tokenize
from textflock._lm.backoff import counting, sentences
from textflock._lm.backoff.lexicon import MARKERS, Lexicon, Words

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:the text is too small")

FIXTURES = Path(__file__).parents[1] / "fixtures"
LINES = ["Hello, world.", "Hello,\u00a0there.", "HELLO \0"]
SECRET = "Acme will buy Globex on Friday"


@pytest.mark.parametrize("tokenizer", [None, tokenize, "whitespace", str.split, "lmplz"])
def test_an_arpa_file_reads_back_with_its_tokenizer(tokenizer, tmp_path):
    lines = LINES if tokenizer in (None, tokenize) else LINES[:2]
    model = NgramModel.fit(lines, tokenizer=tokenizer)
    model.to_arpa(tmp_path / "m.gz")
    NgramModel.from_arpa(tmp_path / "m.gz").save(tmp_path / "saved")
    NgramModel.load(tmp_path / "saved").to_arpa(tmp_path / "m")
    for again in (
        NgramModel.from_arpa(tmp_path / "m"),
        NgramModel.from_arpa(tmp_path / "m", tokenizer=tokenizer),
    ):
        assert again.perplexity(lines) == pytest.approx(model.perplexity(lines), rel=1e-7)
    assert text_of(tmp_path / "m").startswith("\\data\\") == (tokenizer == "lmplz")
    assert pytest.importorskip("kenlm").Model(str(tmp_path / "m")).order == 3


def test_a_given_tokenizer_wins_and_a_bare_file_splits_as_lmplz(tmp_path):
    def tokens(**options):
        return NgramModel.from_arpa(tmp_path / "m", **options).score(LINES[1:2]).tokens

    NgramModel.fit(LINES).to_arpa(tmp_path / "m")
    assert (tokens(), tokens(tokenizer="whitespace"), tokens(tokenizer=list)) == (5, 2, 14)
    (tmp_path / "m").write_text("# other\n" + text_of(tmp_path / "m").partition("\n")[2])
    assert (tokens(), tokens(tokenizer=None)) == (2, 5)


def test_a_file_made_with_a_function_asks_for_it(tmp_path):
    model = NgramModel.fit(["abc"], tokenizer=list)
    model.to_arpa(tmp_path / "m")
    expected = pytest.approx(model.perplexity(["abc"]))
    with pytest.warns(UserWarning, match="tokenizer of your own"):
        assert NgramModel.from_arpa(tmp_path / "m").perplexity(["a b c"]) == expected
    assert NgramModel.from_arpa(tmp_path / "m", tokenizer=list).perplexity(["abc"]) == expected


def test_an_exports_models_know_their_tokenizer_and_spell_nothing(tmp_path):
    export_grouping({"a": [(SECRET, LINES[0])], "b": [("x", LINES[1])]}, [0, 1], tmp_path / "out")
    assert NgramModel.from_arpa(tmp_path / "out/background.arpa").score(LINES[:2]).tokens == 10
    assert b"acmebuyfridayglobexonwill" in (tmp_path / "out/source.models").read_bytes()
    assert b"acmewill" not in (tmp_path / "out/source.models").read_bytes()


@pytest.mark.parametrize("marker", ["<s>", "</s>", "<unk>", "<UNK>"])
@pytest.mark.parametrize("tokenizer", ["lmplz", "whitespace", lambda text: text.split(" ")])
def test_a_token_that_kenlm_takes_for_a_marker_draws_one_warning(marker, tokenizer, monkeypatch):
    monkeypatch.setattr(sentences, "BATCH_CHARACTERS", 20)
    lines = [f"the {marker} sat"] * 9
    with pytest.warns(UserWarning, match=f"{marker} in the text is an ordinary word") as caught:
        NgramModel.fit(lines, tokenizer=tokenizer).score(lines)
    assert sum("ordinary" in str(warning.message) for warning in caught) == 2
    NgramModel.fit([f"a{marker}"], tokenizer=tokenizer).score([f"{marker}."])
    NgramModel.fit(lines).score(lines)


def test_words_sort_by_their_bytes():
    rng = np.random.default_rng(0)
    letters = [b"\0", b"a", b"\xff", b"a" * 7]
    drawn = (rng.integers(4, size=rng.integers(6)) for _ in range(999))
    words = list(dict.fromkeys(b"".join(letters[i] for i in word) for word in drawn))
    lexicon = Lexicon.of(Words.of([*MARKERS, *words]))
    assert lexicon.words.take(lexicon.sorted_ids()).to_list() == [*MARKERS, *sorted(words)]


@pytest.mark.parametrize(
    "make",
    [
        lambda: NgramModel.fit([SECRET, *TRAIN]),
        lambda: NgramModel.fit(TRAIN, 1, prune=[2]),
        lambda: NgramModel.from_arpa(PEERS / "lmplz-4-pruned.arpa.xz"),
        lambda: NgramModel.from_arpa(PEERS / "irstlm-pruned.arpa.xz"),
        lambda: NgramModel.load(FIXTURES / "language-models-v1/fitted.lm"),
        lambda: pickle.loads((FIXTURES / "pickles-v1/NgramModel.pickle").read_bytes()),
    ],
)
def test_every_stored_vocabulary_is_sorted(make, tmp_path, monkeypatch):
    monkeypatch.setattr(sentences, "BATCH_CHARACTERS", 50)
    monkeypatch.setattr(counting, "_LEAST_CHUNK", 10)
    model = make()
    model.to_arpa(tmp_path / "arpa")
    model.save(tmp_path / "saved")
    words = [gram[0] for gram in entries(text_of(tmp_path / "arpa")) if len(gram) == 1][3:]
    assert words == sorted(words)
    for content in ((tmp_path / "saved").read_bytes(), pickle.dumps(model)):
        assert "".join(words).encode() in content
    lines = [*TEST, *TRAIN, " ".join(words)]
    scores = NgramModel.load(tmp_path / "saved").score(lines).sentence_log10
    assert scores.tolist() == model.score(lines).sentence_log10.tolist()


def test_sorting_keeps_every_line_of_lmplzs_file(tmp_path):
    NgramModel.from_arpa(PEERS / "lmplz-5.arpa.xz").to_arpa(tmp_path / "m")
    assert_same_model(text_of(tmp_path / "m"), text_of(PEERS / "lmplz-5.arpa.xz"), 1e-9)


@pytest.mark.skipif(sys.platform == "win32", reason="which lets no mapped file be cut short")
@pytest.mark.parametrize("other", [["w1"], [*TRAIN, TRAIN[0]], [*TRAIN, "more words"]])
def test_a_model_whose_file_was_copied_over_says_so(other, tmp_path):
    NgramModel.fit(other).save(tmp_path / "other")
    NgramModel.fit(TRAIN).save(tmp_path / "m")
    model = NgramModel.load(tmp_path / "m")
    (tmp_path / "m").write_bytes((tmp_path / "other").read_bytes())
    for use in (lambda x: x.score(TEST), lambda x: x.to_arpa(tmp_path / "x"), pickle.dumps):
        with pytest.raises(ValueError, match="overwritten while it was open: load it again"):
            use(model)


@pytest.mark.parametrize("kind", ["probing", "trie"])
def test_a_kenlm_binary_scores_as_its_arpa_file(kind, tmp_path):
    pytest.importorskip("kenlm")
    path = PEERS / f"lmplz-2-pruned.{kind}"
    binary, arpa = NgramModel.load(path), NgramModel.from_arpa(PEERS / "lmplz-2-pruned.arpa.xz")
    lines = [*TEST, "", "w1\u00a0w2\0w3 \ud83d"]
    for markers in ({}, {"bos": False}, {"eos": False}):
        ours, theirs = (x.word_scores(lines, **markers) for x in (binary, arpa))
        assert list(map(len, ours)) == list(map(len, theirs))
        np.testing.assert_allclose(np.concatenate(ours), np.concatenate(theirs), atol=1e-5)
    assert binary.score(lines).unknown_tokens == arpa.score(lines).unknown_tokens
    assert binary.perplexity(lines) == pytest.approx(arpa.perplexity(lines), rel=1e-5)
    assert NgramModel.load(path, tokenizer=tokenize).score(["W1"]).unknown_tokens == 0
    assert repr(binary) == "<NgramModel of order 2, from a KenLM binary>"
    for use in (pickle.dumps, lambda x: x.ngram_counts, lambda x: x.save(tmp_path / "m")):
        with pytest.raises(ValueError, match="can only score"):
            use(binary)
    (tmp_path / "cut").write_bytes(path.read_bytes()[:300])
    with pytest.raises(ValueError, match="kenlm cannot open the binary"):
        NgramModel.load(tmp_path / "cut")


def test_a_kenlm_binary_asks_for_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", None)
    with pytest.raises(ImportError, match=r"is a KenLM binary: .*'kenlm' extra"):
        NgramModel.load(PEERS / "lmplz-2-pruned.trie")
