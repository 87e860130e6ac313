"""py3langid's naive Bayes scores, for many texts."""

from libc.math cimport log1p
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from core.scratch cimport scratch, zeros
from core.simd cimport prefetch

import numpy as np

cdef enum:
    SMALL_COUNTS = 16
    AHEAD = 6  # rows that are fetched before they are added


cdef inline void add_row(float *sums, const uint16_t *halves, Py_ssize_t n,
                         float weight) noexcept nogil:
    """Moving a half's bits into a float leaves it 2^112 times too small."""
    cdef Py_ssize_t c
    cdef uint32_t bits
    cdef float value, scale = 2.0 ** 112
    for c in range(n):
        bits = <uint32_t>(halves[c] & 0x8000) << 16 | <uint32_t>(halves[c] & 0x7FFF) << 13
        memcpy(&value, &bits, 4)
        sums[c] += weight * (value * scale)


def score(const uint8_t[::1] letters, const int64_t[::1] starts, const uint32_t[::1] moves,
          const uint32_t[::1] row_of_state, const int32_t[::1] feature_of_state,
          const uint16_t[:, ::1] weights):
    """For each text and language, the sum of log(1 + count) times weight. Then each one's features.

    An automaton finds the features, with 256 `moves` to a row. `weights` are the bits of halves.
    """
    cdef Py_ssize_t n_texts = starts.shape[0] - 1, width = weights.shape[1]
    results = np.zeros((n_texts, width), np.float32), np.zeros(n_texts, np.int64)
    cdef float[:, ::1] sums = results[0]
    cdef int64_t[::1] n_features = results[1]
    cdef list owned = []
    cdef int32_t *counts = <int32_t *>zeros(owned, weights.shape[0], sizeof(int32_t))
    cdef int32_t *seen = <int32_t *>scratch(owned, weights.shape[0] + 1, sizeof(int32_t))
    cdef float logs[SMALL_COUNTS]
    cdef Py_ssize_t t, i, c, n
    cdef uint32_t state
    cdef int32_t feature, count
    with nogil:
        for i in range(SMALL_COUNTS):
            logs[i] = <float>log1p(i)
        for t in range(n_texts):
            state, n = 0, 0
            for i in range(starts[t], starts[t + 1]):
                state = moves[<size_t>row_of_state[state] << 8 | letters[i]]
                feature = feature_of_state[state]
                if feature >= 0:
                    seen[n] = feature
                    n += counts[feature] == 0
                    counts[feature] += 1
                    prefetch(&weights[feature, 0])
            for i in range(n):
                for c in range(32, width if i + AHEAD < n else 0, 32):
                    prefetch(&weights[seen[i + AHEAD], c])
                count, counts[seen[i]] = counts[seen[i]], 0
                add_row(&sums[t, 0], &weights[seen[i], 0], width,
                        logs[count] if count < SMALL_COUNTS else <float>log1p(count))
            n_features[t] = n
    return results
