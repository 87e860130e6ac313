"""From counts to probabilities: interpolated modified Kneser-Ney, pruned as lmplz prunes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.ram import require_ram
from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import trie_smooth, trie_sort, trie_walk
from textflock._kernels.arrays import Floats, Int32s, offsets_of
from textflock._lm.backoff.counting import Tier
from textflock._lm.backoff.lexicon import OPEN
from textflock._lm.backoff.trie import NEVER, Trie, check_size, first_children

Mask = NDArray[np.bool_]

_NODES_PER_TASK = 1 << 16


def smooth(
    tiers: list[Tier], words: Mask, thresholds: Sequence[int], vocabulary_size: int, n_threads: int
) -> tuple[Trie, tuple[int, ...]]:
    """The model, and the orders whose discounts fell back. It empties `tiers` as it goes.

    An n-gram stays if it has more uses than its order's threshold, and only `words` in it.
    """
    sizes = [len(tier.word) for tier in tiers]
    order, total, contexts = len(tiers), sum(sizes), sum(sizes[:-1])
    check_size(total)
    require_ram(4 * total + 12 * contexts, f"a model of {total:,} n-grams", "Use a lower order")
    bounds = offsets_of(sizes).astype(np.int32)
    first, word = np.full(contexts + 1, total, np.int32), np.empty(total, np.int32)
    trie = Trie(bounds, first, word, np.empty(total), np.empty(contexts))
    kept = np.resize(words, total) if any(thresholds) or not words.all() else None

    fallbacks = []
    tier = tiers.pop(0)
    suffix = tier.parent
    for n in range(1, order + 1):
        nodes = slice(bounds[n - 1], bounds[n])
        word[nodes] = tier.word
        counts, next_suffix = tier.uses, suffix
        if n < order:
            tier = tiers.pop(0)
            first[nodes.start : nodes.stop + 1] = first_children(
                tier.parent, sizes[n - 1], bounds[n]
            )
            if kept is not None:
                stays = kept[nodes][tier.parent] & words[tier.word] & (tier.uses > thresholds[n])
                kept[bounds[n] : bounds[n + 1]] = stays
            next_suffix = tier.word if n == 1 else _suffixes(trie, tier, suffix, n_threads)
            extensions = trie_sort.occurrences(
                next_suffix, len(counts), stop_if_cancelled, nodes.start
            )
            np.copyto(counts, extensions, where=extensions > 0)  # what starts with <s> has none
            del extensions
        else:
            del tier
        if n == 1:
            counts[OPEN] = 0
        discount, fell_back = trie_smooth.discounts(counts)
        fallbacks += [n] * fell_back
        _interpolate(trie, n, counts, kept, suffix, discount, vocabulary_size, n_threads)
        suffix = next_suffix
    del counts, suffix, next_suffix
    shares = [trie.log_p[slice(*span)] for span in spans(total, _NODES_PER_TASK)]
    run_tasks(trie_smooth.take_logs, shares, n_threads)
    trie.log_p[OPEN] = NEVER
    return trie if kept is None else _only(trie, kept), tuple(fallbacks)


def _suffixes(trie: Trie, tier: Tier, of_parents: Int32s, n_threads: int) -> Int32s:
    """The node of each n-gram without its first word, in place of its parent."""
    found = tier.parent

    def find(span: tuple[int, int]) -> None:
        some = slice(*span)
        found[some] = of_parents.take(found[some])
        trie_walk.children(trie.first, trie.word, found[some], tier.word[some])

    run_tasks(find, spans(len(found), _NODES_PER_TASK), n_threads)
    return found


def _interpolate(
    trie: Trie,
    n: int,
    counts: Int32s,
    kept: Mask | None,
    suffix: Int32s,
    discount: Floats,
    vocabulary_size: int,
    n_threads: int,
) -> None:
    """Fills in order n's probabilities, not yet as logs, and the weights of the order below."""
    start, stop = trie.bounds[n - 1 : n + 1].tolist()
    own = start, counts, None if kept is None else kept[start:stop].view(np.uint8), suffix
    p = trie.log_p[start:stop]
    if n == 1:
        uniform = np.array([1 / vocabulary_size])
        trie_smooth.interpolate(trie.bounds[:2], *own, uniform, discount, p, np.empty(1))
        return

    def fill(span: tuple[int, int]) -> None:
        first, backoff = trie.first[span[0] : span[1] + 1], trie.backoff[slice(*span)]
        trie_smooth.interpolate(first, *own, trie.log_p, discount, p, backoff)

    below = int(trie.bounds[n - 2])
    steps = np.arange(start, stop, _NODES_PER_TASK, dtype=np.int32)
    cuts = below + np.searchsorted(trie.first[below:start], steps)
    run_tasks(fill, list(pairwise(sorted({below, *cuts.tolist(), start}))), n_threads)


def _only(trie: Trie, kept: Mask) -> Trie:
    """The trie of the kept nodes, whose parents and last words are all kept."""
    before = np.zeros(len(kept) + 1, np.int32)
    np.cumsum(kept, dtype=np.int32, out=before[1:])
    contexts = kept[: len(trie.backoff)]
    return Trie(
        before[trie.bounds],
        before[trie.first[np.append(contexts, True)]],
        before[trie.word[kept]],
        trie.log_p[kept],
        trie.backoff[contexts],
    )
