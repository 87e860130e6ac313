"""From tokenised text to a model."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import pairwise

import numpy as np

from textflock._core.checks.arguments import whole_number
from textflock._kernels import trie_walk
from textflock._lm.backoff.counting import count_ngrams
from textflock._lm.backoff.lexicon import FIRST_WORD, GrowingLexicon, Lexicon, Words, as_bytes
from textflock._lm.backoff.sentences import TokenBatch
from textflock._lm.backoff.smoothing import smooth
from textflock._lm.backoff.trie import BackoffModel


def pad_size(wanted: object, least: int) -> int:
    """The vocabulary's size, or the larger one that a user asked for."""
    return least if wanted is None else whole_number("vocabulary_size", wanted, least, 2**63)


def thresholds_of(prune: object, order: int) -> list[int]:
    """A threshold for each order. As for lmplz, the last one given serves the orders above."""
    if prune is None:
        return [0] * order
    if isinstance(prune, str | bytes | Mapping | Set) or not isinstance(prune, Iterable):
        raise ValueError(
            f"prune must list a count for each order, such as (0, 0, 1), not {prune!r}"
        )
    given = [whole_number("each count in prune", count, 0) for count in prune] or [0]
    if len(given) > order:
        raise ValueError(f"prune has {len(given)} counts, but the order is only {order}")
    if any(higher < lower for lower, higher in pairwise(given)):
        raise ValueError(f"the counts in prune must not fall from one order to the next: {given}")
    return given + given[-1:] * (order - len(given))


def train(
    batches: Iterable[TokenBatch],
    thresholds: Sequence[int],
    size_for: Callable[[int], int],
    n_threads: int,
    allowed: Iterable[str] | None = None,
) -> BackoffModel:
    """`size_for` pads the number of words that stay, with </s> and <unk>.

    The model's words are sorted: in order of first use they would spell the start of the text.
    """
    seen = GrowingLexicon()
    texts = (trie_walk.marked(x.ids, x.offsets, seen.add(x.words), True, True) for x in batches)
    tiers, ids = count_ngrams(texts, lambda: seen.lexicon.sorted_ids(), len(thresholds), n_threads)
    if not tiers:
        raise ValueError("there is no text to train on: sentences is empty")
    kept = tiers[0].uses > thresholds[0]
    if allowed is not None:
        listed = np.isin(ids, seen.lexicon.find(Words.of(as_bytes(allowed))))
        if not listed.any():
            raise ValueError(
                "no word of the vocabulary is a token of the text: spell them as the tokeniser "
                "does, which by default is in lower case"
            )
        kept &= listed
    kept[:FIRST_WORD] = True
    lexicon = Lexicon.of(seen.lexicon.words.take(ids[kept]))
    size = size_for(lexicon.size - 1)
    trie, fallbacks = smooth(tiers, kept, thresholds, size, n_threads)
    return BackoffModel(trie, lexicon, size, fallbacks)


def report_fallbacks(model: BackoffModel, strict: bool) -> None:
    if model.fallback_orders:
        orders = ", ".join(map(str, model.fallback_orders))
        cause = f"the text is too small or too regular to estimate discounts of order {orders}"
        if strict:
            raise ValueError(f"{cause}: give more text, a lower order, or turn strict off")
        warnings.warn(f"{cause}; using 0.5, 1 and 1.5", stacklevel=3)
