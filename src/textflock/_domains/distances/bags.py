"""Distances between bags of words."""

import math
from collections.abc import Callable

import numpy as np

from textflock._core.tokens.terms import inverse_frequencies, weigh_counts
from textflock._domains.distances.sparse import Bag, SparseDistance, Vector, split_rows
from textflock._kernels import postings
from textflock._kernels.arrays import Csr, Floats, Int64s

# Nats for each distinct word of a cluster. Maximum likelihood alone charges nothing for a new
# word, whereas a smoothed model pays for it on held-out text. Values from 2 to 4 do about as well.
WORD_COST = 3.0

_MOST_NEW_KINDS = 64

# A cosine this near 1 is a duplicate's; the root would blow the rounding up to 1e-8.
COSINE_ROUNDING = 1e-13

# The weight of each term of a bag, from its count and its column.
Weighting = Callable[[Bag], Floats]


def _length(weights: Floats) -> float:
    """1 for an empty bag."""
    return math.sqrt((weights * weights).sum()) or 1.0


def unit_vector(bag: Bag, weighting: Weighting) -> Vector:
    weights = weighting(bag)
    return bag[0], (weights / _length(weights))[:, None]


class Cosines(SparseDistance):
    """Similarities, not distances. A merged cluster is weighted anew from its pooled counts.

    A vector is its weights over a divisor. That is their length at first, and a merged cluster
    keeps the divisor of its larger part.
    """

    _adds_up = True

    def __init__(self, bags: Csr, weighting: Weighting, n_threads: int):
        self._bags, self._weighting = dict(enumerate(split_rows(bags))), weighting
        vectors, self._divisors = [], []
        for bag in self._bags.values():
            self._divisors.append(divisor := _length(weights := weighting(bag)))
            vectors.append((bag[0], (weights / divisor)[:, None]))
        self._lengths = np.ones(len(vectors))
        super().__init__(vectors, bags.shape[1], n_threads)

    def _merge_vectors(self, i: int, j: int) -> tuple[Vector, Int64s]:
        larger, smaller = self._larger_first(i, j)
        columns, counts, changed = postings.add_bags(
            *self._bags.pop(larger), *self._bags.pop(smaller)
        )
        self._bags[i], self._divisors[i] = (columns, counts), self._divisors[larger]
        values = self._weighting((columns, counts)) / self._divisors[i]
        self._lengths[i] = _length(values)
        return (columns, values[:, None]), changed

    def _finish(self, i: int, others: Int64s, sums: Floats) -> Floats:
        return np.asarray(sums[others] / (self._lengths[i] * self._lengths[others]))


class Tfidf(Cosines):
    """The Euclidean distance between unit vectors of (1 + ln tf) (1 + ln((N + 1)/(df + 1)))."""

    def __init__(self, bags: Csr, n_threads: int) -> None:
        self._idf = inverse_frequencies(bags)
        super().__init__(bags, self._weights, n_threads)

    def _weights(self, bag: Bag) -> Floats:
        return weigh_counts(bag[1], self._idf.take(bag[0]))

    def _finish(self, i: int, others: Int64s, sums: Floats) -> Floats:
        cosines = super()._finish(i, others, sums)
        return np.sqrt(np.where(cosines < 1 - COSINE_ROUNDING, 2 - 2 * cosines, 0))


class Information(SparseDistance):
    """The log-likelihood, in nats, that unigram models lose when two clusters pool their counts.

    If each model also pays `word_cost` for every distinct word, pooling saves that on each shared
    word, and the distance may be negative.
    """

    _adds_up = True

    def __init__(self, bags: Csr, n_threads: int, word_cost: float = 0.0):
        self._word_cost = word_cost
        vectors = [(words, counts.astype(np.int32)[:, None]) for words, counts in split_rows(bags)]
        self._sort_into_kinds(bags.sum(axis=1))
        super().__init__(vectors, bags.shape[1], n_threads)

    def _accumulate(self, vector: Vector, sums: Floats) -> None:
        postings.accumulate_pooled(*self._index, *vector, sums, self._word_cost)

    def _sort_into_kinds(self, totals: Floats) -> None:
        """Many small domains have few different totals, and so need few logarithms."""
        self._totals, self._kinds = np.unique(totals, return_inverse=True)
        self._most_kinds = len(self._totals) + _MOST_NEW_KINDS

    def _merge_vectors(self, i: int, j: int) -> tuple[Vector, Int64s]:
        large, small = (self._vectors[at] for at in self._larger_first(i, j))
        words, counts, changed = postings.add_bags(
            large[0], large[1].ravel(), small[0], small[1].ravel()
        )
        totals, kinds = self._totals, self._kinds
        self._totals = np.append(totals, totals[kinds[i]] + totals[kinds[j]])
        kinds[i], kinds[j] = len(totals), 0
        if len(totals) >= self._most_kinds:
            self._sort_into_kinds(self._totals[kinds])
        return (words, counts[:, None]), changed

    def _finish(self, i: int, others: Int64s, sums: Floats) -> Floats:
        a, b = self._totals[self._kinds[i]], self._totals
        most = a * np.log1p(b / a) + b * np.log1p(a / b)  # the loss if no word were shared
        return postings.pooling_losses(most, self._kinds, sums, others)
