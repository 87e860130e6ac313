"""Interpolated modified Kneser-Ney over a sorted trie, with pruning as lmplz does it."""

from libc.math cimport M_LOG10E, log
from libc.stdint cimport int32_t, int64_t, uint8_t

from core.simd cimport prefetch
from lm.ngrams cimport Followers, discounted, freed_mass, set_discounts

import numpy as np

cdef enum:
    AHEAD = 16


def discounts(const int32_t[::1] counts):
    """One order's discounts for counts of 0 to 3, and whether they fell back."""
    cdef int32_t tally[6]
    cdef int32_t k, found
    cdef Py_ssize_t g
    result = np.empty(4)
    cdef double[::1] discount = result
    with nogil:
        for k in range(1, 5):
            found = 0
            for g in range(counts.shape[0]):
                found += counts[g] == k
            tally[k] = found
    return result, set_discounts(tally, &discount[0])


def interpolate(const int32_t[::1] first, int32_t base, const int32_t[::1] count,
                const uint8_t[::1] kept, const int32_t[::1] suffix, const double[::1] shorter,
                const double[::1] discount, double[::1] p, double[::1] log_backoff):
    """The log10 back-off weights of some contexts, and the probabilities of their children.

    `count`, `kept`, `suffix` and `p` hold one order, whose first node is `base`. `shorter` has the
    suffixes' probabilities. A pruned n-gram leaves its whole count to the back-off.
    """
    cdef Py_ssize_t h, g, start, stop, last = count.shape[0] - 1
    cdef bint prunes = kept is not None
    cdef int64_t pruned
    cdef int32_t c
    cdef Followers followers
    cdef double backoff, known_backoff = 1, known_log = 0
    with nogil:
        for h in range(first.shape[0] - 1):
            start, stop = first[h] - base, first[h + 1] - base
            followers.having[0] = followers.having[1] = followers.having[2] = 0
            followers.total = pruned = 0
            for g in range(start, stop):
                prefetch(&shorter[suffix[min(g + AHEAD, last)]])
                c = count[g]
                followers.total += c
                if prunes and not kept[g]:
                    pruned, c = pruned + c, 0
                followers.having[0] += c == 1
                followers.having[1] += c == 2
                followers.having[2] += c > 2
            backoff = 1
            if followers.total:
                backoff = (freed_mass(&followers, &discount[0]) + pruned) / followers.total
            for g in range(start, stop):
                p[g] = (discounted(count[g], &discount[0]) / followers.total
                        + backoff * shorter[suffix[g]])
            if backoff != known_backoff:  # most contexts were seen once, and share one weight
                known_backoff, known_log = backoff, log(backoff) * M_LOG10E
            log_backoff[h] = known_log


def take_logs(double[::1] p):
    """NumPy's log10 rounds differently on different processors."""
    cdef Py_ssize_t g
    with nogil:
        for g in range(p.shape[0]):
            p[g] = min(log(p[g]) * M_LOG10E, 0.0)
