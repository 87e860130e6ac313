"""The first release's models, which its pickles hold, as back-off models."""

import numpy as np

from textflock._kernels import kneser_ney
from textflock._lm.backoff.lexicon import MARKERS, OPEN, UNKNOWN, Lexicon, Words, as_bytes
from textflock._lm.backoff.trie import NEVER, BackoffModel, Trie, first_children
from textflock._lm.kneser_ney import Estimate


def converted(estimate: Estimate, words: list[str]) -> BackoffModel:
    """The estimate must know every one of the words. Its root becomes <unk>."""
    level, context, _ = kneser_ney.links(estimate.counts)
    word = kneser_ney.last_words(estimate.counts)
    bounds = np.array([0, *level[2:]], np.int32)
    new = word.copy()  # each node's place in the trie, which for a unigram is its id
    first = bounds[1:2]
    for below, start, stop in zip(bounds, bounds[1:], bounds[2:], strict=False):
        parent = new[context[start:stop]] - below
        new[start + np.lexsort((word[start:stop], parent))] = np.arange(start, stop)
        first = np.append(first[:-1], first_children(parent, start - below, start))
    old = np.argsort(new)
    log_p = np.minimum(np.log10(estimate.probability[old]), 0)
    backoff = np.log10(estimate.backoff[old[: bounds[-2]]])
    log_p[UNKNOWN] += np.log10(estimate.backoff[0])
    log_p[OPEN], backoff[: UNKNOWN + 1] = NEVER, 0
    return BackoffModel(
        Trie(bounds, first, word[old], log_p, backoff),
        Lexicon.of(Words.of([*MARKERS, *as_bytes(words)])),
        estimate.vocabulary_size,
        tuple(estimate.fallback_orders),
    )
