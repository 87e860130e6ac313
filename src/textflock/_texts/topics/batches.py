"""Telling whether a model has learned from these very texts before."""

from collections.abc import Iterable

import numpy as np
import xxhash
from numpy.typing import NDArray

# The number of texts, and the sum of their hashes, which is the same in any order.
TextBatch = tuple[int, int]
_FEWEST = 5  # fewer texts may well come again by chance


def _hashes(texts: list[str]) -> NDArray[np.uint64]:
    encoded = (text.encode(errors="replace") for text in texts)
    return np.fromiter(map(xxhash.xxh3_64_intdigest, encoded), np.uint64, len(texts))


def batch_of(texts: list[str]) -> tuple[TextBatch, ...]:
    """None of too few texts."""
    return ((len(texts), int(_hashes(texts).sum())),) if len(texts) >= _FEWEST else ()


def repeated_rows(texts: list[str], batches: Iterable[TextBatch]) -> range:
    """The first run of `texts` that is one of the `batches`. It is empty if there is none."""
    sums = np.append(np.uint64(0), np.cumsum(_hashes(texts)))
    for size, total in batches:
        if size <= len(texts) and len(at := np.flatnonzero(sums[size:] - sums[:-size] == total)):
            return range(at[0], at[0] + size)
    return range(0)
