"""Scoring with models that users already have, through the kenlm package."""

import math
import os
from itertools import chain, pairwise
from typing import Any

import numpy as np

from textflock._core.checks.extras import MissingExtraError, require
from textflock._core.files.ledger import StrPath, as_input
from textflock._core.files.mapped import starts_with
from textflock._core.tokens.numbering import NumberedTexts
from textflock._kernels.arrays import Floats
from textflock._lm.backoff.arpa_sections import KENLM_MAGIC
from textflock._lm.backoff.arpa_words import arpa_word
from textflock._lm.backoff.scoring import ScoredBatch, score_batch
from textflock._lm.backoff.sentences import TokenBatch
from textflock._lm.backoff.trie import BackoffModel

_FULL_SCORE = np.dtype([("log10", "f8"), ("matched", "u1"), ("unknown", "?")])


def kenlm_lines(texts: NumberedTexts | TokenBatch) -> list[bytes]:
    """Tokenised sentences, as `kenlm` takes them."""
    batch = texts if isinstance(texts, TokenBatch) else TokenBatch.of(texts)
    words = list(map(arpa_word, batch.words.to_list()))
    tokens = [words[i] for i in texts.ids.tolist()]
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
    return starts_with(path, KENLM_MAGIC)


class KenlmBinary:
    """What build_binary wrote. It can only score, since it keeps hashes in place of n-grams."""

    def __init__(self, path: StrPath) -> None:
        try:
            self._model = _open_model(path)
        except MissingExtraError as error:
            raise MissingExtraError(f"{path} is a KenLM binary: {error}") from error
        self.path, self.order = path, int(self._model.order)

    def score(self, texts: TokenBatch, bos: bool, eos: bool) -> ScoredBatch:
        """kenlm does not tell a word's id, so every known word has 1."""
        lines = (self._model.full_scores(line, bos, eos) for line in kenlm_lines(texts))
        found = np.fromiter(chain.from_iterable(lines), _FULL_SCORE)
        ids = (~found["unknown"]).astype(np.int32)
        return ScoredBatch.of(texts, eos, found["log10"].copy(), ids, found["matched"].copy())


AnyModel = BackoffModel | KenlmBinary


def score_with(model: AnyModel, texts: TokenBatch, bos: bool, eos: bool) -> ScoredBatch:
    if isinstance(model, KenlmBinary):
        return model.score(texts, bos, eos)
    return score_batch(model, texts, bos, eos)


def with_ngrams(model: AnyModel) -> BackoffModel:
    if isinstance(model, KenlmBinary):
        raise ValueError(
            f"{model.path} is a KenLM binary, which can only score text: to count, convert, save "
            "or pickle its n-grams, open the ARPA file that it was built from"
        )
    return model
