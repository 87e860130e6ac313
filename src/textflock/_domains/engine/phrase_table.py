"""The phrase table of some source sentences, with its counts kept apart by domain."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.threads import stop_if_cancelled
from textflock._domains.engine.bitext import Bitext, Hashes, Text
from textflock._domains.engine.weights import Weights
from textflock._kernels.arrays import Csr, Floats, Int32s, Int64s, SparseRows, offsets_of, ranges
from textflock._kernels.phrase_decoder import LONGEST_PHRASE, guesses
from textflock._lm.kneser_ney import Estimate

# A translation of a phrase stays if it is among the most frequent overall, or in some domain.
_KEPT_OVERALL, _KEPT_BY_DOMAIN = 20, 3


@dataclass(frozen=True)
class _Options:
    """Translations of source phrases, sorted by phrase. `totals` has a row for every phrase."""

    per_phrase: Int64s
    target_start: Int64s
    target_length: Int64s
    log_lexical: Floats  # columns: target given source, source given target
    counts: Csr
    totals: Csr


class PhraseTable:
    """`phrase_at[word, length - 1]` is a phrase or -1; its options start at `option_start`.

    `source` numbers its words as the bitext does, and new ones beyond. A word without a
    translation gets its entry in `copies` as its only option, so every sentence has a path.
    """

    def __init__(self, bitext: Bitext, source: Text, copies: Int32s) -> None:
        from scipy.sparse import csr_array, vstack

        phrase_at, found = _look_up(bitext, source)
        start, length, log_lexical = (
            np.concatenate([getattr(options, name) for options in found])
            for name in ("target_start", "target_length", "log_lexical")
        )
        counts = vstack([options.counts for options in found], format="csr")
        totals = vstack([options.totals for options in found], format="csr")
        together: Floats = counts.sum(axis=1)
        backward = np.log(np.minimum(together / _frequencies(bitext.target, start, length), 1))
        features = np.column_stack([backward, log_lexical, 1 / together])

        n_options = np.concatenate([options.per_phrase for options in found])
        phrase_at[np.append(n_options, 0)[phrase_at] == 0] = -1
        lacking = phrase_at[:, 0] < 0
        copied, which = np.unique(copies[lacking], return_inverse=True)
        phrase_at[lacking, 0] = len(n_options) + which
        ones = np.ones(len(copied), np.int64)
        once: Csr = csr_array(
            (np.ones(len(ones)), 0 * ones, offsets_of(ones)), (len(ones), bitext.n_domains)
        )

        self.phrase_at = phrase_at
        self.option_start = offsets_of(np.concatenate([n_options, ones]))
        self.word_start = offsets_of(np.concatenate([length, ones]))
        self.words = np.concatenate([bitext.target.ids[ranges(start, length)], copied])
        self.pairs = SparseRows.of(vstack([counts, once], format="csr"))
        self.phrases = SparseRows.of(vstack([totals, once], format="csr"))
        self._features = np.vstack([features, np.outer(ones, [0, 0, 0, 1])])

    def weigh(self, weights: Weights, background: Estimate) -> None:
        """Sets the part of each option's score that no context changes, and a guess at the rest."""
        scales = (
            weights.backward,
            weights.lexical_forward,
            weights.lexical_backward,
            -weights.rarity,
        )
        self.fixed = weights.word * np.diff(self.word_start)
        for scale, feature in zip(scales, self._features.T, strict=True):
            self.fixed += scale * feature
        self.guess = guesses(background, self.words, self.word_start)


def _look_up(bitext: Bitext, source: Text) -> tuple[Int32s, list[_Options]]:
    """Phrases grow a word at a time, in the given text and wherever the bitext still matches."""
    phrase_at = np.full((len(source.ids), LONGEST_PHRASE), -1, np.int32)
    asked, stored = source.places, bitext.source.places
    found, n_phrases = [], 0
    for length in range(1, LONGEST_PHRASE + 1):
        stop_if_cancelled()
        asked = asked[source.ids[asked + length - 1] >= 0]
        wanted, which = np.unique(source.hashes(asked, length), return_inverse=True)
        phrase_at[asked, length - 1] = n_phrases + which
        stored, phrase = bitext.source.occurrences(wanted, length, stored)
        found.append(_count_options(bitext, stored, length, phrase, len(wanted)))
        n_phrases += len(wanted)
    return phrase_at[source.places], found


def _count_options(
    bitext: Bitext, starts: Int64s, length: int, phrase: Int64s, n_phrases: int
) -> _Options:
    from scipy.sparse import csr_array

    which, first, stop = bitext.translations(starts, length)
    starts, phrase = starts[which], phrase[which]
    option, example = _number_pairs(phrase, bitext.target.hashes(first, stop - first))
    ones, domain = np.ones(len(option)), bitext.domain_at[starts]
    counts = csr_array((ones, (option, domain)), (len(example), bitext.n_domains))
    totals = csr_array((ones, (phrase, domain)), (n_phrases, bitext.n_domains))
    log_lexical = np.full((2, len(example)), -np.inf)  # of a pair's best alignment
    np.maximum.at(log_lexical[0], option, bitext.target.log_lexical_weights(first, stop))
    np.maximum.at(
        log_lexical[1], option, bitext.source.log_lexical_weights(starts, starts + length)
    )

    phrase = phrase[example]
    kept = _ranks(phrase, counts.sum(axis=1)) < _KEPT_OVERALL
    cells = counts.tocoo()
    ranks = _ranks(phrase[cells.row] * bitext.n_domains + cells.col, cells.data)
    kept[cells.row[ranks < _KEPT_BY_DOMAIN]] = True
    example = example[kept]
    first, stop = first[example], stop[example]
    per_phrase = np.bincount(phrase[kept], minlength=n_phrases)
    return _Options(per_phrase, first, stop - first, log_lexical.T[kept], counts[kept], totals)


def _number_pairs(phrase: Int64s, target: Hashes) -> tuple[Int64s, Int64s]:
    """A number for each distinct pair, rising with the phrase, and one place of each."""
    distinct, number = np.unique(target, return_inverse=True)
    pairs, option = np.unique(phrase * len(distinct) + number, return_inverse=True)
    example = np.empty(len(pairs), np.int64)
    example[option] = np.arange(len(option))
    return option, example


def _ranks(groups: Int64s, counts: NDArray[np.floating]) -> Int64s:
    """Each item's place in its group, from the highest count down."""
    order = np.lexsort((-counts, groups))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _frequencies(text: Text, starts: Int64s, lengths: Int64s) -> Int64s:
    """How often each of the text's own phrases occurs in it."""
    frequencies = np.empty(len(starts), np.int64)
    places = text.places
    for length in range(1, int(lengths.max(initial=0)) + 1):
        stop_if_cancelled()
        reaching = np.flatnonzero(lengths >= length)
        wanted, which = np.unique(text.hashes(starts[reaching], length), return_inverse=True)
        places, found = text.occurrences(wanted, length, places)
        frequencies[reaching] = np.bincount(found)[which]
    return frequencies
