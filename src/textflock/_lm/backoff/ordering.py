"""Putting a model's words in sorted order, as every model is stored."""

from dataclasses import replace

import numpy as np

from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels.arrays import inverse_of
from textflock._lm.backoff.lexicon import Lexicon
from textflock._lm.backoff.trie import BackoffModel, Trie, first_children


def ready_to_store(model: BackoffModel) -> BackoffModel:
    """Words in order of first use spell the start of the text, and lmplz lists them so.

    Training sorts them as it counts, so only a model that came from a file is sorted here.
    """
    model.check_file()
    ids, trie = model.lexicon.sorted_ids(), model.trie
    if (np.diff(ids) == 1).all():
        return model
    new_word = new_node = inverse_of(ids)
    old, first = [ids], trie.bounds[1:2]  # `old` has the node that comes to each place
    for below, start, stop in zip(trie.bounds, trie.bounds[1:], trie.bounds[2:], strict=False):
        stop_if_cancelled()
        parent = np.repeat(new_node, np.diff(trie.first[below : start + 1]))
        order = np.argsort(parent.astype(np.int64) << 32 | new_word[trie.word[start:stop]])
        old.append(order.astype(np.int32))
        new_node = inverse_of(old[-1])
        old[-1] += start
        first = np.append(first[:-1], first_children(parent, start - below, start))
    nodes = np.concatenate(old)
    weights = trie.log_p[nodes], trie.backoff[nodes[: len(trie.backoff)]]
    return replace(
        model,
        trie=Trie(trie.bounds, first, new_word[trie.word[nodes]], *weights),
        lexicon=Lexicon.of(model.lexicon.words.take(ids)),
    )
