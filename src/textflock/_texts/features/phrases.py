"""Runs of two or three terms that several texts share, as they were written."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textflock._core.tokens.characters import is_unspaced
from textflock._core.tokens.counting import BREAK, STOP_WORD, Terms, WordSequences
from textflock._core.tokens.terms import count_ids, document_frequencies
from textflock._kernels.arrays import Int32s, Int64s, offsets_of, ranges

_MOST_TOKENS = 2_000_000  # beyond which evenly spaced texts stand for all
_LONGEST = 4  # words
_LEAST_TEXTS, _MOST_CUT_SHORT = 3, 0.7
# Stop words that belong to an English term if they stand beside this share of its uses, as in
# "top up" and "how long".
_BEFORE, _AFTER, _LEAST_BOUND = frozenset({"how"}), frozenset({"up", "down", "off", "out"}), 0.5


@dataclass(frozen=True)
class Phrases:
    """A count is 1 if the text holds the phrase. Only the `read` texts were searched."""

    terms: Terms
    read: NDArray[np.bool_]

    def append(self, other: "Phrases") -> "Phrases":
        return Phrases(self.terms.append(other.terms), np.concatenate([self.read, other.read]))


def find_phrases(texts: WordSequences) -> Phrases:
    words, ids, offsets = texts.numbered.words, texts.numbered.ids, texts.numbered.offsets
    read = np.arange(len(offsets) - 1) % (1 + len(ids) // _MOST_TOKENS) == 0
    lengths = np.diff(offsets) * read
    ids, offsets = ids[ranges(offsets[:-1], lengths)], offsets_of(lengths)
    is_before, is_after, is_hyphen, is_article = (
        np.fromiter(map(listed.__contains__, words), bool, len(words))
        for listed in (_BEFORE, _AFTER, {"-"}, {"a", "an", "my", "the"})
    )
    joins = is_hyphen[ids] & np.roll(is_after[ids], -1)  # so that "top-up" is "top up"
    ids, offsets = ids[~joins], np.searchsorted(np.flatnonzero(~joins), offsets)
    terms, before, after = texts.term_of_word[ids], is_before[ids], is_after[ids]
    led = _takes_particle(terms[::-1], len(ids) - offsets, before[::-1])[::-1]
    starts, stops = _spans(terms, offsets, led, _takes_particle(terms, offsets, after))
    # A span's words, as the digits of a number that wraps around: a 64-bit hash.
    codes = np.zeros(len(starts), np.uint64)
    for place in range(_LONGEST):
        digits = np.where(starts + place < stops, 1 + ids[np.minimum(starts + place, stops - 1)], 0)
        codes = codes * np.uint64(0x9E3779B97F4A7C15) + digits.astype(np.uint64)
    _, firsts, numbers = np.unique(codes, return_index=True, return_inverse=True)
    bounds = np.searchsorted(starts, offsets).astype(np.int64)
    counts = count_ids(numbers.astype(np.int32), bounds, len(firsts))
    # "pay my latest" is only the start of a phrase: it has a stop word, and a term follows.
    n_stop_words = offsets_of(terms == STOP_WORD)
    goes_on = np.append(terms >= 0, False)
    goes_on[offsets] = False
    cut_short = goes_on[stops] & (n_stop_words[stops] > n_stop_words[starts])
    # And "dependent from my plan" is only the end of one, after "remove a".
    ends_one = np.roll(is_article[ids], 1)[starts] & (
        n_stop_words[stops] > n_stop_words[starts] + 1
    )
    whole = np.bincount(numbers, cut_short | ends_one) <= _MOST_CUT_SHORT * np.bincount(numbers)
    kept = np.flatnonzero(whole & (document_frequencies(counts) >= _LEAST_TEXTS))
    spans = zip(starts[firsts[kept]].tolist(), stops[firsts[kept]].tolist(), strict=True)
    spellings = [_spell([words[i] for i in ids[a:b].tolist()]) for a, b in spans]
    return Phrases(Terms(counts[:, kept].sign(), spellings, spellings).sort(), read)


def _takes_particle(
    terms: Int32s, offsets: Int64s, is_particle: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """For each token, whether the next one belongs to it."""
    particles = np.append(is_particle & (terms == STOP_WORD), False)
    particles[offsets] = False
    followed, slots = particles[1:] & (terms >= 0), terms - BREAK
    bound = np.bincount(slots, followed) >= _LEAST_BOUND * np.bincount(slots)
    return np.asarray(followed & bound[slots])


def _spans(
    terms: Int32s, offsets: Int64s, led: NDArray[np.bool_], followed: NDArray[np.bool_]
) -> tuple[Int64s, Int64s]:
    """From each term to its particle, the next term and the one after, in order of their starts."""
    barriers = (terms == BREAK).astype(np.int64)
    barriers[offsets[offsets < len(terms)]] = 1
    places = np.flatnonzero(terms >= 0)
    clause = np.cumsum(barriers)[places]
    alone = np.flatnonzero(led | followed)
    starts, stops = [alone - led[alone]], [alone + 1 + followed[alone]]
    for step in (1, 2):
        first, last = places[:-step], places[step:]
        begins, ends = first - led[first], last + 1 + followed[last]
        whole = (clause[:-step] == clause[step:]) & (ends - begins <= _LONGEST)
        whole &= terms[first] != terms[last]
        starts.append(begins[whole])
        stops.append(ends[whole])
    order = np.argsort(np.concatenate(starts), kind="stable")
    return np.concatenate(starts)[order], np.concatenate(stops)[order]


def _spell(words: list[str]) -> str:
    return ("" if all(is_unspaced(word[0]) for word in words) else " ").join(words)
