"""Splitting segments in two, so that the words of each tell which half it is in."""

import math
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels.arrays import Floats, Int32s, Int64s
from textflock._kernels.halves import AXES, FEW_SPLITS, MANY_SPLITS, Halves

Half = NDArray[np.bool_]  # or several, as columns

_FROM_A_START = np.linspace(0.7, 2.5, 12)  # soft sweeps come first, and decide the broad lines
_AFTER_A_JOLT = np.linspace(1.5, 2.5, 5)
_ROUNDS_OF_JOLTS = 10
_ROUNDS_FOR_AXES = 5  # with 3, about one mixed memory in 100 more is split badly
_DIRECTIONS = 4


class Bisection(NamedTuple):
    gain: float
    second: Half


class Words(NamedTuple):
    """Which segments have which tokens and terms, as sparse rows. The terms' columns come last."""

    starts: Int64s
    columns: Int32s
    first_term: int
    n_columns: int


def _starts(halves: Halves, n: int, count: int, rng: np.random.Generator) -> Half:
    """Halves along the main directions of the segments' similarity graph, and their blends."""
    basis = rng.random((n, AXES)) - 0.5
    image = halves.iterate(basis, _ROUNDS_FOR_AXES, stop_if_cancelled)
    # The first direction, which comes last here, is only the degrees.
    main = np.linalg.eigh(basis.T @ image)[1][:, -1 - _DIRECTIONS : -1]
    blends = main @ rng.normal(size=(_DIRECTIONS, count - _DIRECTIONS))
    directions = np.hstack([main, blends]).T @ basis.T
    middles = np.sort(directions)[:, [(n - 1) // 2, n // 2]].sum(axis=1) / 2
    return np.asarray(middles < directions.T)


def bisect(
    words: Words, rows: Int64s, least_size: int, least_gain: float, rng: np.random.Generator
) -> Bisection:
    """The best split that tempered EM finds. Its gain is -inf if none has halves that large.

    All tokens steer it, since punctuation and function words tell translators apart. Terms alone
    judge it, or it would part messages from labels as gladly as one subject from another. A split
    that reaches `least_gain` is then improved, by moving groups of like segments across at once.
    """
    n = len(rows)
    steering, judging = (
        Halves(words.starts, words.columns, rows, first, words.n_columns)
        for first in (0, words.first_term)
    )

    def settle(starts: Half, temperatures: Floats) -> tuple[Bisection, Half]:
        """The best of what these starts lead to, and all of that."""
        stop_if_cancelled()
        second = np.ascontiguousarray(np.where(starts, 0.95, 0.05))
        steering.settle(second, temperatures, stop_if_cancelled)
        sizes = np.ones(n) @ np.rint(second, out=second)
        fits = np.minimum(sizes, n - sizes) >= least_size
        gains, halves = np.where(fits, judging.gains(second), -math.inf), second > 0
        return Bisection(float(gains.max()), halves[:, gains.argmax()]), halves

    if not (worded := [halves for halves in (steering, judging) if halves.n_words]):
        return Bisection(-math.inf, np.zeros(n, bool))
    starts = np.hstack([_starts(one, n, MANY_SPLITS // len(worded), rng) for one in worded])
    best, found = settle(starts, _FROM_A_START)
    if (gain := best.gain) < least_gain or gain == -math.inf:
        return best
    # A group is what one half has in common with one side each of one, two or three other cuts.
    sides = np.vstack([starts.T, found.T, ~starts.T, ~found.T])
    for _ in range(_ROUNDS_OF_JOLTS):
        chosen = rng.integers(len(sides), size=(3, FEW_SPLITS))
        chosen = np.where(np.arange(3)[:, None] <= np.arange(FEW_SPLITS) % 3, chosen, chosen[0])
        groups = sides[chosen].all(axis=0) & (best.second == (rng.random((FEW_SPLITS, 1)) < 0.5))
        best = max(best, settle((best.second ^ groups).T, _AFTER_A_JOLT)[0], key=attrgetter("gain"))
    return Bisection(gain, best.second)
