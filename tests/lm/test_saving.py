"""The binary model, and pickles."""

import copy
import gzip
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from tests.lm.arpa_files import PEERS, TEST, TRAIN, assert_same_model, text_of
from textflock import NgramModel
from textflock._core.files import mapped
from textflock._core.tokens.numbering import number_texts
from textflock._lm.backoff.storage import KIND, TYPES, VERSION
from textflock._lm.counts import CountedCorpora
from textflock._lm.kneser_ney import Estimate

pytestmark = pytest.mark.filterwarnings("ignore:the text is too small")


def answers(model):
    scores = np.concatenate(model.word_scores([*TEST, "W1, w2"])).tolist()
    return scores, repr(model), model.fallback_orders, model.ngram_counts


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)  # hundreds of files are written
    NgramModel.fit(TRAIN[:4]).save(tmp_path / "saved")
    return tmp_path / "saved"


@pytest.mark.parametrize(
    "make",
    [
        lambda: NgramModel.fit(TRAIN, 1),
        lambda: NgramModel.fit([""], 4, vocabulary_size=2**63),
        lambda: NgramModel.fit(TRAIN, 5, prune=(1, 2), tokenizer="whitespace"),
        lambda: NgramModel.from_arpa(PEERS / "lmplz-3.arpa.xz"),
    ],
)
def test_a_saved_or_pickled_model_answers_to_the_bit(make, tmp_path, monkeypatch):
    monkeypatch.setattr(mapped, "_PIECE", 1000)
    model = make()
    model.save(tmp_path / "m")
    loaded, first = NgramModel.load(tmp_path / "m"), (tmp_path / "m").read_bytes()
    if sys.platform != "win32":  # which lets no mapped file be replaced
        loaded.save(tmp_path / "m")  # over the very file that is mapped
    assert (tmp_path / "m").read_bytes() == first
    for other in (loaded, pickle.loads(pickle.dumps(loaded, 5)), copy.deepcopy(loaded)):
        assert answers(other) == answers(model)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_file_is_mapped_and_outlives_its_name(saved):
    model = NgramModel.load(saved)
    expected = answers(model)
    [line] = [x for x in Path("/proc/self/maps").read_text().splitlines() if str(saved) in x]
    assert line.split()[1] == "r--s"
    saved.with_name("link").hardlink_to(saved)
    NgramModel.fit(["other"]).save(saved)
    assert answers(model) == expected


def test_a_tokenizer_of_ones_own_is_given_again(tmp_path):
    model = NgramModel.fit(["a\nb,,c", "c,é"], tokenizer=lambda text: text.split(","))
    model.save(tmp_path / "m")
    with pytest.raises(ValueError, match="pass it as tokenizer"):
        NgramModel.load(tmp_path / "m")
    again = NgramModel.load(tmp_path / "m", tokenizer=lambda text: text.split(";"))
    assert again.perplexity(["a\nb;;c;z"]) == model.perplexity(["a\nb,,c,z"])


def test_every_changed_byte_and_every_cut_is_refused(saved):
    whole = saved.read_bytes()
    changed = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole)))
    for content in (*changed, *(whole[:size] for size in range(len(whole))), whole + b"\0"):
        saved.write_bytes(content)
        with pytest.raises(ValueError, match="saved"):
            NgramModel.load(saved)


def test_other_files_are_named(saved):
    with pytest.raises(ValueError, match="it is not ARPA"):
        NgramModel.load(__file__)
    (packed := saved.with_name("packed")).write_bytes(gzip.compress(saved.read_bytes()))
    with pytest.raises(ValueError, match="`load` opens if it is a plain file"):
        NgramModel.load(packed)
    with pytest.raises(FileNotFoundError):
        NgramModel.load(saved.with_name("absent"))
    mapped.save_mapped(saved, KIND, VERSION + 1, {}, {})
    with pytest.raises(ValueError, match="upgrade textflock"):
        NgramModel.load(saved)


def test_altered_contents_with_good_checksums_are_refused_or_safe(saved):
    header, arrays = mapped.load_mapped(saved, KIND, VERSION, TYPES, 1)
    arrays = {name: array.copy() for name, array in arrays.items()}
    rng, cases = np.random.default_rng(0), []
    for name in header:
        cases.append(({key: x for key, x in header.items() if key != name}, arrays))
        cases += [(header | {name: x}, arrays) for x in (None, -1, 1.5, "text", [[]], {"a": 1})]
    for name, array in arrays.items():
        others = [array[:0], array[1:], array[:-1], array[::-1], np.tile(array, 2), 0 * array]
        odd = [np.nan, np.inf, 1e300] if array.dtype == float else [-1, -2, 0, 3, 99, 2**31 - 1]
        for at in (0, 1, -1, *rng.integers(len(array), size=5)):
            for value in (*odd, array[at] + 1.0):
                others.append(array.copy())
                others[-1][at] = np.array(value).astype(array.dtype)
        cases += [(header, arrays | {name: other}) for other in others]
    used = 0
    for number, case in enumerate(cases):
        mapped.save_mapped(path := saved.with_name(str(number)), KIND, VERSION, *case)
        with suppress(ValueError), np.errstate(all="ignore"):
            model = NgramModel.load(path)
            model.score(TRAIN[:9])
            model.to_arpa(os.devnull)
            used += 1
    assert 0 < used < len(cases) / 2


@pytest.mark.parametrize("order", [1, 2, 5])
def test_a_pickle_of_packed_counts_makes_the_same_model(order, tmp_path):
    texts = number_texts(TRAIN)
    counts = CountedCorpora(texts, np.array([0, len(TRAIN)]), order, 1).counts[0]
    old = NgramModel.__new__(NgramModel)
    state = {"_estimate": Estimate(counts, 999), "_numbers": texts.words}
    old.__setstate__(state | {"_order": order, "_tokenizer": None})
    old.to_arpa(tmp_path / "old")
    NgramModel.fit(TRAIN, order, vocabulary_size=999).to_arpa(tmp_path / "new")
    assert_same_model(text_of(tmp_path / "old"), text_of(tmp_path / "new"), 1e-12)


def test_load_opens_every_format(tmp_path):
    model = NgramModel.fit(TRAIN)
    with (tmp_path / "m.arpa").open("wb") as file:
        model.to_arpa(file)
    again = NgramModel.load(tmp_path / "m.arpa")
    assert again.perplexity(["W1, w2"]) == pytest.approx(model.perplexity(["W1, w2"]))


def test_a_model_converts_without_its_function_but_does_not_score(tmp_path):
    NgramModel.fit(["a,b"], tokenizer=lambda text: text.split(",")).save(tmp_path / "m")
    opened = NgramModel.load(tmp_path / "m", for_scoring=False)
    opened.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()
    with pytest.raises(ValueError, match="pass it as tokenizer"):
        opened.score(["a,b"])
