"""Splitting segments in two, so that the words of each tell which half it is in."""

import math
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textflock._core.execution.threads import stop_if_cancelled
from textflock._core.tokens.terms import document_frequencies, inverse_frequencies, tfidf
from textflock._kernels.arrays import Csr, Floats
from textflock._kernels.halves import Halves
from textflock._vectors.axes import principal_axes

Half = NDArray[np.bool_]

_FROM_A_START = np.linspace(0.7, 2.5, 12)  # soft sweeps come first, and decide the broad lines
_AFTER_A_JOLT = np.linspace(1.5, 2.5, 5)
_N_JOLTS = 60
_DIRECTIONS, _BLENDS = 4, 6
_CAUTION = 0.2  # the split was fitted to this very evidence, so its gain trusts only part of it


class Bisection(NamedTuple):
    gain: float
    second: Half


class _Words:
    """Which segments have which words. A word that only one has can tell nothing."""

    def __init__(self, bags: Csr) -> None:
        bags = bags[:, np.flatnonzero(document_frequencies(bags) > 1)]
        self._holds = sparse.csr_array((np.ones(bags.nnz), bags.indices, bags.indptr), bags.shape)
        self.worded = np.diff(bags.indptr) > 0
        self.halves = Halves(
            bags.indptr.astype(np.int64), bags.indices.astype(np.int32), bags.shape[1]
        )

    def gains(self, second: Half) -> Floats:
        """The nats that a segment's words tell of its half, at most ln 2. Halves count alike.

        `second` has a column for each split.
        """
        evidence = _CAUTION * self.halves.evidence(second.astype(float))[self.worded]
        second = second[self.worded]
        losses = np.logaddexp(0, np.where(second, -evidence, evidence))
        gains = np.full(second.shape[1], math.log(2))
        for half in (second, ~second):
            sizes, sums = half.sum(axis=0), (losses * half).sum(axis=0)
            gains -= np.where(sizes, sums / np.maximum(sizes, 1), math.log(2)) / 2
        return gains

    def starts(self, rng: np.random.Generator) -> list[Half]:
        """Halves along the main directions of the segments' similarity graph, and their blends."""
        if not self.worded.any():
            return []
        rows = tfidf(self._holds, inverse_frequencies(self._holds))
        degrees = rows @ rows.sum(axis=0)
        rows = sparse.diags_array((degrees + degrees.mean()) ** -0.5) @ rows
        axes = principal_axes(rows.T.tocsr(), 1 + _DIRECTIONS, rng)[0]
        main = axes[:, 1:]  # the first direction is only the degrees
        directions = np.column_stack([main, main @ rng.normal(size=(main.shape[1], _BLENDS))])
        return list((directions > np.median(directions, axis=0)).T)


def bisect(
    tokens: Csr, terms: Csr, least_size: int, least_gain: float, rng: np.random.Generator
) -> Bisection:
    """The best split that tempered EM finds. Its gain is -inf if none has halves that large.

    All tokens steer it, since punctuation and function words tell translators apart. Terms alone
    judge it, or it would part messages from labels as gladly as one subject from another. A split
    that reaches `least_gain` is then improved, by moving groups of like segments across at once.
    """
    steering, judging = _Words(sparse.hstack([tokens, terms], format="csr")), _Words(terms)

    def settle(starts: list[Half], temperatures: Floats) -> list[Bisection]:
        stop_if_cancelled()
        second = np.ascontiguousarray(np.where(np.transpose(starts), 0.95, 0.05))
        steering.halves.settle(second, temperatures, stop_if_cancelled)
        halves = second > 0.5
        sizes = halves.sum(axis=0)
        fits = np.minimum(sizes, len(halves) - sizes) >= least_size
        gains = np.where(fits, judging.gains(halves), -math.inf)
        return list(map(Bisection, gains.tolist(), halves.T))

    starts = steering.starts(rng) + judging.starts(rng)
    found = settle(starts, _FROM_A_START) if starts else []
    none = Bisection(-math.inf, np.zeros(tokens.shape[0], bool))
    best = max(found, key=attrgetter("gain"), default=none)
    gain, cuts = best.gain, starts + [one.second for one in found]
    for jolt in range(_N_JOLTS if gain >= least_gain and gain > -math.inf else 0):
        group = best.second == rng.integers(2)
        for _ in range(1 + jolt % 3):
            group &= cuts[rng.integers(len(cuts))] == rng.integers(2)
        best = max(best, *settle([best.second ^ group], _AFTER_A_JOLT), key=attrgetter("gain"))
    return Bisection(gain, best.second)
