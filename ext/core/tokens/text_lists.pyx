"""Passes over lists of Python's strings. They need the GIL, and so are kept as short as can be."""

from libc.stdint cimport int64_t, uint32_t

from core.tokens.code_points cimport length_of, read_codes

import numpy as np


def total_length(list texts):
    """Or -1, if any is not a true `str`."""
    cdef Py_ssize_t total = 0
    for text in texts:
        if type(text) is not str:
            return -1
        total += length_of(text)
    return total


def are_pairs(list segments):
    """Whether each is a true `tuple` of two true strings."""
    for segment in segments:
        if type(segment) is not tuple or len(<tuple>segment) != 2:
            return False
        if type((<tuple>segment)[0]) is not str or type((<tuple>segment)[1]) is not str:
            return False
    return True


def sides_of(segments, Py_ssize_t which):
    """That side of each pair. A plain string stands for either."""
    return [x if isinstance(x, str) else x[which] for x in segments]


def lengths_of(list texts):
    result = np.empty(len(texts), np.int64)
    cdef int64_t[::1] lengths = result
    cdef Py_ssize_t t
    for t in range(lengths.shape[0]):
        lengths[t] = length_of(texts[t])
    return result


def end_to_end(list texts, const int64_t[::1] lengths):
    """The code points of texts that have those lengths."""
    cdef Py_ssize_t t, at = 0
    for t in range(lengths.shape[0]):
        at += lengths[t]
    result = np.empty(at, np.uint32)
    cdef uint32_t[::1] codes = result
    at = 0
    for t in range(lengths.shape[0]):
        if lengths[t]:
            read_codes(texts[t], &codes[at], lengths[t])
            at += lengths[t]
    return result
