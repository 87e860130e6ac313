"""Spelling a trie's n-grams as the lines of an ARPA file."""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from core.scratch cimport zeros
from core.simd cimport prefetch
from lm.ngrams cimport MAX_ORDER

import numpy as np

cdef extern from "lm/backoff/decimals.h" nogil:
    enum: DECIMAL_ROOM "TF_DECIMAL_ROOM"
    uint8_t *write_decimal "tf_write_decimal"(uint8_t *out, double value)

cdef enum:
    CELL = 16  # bytes: a short word, and its length in the last. They are copied as one
    AHEAD = 12
    BATCH = 64

cdef struct Decimal:
    uint8_t text[DECIMAL_ROOM]
    int64_t length


cdef void spell_batch(Decimal *decimals, const double *values, int64_t left) noexcept nogil:
    """Ahead of their lines, where each would wait for the length of the one before."""
    cdef int64_t i
    for i in range(min(left, <int64_t>BATCH)):
        decimals[i].length = write_decimal(decimals[i].text, values[i]) - &decimals[i].text[0]


cdef inline uint8_t *put(uint8_t *out, const Decimal *decimal) noexcept nogil:
    memcpy(out, decimal.text, DECIMAL_ROOM)
    return out + decimal.length


cdef class LineFormatter:
    """Any number of threads may use one."""

    cdef object trie
    cdef const uint8_t[::1] letters
    cdef const int64_t[::1] starts
    cdef uint8_t *cells
    cdef list owned
    cdef int64_t longest

    def __init__(self, trie, const uint8_t[::1] letters, const int64_t[::1] starts):
        cdef int64_t w, length
        self.trie, self.letters, self.starts, self.owned = trie, letters, starts, []
        self.cells = <uint8_t *>zeros(self.owned, starts.shape[0], CELL)
        with nogil:
            for w in range(starts.shape[0] - 1):
                length = starts[w + 1] - starts[w]
                self.longest = max(self.longest, length)
                length = min(length, <int64_t>CELL)
                memcpy(self.cells + CELL * w, &letters[starts[w]], length)
                self.cells[CELL * w + CELL - 1] = length

    def lines(self, int n, int32_t start, int32_t stop, int64_t room):
        """The lines of the n-grams from `start` on, up to `stop` or `room` bytes; and the next."""
        cdef const int32_t[::1] first = self.trie.first, word = self.trie.word
        cdef const double[::1] log_p = self.trie.log_p, backoff = self.trie.backoff
        cdef bint has_backoff = n < self.trie.order
        cdef int32_t path[MAX_ORDER]  # the node's ancestors, and itself
        cdef int k
        path[n - 1] = start
        for k in range(n - 2, -1, -1):
            path[k] = self.trie.first.searchsorted(np.int32(path[k + 1]), "right") - 1
        text = np.empty(room + n * (self.longest + 1) + 2 * DECIMAL_ROOM + CELL, np.uint8)
        cdef uint8_t[::1] view = text
        cdef uint8_t *out = &view[0]
        cdef const uint8_t *cells = self.cells
        cdef int64_t id, length, last = word.shape[0] - 1
        cdef int32_t g = start, node, above
        cdef Decimal probabilities[BATCH]
        cdef Decimal weights[BATCH]
        cdef int place
        with nogil:
            while g < stop and out < &view[room]:
                place = (g - start) & (BATCH - 1)
                if place == 0:
                    spell_batch(probabilities, &log_p[g], stop - g)
                    if has_backoff:
                        spell_batch(weights, &backoff[g], stop - g)
                node = path[n - 1] = g
                prefetch(cells + CELL * <int64_t>word[min(g + <int64_t>AHEAD, last)])
                for k in range(n - 2, -1, -1):
                    above = path[k] + (first[path[k] + 1] <= node)
                    while first[above + 1] <= node:  # few nodes have no children
                        above += 1
                    node = path[k] = above
                    prefetch(cells + CELL * <int64_t>word[min(node + <int64_t>AHEAD, last)])
                out = put(out, &probabilities[place])
                for k in range(n):
                    id = word[path[k]]
                    length = cells[CELL * id + CELL - 1]
                    out[0] = b" " if k else b"\t"
                    memcpy(out + 1, cells + CELL * id, CELL)
                    if length == CELL:
                        length = self.starts[id + 1] - self.starts[id]
                        memcpy(out + 1, &self.letters[self.starts[id]], length)
                    out += 1 + length
                if has_backoff:
                    out[0] = b"\t"
                    out = put(out + 1, &weights[place])
                out[0] = b"\n"
                out, g = out + 1, g + 1
        return text[:out - &view[0]], g
