"""One sentence at a time gives the very bits that a batch gives."""

import copy
import pickle
import random
import sys
import unicodedata
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.domains import plain
from textflock import NgramModel, read_sentences, tokenize

pytestmark = pytest.mark.filterwarnings("ignore:the text is too small")

PEERS = Path(__file__).parent / "peers"
MARKERS = [(True, True), (True, False), (False, True), (False, False)]
TOKENIZERS = [None, "whitespace", "lmplz", str.split, tokenize, lambda text: iter(text.split(" "))]
# Case and normal forms that depend on neighbours, scripts without spaces, and odd spaces.
PIECES = [
    *"aAeE1_.,<> \t\n\0\x1c\u00a0\u3000\u2000ΣΟσİßǅ\u212bé\u0301\u0323\u0344中文ก\u0e49😀\ufe0f",
    *"क\u093c\u095b\u093f\u1100\u1161\u11a8가\U0001d400\U0001d160\ud83d\u0b95\u0bc6\u0bbe=\u0338",
    *[" "] * 12,
]


def awkward(seed, count):
    rng = random.Random(seed)
    return ["".join(rng.choices(PIECES, k=rng.randrange(30))) for _ in range(count)]


def assert_as_a_batch(model, lines, bos=True, eos=True):
    tokens, totals = [], []
    for batch in model.score_batches(lines, bos=bos, eos=eos):
        columns = batch.token_log10, batch.matched, batch.ids == 0
        rows = list(zip(*(column.tolist() for column in columns), strict=True))
        tokens += [rows[start:stop] for start, stop in pairwise(batch.offsets)]
        totals += batch.sentence_log10.tolist()
    assert [model.full_scores(line, bos, eos) for line in lines] == tokens
    assert [model.sentence_score(line, bos=bos, eos=eos) for line in lines] == totals


@pytest.mark.parametrize("order", [1, 2, 3, 6])
@pytest.mark.parametrize("prune", [None, [1]])
def test_fitted_arpa_and_mapped_models(order, prune, tmp_path):
    train, test = plain.random_domains(order, 2, 60, 400).values()
    model = NgramModel.fit(train, order, prune=prune)
    model.to_arpa(tmp_path / "m.arpa")
    model.save(tmp_path / "m.lm")
    for one in (model, NgramModel.load(tmp_path / "m.arpa"), NgramModel.load(tmp_path / "m.lm")):
        for markers in MARKERS:
            assert_as_a_batch(one, [*test, *train[:50], "", " ", "never seen"], *markers)


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_awkward_text_under_each_tokenizer(tokenizer):
    lines = awkward(0, 3000)
    assert_as_a_batch(NgramModel.fit(lines[:2000], tokenizer=tokenizer), lines[1000:])


def test_every_character_that_case_or_nfc_can_change():
    """There are more of them than the kernel remembers, so it has to forget on the way."""
    chars = [
        char
        for char in map(chr, range(sys.maxunicode + 1))
        if char.lower() != char
        or unicodedata.category(char)[0] == "M"
        or not unicodedata.is_normalized("NFD", char)
    ]
    lines = [f"{char} A{char}\u0301 {unicodedata.normalize('NFD', char)}" for char in chars]
    model = NgramModel.fit(lines, 2)
    assert [model.sentence_score(x) for x in lines] == model.score(lines).sentence_log10.tolist()


@pytest.mark.parametrize("tokenizer", [None, "lmplz", list])
def test_lengths_around_each_limit(tokenizer):
    sizes = 127, 128, 255, 256, 257, 511, 512, 513, 4095, 4096, 20_000
    units = "中", "a ", "😀", "\U0001d160", "\u095b", "İ", "\u0301", "ΟΣ "
    lines = [(unit * size)[:size] for unit in units for size in sizes]
    model = NgramModel.fit(lines[::2], tokenizer=tokenizer)
    for markers in MARKERS[::3]:
        assert_as_a_batch(model, lines, *markers)


@pytest.mark.parametrize("name", ["lmplz-5-pruned.arpa.xz", "irstlm-pruned.arpa.xz"])
def test_other_programs_models(name):
    lines = (PEERS / "test.txt").read_text("utf-8").splitlines()
    assert_as_a_batch(NgramModel.load(PEERS / name), lines)


def test_kenlm_gives_the_same_tuples(tmp_path):
    kenlm = pytest.importorskip("kenlm")
    train, test = plain.random_domains(0, 2, 30, 150).values()
    model = NgramModel.fit(train, 4)
    model.to_arpa(tmp_path / "m.arpa")
    theirs = kenlm.Model(str(tmp_path / "m.arpa"))
    for line in [*test[:40], *train[:40], "never seen w1"]:
        for markers in MARKERS:
            ours, expected = model.full_scores(line, *markers), theirs.full_scores(line, *markers)
            assert ours == [(pytest.approx(p, abs=1e-5), n, oov) for p, n, oov in expected]
            total = model.sentence_score(line, *markers)
            assert total == pytest.approx(theirs.score(line, *markers), rel=1e-5)
    assert type(total) is float
    assert list(map(type, model.full_scores("w1")[0])) == [float, int, bool]


