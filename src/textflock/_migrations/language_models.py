"""Old pickles of language models and of their scores."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def upgrade_model_pickle(
    state: dict[str, Any], index_words: Callable[[list[str]], Arrays]
) -> dict[str, Any]:
    """`index_words` makes the arrays of a lexicon, since its hash table needs a kernel."""
    if "_stored" in state:
        return state
    own = dict(state)
    estimate, words, order, tokenizer = map(
        own.pop, ("_estimate", "_numbers", "_order", "_tokenizer")
    )
    header = {
        "format": "textflock language model",
        "version": 1,
        "tokenizer": tokenizer,
        "vocabulary_size": estimate.vocabulary_size,
        "fallback_orders": estimate.fallback_orders,
    }
    return own | {"_stored": (header, _sort_trie(estimate, order) | index_words(list(words)))}


def _unpack_links(cells: NDArray[Any], order: int) -> tuple[NDArray[Any], ...]:
    """Each order's first node, and each node's context and last word, from packed counts."""
    level, shared_level = cells[6 : 10 + 2 * order].reshape(2, -1)
    n_nodes, start = int(level[-1]), 16 + 8 * order + 4 * int(level[order])
    context, suffix = cells[start : start + 2 * n_nodes].reshape(2, -1)
    ids_and_nodes = cells[start + 4 * n_nodes :][2 * shared_level[1] : 2 * shared_level[2]]
    word = np.zeros(n_nodes, np.int32)
    word[ids_and_nodes[1::2]] = ids_and_nodes[::2]
    for first, stop in pairwise(level[2:]):
        word[first:stop] = word[suffix[first:stop]]
    return np.array([0, *level[2:]], np.int32), context, word


def _sort_trie(estimate: Any, order: int) -> Arrays:
    """The root, node 0, becomes <unk>. Node 1 is <s>."""
    bounds, context, word = _unpack_links(estimate.counts, order)
    new = word.copy()  # each node's place in the trie, which for a unigram is its id
    first = bounds[1:2]
    for below, start, stop in zip(bounds, bounds[1:], bounds[2:], strict=False):
        parent = new[context[start:stop]] - below
        new[start + np.lexsort((word[start:stop], parent))] = np.arange(start, stop)
        ends = start + np.cumsum(np.bincount(parent, minlength=start - below))
        first = np.append(first, ends.astype(np.int32))
    old = np.argsort(new)
    log_p = np.minimum(np.log10(estimate.probability[old]), 0)
    backoff = np.log10(estimate.backoff[old[: bounds[-2]]])
    log_p[0] += np.log10(estimate.backoff[0])
    log_p[1], backoff[:1] = -99, 0
    return {"bounds": bounds, "first": first, "word": word[old], "log_p": log_p, "backoff": backoff}


def upgrade_score_pickle(state: dict[str, Any]) -> dict[str, Any]:
    own = dict(state)
    return own | {"index": own.pop("_rows").held} if "_rows" in own else own
