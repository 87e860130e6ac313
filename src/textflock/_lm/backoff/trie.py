"""A back-off model: its n-grams in a sorted trie, with what an ARPA file says of each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels import trie_sort
from textflock._kernels.arrays import Floats, Int32s
from textflock._lm.backoff.lexicon import Lexicon

NEVER = -99.0  # the log10 probability of <s>, by convention
MOST_NODES = 2**31 - 2


class Trie(NamedTuple):
    """The nodes of order n are `bounds[n - 1]` to `bounds[n]`, and a unigram's node is its id.

    Node g's children are `first[g]` to `first[g + 1]`, sorted by their last `word`. The top order
    has no `first` and no `backoff`. Weights and probabilities are log10.
    """

    bounds: Int32s
    first: Int32s
    word: Int32s
    log_p: Floats
    backoff: Floats

    @property
    def order(self) -> int:
        return len(self.bounds) - 1


def _no_file() -> None:
    """No lambda, since pickles of routers name it."""


@dataclass(frozen=True, eq=False)
class BackoffModel:
    trie: Trie
    lexicon: Lexicon
    vocabulary_size: int
    fallback_orders: tuple[int, ...] = ()
    check_file: Callable[[], None] = _no_file  # call it before reading arrays that may be mapped

    @property
    def is_mapped(self) -> bool:
        return self.check_file is not _no_file


def first_children(parent: Int32s, n_parents: int, base: int) -> Int32s:
    """One order's part of `first`, and its end. Its children start at node `base`."""
    first = np.full(n_parents + 1, base, np.int32)
    np.cumsum(trie_sort.occurrences(parent, n_parents, stop_if_cancelled), out=first[1:])
    first[1:] += base
    return first


def check_size(n_nodes: int) -> None:
    if n_nodes > MOST_NODES:
        raise ValueError(f"the model has more n-grams than the limit of {MOST_NODES:,}")
