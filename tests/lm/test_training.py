"""Streams, pruning and threads, against lmplz's own files."""

import copy
import gzip
import io
import math
import tempfile
import threading
import tracemalloc
from itertools import chain, repeat

import numpy as np
import pandas as pd
import pytest

from tests.domains import plain
from tests.hardening.jobs import synthetic_texts
from tests.lm.arpa_files import PEERS, TEST, TRAIN, assert_same_model, entries, text_of
from textflock import NgramModel
from textflock._lm.backoff import counting, sentences, smoothing

pytestmark = pytest.mark.filterwarnings("ignore:the text is too small")

LMPLZ = {
    **{f"{order}": {"order": order} for order in range(2, 6)},
    **{f"{order}-pruned": {"order": order, "prune": (0, 1)} for order in range(2, 6)},
    "4-pruned-words": {"order": 4, "prune": np.array([1, 1, 2, 3])},
    "3-padded": {"prune": [2], "vocabulary_size": 1000},
    "3-limited": {"prune": (0, 0, 1), "vocabulary": {f"w{n}" for n in range(0, 61, 2)}},
}


@pytest.fixture
def arpa(tmp_path):
    def text(model, **options):
        model.to_arpa(tmp_path / "m.arpa", **options)
        return (tmp_path / "m.arpa").read_bytes().decode()

    return text


@pytest.fixture
def small_steps(monkeypatch):
    """Small text then takes every path of large text."""
    monkeypatch.setattr(sentences, "BATCH_CHARACTERS", 50)
    monkeypatch.setattr("textflock._core.checks.inputs.TEXTS_AT_ONCE", 3)
    monkeypatch.setattr(counting, "_LEAST_CHUNK", 10)
    monkeypatch.setattr(counting, "_PLACES_PER_TASK", 7)
    monkeypatch.setattr(counting, "_NODES_PER_TASK", 13)
    monkeypatch.setattr(smoothing, "_NODES_PER_TASK", 11)


@pytest.mark.parametrize("name", LMPLZ)
def test_models_equal_those_of_lmplz(name, arpa):
    ours = arpa(NgramModel.fit(TRAIN, tokenizer="lmplz", **LMPLZ[name]))
    theirs = text_of(PEERS / f"lmplz-{name}.arpa.xz")
    assert_same_model(ours, theirs)
    assert ours.partition("\n\n")[0] == theirs.partition("\n\n")[0]


@pytest.mark.parametrize("name", ["5", "4-pruned-words", "3-limited"])
def test_chunks_and_threads_change_no_byte(name, arpa, request, threaded):
    expected = arpa(NgramModel.fit(TRAIN, n_jobs=1, **LMPLZ[name]), n_jobs=1)
    request.getfixturevalue("small_steps")
    with threaded(
        "in_waves", "_count_chunk", "_sum_of", "_suffixes", "_interpolate", "stream_arpa"
    ):
        assert arpa(NgramModel.fit(TRAIN, n_jobs=3, **LMPLZ[name]), n_jobs=3) == expected


@pytest.mark.parametrize("order", [1, 2, 4, 9])
@pytest.mark.parametrize("seed", range(6))
def test_merged_chunks_follow_the_textbook(seed, order, small_steps):
    train, test = plain.random_domains(seed, 2, 5 + 20 * seed, 200).values()
    train = [""] * (seed % 3) * 9 + train
    reference = plain.KneserNey(train, order, 500)
    score = NgramModel.fit(iter(train), order, vocabulary_size=500).score(test + train)
    expected = [-reference.loss([line]) / math.log(10) for line in test + train]
    np.testing.assert_allclose(score.sentence_log10, expected, rtol=1e-12)


def test_a_vocabulary_wider_than_one_digit_of_the_sort():
    train = synthetic_texts(3000, np.random.default_rng(0))
    model, reference = NgramModel.fit(train, vocabulary_size=9999), plain.KneserNey(train, 3, 9999)
    assert model.ngram_counts[0] > 2**11
    expected = math.exp(reference.loss(train) / plain.tokens(train))
    assert model.perplexity(train) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("prune", [(0, 1), (1, 2, 2), (3,), (10**30,)])
@pytest.mark.parametrize("history", ["", "w1", "w2 w15", "unseen w3"])
def test_a_pruned_model_sums_to_one(prune, history, arpa):
    model = NgramModel.fit(TRAIN, prune=prune, tokenizer="lmplz")
    words = [gram[0] for gram in entries(arpa(model)) if len(gram) == 1 and gram[0][0] != "<"]
    scores = model.word_scores([f"{history} {word}" for word in [*words, "unseen", ""]])
    assert sum(10 ** x[len(history.split())] for x in scores) == pytest.approx(1)
    assert model.vocabulary_size == len(words) + 2


