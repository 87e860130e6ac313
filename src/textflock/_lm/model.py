"""The public language model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, cast

import numpy as np

from textflock._execution.threads import thread_count
from textflock._kernels.arrays import Floats
from textflock._lm.backoff import storage
from textflock._lm.backoff.arpa_reading import read_arpa
from textflock._lm.backoff.arpa_writing import write_arpa
from textflock._lm.backoff.conversion import converted
from textflock._lm.backoff.scoring import RunningScore, ScoredBatch, score_batch
from textflock._lm.backoff.sentences import (
    ModelTokenizer,
    Sentences,
    as_given,
    batches_of,
    checked_tokenizer,
    map_tokenised,
)
from textflock._lm.backoff.training import padded_size, report_fallbacks, thresholds_of, train
from textflock._lm.backoff.trie import BackoffModel
from textflock._lm.counts import DEFAULT_ORDER, check_order
from textflock._lm.estimate import Estimate
from textflock._output.archives import check_stamp
from textflock._output.frames import DataFrame, RowNames, frame
from textflock._output.ledger import StrPath
from textflock._tokens.numbering import Tokenizer, split_as_lmplz
from textflock._validation.inputs import as_texts


@dataclass(frozen=True, eq=False)
class TextScore:
    """How well a model predicts some sentences. Tokens include one </s> for each sentence."""

    perplexity: float
    perplexity_without_unknown: float
    tokens: int
    unknown_tokens: int
    sentence_log10: Floats
    _rows = cast(RowNames | None, None)  # no field, since programs may unpack those

    def to_frame(self) -> DataFrame:
        """A pandas frame with each sentence's log10 probability, under the input's index."""
        return frame({"log10": self.sentence_log10}, index=self._rows and self._rows.index)


class NgramModel:
    """An n-gram language model. Make one with `fit`, `from_arpa` or `load`."""

    def __init__(
        self, estimate: BackoffModel | Estimate, words: list[str], order: int, tokenizer: Tokenizer
    ):
        # Pickles of the first release hold an Estimate, with its words beside it.
        self._model = converted(estimate, words) if isinstance(estimate, Estimate) else estimate
        self._tokenizer = tokenizer

    @classmethod
    def _of(cls, model: BackoffModel, tokenizer: Tokenizer) -> "NgramModel":
        return cls(model, [], model.trie.order, tokenizer)

    @classmethod
    def fit(
        cls,
        sentences: Sentences,
        order: int = DEFAULT_ORDER,
        *,
        vocabulary_size: int | None = None,
        tokenizer: ModelTokenizer = None,
        strict: bool = False,
        n_jobs: int | None = None,
        prune: Sequence[int] | None = None,
        vocabulary: Iterable[str] | None = None,
    ) -> "NgramModel":
        """Estimates a modified Kneser-Ney model, as `lmplz --discount_fallback` does.

        sentences: any iterable of strings, or an open file. It is read once, and not held.
        vocabulary_size: as `--vocab_pad`; it counts </s> and <unk>. Perplexities of two models
            compare only if both have the same.
        tokenizer: None for the default, "whitespace", "lmplz" for ASCII white space alone, or a
            function from a text to its tokens.
        strict: an order with too little text to estimate its discounts takes 0.5, 1 and 1.5 with
            a warning, or raises ValueError if this is set.
        prune: as `--prune`. (0, 0, 1) drops what occurs only once, from the trigrams up.
        vocabulary: as `--limit_vocab_file`. N-grams with any other token are dropped.
        """
        thresholds = thresholds_of(prune, check_order(order))
        split, n_threads = checked_tokenizer(tokenizer), thread_count(n_jobs)
        size_for = partial(padded_size, vocabulary_size)
        size_for(2)  # so that a bad one shows before a stream is used up
        allowed = None if vocabulary is None else _listed(vocabulary)
        batches = map_tokenised(lambda texts: texts, batches_of(sentences), split, n_threads)
        model = train(batches, thresholds, size_for, n_threads, allowed)
        report_fallbacks(model, strict, "strict=False")
        return cls._of(model, split)

    @classmethod
    def from_arpa(
        cls, path: StrPath, *, tokenizer: ModelTokenizer = "whitespace", n_jobs: int | None = None
    ) -> "NgramModel":
        """Reads an ARPA file, which may be compressed. An error names the line at fault.

        tokenizer: what the model was trained with. Here "whitespace" splits as lmplz does, at
            ASCII white space alone. None stands for textflock's default tokens.
        """
        split = checked_tokenizer(tokenizer)
        model = read_arpa(path, thread_count(n_jobs), default_tokens=split is None)
        return cls._of(model, split_as_lmplz if split == "whitespace" else split)

    @classmethod
    def load(
        cls, path: StrPath, *, tokenizer: ModelTokenizer = None, n_jobs: int | None = None
    ) -> "NgramModel":
        """Maps what `save` wrote into memory. A tokenizer of your own must be given again."""
        given = checked_tokenizer(tokenizer)
        model, name = storage.load_model(path, thread_count(n_jobs))
        return cls._of(model, storage.tokenizer_for(name, given, path))

    @property
    def order(self) -> int:
        """The number of words in its longest n-grams."""
        return self._model.trie.order

    @property
    def vocabulary_size(self) -> int:
        """How many words the vocabulary is taken to have, with </s> and <unk>."""
        return self._model.vocabulary_size

    @property
    def fallback_orders(self) -> tuple[int, ...]:
        """The orders that took the fixed discounts."""
        return self._model.fallback_orders

    @property
    def ngram_counts(self) -> tuple[int, ...]:
        """How many n-grams of each order the model has, as an ARPA file's header lists them."""
        return tuple(np.diff(self._model.trie.bounds).tolist())

    def score(
        self, sentences: Sentences, *, n_jobs: int | None = None, bos: bool = True, eos: bool = True
    ) -> TextScore:
        """The perplexity of the sentences, and each one's log10 probability in `sentence_log10`.

        Without `bos` a sentence has no <s> for context, and without `eos` no </s> is scored.
        """
        total, parts = RunningScore(), []
        for batch in self._scored(sentences, n_jobs, bos, eos):
            total.add(batch)
            parts.append(batch.sentence_log10)
        if not parts:
            raise ValueError("sentences is empty: give at least one sentence")
        score = TextScore(*total.perplexities(), total.tokens, total.unknown, np.concatenate(parts))
        if rows := RowNames.of(sentences):
            vars(score)["_rows"] = rows
        return score

    def perplexity(
        self, sentences: Sentences, *, n_jobs: int | None = None, bos: bool = True, eos: bool = True
    ) -> float:
        """The perplexity of all `sentences` together, unknown words included."""
        return self.score(sentences, n_jobs=n_jobs, bos=bos, eos=eos).perplexity

    def word_scores(
        self, sentences: Sentences, *, n_jobs: int | None = None, bos: bool = True, eos: bool = True
    ) -> list[Floats]:
        """For each sentence, the log10 probability of each token, with </s> last."""
        return [
            batch.token_log10[start:stop]
            for batch in self._scored(sentences, n_jobs, bos, eos)
            for start, stop in pairwise(batch.offsets.tolist())
        ]

    def _scored(
        self, sentences: Sentences, n_jobs: int | None, bos: bool, eos: bool
    ) -> Iterator[ScoredBatch]:
        task = partial(score_batch, self._model, bos=bool(bos), eos=bool(eos))
        return map_tokenised(task, batches_of(sentences), self._tokenizer, thread_count(n_jobs))

    def to_arpa(self, path: StrPath, *, n_jobs: int | None = None) -> None:
        """Writes the model atomically, compressed if the name ends in .gz, .xz or .bz2."""
        write_arpa(path, self._model, self._tokenizer, thread_count(n_jobs))

    def save(self, path: StrPath) -> None:
        """Writes the binary model that `load` maps, atomically."""
        storage.save_model(path, self._model, self._tokenizer)

    def __getstate__(self) -> dict[str, Any]:
        header, arrays = storage.parts_of(self._model)
        tokenizer = as_given(self._tokenizer)
        stamp = {"format": storage.KIND, "version": storage.VERSION, "tokenizer": tokenizer}
        own = {key: x for key, x in vars(self).items() if key not in ("_model", "_tokenizer")}
        return own | {"_stored": (stamp | header, arrays)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if "_stored" in state:
            header, arrays = state.pop("_stored")
            check_stamp(header, storage.KIND, storage.VERSION)
            self._model = storage.from_parts(header, arrays)
            self._tokenizer = checked_tokenizer(header["tokenizer"])
        else:
            estimate, numbers, order = map(state.pop, ("_estimate", "_numbers", "_order"))
            NgramModel.__init__(self, estimate, list(numbers), order, state.pop("_tokenizer"))
        vars(self).update(state)

    def __repr__(self) -> str:
        return f"<NgramModel of order {self.order}, vocabulary size {self.vocabulary_size:,}>"


def _listed(words: Iterable[str]) -> list[str]:
    """From any collection of words, or a file with one on each line."""
    listed = as_texts(list(words) if isinstance(words, Set | Mapping) else words, "vocabulary")
    return [word.rstrip("\r\n") for word in listed] if hasattr(words, "readline") else listed
