"""Scoring batches of sentences."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textflock._core.execution.threads import stop_if_cancelled
from textflock._kernels import trie_walk
from textflock._kernels.arrays import Bytes, Floats, Int32s, Int64s
from textflock._lm.backoff.lexicon import UNKNOWN
from textflock._lm.backoff.sentences import TokenBatch
from textflock._lm.backoff.trie import BackoffModel


class ScoredBatch(NamedTuple):
    """Sentence s has the tokens `offsets[s]` to `offsets[s + 1]`, its </s> among them."""

    offsets: Int64s
    token_log10: Floats
    ids: Int32s  # in the model, where 0 is an unknown word
    matched: Bytes  # the length of the longest n-gram that the model has
    sentence_log10: Floats
    known_log10: Floats  # of each sentence, without its unknown words
    unknown: Int64s
    texts: TokenBatch

    @classmethod
    def of(
        cls, texts: TokenBatch, eos: bool, log10: Floats, ids: Int32s, matched: Bytes
    ) -> "ScoredBatch":
        offsets = texts.offsets + np.arange(len(texts.offsets)) if eos else texts.offsets
        return cls(offsets, log10, ids, matched, *trie_walk.totals(log10, ids, offsets), texts)


def score_batch(model: BackoffModel, texts: TokenBatch, bos: bool, eos: bool) -> ScoredBatch:
    model.check_file()
    ids = np.maximum(model.lexicon.find(texts.words), UNKNOWN)
    text = trie_walk.marked(texts.ids, texts.offsets, ids, bos, eos)
    n_tokens = len(texts.ids) + eos * (len(texts.offsets) - 1)
    log10, ids, matched = trie_walk.score(model.trie, text, n_tokens, stop_if_cancelled)
    return ScoredBatch.of(texts, eos, log10, ids, matched)


@dataclass
class RunningScore:
    log10: float = 0
    known_log10: float = 0
    tokens: int = 0
    unknown: int = 0

    def add(self, batch: ScoredBatch) -> None:
        self.log10 += float(batch.sentence_log10.sum())
        self.known_log10 += float(batch.known_log10.sum())
        self.tokens += len(batch.ids)
        self.unknown += int(batch.unknown.sum())

    def perplexities(self) -> tuple[float, float]:
        """With unknown words, and without."""
        known = self.tokens - self.unknown
        return perplexity_of(self.log10, self.tokens), perplexity_of(self.known_log10, known)


def perplexity_of(log10: float, tokens: int) -> float:
    try:
        return float(10 ** (-log10 / tokens)) if tokens else float("nan")
    except OverflowError:
        return float("inf")
