"""What evaluating, exporting and translating agree on about mixtures of models."""

import numpy as np
from numpy.typing import NDArray

from textflock._kernels.arrays import Int64s, evenly
from textflock._kernels.mixing import MOST_TOKENS

BACKGROUND_SHARE = 0.5  # of a mixture, as in ModernMT


def pick_tokens(known: NDArray[np.bool_]) -> Int64s:
    """Which of a document's tokens the weights are fitted to.

    An unknown word says nothing of the subject, and would favour the smallest clusters.
    """
    return evenly(np.flatnonzero(known), MOST_TOKENS) if known.any() else np.zeros(1, np.int64)
