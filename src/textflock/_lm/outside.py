"""Scoring with models that users already have."""

import math
import os
from itertools import pairwise
from typing import Any

import numpy as np

from textflock._kernels.arrays import Floats
from textflock._lm.backoff.arpa_words import arpa_word
from textflock._lm.backoff.lexicon import as_bytes
from textflock._output.ledger import as_input
from textflock._tokens.numbering import NumberedTexts
from textflock._validation.extras import require


def kenlm_lines(texts: NumberedTexts) -> list[bytes]:
    """Tokenised sentences, as `kenlm` takes them."""
    words = list(map(arpa_word, as_bytes(texts.words)))
    tokens = [words[i] for i in texts.ids.tolist()]
    return [b" ".join(tokens[start:stop]) for start, stop in pairwise(texts.offsets.tolist())]


def kenlm_losses(model: Any, lines: list[bytes]) -> Floats:
    """Each line's negative log-likelihood under a `kenlm.Model`, or an ARPA or binary file."""
    kenlm = require("kenlm", "kenlm")
    if isinstance(model, str | os.PathLike):
        path = os.fspath(as_input(model))
        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        try:
            model = kenlm.Model(path, config)
        except (OSError, UnicodeDecodeError) as error:
            raise ValueError(f"{path} is not a KenLM model of order 2 or more") from error
    elif not isinstance(model, kenlm.Model):
        raise ValueError(f"a model must be a path or a kenlm.Model, not {model!r:.60}")
    return np.array([-math.log(10) * model.score(line) for line in lines])