@pytest.mark.filterwarnings("ignore:.* an ordinary word")
@pytest.mark.parametrize("tokenizer", [None, tokenize, str.split])
def test_a_kenlm_binary(tokenizer):
    pytest.importorskip("kenlm")
    model = NgramModel.load(PEERS / "lmplz-2-pruned.trie", tokenizer=tokenizer)
    lines = [*(PEERS / "test.txt").read_text("utf-8").splitlines(), "<s> W1\u00a0w2 \ud83d", ""]
    for markers in MARKERS:
        assert_as_a_batch(model, lines, *markers)


@pytest.mark.parametrize("count", [1, 2, 9, 128])
def test_a_short_list_scores_as_a_stream_does(count):
    lines = awkward(1, 300)
    model = NgramModel.fit(lines[100:])
    for bos, eos in MARKERS:
        few, streamed = (model.score(x(lines[:count]), bos=bos, eos=eos) for x in (list, iter))
        np.testing.assert_equal(vars(few), vars(streamed))
        np.testing.assert_equal(model.perplexity(lines[:count], bos=bos, eos=eos), few.perplexity)


@pytest.mark.parametrize("unbuffered", [False, True])
@pytest.mark.parametrize("n_files", [1, 2])
@pytest.mark.parametrize("count", [1, 128, 129])
@pytest.mark.parametrize("tokenizer", [None, "lmplz", lambda text: text.split(" ")])
def test_short_files_score_as_their_batches_do(tokenizer, count, n_files, unbuffered, tmp_path):
    lines = [line.replace("\n", "\r") for line in awkward(3, 400) if "\ud83d" not in line]
    (path := tmp_path / "a").write_bytes("".join(f"{x}\r\n" for x in lines[:count]).encode())
    model = NgramModel.fit(lines, tokenizer=tokenizer)
    one, other = (read_sentences([path] * n_files, unbuffered=unbuffered) for _ in "12")
    expected = np.concatenate([batch.sentence_log10 for batch in model.score_batches(other)])
    assert model.score(one).sentence_log10.tolist() == expected.tolist()
    assert len(expected) == count * n_files
    assert list(one) == []


@pytest.mark.parametrize("line_feeds", ["", "\n"])
def test_a_users_tokens_may_be_empty_or_none_or_hold_line_feeds(line_feeds):
    lines = [line.replace("\n", line_feeds) for line in awkward(4, 600)]
    model = NgramModel.fit(lines[:400], tokenizer=lambda text: text.split(" ") if text else [])
    for some in (lines[200:], ["", ""], [" "], ["", " ", ""]):
        assert_as_a_batch(model, some)


def test_a_short_column_keeps_its_index():
    model, lines = NgramModel.fit(["a b"]), ["a", "b c"]
    frame = model.score(pd.Series(lines, ["x", "y"])).to_frame()
    assert frame.log10.to_dict() == dict(zip("xy", map(model.sentence_score, lines), strict=True))


@pytest.mark.parametrize("tokenizer", ["lmplz", lambda text: text.split()])
def test_markers_are_warned_of_once_a_call(tokenizer):
    model = NgramModel.fit(["a <b>"], tokenizer=tokenizer)
    for use in (model.sentence_score, model.full_scores, lambda x: model.score([x, x])):
        with pytest.warns(UserWarning, match="</s> in the text is an ordinary word") as caught:
            use("a </s> </s>")
        assert len(caught) == 1
        with warnings.catch_warnings(action="error"):
            use("a <b> <s>a <")


@pytest.mark.parametrize("other", [["b"], [f"w{i}" for i in range(5000)]])
def test_a_file_that_was_overwritten_between_two_sentences_is_refused(other, tmp_path):
    NgramModel.fit([f"a{i}" for i in range(2000)]).save(tmp_path / "m")
    NgramModel.fit(other).save(tmp_path / "other")
    model, content = NgramModel.load(tmp_path / "m"), (tmp_path / "other").read_bytes()
    model.sentence_score("a1")
    (tmp_path / "m").write_bytes(content)
    for use in (model.sentence_score, model.full_scores, lambda x: model.perplexity([x])):
        with pytest.raises(ValueError, match="overwritten while it was open"):
            use("a1")


def test_threads_may_share_models():
    lines = [*awkward(2, 1500), "a b " * 3000]
    models = [NgramModel.fit(lines[start::2]) for start in (0, 1)] * 4
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda model: list(map(model.sentence_score, lines)), models))
    finally:
        sys.setswitchinterval(interval)
    assert found == [model.score(lines).sentence_log10.tolist() for model in models]


def test_scoring_leaves_no_trace_in_a_pickle():
    model = NgramModel.fit(["a b"])
    before, score = pickle.dumps(model), model.sentence_score("a")
    assert pickle.dumps(model) == before
    assert copy.deepcopy(model).sentence_score(np.str_("a")) == score


@pytest.mark.parametrize(
    ("tokenizer", "sentence", "message"),
    [
        (None, ["a"], "give several to score"),
        (None, b"a", "decode it first"),
        (None, None, "sentence is missing"),
        (str.strip, "a", "must return a list of tokens"),
        (lambda text: [1], "a", "must give strings"),
    ],
)
def test_bad_input_is_named(tokenizer, sentence, message):
    model = NgramModel.load(PEERS / "lmplz-2.arpa.xz", tokenizer=tokenizer)
    for use in (model.sentence_score, model.full_scores):
        with pytest.raises(ValueError, match=message):
            use(sentence)
    if isinstance(sentence, str):
        with pytest.raises(ValueError, match=message):
            model.score(iter([sentence]))
