"""How likely a token is to be of a message, from its neighbours. This is all that a model keeps."""

from collections.abc import Callable
from typing import TypedDict

import numpy as np

from textflock._kernels.arrays import Floats, Int64s, Singles, offsets_of
from textflock._kernels.stretches import choose_stretches, find_keys
from textflock._texts.features.boilerplate.tokens import (
    N_GAPS,
    STOPS,
    WITHIN,
    Keys,
    Marks,
    Tokens,
    joined,
)

_LEAST_USES = 4
_UNKNOWN = np.uint64(2)  # the key of a rare word, or one more with a capital
# In nats: the cost of a second stretch, the benefit of the doubt, and the surest odds.
_AGAIN, _DOUBT, _SUREST = 3, 0.5, 7
_NEVER = 1e6


class Odds(TypedDict):
    """Plain data, since a pickle holds it as it is.

    `keys` are sorted hashes of words and their contexts, and `scores` their log odds. `costs` are
    those of a cut at each kind of gap.
    """

    keys: Keys
    scores: Singles
    costs: Singles


def checked_odds(keys: Keys, scores: Singles, costs: Singles) -> Odds:
    """From a file. The kernels trust these."""
    fits = keys.dtype == np.uint64 and keys.shape == scores.shape == (keys.size,)
    if not (fits and costs.shape == (N_GAPS,) and np.isfinite([*costs, scores.sum()]).all()):
        raise ValueError("its odds of boilerplate are malformed")
    return Odds(keys=keys, scores=scores, costs=costs)


def best_marks(tokens: Tokens, scores: Floats | Singles, costs: Floats | Singles) -> Marks:
    kept = np.empty(len(scores), np.uint8)
    costs = costs.astype(np.float32)[tokens.gaps]
    choose_stretches(scores.astype(np.float32), costs, _AGAIN, tokens.offsets, kept)
    return kept.view(bool)


def _contexts(tokens: Tokens, find: Callable[[Keys], Int64s]) -> list[Int64s]:
    """For each side, the place of a word with its neighbour, or else alone, or else of any."""
    words = np.where(find(tokens.keys) >= 0, tokens.keys, _UNKNOWN + tokens.is_capital)
    sides = []
    for side, beside in enumerate((tokens.before(words), tokens.after(words)), 10):
        alone = joined(words, np.uint64(side))
        sides.append(places := find(joined(alone, beside)))
        for keys in (alone, np.full(len(words), side, np.uint64)):
            left = np.flatnonzero(places < 0)
            places[left] = find(keys[left])
    return sides


def _mark(tokens: Tokens, sides: list[Int64s], scores: Singles, costs: Singles) -> Marks:
    halves = np.append(scores, np.float32(0)) / 2
    return best_marks(tokens, halves[sides[0]] + halves[sides[1]], costs)


def mark_messages(tokens: Tokens, odds: Odds) -> Marks:
    known = odds["keys"]
    shift = 63 - len(known).bit_length()
    starts = offsets_of(np.bincount((known >> shift).astype(int), minlength=1 << 64 - shift))

    def find(keys: Keys) -> Int64s:
        find_keys(known, starts, shift, keys, places := np.empty(len(keys), np.int64))
        return places

    kept = _mark(tokens, _contexts(tokens, find), odds["scores"], odds["costs"])
    return kept & tokens.in_texts_with(kept & ~tokens.among(STOPS))  # a full stop is no message


class Learner:
    """Improves a guess at the messages' tokens, by the odds that the guess itself gives."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens, self._keys = tokens, np.empty(0, np.uint64)
        self._sides = _contexts(tokens, self._number)

    def _number(self, keys: Keys) -> Int64s:
        distinct, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
        is_frequent, first = counts >= _LEAST_USES, len(self._keys)
        self._keys = np.append(self._keys, distinct[is_frequent])
        return np.where(is_frequent, first + np.cumsum(is_frequent) - 1, -1)[numbers]

    def improve(self, kept: Marks) -> Marks:
        tokens, n = self._tokens, len(self._keys)
        trusted = tokens.in_texts_with(kept)  # a text with no message may be a mistake
        uses = np.bincount(tokens.ids, trusted)
        rates = ((np.bincount(tokens.ids, kept) + 0.5) / (uses + 1))[tokens.ids]
        places = np.concatenate(self._sides) + 1
        hits, counts, priors = (
            np.bincount(places, np.tile(x, 2), n + 1)[1:] for x in (kept, trusted, rates * trusted)
        )
        # A rare context leans on its word.
        priors = (priors + 0.001) / (counts + 0.002)
        hits, misses = hits + priors, counts - hits + 1 - priors
        self._scores = (np.log(hits / misses).clip(-_SUREST, _SUREST) + _DOUBT).astype(np.float32)
        inner = trusted & ~tokens.is_first
        cuts, gaps = (
            np.bincount(tokens.gaps[x], minlength=N_GAPS)
            for x in (inner & (kept != np.roll(kept, 1)), inner)
        )
        self._costs = np.log((gaps + 2) / (cuts + 1)).astype(np.float32)
        self._costs[WITHIN] = _NEVER
        return _mark(tokens, self._sides, self._scores, self._costs)

    def odds(self) -> Odds:
        """Those of the last improvement."""
        order = np.argsort(self._keys)
        return Odds(keys=self._keys[order], scores=self._scores[order], costs=self._costs)
