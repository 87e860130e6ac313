"""The surest boilerplate: frequent phrases that tell nothing about the rest of their texts."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from textflock._core.tokens.terms import inverse_frequencies, term_counts, tfidf
from textflock._kernels.arrays import Floats, Int32s, Int64s, SparseRows, labels_by_group
from textflock._kernels.phrase_likeness import sum_products
from textflock._texts.features.boilerplate.tokens import Marks, Tokens, joined

LEAST_TEXTS = 5
_FORMULA, _LONG_FORMULA = 3, 8  # frequent phrases in a row
_FULL = 0.85  # of the terms that a text usually has, less some for chance
# Mean cosines beyond the usual one: for a formula, and for any other phrase, which may also have
# a share of the usual one. And what chance may take off it, over the number of texts.
_FORMULAS_LIKENESS, _MOST_LIKENESS, _OF_USUAL, _CHANCE = 0.04, 0.006, 0.35, 0.15
_AT_EDGE, _SET = 0.7, 0.95  # of a word's uses


class Idle(NamedTuple):
    """The tokens of any frequent phrase; of idle phrases and words; and of two surer kinds."""

    repeated: Marks
    covered: Marks
    in_formulas: Marks
    at_edges: Marks


class Phrases:
    """The words, and the runs of three tokens, that this share of the texts have.

    `terms` has each token's term, or -1. A text's edge counts as a token.
    """

    def __init__(self, tokens: Tokens, terms: Int32s, least_share: float) -> None:
        self._tokens, self._terms, n = tokens, terms, len(terms)
        keys = joined(joined(tokens.before(tokens.keys), tokens.keys), tokens.after(tokens.keys))
        keys = np.concatenate([keys, tokens.keys[words := np.flatnonzero(terms >= 0)]])
        _, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
        is_frequent = counts >= max(LEAST_TEXTS, least_share * tokens.n_texts)
        uses = np.flatnonzero(is_frequent[numbers])
        # Each use: its phrase, its middle token, and whether it is a word alone.
        self._numbers = (np.cumsum(is_frequent) - 1)[numbers[uses]]
        self.places, self._is_word = np.append(np.arange(n), words)[uses], uses >= n
        if not len(uses):
            self._shortest = np.zeros(0, np.int64)
            return
        m, n_terms = int(is_frequent.sum()), int(terms.max()) + 1
        self._holders = _incidence(self._numbers, tokens.owners[self.places], m, tokens.n_texts)
        one = labels_by_group(self._numbers, np.arange(len(uses)))
        at, raised = self.places[one], (terms + 2).astype(np.uint64)  # above the edge's key
        own = np.stack([x[at] for x in (tokens.before(raised), raised, tokens.after(raised))])
        own[::2, self._is_word[one]] = 0
        self._own = _incidence(np.nonzero(own > 1)[1], own[own > 1].astype(int) - 2, m, n_terms)

        marks = np.zeros(n, bool)
        marks[self.places[~self._is_word]] = True
        firsts, stops = tokens.runs(marks)
        # For each phrase, the shortest run of frequent ones in which it is ever used.
        self._shortest = np.where(self._is_word[one], 0, n)
        run_lengths = np.repeat(stops - firsts, stops - firsts)
        np.minimum.at(self._shortest, self._numbers[~self._is_word], run_lengths)

    def outside_formulas(self) -> Marks:
        return ~self._covered((self._shortest > _FORMULA)[self._numbers])

    def idle(self, content: Marks) -> Idle:
        """The phrases and words that tell nothing about the `content`.

        Their texts have as much else to say as any, and are hardly more alike. A message that many
        people send fails the first test, and a subject fails the second. A long formula need not
        pass that: a form may serve one subject alone.
        """
        if not len(self.places):
            return Idle(*np.zeros((len(Idle._fields), len(content)), bool))
        sizes, content = np.diff(self._holders.indptr), content & (self._terms >= 0)
        beside = content & ~(repeated := self._covered(~self._is_word))
        amounts = np.sqrt(np.bincount(self._tokens.owners[beside], minlength=self._tokens.n_texts))
        shortest = self._shortest
        # Names and the words of set phrases may be other parts of one signature.
        ids = self._tokens.ids
        is_set = np.bincount(ids, repeated | self._tokens.is_capital) > _SET * np.bincount(ids)
        excess, usual = self._excess_likeness(content & ~is_set[ids])
        most = np.where(shortest >= _FORMULA, _FORMULAS_LIKENESS, _MOST_LIKENESS)
        is_idle = excess + _CHANCE / sizes < most + _OF_USUAL * usual
        is_idle |= shortest >= _LONG_FORMULA
        is_idle &= self._holders @ amounts >= (_FULL * sizes - np.sqrt(sizes) / 2) * amounts.mean()
        is_idle &= (sizes >= LEAST_TEXTS) & (np.diff(self._own.indptr) > 0)
        chosen, (words, edges) = is_idle[self._numbers], np.zeros((2, len(content)), bool)
        words[self.places[chosen & self._is_word]] = True
        at_edge = (self._tokens.is_first | np.roll(self._tokens.is_first, -1))[self.places]
        mostly = np.bincount(self._numbers, at_edge) >= _AT_EDGE * np.bincount(self._numbers)
        edges[self.places[chosen & self._is_word & at_edge & mostly[self._numbers]]] = True
        in_formulas = self._covered(chosen & (shortest > _FORMULA)[self._numbers])
        return Idle(repeated, self._covered(chosen & ~self._is_word) | words, in_formulas, edges)

    def cohesion(self, content: Marks) -> float:
        """How much the words of the `content` tell about each other. Random words give about 0."""
        if not (is_used := self._is_word & content[self.places]).any():
            return 0
        excess, usual = self._excess_likeness(content & (self._terms >= 0))
        numbers = self._numbers[is_used]
        return float(excess[numbers].sum() / max(usual[numbers].sum(), 1e-9))

    def _covered(self, chosen: Marks) -> Marks:
        marks, goes_on = np.zeros(len(self._terms), bool), ~self._tokens.is_first
        marks[self.places[chosen]] = True
        return marks | (np.roll(marks, 1) & goes_on) | np.roll(marks & goes_on, -1)

    def _excess_likeness(self, content: Marks) -> tuple[Floats, Floats]:
        """The squared distance between the mean TF-IDF rows of each phrase's texts and of all.

        And that of all from zero. Neither counts the phrase's own terms, or a text with itself.
        """
        holders, own = self._holders, self._own
        n, n_terms, sizes = max(2, holders.shape[1]), own.shape[1], np.diff(holders.indptr)
        ids, columns = (self._terms + 1) * content, np.arange(-1, n_terms, dtype=np.int32)
        counts = term_counts(ids, self._tokens.offsets, columns, n_terms)
        rows = tfidf(counts, inverse_frequencies(counts))
        totals, squares = (np.bincount(rows.indices, rows.data**x, n_terms) for x in (1, 2))
        sides = SparseRows.of(holders), SparseRows.of(own), SparseRows.of(rows)
        sum_products(*sides, totals.astype(float), sums := np.empty((len(sizes), 2)))
        within = sums[:, 0] / np.maximum(sizes * (sizes - 1), 1)
        across, pairs = sums[:, 1] / (sizes * (n - 1)), (totals**2 - squares) / (n * (n - 1))
        usual = pairs.sum() - own @ pairs
        return within - 2 * across + usual, usual


def _incidence(rows: Int64s, columns: Int64s, height: int, width: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (height, width)).sign()
