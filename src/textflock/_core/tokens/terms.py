"""Bags of words, and their TF-IDF weights."""

import numpy as np

from textflock._core.execution.threads import spans_by_cost, stop_if_cancelled
from textflock._kernels.arrays import Csr, Floats, Int32s, Int64s
from textflock._kernels.term_counts import count_terms

_BATCH_TOKENS = 1 << 22


def term_counts(ids: Int32s, offsets: Int64s, term_of_word: Int32s, n_terms: int) -> Csr:
    """One row of counts for each run of `ids`, its columns in order of first use, not sorted.

    Word w counts towards column `term_of_word[w]`, or is dropped if that is negative.
    """
    from scipy.sparse import csr_array

    n_rows = len(offsets) - 1
    lengths = np.diff(offsets)
    room = int(np.minimum(lengths, n_terms).sum())
    terms, counts = np.empty(room, np.int32), np.empty(room)
    starts = np.zeros(n_rows + 1, np.int64)
    places = np.full(n_terms, -1, np.int64)
    is_small = len(ids) <= _BATCH_TOKENS
    for start, stop in [(0, n_rows)] if is_small else spans_by_cost(lengths, _BATCH_TOKENS):
        stop_if_cancelled()
        runs, ends = offsets[start : stop + 1], starts[start + 1 : stop + 1]
        count_terms(ids, runs, term_of_word, places, terms, counts, ends, int(starts[start]))
    size = int(starts[-1])
    pointers = starts.astype(np.int32) if size < 2**31 else starts
    return csr_array((counts[:size].copy(), terms[:size].copy(), pointers), (n_rows, n_terms))


def count_ids(ids: Int32s, offsets: Int64s, n_ids: int) -> Csr:
    """The same, with a column for each id."""
    return term_counts(ids, offsets, np.arange(n_ids, dtype=np.int32), n_ids)


def document_frequencies(counts: Csr) -> Int64s:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def inverse_frequencies(counts: Csr) -> Floats:
    """scikit-learn's smoothed IDF."""
    return np.asarray(1 + np.log((1 + counts.shape[0]) / (1 + document_frequencies(counts))))


def weigh_counts(counts: Floats, idf: Floats) -> Floats:
    return np.asarray((1 + np.log(counts)) * idf)


def tfidf(counts: Csr, idf: Floats, left_out: Floats | float = 0) -> Csr:
    """Rows of (1 + ln tf) idf, scaled to length 1.

    `left_out` is each row's squared length in terms that have no column, which shortens it.
    """
    values, sizes = weigh_counts(counts.data, idf.take(counts.indices)), np.diff(counts.indptr)
    squares = np.zeros(len(sizes))
    squares[sizes > 0] = np.add.reduceat(values * values, counts.indptr[:-1][sizes > 0])
    values /= np.repeat(np.sqrt(squares + left_out), sizes)
    return type(counts)((values, counts.indices.copy(), counts.indptr.copy()), counts.shape)
