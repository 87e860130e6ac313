"""A linear mixture of models: scored exactly, and merged into one back-off model for a file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from textflock._core.execution.threads import run_tasks, spans, stop_if_cancelled
from textflock._kernels import trie_walk
from textflock._kernels.arrays import Floats, Int32s
from textflock._lm.backoff.lexicon import FIRST_WORD, OPEN, UNKNOWN
from textflock._lm.backoff.scoring import ScoredBatch, score_batch
from textflock._lm.backoff.sentences import TokenBatch
from textflock._lm.backoff.trie import NEVER, BackoffModel, Trie

_NODES_PER_TASK = 1 << 16
_LEAST_MASS = 1e-7  # what is left after a context's own words may be less than a file's rounding
_MISFIT = "the models cannot be merged, since they were not made together from the same text"


def _unlog(log10: Floats) -> Floats:
    return np.exp(log10 * math.log(10))  # several times as fast as a power


@dataclass(frozen=True, eq=False)
class Interpolation:
    """The last of the `models`, the `widest`, has every n-gram that any other has."""

    models: Sequence[BackoffModel]
    weights: Sequence[float]

    @property
    def widest(self) -> BackoffModel:
        return self.models[-1]

    def mix(self, log10: Floats) -> Floats:
        """From a row for each model, with its scores of the same tokens."""
        weighted = _unlog(log10) * np.array(self.weights)[:, None]
        total: Floats = reduce(np.add, weighted)  # in one order, however few the tokens are
        return np.log10(total)

    def score(self, texts: TokenBatch, bos: bool, eos: bool) -> ScoredBatch:
        each = [score_batch(model, texts, bos, eos) for model in self.models]
        log10 = self.mix(np.array([one.token_log10 for one in each]))
        return ScoredBatch.of(texts, eos, log10, each[-1].ids, each[-1].matched)

    def merged(self, n_threads: int) -> BackoffModel:
        """Each n-gram has the mixture's probability, and each context's weight makes its sum 1.

        That is approximate for other n-grams, where each model would back off by its own weight.
        """
        trie, links = self.widest.trie, _Links.of(self.widest.trie, n_threads)
        p = np.zeros(len(trie.word))
        for model, weight in zip(self.models, self.weights, strict=True):
            p += weight * _probabilities(model, self.widest, links, n_threads)
        longer, n_contexts = slice(trie.bounds[1], None), len(trie.backoff)
        left, left_below = (
            np.maximum(1 - np.bincount(links.parent[longer], x, n_contexts), _LEAST_MASS)
            for x in (p[longer], p.take(links.suffix[longer]))
        )
        p[OPEN] = 1
        log_p = np.minimum(np.log10(p), 0)
        log_p[OPEN] = NEVER
        merged = trie._replace(log_p=log_p, backoff=np.log10(left / left_below))
        return replace(self.widest, trie=merged)


class _Links(NamedTuple):
    """For each node above the unigrams, that without its last word and that without its first."""

    parent: Int32s
    suffix: Int32s

    @classmethod
    def of(cls, trie: Trie, n_threads: int) -> "_Links":
        parent, suffix = _parents(trie), trie.word.copy()
        for start, stop in zip(trie.bounds[2:], trie.bounds[3:], strict=False):
            suffix[start:stop] = suffix.take(parent[start:stop])
            _descend(trie, suffix[start:stop], trie.word[start:stop], n_threads)
        return cls(parent, suffix)


def _parents(trie: Trie) -> Int32s:
    nodes = np.arange(-1, len(trie.backoff), dtype=np.int32)
    return np.repeat(nodes, np.diff(trie.first, prepend=0))


def _descend(trie: Trie, nodes: Int32s, words: Int32s, n_threads: int) -> None:
    """Moves each node to its child with that word."""

    def move(span: tuple[int, int]) -> None:
        trie_walk.children(trie.first, trie.word, nodes[slice(*span)], words[slice(*span)])

    run_tasks(move, spans(len(nodes), _NODES_PER_TASK), n_threads)
    if nodes.min(initial=0) < 0:
        raise ValueError(_MISFIT)


def _places_in(widest: BackoffModel, model: BackoffModel, n_threads: int) -> Int32s:
    """For each node of the model, that of the same n-gram in the widest."""
    trie, words = model.trie, widest.lexicon.find(model.lexicon.words)
    words[:FIRST_WORD] = np.arange(FIRST_WORD)
    if trie.order != widest.trie.order or words.min() < 0:
        raise ValueError(_MISFIT)
    places, parent = words.take(trie.word), _parents(trie)
    for start, stop in zip(trie.bounds[1:], trie.bounds[2:], strict=False):
        nodes = places.take(parent[start:stop])
        _descend(widest.trie, nodes, places[start:stop], n_threads)
        places[start:stop] = nodes
    return places


def _probabilities(
    model: BackoffModel, widest: BackoffModel, links: _Links, n_threads: int
) -> Floats:
    """The model's probability of each n-gram that the widest has."""
    own, wide = model.trie, widest.trie
    if model is widest:
        return _unlog(own.log_p)
    places, own_p = _places_in(widest, model, n_threads), _unlog(own.log_p)
    p, backoff = np.full(len(wide.word), own_p[UNKNOWN]), np.ones(len(wide.backoff))
    backoff[places[: len(own.backoff)]] = _unlog(own.backoff)
    for n in range(own.order):
        stop_if_cancelled()
        every, known = slice(*wide.bounds[n : n + 2]), slice(*own.bounds[n : n + 2])
        if n:
            np.multiply(
                p.take(links.suffix[every]), backoff.take(links.parent[every]), out=p[every]
            )
        p[places[known]] = own_p[known]
    return p
