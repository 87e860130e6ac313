"""The public language model."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise, starmap
from typing import IO, Any, Literal, TypeVar

import numpy as np

from textflock._core.checks.arguments import whole_number
from textflock._core.checks.caching import cached_property
from textflock._core.checks.inputs import as_texts
from textflock._core.execution.threads import check_jobs, thread_count
from textflock._core.files.archives import check_stamp
from textflock._core.files.ledger import StrPath
from textflock._core.files.mapped import MAGIC, start_of
from textflock._core.frames import DataFrame, RowNames, frame
from textflock._core.public import public
from textflock._core.tokens.numbering import Tokenizer, tokenize
from textflock._kernels.arrays import Floats
from textflock._kernels.one_sentence import SentenceScorer
from textflock._lm.backoff import storage
from textflock._lm.backoff.arpa_reading import read_arpa
from textflock._lm.backoff.arpa_sections import KENLM_MAGIC
from textflock._lm.backoff.arpa_words import last_marker, warn_of_marker
from textflock._lm.backoff.arpa_writing import stream_arpa, write_arpa
from textflock._lm.backoff.interpolation import Interpolation
from textflock._lm.backoff.lexicon import Lexicon
from textflock._lm.backoff.one_by_one import MixtureScorer, TokenScore, TokenScorer, scorer_of
from textflock._lm.backoff.scoring import RunningScore, ScoredBatch, perplexity_of
from textflock._lm.backoff.sentences import (
    ModelTokenizer,
    Sentences,
    TokenBatch,
    as_given,
    batches_of,
    few_sentences,
    map_tokenised,
    resolve_tokenizer,
)
from textflock._lm.backoff.training import pad_size, report_fallbacks, thresholds_of, train
from textflock._lm.counts import DEFAULT_ORDER, check_order
from textflock._lm.outside import (
    AnyModel,
    KenlmBinary,
    KenlmScorer,
    as_one,
    score_with,
    with_ngrams,
)
from textflock._migrations.language_models import upgrade_model_pickle, upgrade_score_pickle

Result = TypeVar("Result")


@public
@dataclass(frozen=True, eq=False)
class TextScore:
    """How well a model predicts some sentences. Tokens include one </s> for each sentence."""

    perplexity: float
    perplexity_without_unknown: float
    tokens: int
    unknown_tokens: int
    sentence_log10: Floats
    index: Any = field(default=None, repr=False)  # of a pandas input

    def to_frame(self) -> DataFrame:
        """A pandas frame with each sentence's log10 probability, under the input's index."""
        return frame({"log10": self.sentence_log10}, index=self.index)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_score_pickle(state))


@public
class NgramModel:
    """An n-gram language model. Make one with `fit`, `from_arpa`, `load` or `Router.model`."""

    def __init__(self, model: AnyModel, tokenizer: Tokenizer) -> None:
        self._model, self._tokenizer = model, tokenizer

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
        min_vocabulary_size: int = 0,
    ) -> "NgramModel":
        """Estimates a modified Kneser-Ney model, as `lmplz --discount_fallback` does.

        sentences: any iterable of strings, or an open file. It is read once, and not held.
        vocabulary_size: how many words to take the vocabulary to have, with </s> and <unk>.
            Perplexities of two models compare only if both have the same.
        min_vocabulary_size: as `--vocab_pad`. Unlike `vocabulary_size`, the text may have more.
        tokenizer: None for the default, "whitespace", "lmplz" for ASCII white space alone, or a
            function from a text to its tokens.
        strict: an order with too little text to estimate its discounts takes 0.5, 1 and 1.5 with
            a warning, or raises ValueError if this is set.
        prune: as `--prune`. (0, 0, 1) drops what occurs only once, from the trigrams up.
        vocabulary: as `--limit_vocab_file`. N-grams with any other token are dropped.
        """
        thresholds = thresholds_of(prune, check_order(order))
        split, n_threads = resolve_tokenizer(tokenizer), thread_count(n_jobs)
        padding = whole_number("min_vocabulary_size", min_vocabulary_size, 0, 2**63)

        def size_for(least: int) -> int:
            return pad_size(vocabulary_size, max(least, padding))

        size_for(2)  # so that a bad one shows before a stream is used up
        allowed = None if vocabulary is None else _as_list(vocabulary)
        batches = _for_each_batch(lambda texts: texts, sentences, split, n_threads, distinct=True)
        model = train(batches, thresholds, size_for, n_threads, allowed)
        report_fallbacks(model, strict)
        return cls(model, split)

    @classmethod
    def from_arpa(
        cls,
        path: StrPath,
        *,
        tokenizer: ModelTokenizer | Literal["auto"] = "auto",
        n_jobs: int | None = None,
    ) -> "NgramModel":
        """Reads an ARPA file, which may be compressed. An error names the line at fault.

        tokenizer: "auto" takes the one that the file names, as textflock's files do, and else
            splits as lmplz does, at ASCII white space alone. So does "whitespace", unless the
            file names it. None stands for textflock's default tokens.
        """
        given = None if tokenizer == "auto" else tokenize if tokenizer is None else tokenizer
        return cls.load(path, tokenizer=given, n_jobs=n_jobs)

    @classmethod
    def load(
        cls,
        path: StrPath,
        *,
        tokenizer: ModelTokenizer = None,
        n_jobs: int | None = None,
        for_scoring: bool = True,
    ) -> "NgramModel":
        """Opens a model of any format. What `save` wrote is mapped, and so opens at once.

        A KenLM binary needs the kenlm extra, and can only score. Where a file names no tokenizer,
        text is split as lmplz does unless one is given, such as `textflock.tokenize`.

        tokenizer: by default, the model's own. A function of yours must be given again.
        for_scoring: False opens a model only to convert it, which needs no such function.
        """
        given, n_threads = resolve_tokenizer(tokenizer), thread_count(n_jobs)
        model: AnyModel
        if (start := start_of(path)).startswith(KENLM_MAGIC):
            model, name = KenlmBinary(path), "lmplz"
        elif start == MAGIC:
            model, name = storage.load_model(path, n_threads)
        else:
            model, name = read_arpa(path, n_threads, default_tokens=given is tokenize)
            if name == "custom" and given is None and for_scoring:
                warnings.warn(  # and no error, since ARPA is mostly given tokenised text
                    f"{path} was made with a tokenizer of your own, so the text to score is taken "
                    'to be split by it already: pass it, or say so with tokenizer="lmplz" or '
                    "--tokenizer whitespace",
                    stacklevel=2,
                )
                name = "lmplz"
        return cls(model, storage.tokenizer_for(name, given, path, for_scoring))

    @property
    def order(self) -> int:
        """The number of words in its longest n-grams."""
        model = self._model
        return model.order if isinstance(model, KenlmBinary) else with_ngrams(model).trie.order

    @property
    def vocabulary_size(self) -> int:
        """How many words the vocabulary is taken to have, with </s> and <unk>."""
        return with_ngrams(self._model).vocabulary_size

    @property
    def fallback_orders(self) -> tuple[int, ...]:
        """The orders that took the fixed discounts."""
        return with_ngrams(self._model).fallback_orders

    @property
    def ngram_counts(self) -> tuple[int, ...]:
        """How many n-grams of each order the model has, as an ARPA file's header lists them."""
        (model := with_ngrams(self._model)).check_file()
        return tuple(np.diff(model.trie.bounds).tolist())

    def score(
        self, sentences: Sentences, *, n_jobs: int | None = None, bos: bool = True, eos: bool = True
    ) -> TextScore:
        """The perplexity of the sentences, and each one's log10 probability in `sentence_log10`.

        Without `bos` a sentence has no <s> for context, and without `eos` no </s> is scored.
        """
        if few := self._score_few(sentences, n_jobs, bos, eos):
            whole, known, tokens, unknown = few
            rows = None if type(sentences) is list else RowNames.of(sentences)
            return TextScore(
                perplexity_of(_sum(whole), tokens),
                perplexity_of(_sum(known), tokens - unknown),
                tokens,
                unknown,
                np.array(whole),
                rows and rows.index,
            )
        total, parts = RunningScore(), []
        for batch in self.score_batches(sentences, n_jobs=n_jobs, bos=bos, eos=eos):
            total.add(batch)
            parts.append(batch.sentence_log10)
        if not parts:
            raise ValueError("sentences is empty: give at least one sentence")
        log10, rows = np.concatenate(parts), RowNames.of(sentences)
        return TextScore(
            *total.perplexities(), total.tokens, total.unknown, log10, rows and rows.index
        )

    def perplexity(
        self, sentences: Sentences, *, n_jobs: int | None = None, bos: bool = True, eos: bool = True
    ) -> float:
        """The perplexity of all `sentences` together, unknown words included."""
        if few := self._score_few(sentences, n_jobs, bos, eos):
            return perplexity_of(_sum(few[0]), few[2])
        return self.score(sentences, n_jobs=n_jobs, bos=bos, eos=eos).perplexity

    def _score_few(
        self, sentences: Sentences, n_jobs: int | None, bos: bool, eos: bool
    ) -> tuple[list[float], list[float], int, int] | None:
        """None unless they are few enough to be scored one by one."""
        if n_jobs is not None:
            check_jobs(n_jobs)
        if isinstance(self._model, KenlmBinary) or (few := few_sentences(sentences)) is None:
            return None
        scorer = self._scorer
        return None if isinstance(scorer, TokenScorer) else scorer.totals(few, bos, eos)

    def sentence_score(self, sentence: str, bos: bool = True, eos: bool = True) -> float:
        """The log10 probability of one sentence, as `kenlm.Model.score` gives it."""
        if bos and eos:
            return self._scorer.total_with_markers(sentence)
        return self._scorer.total(sentence, bos, eos)

    def full_scores(self, sentence: str, bos: bool = True, eos: bool = True) -> list[TokenScore]:
        """A tuple for each token of one sentence, with </s> last, as in `kenlm.Model.full_scores`.

        It holds the token's log10 probability, the length of the longest n-gram that the model has
        for it, and whether it is unknown.
        """
        return self._scorer.each_token(sentence, bos, eos)

    @cached_property
    def _scorer(self) -> SentenceScorer | TokenScorer:
        if isinstance(self._model, KenlmBinary):
            return KenlmScorer(self._model, self._tokenizer)
        if isinstance(self._model, Interpolation):
            return MixtureScorer(self._model, self._tokenizer)
        return scorer_of(self._model, self._tokenizer)

    def word_scores(
        self, sentences: Sentences, *, n_jobs: int | None = None, bos: bool = True, eos: bool = True
    ) -> list[Floats]:
        """For each sentence, the log10 probability of each token, with </s> last."""
        return [
            batch.token_log10[start:stop]
            for batch in self.score_batches(sentences, n_jobs=n_jobs, bos=bos, eos=eos)
            for start, stop in pairwise(batch.offsets.tolist())
        ]

    def score_batches(
        self, sentences: Sentences, *, n_jobs: int | None = None, bos: bool = True, eos: bool = True
    ) -> Iterator[ScoredBatch]:
        """The scores of a run of sentences at a time, as they are read. Nothing is held."""
        task = partial(score_with, self._model, bos=bool(bos), eos=bool(eos))
        return _for_each_batch(
            task, sentences, self._tokenizer, thread_count(n_jobs), distinct=False
        )

    def to_arpa(self, path: StrPath | IO[bytes], *, n_jobs: int | None = None) -> None:
        """Writes the model atomically, compressed if the name ends in .gz, .xz or .bz2.

        `path` may also be a file that is open in binary mode.
        """
        n_threads = thread_count(n_jobs)
        what = as_one(self._model, n_threads), self._tokenizer, n_threads
        if hasattr(path, "writelines"):
            stream_arpa(path.writelines, *what)
        else:
            write_arpa(path, *what)

    def save(self, path: StrPath) -> None:
        """Writes the binary model that `load` maps, atomically."""
        storage.save_model(path, as_one(self._model, thread_count(None)), self._tokenizer)

    def __getstate__(self) -> dict[str, Any]:
        header, arrays = storage.parts_of(with_ngrams(self._model))
        tokenizer = as_given(self._tokenizer)
        stamp = {"format": storage.KIND, "version": storage.VERSION, "tokenizer": tokenizer}
        ours = "_model", "_tokenizer", "_scorer"
        own = {key: x for key, x in vars(self).items() if key not in ours}
        if isinstance(mixture := self._model, Interpolation):
            own["_mixed"] = list(map(storage.parts_of, mixture.models[:-1])), list(mixture.weights)
        return own | {"_stored": (stamp | header, arrays)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        own = upgrade_model_pickle(dict(state), lambda words: Lexicon.of_tokens(words)._asdict())
        header, arrays = own.pop("_stored")
        check_stamp(header, storage.KIND, storage.VERSION)
        self._model = widest = storage.from_parts(header, arrays)
        if "_mixed" in own:
            others, weights = own.pop("_mixed")
            self._model = Interpolation([*starmap(storage.from_parts, others), widest], weights)
        vars(self).update(own)
        self._tokenizer = resolve_tokenizer(header["tokenizer"])

    def __repr__(self) -> str:
        if isinstance(self._model, KenlmBinary):
            return f"<NgramModel of order {self.order}, from a KenLM binary>"
        if isinstance(self._model, Interpolation):
            return f"<NgramModel of order {self.order}, a mixture of {len(self._model.models):,}>"
        return f"<NgramModel of order {self.order}, vocabulary size {self.vocabulary_size:,}>"


def _for_each_batch(
    task: Callable[[TokenBatch], Result],
    sentences: Sentences,
    tokenizer: Tokenizer,
    n_threads: int,
    distinct: bool,
) -> Iterator[Result]:
    """Warns of the first token that looks like a marker."""
    warned, batches = False, batches_of(sentences)
    for result, marker in map_tokenised(
        lambda x: (task(x), last_marker(x.words)), batches, tokenizer, n_threads, distinct
    ):
        if marker >= 0 and not warned:
            warn_of_marker(marker, stacklevel=2)
            warned = True
        yield result


def _sum(values: list[float]) -> float:
    """As a batch's array is summed."""
    return values[0] if len(values) == 1 else float(np.add.reduce(values))


def _as_list(words: Iterable[str]) -> list[str]:
    """From any collection of words, or a file with one on each line."""
    listed = as_texts(list(words) if isinstance(words, Set | Mapping) else words, "vocabulary")
    return [word.rstrip("\r\n") for word in listed] if hasattr(words, "readline") else listed
