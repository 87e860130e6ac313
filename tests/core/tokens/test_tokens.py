import gzip
import re
import sys
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textflock import tokenize
from textflock._core.tokens.characters import is_unspaced
from textflock._core.tokens.language import Language, choose_language, name_language
from textflock._core.tokens.numbering import number_texts, split_as_lmplz
from textflock._core.tokens.terms import term_counts


def tokens_of(texts, **options):
    numbered = number_texts(texts, **options)
    words = [numbered.words[i] for i in numbered.ids]
    return [words[start:stop] for start, stop in pairwise(numbered.offsets)]


def plain_tokens(text):
    text = unicodedata.normalize("NFC", text.lower())

    def kind(char):
        if unicodedata.category(char)[0] == "M":
            return "m"
        if re.match(r"\w", char) and not is_unspaced(char):
            return "w"
        return " " if re.match(r"\s", char) else "p"

    found = re.finditer(r"[wm]+|pm*", "".join(map(kind, text)))
    return [text[match.start() : match.end()] for match in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("L'Uomo, già_qui 3.5!", ["l", "'", "uomo", ",", "già_qui", "3", ".", "5", "!"]),
        ("Cafe\u0301 CAFÉ", ["café", "café"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("東京abc语", ["東", "京", "abc", "语"]),
        ("ΟΔΟΣ", ["οδος"]),
        ("<s> a\vb", ["<", "s", ">", "a", "b"]),
        (" \n", []),
    ],
)
def test_default_tokens(text, expected):
    assert tokens_of([text]) == [expected]


AWKWARD = st.sampled_from("aAΣİ=.\u0338\u0301\u1100\u1161\u212b語 \0\ud800")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.lists(AWKWARD | st.characters(), max_size=8).map("".join), max_size=4))
def test_the_kernel_follows_the_definition(texts):
    assert tokens_of(texts) == [plain_tokens(text) for text in texts]
    assert list(map(tokenize, texts)) == tokens_of(texts)
    for split in (str.split, split_as_lmplz):
        assert tokens_of(texts, tokenizer=split) == list(map(split, texts))


def test_whitespace_is_every_character_that_python_takes_for_it():
    text = "x".join(map(chr, range(sys.maxunicode + 1)))
    assert tokens_of([text], tokenizer="whitespace") == [text.split()]


def test_tokenize_takes_one_string():
    with pytest.raises(ValueError, match="one string"):
        tokenize(["a b"])


def test_numbers_are_in_order_of_first_use_for_any_thread_count(threaded):
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in rng.integers(30_000, size=50)) for _ in range(3000)]
    words = list(dict.fromkeys(" ".join(texts).split()))
    with threaded("number_in_kernel"):
        for n_jobs in (1, 2, 5):
            assert number_texts(texts, n_jobs=n_jobs).words == words
            assert tokens_of(texts, n_jobs=n_jobs) == [text.split() for text in texts]


def test_words_that_differ_in_any_place_get_their_own_numbers():
    """Short Latin-1 words are told apart in another way than the rest."""
    words = [
        "a" * before + letter + "a" * after
        for before in range(11)
        for after in range(11)
        for letter in "b\u00e9\u0101\u0161\u0261"
    ]
    numbered = number_texts([" ".join(words)] * 2)
    assert numbered.words == words
    assert numbered.ids.tolist() == [*range(len(words))] * 2


def test_own_tokenizers_see_the_text_as_it_is():
    assert tokens_of(["A,b <s>"], tokenizer="whitespace") == [["A,b", "<s>"]]
    assert tokens_of(["A,b"], tokenizer=lambda text: text.split(",")) == [["A", "b"]]


@pytest.mark.parametrize("tokenizer", ["moses", str.lower, len, lambda text: [1]])
def test_bad_tokenizers_are_explained(tokenizer):
    with pytest.raises(ValueError, match="tokenizer"):
        number_texts(["a"], tokenizer)


def test_term_counts_drop_stop_words_and_pool_stems():
    numbered = number_texts(["The cats, the cat!", "", "of dogs and cats"])
    terms, term_of_word = Language(name_language("en-GB"), "unfolded").terms(numbered.words)
    counts = term_counts(numbered.ids, numbered.offsets, term_of_word, len(terms)).toarray()
    bags = [+Counter(dict(zip(terms, row, strict=True))) for row in counts]
    assert bags == [{"cat": 2}, {}, {"dog": 1, "cat": 1}]


def test_unknown_languages_are_refused():
    with pytest.raises(ValueError, match="unknown language 'klingon'"):
        name_language("klingon")


@pytest.mark.parametrize(
    ("corpus", "language"),
    [
        ("r4", "english"),
        ("agnews", "english"),
        ("tweet", "english"),
        ("googlenews_t", "english"),
        ("searchsnippets", "english"),
        ("gnad_de", "german"),
    ],
)
def test_languages_of_real_corpora_are_detected(data, corpus, language):
    with gzip.open(data / "texts" / f"{corpus}.tsv.gz", "rt", encoding="utf-8") as file:
        texts = [line.partition("\t")[2] for line in file]
    assert choose_language(number_texts(texts)) == language
