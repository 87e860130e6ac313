"""Scoring with models that users already have, through the kenlm package."""

import math
import os
from collections.abc import Iterator
from itertools import chain, pairwise, repeat
from typing import Any

import numpy as np

from textflock._core.checks.extras import MissingExtraError, require
from textflock._core.files.ledger import StrPath, as_input
from textflock._core.files.mapped import start_of
from textflock._core.tokens.numbering import NumberedTexts, Tokenizer, tokenize, tokens_by
from textflock._kernels.arrays import Floats
from textflock._lm.backoff.arpa_sections import KENLM_MAGIC
from textflock._lm.backoff.arpa_words import arpa_word, warn_of_markers
from textflock._lm.backoff.interpolation import Interpolation
from textflock._lm.backoff.lexicon import Words, as_bytes
from textflock._lm.backoff.one_by_one import TokenScore, TokenScorer, as_sentence
from textflock._lm.backoff.scoring import ScoredBatch, score_batch
from textflock._lm.backoff.sentences import TokenBatch
from textflock._lm.backoff.trie import BackoffModel


def kenlm_lines(texts: NumberedTexts | TokenBatch) -> list[bytes]:
    """Tokenised sentences, as `kenlm` takes them."""
    batch = texts if isinstance(texts, TokenBatch) else TokenBatch.of(texts)
    words = list(map(arpa_word, batch.words.to_list()))
    tokens = np.array(words, object)[texts.ids].tolist()
    return [b" ".join(tokens[start:stop]) for start, stop in pairwise(texts.offsets.tolist())]


def kenlm_losses(model: Any, lines: list[bytes]) -> Floats:
    """Each line's negative log-likelihood under a `kenlm.Model`, or an ARPA or binary file."""
    if isinstance(model, str | os.PathLike):
        model = _open_model(model)
    elif not isinstance(model, require("kenlm", "kenlm").Model):
        raise ValueError(f"a model must be a path or a kenlm.Model, not {model!r:.60}")
    return np.array([-math.log(10) * model.score(line) for line in lines])


def _open_model(path: StrPath) -> Any:
    kenlm = require("kenlm", "kenlm")
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    name = os.fspath(as_input(path))
    try:
        return kenlm.Model(name, config)
    except (OSError, UnicodeDecodeError) as error:
        if is_kenlm_binary(path):
            raise ValueError(f"kenlm cannot open the binary {path}: {error}") from error
        raise ValueError(f"{path} is not a KenLM model of order 2 or more") from error


def is_kenlm_binary(path: StrPath) -> bool:
    return start_of(path).startswith(KENLM_MAGIC)


class KenlmBinary:
    """What build_binary wrote. It can only score, since it keeps hashes in place of n-grams."""

    def __init__(self, path: StrPath) -> None:
        try:
            self._model = _open_model(path)
        except MissingExtraError as error:
            raise MissingExtraError(f"{path} is a KenLM binary: {error}") from error
        self.path, self.order = path, int(self._model.order)

    def full_scores(self, line: bytes, bos: bool, eos: bool) -> Iterator[TokenScore]:
        scores: Iterator[TokenScore] = self._model.full_scores(line, bos, eos)
        return scores

    def score(self, texts: TokenBatch, bos: bool, eos: bool) -> ScoredBatch:
        """kenlm does not tell a word's id, so every known word has 1."""
        lines = map(self._model.full_scores, kenlm_lines(texts), repeat(bos), repeat(eos))
        found = np.fromiter(chain.from_iterable(chain.from_iterable(lines)), float)
        log10, matched, unknown = found.reshape(-1, 3).T
        ids = (unknown == 0).astype(np.int32)
        return ScoredBatch.of(texts, eos, log10.copy(), ids, matched.astype(np.uint8))


class KenlmScorer(TokenScorer):
    def __init__(self, binary: KenlmBinary, tokenizer: Tokenizer) -> None:
        named = str.split if tokenizer == "whitespace" else tokenizer
        self._binary, self._split = binary, named if callable(named) else tokenize

    def each_token(self, sentence: str, bos: bool, eos: bool) -> list[TokenScore]:
        tokens = as_bytes(tokens_by(self._split, as_sentence(sentence)))
        if any(token.startswith(b"<") for token in tokens):
            warn_of_markers(Words.of(tokens))
        return list(self._binary.full_scores(b" ".join(map(arpa_word, tokens)), bos, eos))


AnyModel = BackoffModel | Interpolation | KenlmBinary


def score_with(model: AnyModel, texts: TokenBatch, bos: bool, eos: bool) -> ScoredBatch:
    if isinstance(model, BackoffModel):
        return score_batch(model, texts, bos, eos)
    return model.score(texts, bos, eos)


def with_ngrams(model: AnyModel) -> BackoffModel:
    """Of a mixture, that which has all its n-grams."""
    if isinstance(model, KenlmBinary):
        raise ValueError(
            f"{model.path} is a KenLM binary, which can only score text: to count, convert, save "
            "or pickle its n-grams, open the ARPA file that it was built from"
        )
    return model.widest if isinstance(model, Interpolation) else model


def as_one(model: AnyModel, n_threads: int) -> BackoffModel:
    """What a file can hold."""
    return model.merged(n_threads) if isinstance(model, Interpolation) else with_ngrams(model)
