"""Distances between bags of words."""

from collections.abc import Callable

import numpy as np

from textflock._domains.distances.sparse import Bag, SparseDistance, Vector, split_rows
from textflock._kernels import postings
from textflock._kernels.arrays import Csr, Floats, Int64s
from textflock._tokens.terms import inverse_frequencies

# Nats for each distinct word of a cluster. Maximum likelihood alone charges nothing for a new
# word, whereas a smoothed model pays for it on held-out text. Values from 2 to 4 do about as well.
WORD_COST = 3.0

# A cosine this near 1 is a duplicate's; the root would blow the rounding up to 1e-8.
COSINE_ROUNDING = 1e-13

# The weight of each term of a bag, from its count and its column.
Weighting = Callable[[Bag], Floats]


def unit_vector(bag: Bag, weighting: Weighting) -> Vector:
    weights = weighting(bag)
    return bag[0], (weights / np.sqrt((weights * weights).sum()))[:, None]


class Cosines(SparseDistance):
    """Similarities, not distances. A merged cluster is weighted anew from its pooled counts."""

    def __init__(self, bags: Csr, weighting: Weighting, n_threads: int):
        self._bags, self._weighting = dict(enumerate(split_rows(bags))), weighting
        vectors = [unit_vector(bag, weighting) for bag in self._bags.values()]
        super().__init__(vectors, bags.shape[1], n_threads)

    def _accumulate(self, vector: Vector, sums: Floats) -> None:
        postings.accumulate(postings.DOT, *self._index, *vector, sums)

    def _merged_vector(self, i: int, j: int) -> Vector:
        self._bags[i] = postings.add_bags(*self._bags[i], *self._bags.pop(j))
        return unit_vector(self._bags[i], self._weighting)

    def _finish(self, i: int, others: Int64s | slice, sums: Floats) -> Floats:
        return sums


class Tfidf(Cosines):
    """The Euclidean distance between unit vectors of (1 + ln tf) (1 + ln((N + 1)/(df + 1)))."""

    def __init__(self, bags: Csr, n_threads: int) -> None:
        self._idf = inverse_frequencies(bags)
        super().__init__(bags, self._weights, n_threads)

    def _weights(self, bag: Bag) -> Floats:
        weights: Floats = (1 + np.log(bag[1])) * self._idf[bag[0]]
        return weights

    def _finish(self, i: int, others: Int64s | slice, sums: Floats) -> Floats:
        return np.sqrt(np.where(sums < 1 - COSINE_ROUNDING, 2 - 2 * sums, 0))


class Information(SparseDistance):
    """The log-likelihood, in nats, that unigram models lose when two clusters pool their counts.

    If each model also pays `word_cost` for every distinct word, pooling saves that on each shared
    word, and the distance may be negative.
    """

    def __init__(self, bags: Csr, n_threads: int, word_cost: float = 0.0):
        self._word_cost = word_cost
        vectors = [(words, counts.astype(np.int32)[:, None]) for words, counts in split_rows(bags)]
        # Many small domains have few different totals, and so need few logarithms.
        totals: Floats = bags.sum(axis=1)
        self._totals, self._kinds = np.unique(totals, return_inverse=True)
        super().__init__(vectors, bags.shape[1], n_threads)

    def _accumulate(self, vector: Vector, sums: Floats) -> None:
        postings.accumulate_pooled(*self._index, *vector, sums, self._word_cost)

    def _merged_vector(self, i: int, j: int) -> Vector:
        first, second = (
            (words, counts[:, 0].astype(float))
            for words, counts in (self._vectors[i], self._vectors[j])
        )
        words, counts = postings.add_bags(*first, *second)
        total = self._totals[self._kinds[i]] + self._totals[self._kinds[j]]
        if not (same := self._totals == total).any():
            self._totals, same = np.append(self._totals, total), np.append(same, True)
        self._kinds[i] = same.argmax()
        return words, counts.astype(np.int32)[:, None]

    def _finish(self, i: int, others: Int64s | slice, sums: Floats) -> Floats:
        a, kinds = self._totals[self._kinds[i]], self._kinds[others]
        by_kind = len(self._totals) < len(kinds)
        b = self._totals if by_kind else self._totals[kinds]
        most = a * np.log1p(b / a) + b * np.log1p(a / b)  # the loss if no word were shared
        most = most[kinds] if by_kind else most
        losses: Floats = most - sums
        losses[np.abs(losses) <= 1e-12 * most] = 0  # only rounding
        return losses
