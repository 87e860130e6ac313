"""Which target goes with each source of a memory, judged with no knowledge of its languages.

A translation is about as long as its source. It also keeps its numbers, placeholders, names and
punctuation, and the first letters of many words.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabs, log, sqrt
from libc.stdint cimport int8_t, int64_t, uint8_t, uint32_t, uint64_t

from core.scratch cimport scratch, zeros
from core.tokens.code_points cimport length_of, read_codes

import numpy as np

cdef extern from "core/lanes.h" nogil:
    int count_bits "tf_count_bits"(uint64_t bits) noexcept

cdef enum:
    REACH = 10
    N_SHIFTS = 2 * REACH + 1
    WORDS = 2
    FIRST_LETTERS = 3
    MOST_CODES = 400  # more would fill the bits
    UNITS_PER_POLL = 1 << 16

# In nats: for tokens in common, and against a length that is out of proportion.
cdef double PER_SHARED = 6, PER_LENGTH = 4, MOST_FOR_LENGTH = 3
cdef double SHORT = 8  # characters added to a length, so that those of short labels say little

cdef struct Sketch:
    uint64_t bits[WORDS]  # one for the start of each token
    double scale  # 1 over the root of their number
    double size  # the logarithm of its length


cdef inline void enter(Sketch *sketch, uint32_t key) noexcept nogil:
    cdef uint32_t bit = (key * 0x9E3779B1U >> 16) % (64 * WORDS)
    sketch.bits[bit >> 6] |= <uint64_t>1 << (bit & 63)


cdef void draw(Sketch *sketch, const uint32_t *codes, Py_ssize_t n) noexcept nogil:
    cdef uint32_t code, key = 0
    cdef Py_ssize_t i, letters = 0, count = 0
    for i in range(n):
        code = codes[i]
        if (code | 32) - <uint32_t>b"a" < 26 or code - <uint32_t>b"0" < 10 or 0xBF < code < 0x2000:
            letters += 1
            if letters <= FIRST_LETTERS:
                key = key * 131 + (code | 32)
            continue
        if letters:
            enter(sketch, key)
        key = letters = 0
        if 32 < code < 127:
            enter(sketch, code)
    if letters:
        enter(sketch, key)
    for i in range(WORDS):
        count += count_bits(sketch.bits[i])
    sketch.scale = 1 / sqrt(count + 1)


cdef inline double fit(const Sketch *source, const Sketch *target, double usual) noexcept nogil:
    """Roughly in nats. `usual` is by how much this memory's targets are the longer."""
    cdef int i, shared = 0
    for i in range(WORDS):
        shared += count_bits(source.bits[i] & target.bits[i])
    return (PER_SHARED * shared * source.scale * target.scale
            - min(PER_LENGTH * fabs(target.size - source.size - usual), MOST_FOR_LENGTH))


def best_shifts(list pairs, double change_cost):
    """For each source, how many units on its target stands; and how much better that fits.

    It is the best path by Viterbi's algorithm, which pays `change_cost` for each change of shift
    and starts at 0.
    """
    cdef Py_ssize_t i, side, s, best, length, n = len(pairs)
    cdef list owned = []
    cdef Sketch *sketches = <Sketch *>zeros(owned, 2 * n, sizeof(Sketch))
    cdef uint32_t codes[MOST_CODES]
    cdef double usual = 0
    for i in range(n):
        for side in range(2):
            text = pairs[i][side]
            length = length_of(text)
            sketches[side * n + i].size = log(length + SHORT)
            if length > MOST_CODES:
                text, length = text[:MOST_CODES], MOST_CODES
            read_codes(text, codes, length)
            draw(&sketches[side * n + i], codes, length)
        usual += (sketches[n + i].size - sketches[i].size) / n
        if i % UNITS_PER_POLL == 0:
            PyErr_CheckSignals()

    found = np.zeros(n, np.int8), np.zeros(n)
    cdef int8_t[::1] shifts = found[0]
    cdef double[::1] gains = found[1]
    # For each source: the best shift up to the one before, and the shifts that change from that.
    cdef uint8_t *leader = <uint8_t *>scratch(owned, n, sizeof(uint8_t))
    cdef uint32_t *changes = <uint32_t *>zeros(owned, n, sizeof(uint32_t))
    cdef double total[N_SHIFTS]
    cdef double changed
    cdef int64_t j
    with nogil:
        for s in range(N_SHIFTS):
            total[s] = 0 if s == REACH else -change_cost
        best = REACH
        for i in range(n):
            leader[i], changed = best, total[best] - change_cost
            for s in range(N_SHIFTS):
                changes[i] |= <uint32_t>(changed > total[s]) << s
                j = i + s - REACH
                total[s] = max(total[s], changed) + (
                    fit(&sketches[i], &sketches[n + j], usual) if 0 <= j < n else -1)
            for s in range(N_SHIFTS):
                best = s if total[s] > total[best] else best
            if i % UNITS_PER_POLL == UNITS_PER_POLL - 1:
                with gil:
                    PyErr_CheckSignals()
        s = best
        for i in range(n - 1, -1, -1):
            shifts[i] = s - REACH
            if s != REACH and 0 <= i + shifts[i] < n:
                gains[i] = (fit(&sketches[i], &sketches[n + i + shifts[i]], usual)
                            - fit(&sketches[i], &sketches[n + i], usual))
            s = leader[i] if changes[i] >> s & 1 else s
    return found
