"""Word-aligned text, and the phrase pairs that agree with its links."""

import numpy as np
from numpy.typing import NDArray

from textflock._core.tokens.numbering import NumberedTexts
from textflock._kernels.arrays import Floats, Int64s, offsets_of

LONGEST_TARGET = 8

Hashes = NDArray[np.uint64]

_MULTIPLIER = 0x9E3779B97F4A7C15
_POWERS = np.array([pow(_MULTIPLIER, n, 2**64) for n in range(LONGEST_TARGET + 1)], np.uint64)


class Text:
    """Sentences end to end, with a -1 before and after each, which no phrase may cross."""

    def __init__(self, ids: NDArray[np.integer], offsets: Int64s) -> None:
        self.ids = np.insert(ids.astype(np.int32), offsets, -1)
        self.places = np.flatnonzero(self.ids >= 0)

    def hashes(self, starts: Int64s, lengths: Int64s | int) -> Hashes:
        """Phrases are known by 64-bit hashes; a clash would only pool two phrases' counts."""
        hashes = np.zeros(len(starts), np.uint64)
        for n in range(int(np.max(lengths, initial=0))):
            words = (self.ids.take(starts + n, mode="clip") + 2).astype(np.uint64) * _POWERS[n + 1]
            hashes += (words ^ words >> np.uint64(29)) * (n < lengths)
        return hashes

    def occurrences(self, wanted: Hashes, length: int, starts: Int64s) -> tuple[Int64s, Int64s]:
        """Those of `starts` that open one of the sorted phrases `wanted`, and which one."""
        if not len(wanted):
            return starts[:0], starts[:0]
        hashes = self.hashes(starts, length)
        sieve = np.zeros(1 << 22, bool)  # spares most of the searches
        sieve[wanted >> np.uint64(42)] = True
        likely = sieve[hashes >> np.uint64(42)]
        starts, hashes = starts[likely], hashes[likely]
        which = np.searchsorted(wanted, hashes)
        found = wanted.take(which, mode="clip") == hashes
        return starts[found], which[found]


class _Side(Text):
    def link(self, own: Int64s, other_words: NDArray[np.int32]) -> None:
        n_links = np.bincount(own, minlength=len(self.ids))
        self.links_before = offsets_of(n_links)
        self.loose = (n_links == 0) & (self.ids >= 0)
        self._repeats_before = offsets_of((self.ids[1:] == self.ids[:-1]).astype(np.int64))

        # Koehn's lexical weight of a word: the mean of w(word | linked word), or w(word | none).
        pairs = self.ids[own].astype(np.int64) << 32 | other_words
        _, pair, together = np.unique(pairs, return_inverse=True, return_counts=True)
        given = together[pair] / np.bincount(other_words)[other_words]
        weight = np.bincount(own, given, len(self.ids)) / np.maximum(n_links, 1)
        loose = self.ids[self.loose]
        weight[self.loose] = np.bincount(loose)[loose] / len(loose)
        weight[self.ids < 0] = 1
        self._weight_before = np.concatenate([[0], np.cumsum(np.log(weight))])

    def repeats(self, starts: Int64s, stops: Int64s) -> Int64s:
        """How many words of each phrase equal the one before."""
        repeats: Int64s = self._repeats_before[stops - 1] - self._repeats_before[starts]
        return repeats

    def log_lexical_weights(self, starts: Int64s, stops: Int64s) -> Floats:
        weights: Floats = self._weight_before[stops] - self._weight_before[starts]
        return weights


class Bitext:
    """`bounds` are the domains' first segments, and `links` places in the two texts' ids."""

    def __init__(
        self,
        source: NumberedTexts,
        target: NumberedTexts,
        bounds: Int64s,
        links: tuple[Int64s, Int64s],
    ) -> None:
        self.source = _Side(source.ids, source.offsets)
        self.target = _Side(target.ids, target.offsets)
        left, right = self.source.places[links[0]], self.target.places[links[1]]
        self.source.link(left, self.target.ids[right])
        self.target.link(right, self.source.ids[left])
        self._lowest = np.full(len(self.source.ids), len(self.target.ids))
        self._highest = np.full(len(self.source.ids), -1)
        np.minimum.at(self._lowest, left, right)
        np.maximum.at(self._highest, left, right)
        self.n_domains = len(bounds) - 1
        sizes = np.diff(source.offsets[bounds] + bounds)
        self.domain_at = np.repeat(np.arange(self.n_domains), sizes)

    def translations(self, starts: Int64s, length: int) -> tuple[Int64s, Int64s, Int64s]:
        """For source phrases: which one, and the start and stop of each target phrase it has.

        No link may leave a pair. The target may take in one unlinked word at either end. It may
        not repeat words more than the source does: repeats cost a language model next to nothing,
        so the bonus for each word would stretch every line of dashes.
        """
        first, last = self._lowest[starts], self._highest[starts]
        for n in range(1, length):
            first = np.minimum(first, self._lowest[starts + n])
            last = np.maximum(last, self._highest[starts + n])
        which = np.flatnonzero(last >= 0)
        starts, first, stop = starts[which], first[which], last[which] + 1
        leaving, arriving = self.source.links_before, self.target.links_before
        closed = leaving[starts + length] - leaving[starts] == arriving[stop] - arriving[first]
        before, after = self.target.loose[first - 1], self.target.loose[stop]
        found, repeats = [], self.source.repeats(starts, starts + length)
        for kept, start, end in (
            (closed, first, stop),
            (closed & before, first - 1, stop),
            (closed & after, first, stop + 1),
            (closed & before & after, first - 1, stop + 1),
        ):
            kept = kept & (end - start <= LONGEST_TARGET)
            kept[kept] = self.target.repeats(start[kept], end[kept]) <= repeats[kept]
            found.append((which[kept], start[kept], end[kept]))
        which, first, stop = map(np.concatenate, zip(*found, strict=True))
        return which, first, stop