@pytest.mark.parametrize("tokenizer", [None, "whitespace", "lmplz", lambda text: text.split(" ")])
def test_files_and_iterables_give_one_model(tokenizer, tmp_path, small_steps):
    lines = [*TRAIN, "İstanbul ΟΔΟΣ", "\u0301e cafe\u0301 a\x85b\u2028c"]
    path = tmp_path / "text"
    path.write_bytes("\ufeff".encode() + "\r\n".join(lines).encode())
    with gzip.open(tmp_path / "text.gz", "wb") as packed:
        packed.write(path.read_bytes())
    expected = NgramModel.fit(lines, tokenizer=tokenizer).score(lines).sentence_log10
    with (
        path.open(encoding="utf-8-sig") as text,
        path.open("rb") as binary,
        path.open("rb", buffering=0) as raw,
        gzip.open(tmp_path / "text.gz") as packed,
    ):
        sources = [binary, raw, packed, iter(lines), np.array(lines), pd.DataFrame({"text": lines})]
        for source in sources + [text] * (not callable(tokenizer)):
            model = NgramModel.fit(source, tokenizer=tokenizer)
            assert model.score(lines).sentence_log10.tolist() == expected.tolist()
    with path.open("rb") as binary:
        assert model.score(binary).sentence_log10.tolist() == expected.tolist()


def test_a_temporary_file_and_a_file_of_words():
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"a b c\n")
        file.seek(0)
        model = NgramModel.fit(file, vocabulary=io.StringIO("a\r\nb\n"))
    assert model.ngram_counts == (5, 2, 1)
    with pytest.raises(ValueError, match="no word of the vocabulary"):
        NgramModel.fit(["A B"], vocabulary={"A": 1}.keys())


def test_a_subclass_is_initialised():
    class Named(NgramModel):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.name = "own"

    assert copy.copy(Named.fit(["a"])).name == "own"


def test_only_lmplz_keeps_a_no_break_space_in_a_word():
    def tokens(tokenizer):
        return NgramModel.fit(["a"], tokenizer=tokenizer).score(["a\u00a0b\vc\0d\re"]).tokens

    assert (tokens("lmplz"), tokens("whitespace")) == (5, 5)
    assert NgramModel.fit(["a\u00a0b"], tokenizer="lmplz").vocabulary_size == 3
    assert NgramModel.fit(["a\u00a0b"], tokenizer="whitespace").vocabulary_size == 4


@pytest.mark.unsanitized
def test_memory_follows_the_distinct_ngrams_and_not_the_text(monkeypatch):
    monkeypatch.setattr(counting, "_LEAST_CHUNK", 1 << 14)

    def peak(copies):
        stream = (line + " " for line in chain.from_iterable(repeat(TRAIN, copies)))
        tracemalloc.start()
        try:
            NgramModel.fit(stream, 5, n_jobs=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1500) < 1.2 * peak(300)


def test_the_users_code_runs_on_the_calling_thread(small_steps, threaded):
    seen = set()

    def noted(text):
        seen.add(threading.get_ident())
        return text

    with threaded("in_waves"):
        NgramModel.fit(map(noted, TRAIN), n_jobs=3).score(map(noted, TRAIN), n_jobs=3)
        NgramModel.fit(TRAIN, tokenizer=lambda text: noted(text).split(), n_jobs=3).score(TEST)
    assert seen == {threading.get_ident()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prune": 1}, "a count for each order"),
        ({"prune": "0 0 1"}, "a count for each order"),
        ({"prune": (0, 0, 0, 1)}, "4 counts, but the order is only 3"),
        ({"prune": (0, 2, 1)}, "must not fall"),
        ({"prune": (0, -1)}, "each count in prune"),
        ({"prune": (0, 0.5)}, "each count in prune"),
        ({"vocabulary": "a b"}, "not one string"),
        ({"vocabulary_size": 1.5}, "vocabulary_size"),
        ({"tokenizer": "spaces"}, "tokenizer must be"),
    ],
)
def test_a_bad_argument_uses_none_of_the_stream(arguments, message):
    stream = iter(TRAIN)
    with pytest.raises(ValueError, match=message):
        NgramModel.fit(stream, **arguments)
    assert next(stream) == TRAIN[0]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (iter(["a"] * 1000 + [None]), r"sentences\[1000\] is missing"),
        (io.BytesIO(b"a\n" * 99_999 + b"caff\xe8\n"), "line 100000: this is not utf-8"),
        (io.BytesIO(b"a b\rc d\r"), "carriage returns"),
        (io.BytesIO(b""), "sentences is empty"),
        (PEERS / "train.txt", "open the file"),
    ],
)
def test_bad_text_is_placed(source, message):
    with pytest.raises(ValueError, match=message):
        NgramModel.fit(source)


def test_text_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(counting, "MOST_TOKENS", 1000)
    with pytest.raises(ValueError, match="more tokens than the limit of 1,000"):
        NgramModel.fit(repeat("a b c"))
