"""Scoring sentences one by one, which spares a few of them the cost of setting up a batch."""

from abc import ABC, abstractmethod
from functools import partial, reduce
from operator import add, itemgetter

import numpy as np

from textflock._core.checks.inputs import as_string
from textflock._core.execution.threads import stop_if_cancelled
from textflock._core.tokens.characters import learn, settle
from textflock._core.tokens.numbering import (
    Tokenizer,
    entries_for,
    runs_in_kernel,
    tokenize,
    tokens_by,
)
from textflock._kernels.one_sentence import SentenceScorer
from textflock._lm.backoff.arpa_words import RESERVED_IDS, warn_of_marker
from textflock._lm.backoff.interpolation import Interpolation
from textflock._lm.backoff.trie import BackoffModel

TokenScore = tuple[float, int, bool]


def as_sentence(sentence: object) -> str:
    if isinstance(sentence, list | tuple):
        raise ValueError("sentence must be one string: give several to score or word_scores")
    return as_string(sentence, "sentence")


def scorer_of(model: BackoffModel, tokenizer: Tokenizer) -> SentenceScorer:
    """It gives the very bits that `score_batch` gives."""
    own = None if runs_in_kernel(tokenizer) or tokenizer is tokenize else tokenizer
    is_default = tokenizer is None or tokenizer is tokenize
    return SentenceScorer(
        model.trie,
        model.lexicon,
        reserved=RESERVED_IDS,
        entries=entries_for(None if is_default or own is not None else tokenizer),
        split=partial(tokens_by, own) if callable(own) else None,
        learn=learn,
        settle=settle if is_default else None,
        check_file=model.check_file if model.is_mapped else None,
        checked_text=as_sentence,
        warn=partial(warn_of_marker, stacklevel=3),
        poll=stop_if_cancelled,
    )


class TokenScorer(ABC):
    """The kernel's `SentenceScorer` for other models, with the sums that a batch would have."""

    @abstractmethod
    def each_token(self, sentence: str, bos: bool, eos: bool) -> list[TokenScore]: ...

    def total(self, sentence: str, bos: bool, eos: bool) -> float:
        # Not `sum`, which from Python 3.12 on rounds in another way than the kernels do.
        return reduce(add, map(itemgetter(0), self.each_token(sentence, bos, eos)), 0.0)

    def total_with_markers(self, sentence: str) -> float:
        return self.total(sentence, True, True)


class MixtureScorer(TokenScorer):
    def __init__(self, mixture: Interpolation, tokenizer: Tokenizer) -> None:
        self._mixture, self._scorers = mixture, [scorer_of(x, tokenizer) for x in mixture.models]

    def each_token(self, sentence: str, bos: bool, eos: bool) -> list[TokenScore]:
        each = [scorer.each_token(sentence, bos, eos) for scorer in self._scorers]
        mixed = self._mixture.mix(np.array([[token[0] for token in own] for own in each]))
        return [(log10, *token[1:]) for log10, token in zip(mixed.tolist(), each[-1], strict=True)]
