"""Counting the n-grams of a stream of text, in memory that follows the distinct ones."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import trie_merge, trie_sort
from textflock._kernels.arrays import Int32s, inverse_of, offsets_of
from textflock._lm.backoff.lexicon import CLOSE
from textflock._lm.backoff.trie import check_size

MOST_TOKENS = 2**31 - 1
_LEAST_CHUNK = 1 << 20  # tokens that are sorted at once
_PLACES_PER_TASK = 1 << 14  # their part of the text stays in the cache from one order to the next
_NODES_PER_TASK = 1 << 17
_TASKS_AT_ONCE = 16  # for each thread


class Tier(NamedTuple):
    """The n-grams of one order, sorted. `parent` counts from the start of the order below."""

    parent: Int32s
    word: Int32s
    uses: Int32s


def count_ngrams(
    texts: Iterable[Int32s], sorted_ids: Callable[[], Int32s], order: int, n_threads: int
) -> tuple[list[Tier], Int32s]:
    """The tiers of some marked texts, and the id in the texts of each word of the tiers.

    The tiers number words by their places in `sorted_ids`, which lists those met so far.
    A chunk of text grows with the counts so far, so merging it in takes linear time overall.
    """
    tiers: list[Tier] = []
    waiting: list[Int32s] = []
    ids = np.empty(0, np.int32)

    def count_waiting() -> None:
        nonlocal tiers, ids
        earlier, ids = ids, sorted_ids()
        places = inverse_of(ids)
        # New words fall between the old ones, which keep their order: the tiers stay sorted.
        _renumber([tier.word for tier in tiers], places[earlier], n_threads)
        _renumber(waiting, places, n_threads)
        tiers = _merge(tiers, _count_chunk(waiting, order, n_threads), n_threads)

    n_waiting = n_tokens = n_nodes = 0
    for text in texts:
        waiting.append(text)
        n_waiting, n_tokens = n_waiting + len(text), n_tokens + len(text)
        if n_tokens > MOST_TOKENS:
            raise ValueError(f"the text has more tokens than the limit of {MOST_TOKENS:,}")
        if n_waiting >= max(_LEAST_CHUNK, 2 * n_nodes):
            count_waiting()
            n_waiting, n_nodes = 0, sum(len(tier.word) for tier in tiers)
    if waiting:
        count_waiting()
    return tiers, ids


def _renumber(arrays: list[Int32s], new: Int32s, n_threads: int) -> None:
    parts = [x[start:stop] for x in arrays for start, stop in spans(len(x), _NODES_PER_TASK)]
    run_tasks(lambda part: np.copyto(part, new.take(part)), parts, n_threads)


def sort_by_key(keys: Int32s, n_keys: int) -> tuple[Int32s, Int32s]:
    """The places of each key in turn, and how many each has."""
    counts = trie_sort.occurrences(keys, n_keys, stop_if_cancelled)
    starts = np.cumsum(counts, dtype=np.int32) - counts
    return trie_sort.places_by_key(keys, starts, stop_if_cancelled), counts


def shares_of(places: Int32s, counts: Int32s) -> Iterator[tuple[Int32s, range]]:
    """Whole runs of `sort_by_key`'s places, a task's worth at a time, and their keys."""
    ends = np.cumsum(counts, dtype=np.int32)
    steps = np.arange(0, len(places), _PLACES_PER_TASK, dtype=np.int32)
    cuts = np.unique(np.searchsorted(ends, steps, "right")).tolist()
    for start, stop in pairwise([*cuts, len(counts)]):
        yield places[ends[start] - counts[start] : ends[stop - 1]], range(start, stop)


def _count_chunk(texts: list[Int32s], order: int, n_threads: int) -> list[Tier]:
    """Empties `texts`."""
    text = np.concatenate(texts)
    texts.clear()
    places, counts = sort_by_key(text, int(text.max()) + 1)

    def count(share: tuple[Int32s, range]) -> list[Int32s]:
        some, ids = share
        nodes = np.repeat(
            np.arange(ids.start, ids.stop, dtype=np.int32), counts[ids.start : ids.stop]
        )
        if CLOSE in ids:
            some, nodes = some[nodes != CLOSE], nodes[nodes != CLOSE]
        some += 1
        found = []
        for _ in range(1, order):
            tier, going = trie_sort.deepen(text, some, nodes, CLOSE, stop_if_cancelled)
            some, nodes = some[:going], nodes[:going]
            found.append(tier)
        return found

    room = [np.empty((3, len(text)), np.int32) for _ in range(1, order)]  # touched only as filled

    def keep(share: tuple[list[Int32s], list[int]]) -> None:
        parts, before = share
        for n, part in enumerate(parts):
            part[0] += before[n - 1] if n else 0
            room[n][:, before[n] : before[n] + part.shape[1]] = part

    # A few at a time, since threads do not give the memory of many small arrays back.
    shares, sizes = list(shares_of(places, counts)), [0] * len(room)
    for start, stop in spans(len(shares), _TASKS_AT_ONCE * n_threads):
        placed = []
        for parts in run_tasks(count, shares[start:stop], n_threads):
            placed.append((parts, sizes))
            sizes = [size + part.shape[1] for size, part in zip(sizes, parts, strict=True)]
        run_tasks(keep, placed, n_threads)
    return [_unigrams(counts), *(Tier(*x[:, :size]) for x, size in zip(room, sizes, strict=True))]


def _unigrams(counts: Int32s) -> Tier:
    return Tier(np.zeros(len(counts), np.int32), np.arange(len(counts), dtype=np.int32), counts)


def _merge(left: list[Tier], right: list[Tier], n_threads: int) -> list[Tier]:
    """Empties both, so that each order is freed once it is merged."""
    if not left:
        return right
    tiers = []
    moved = [np.zeros(1, np.int32)] * 2
    while left:
        tier, moved = _sum_of([left.pop(0), right.pop(0)], moved, n_threads)
        tiers.append(tier)
    check_size(sum(len(tier.word) for tier in tiers))
    return tiers


def _sum_of(
    pair: list[Tier], new_parents: list[Int32s], n_threads: int
) -> tuple[Tier, list[Int32s]]:
    """The sum of two tiers, and where the nodes of each went, given that for their parents."""
    sizes = [len(tier.word) for tier in pair]
    new_nodes = [np.empty(size, np.int32) for size in sizes]
    a, b = map(trie_merge.Addend, pair, new_parents, new_nodes)
    keys = {
        side.key(node)
        for side, size in zip((a, b), sizes, strict=True)
        for node in range(0, size, _NODES_PER_TASK)
    }
    cuts = [
        (bisect_left(range(sizes[0]), key, key=a.key), bisect_left(range(sizes[1]), key, key=b.key))
        for key in sorted(keys)
    ]
    stretches = list(pairwise([*cuts, (sizes[0], sizes[1])]))
    ends = offsets_of(
        run_tasks(lambda x: trie_merge.align(a, b, *x), stretches, n_threads)
    ).tolist()
    total = np.zeros((3, ends[-1]), np.int32)

    def add(k: int) -> None:
        for side, start, stop in zip((a, b), *stretches[k], strict=True):
            side.add_to(total, start, stop, ends[k])

    run_tasks(add, range(len(stretches)), n_threads)
    return Tier(*total), new_nodes
