"""What the model of each of many sets of corpora makes of one test text."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from textflock._core.execution.threads import spans_by_cost, stop_if_cancelled
from textflock._core.tokens.numbering import NumberedTexts
from textflock._kernels import ngram_count, trie_walk
from textflock._kernels.arrays import Int32s, Int64s, Reals, inverse_of, offsets_of, ranges
from textflock._kernels.pooled_counts import Pool
from textflock._lm.counts import check_tokens, ngram_ids
from textflock._lm.spares import borrow

_OPEN = 1  # the node of <s>, which is never counted
_TOKENS_PER_TASK = 500_000


class Plan(NamedTuple):
    """Steps that each add some corpora to a pool, and then score some documents: the requests.

    A chain of steps starts with an empty pool. `request_of` has the place of each that was asked.
    """

    domains: Int64s
    domain_starts: Int64s
    documents: Int64s
    request_starts: Int64s
    chain_start: Int64s
    request_of: Int64s

    @classmethod
    def of(
        cls, sets: Sequence[Sequence[int]], counts: Int64s, documents: Int64s, sizes: Int64s
    ) -> "Plan":
        """Set s wants the next `counts[s]` of the documents. `sizes` has each corpus's tokens."""
        steps: list[int] = []
        added, chain_start = [], []
        for links in _chains(sets, sizes.tolist()):
            chain_start += [len(steps)] * len(links)
            steps += links
            for smaller, larger in zip([None, *links], links, strict=False):
                held = () if smaller is None else sets[smaller]
                added.append(sorted(set(sets[larger]).difference(held)))
        order = ranges(offsets_of(counts)[steps], counts[steps])
        request_of = inverse_of(order)
        return cls(
            np.fromiter(chain.from_iterable(added), np.int64),
            offsets_of(list(map(len, added))),
            documents[order],
            offsets_of(counts[steps]),
            np.array(chain_start, np.int64),
            request_of,
        )


def _chains(sets: Sequence[Sequence[int]], sizes: list[int]) -> list[list[int]]:
    """Each set goes on from its largest known subset, so a tree's text is added few times over."""
    latest, weights = [-1] * len(sizes), [sum(map(sizes.__getitem__, one)) for one in sets]
    ending_in: dict[int, list[int]] = {}
    for s in sorted(range(len(sets)), key=weights.__getitem__):
        met = Counter(map(latest.__getitem__, sets[s]))
        subsets = [t for t, count in met.items() if t in ending_in and count == len(sets[t])]
        ending_in[s] = ending_in.pop(max(subsets, key=weights.__getitem__)) if subsets else []
        ending_in[s].append(s)
        for corpus in sets[s]:
            latest[corpus] = s
    return list(ending_in.values())[::-1]  # the heaviest first, which shares out best


class PooledModels:
    """Corpus c is the sentences `bounds[c]` to `bounds[c + 1]` of `train`.

    The test text has the same ids, and -1 for other words. `paths` has a row for each of its
    words and </s>: its context and its node at each order.
    """

    def __init__(
        self,
        train: NumberedTexts,
        bounds: Int64s,
        test_ids: Int32s,
        test_offsets: Int64s,
        order: int,
    ) -> None:
        # The test text goes first, so that the nodes which scoring reads lie together.
        ids = np.concatenate([np.where(test_ids < 0, len(train.words), test_ids), train.ids])
        offsets = np.concatenate([test_offsets[:-1], train.offsets + len(test_ids)])
        check_tokens(len(ids), len(offsets), order)
        word_ids = ngram_ids(len(train.words) + 1)  # with one for unknown words
        text = trie_walk.marked(ids, offsets, word_ids, True, True)
        trie, level, ending = ngram_count.count_ngrams(
            text, ngram_count.RESERVED_IDS + len(word_ids), order, order, stop_if_cancelled
        )
        for n in range(order + 1):
            trie[level[n] : level[n + 1], 3] = n
        test_end = len(test_ids) + 2 * (len(test_offsets) - 1)
        nodes = ending[:, :test_end].T[ending[0, :test_end] != _OPEN]
        self.paths = np.empty((len(nodes), 2 * order), np.int32)
        self.paths[:, ::2] = np.where(nodes < 0, level[order], trie[nodes, 0])
        self.paths[:, 1::2] = np.maximum(nodes, _OPEN)
        longest = ending[:, test_end:].max(axis=0)
        token_bounds = train.offsets[bounds] + bounds
        self.sizes = np.diff(token_bounds)
        self._new_pool = partial(Pool, trie, level, longest[longest != _OPEN], token_bounds)
        self._idle: list[Pool] = []

    def tasks(
        self,
        plan: Plan,
        paths: Int32s,
        spans: Int64s,
        vocabulary_size: int,
        out: Reals,
        places: Int64s,
    ) -> list[Callable[[], None]]:
        """Together they fill `out` as `Pool.run` does. Any thread may take any of them."""

        def run(first: int, last: int) -> None:
            with borrow(self._idle, self._new_pool) as pool:
                pool.run(
                    plan, first, last, paths, spans, vocabulary_size, out, places, stop_if_cancelled
                )

        firsts = np.append(np.unique(plan.chain_start), len(plan.chain_start))
        added = offsets_of(self.sizes[plan.domains])[plan.domain_starts[firsts]]
        costs = np.diff(added + places[plan.request_starts[firsts]])
        shares = spans_by_cost(costs, _TOKENS_PER_TASK)
        return [partial(run, firsts[start], firsts[stop]) for start, stop in shares]
