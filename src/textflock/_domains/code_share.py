"""Memories so full of links, markup and placeholders that those would decide the clusters."""

import numpy as np

from textflock._core.tokens.codes import without_codes
from textflock._core.tokens.numbering import NumberedTexts, number_texts
from textflock._kernels.arrays import Int64s, evenly

# Software's memories have about 15%, and there they help to predict the text.
MOST_CODES = 0.25
_SAMPLE, _SAMPLING_ERROR = 500, 0.05


def sample_segments(n_segments: int) -> Int64s:
    return evenly(np.arange(n_segments), _SAMPLE)


def may_be_full_of_codes(sample: list[str], n_tokens: int) -> bool:
    left = len(number_texts(without_codes(sample, " "), n_jobs=1).ids)
    return left < (1 - MOST_CODES + _SAMPLING_ERROR) * n_tokens


def leave_out_codes(texts: list[str], bounds: Int64s, n_threads: int) -> NumberedTexts:
    """A domain that has nothing else keeps them."""
    plain = without_codes(texts, " ")
    for start, stop in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
        if not any(map(str.strip, plain[start:stop])):
            plain[start:stop] = texts[start:stop]
    return number_texts(plain, n_jobs=n_threads)
