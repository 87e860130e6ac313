"""The public language model."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from textflock._execution.threads import thread_count
from textflock._kernels.arrays import Floats
from textflock._lm.arpa import write_arpa
from textflock._lm.counts import DEFAULT_ORDER, CountedCorpora, check_order
from textflock._lm.estimate import Estimate
from textflock._output.frames import DataFrame, frame
from textflock._output.ledger import StrPath
from textflock._tokens.numbering import Tokenizer, ids_in, number_texts
from textflock._validation.inputs import TextsLike, as_texts


@dataclass(frozen=True, eq=False)
class TextScore:
    """How well a model predicts some sentences. Tokens include one </s> for each sentence."""

    perplexity: float
    perplexity_without_unknown: float
    tokens: int
    unknown_tokens: int
    sentence_log10: Floats

    def to_frame(self) -> DataFrame:
        """A pandas frame with each sentence's log10 probability, in input order."""
        return frame({"log10": self.sentence_log10})


class NgramModel:
    """An interpolated modified Kneser-Ney model. Make one with `NgramModel.fit`."""

    def __init__(self, estimate: Estimate, words: list[str], order: int, tokenizer: Tokenizer):
        self._estimate = estimate
        self._numbers = {word: number for number, word in enumerate(words)}
        self._order = order
        self._tokenizer = tokenizer

    @classmethod
    def fit(
        cls,
        sentences: TextsLike,
        order: int = DEFAULT_ORDER,
        *,
        vocabulary_size: int | None = None,
        tokenizer: Tokenizer = None,
        strict: bool = False,
        n_jobs: int | None = None,
    ) -> "NgramModel":
        """Estimates a model, as `lmplz --discount_fallback --vocab_pad vocabulary_size` does.

        Perplexities of two models compare only if both have one `vocabulary_size`, which counts
        </s> and <unk>. An order with too little text to estimate its discounts takes 0.5, 1 and
        1.5 with a warning, or raises ValueError if `strict`.
        """
        order = check_order(order)
        texts = number_texts(_sentences(sentences), tokenizer, n_jobs=n_jobs)
        corpus = CountedCorpora(texts, np.array([0, len(texts.offsets) - 1]), order, 1)
        size = corpus.padded_size(vocabulary_size)
        estimate = Estimate(corpus.counts[0], size)
        if estimate.fallback_orders:
            orders = ", ".join(map(str, estimate.fallback_orders))
            cause = f"the text is too small or too regular to estimate discounts of order {orders}"
            if strict:
                raise ValueError(f"{cause}: give more text, a lower order, or strict=False")
            warnings.warn(f"{cause}; using 0.5, 1 and 1.5", stacklevel=2)
        return cls(estimate, texts.words, order, tokenizer)

    @property
    def order(self) -> int:
        return self._order

    @property
    def vocabulary_size(self) -> int:
        return self._estimate.vocabulary_size

    @property
    def fallback_orders(self) -> tuple[int, ...]:
        """The orders that took the fixed discounts."""
        return tuple(self._estimate.fallback_orders)

    def score(self, sentences: TextsLike, *, n_jobs: int | None = None) -> TextScore:
        texts = number_texts(_sentences(sentences), self._tokenizer, n_jobs=n_jobs)
        ids = ids_in(self._numbers, texts.words)[texts.ids]
        logs = np.log(self._estimate.token_probabilities(ids, texts.offsets, thread_count(n_jobs)))
        known = np.insert(ids >= 0, texts.offsets[1:], True)
        starts = texts.offsets[:-1] + np.arange(len(texts.offsets) - 1)
        return TextScore(
            perplexity=math.exp(-logs.mean()),
            perplexity_without_unknown=math.exp(-logs[known].mean()),
            tokens=len(logs),
            unknown_tokens=int((~known).sum()),
            sentence_log10=np.add.reduceat(logs, starts) / math.log(10),
        )

    def perplexity(self, sentences: TextsLike, *, n_jobs: int | None = None) -> float:
        """The perplexity of all `sentences` together, unknown words included."""
        return self.score(sentences, n_jobs=n_jobs).perplexity

    def to_arpa(self, path: StrPath) -> None:
        """Writes the model atomically. `kenlm` loads orders from 2 up to its compiled limit."""
        write_arpa(path, self._estimate, list(self._numbers))

    def __repr__(self) -> str:
        return f"<NgramModel of order {self.order}, vocabulary size {self.vocabulary_size:,}>"


def _sentences(sentences: TextsLike) -> list[str]:
    texts = as_texts(sentences, "sentences")
    if not texts:
        raise ValueError("sentences is empty: give at least one sentence")
    return texts
