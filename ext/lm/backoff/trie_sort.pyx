"""Sorting n-grams into the order of a trie, one order at a time."""

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset

from core.scratch cimport scratch
from core.simd cimport prefetch
from lm.ngrams cimport poll_at_times, poll_if_large
from lm.pair_hash cimport pair_key

import numpy as np

cdef enum:
    DIGIT_BITS = 11
    AHEAD = 16


def occurrences(const int32_t[::1] keys, Py_ssize_t size, poll, int32_t least=0):
    """How often each of `size` keys from `least` on occurs."""
    counts_array = np.zeros(size, np.int32)
    cdef int32_t[::1] counts = counts_array
    cdef Py_ssize_t i, n = keys.shape[0]
    with nogil:
        for i in range(n):
            poll_at_times(i, poll)
            prefetch(&counts[keys[min(i + 2 * AHEAD, n - 1)] - least])
            counts[keys[i] - least] += 1
    return counts_array


def places_by_key(const int32_t[::1] keys, int32_t[::1] starts, poll):
    """The places of each key in turn, given where its run starts. Those become the runs' ends."""
    places_array = np.empty(keys.shape[0], np.int32)
    cdef int32_t[::1] places = places_array
    cdef Py_ssize_t i, n = keys.shape[0]
    with nogil:
        for i in range(n):
            poll_at_times(i, poll)
            prefetch(&starts[keys[min(i + 2 * AHEAD, n - 1)]])
            prefetch(&places[0] + starts[keys[min(i + AHEAD, n - 1)]])
            places[starts[keys[i]]] = i
            starts[keys[i]] += 1
    return places_array


cdef void sort_by_digit(const uint64_t *items, uint64_t *out, Py_ssize_t count, int shift,
                        int bits) noexcept nogil:
    cdef int32_t starts[2048]
    cdef int32_t total = 0, size
    cdef uint32_t mask = (1 << bits) - 1, digit
    cdef Py_ssize_t i
    memset(starts, 0, sizeof(int32_t) << bits)
    for i in range(count):
        starts[items[i] >> shift & mask] += 1
    for digit in range(mask + 1):
        size, starts[digit] = starts[digit], total
        total += size
    for i in range(count):
        digit = items[i] >> shift & mask
        out[starts[digit]] = items[i]
        starts[digit] += 1


def deepen(const int32_t[::1] text, int32_t[::1] places, int32_t[::1] nodes, int32_t last, poll):
    """Splits runs of equal `nodes` by the word at each one's place in the text.

    Returns the parent, word and count of each new node in order, and how many places go on.
    Those are left sorted at the front, each moved on by one and beside its new node, counted from
    0. A place ends at the word `last`.

    All places are sorted by word and then dealt back to their runs, which takes no branch.
    """
    cdef Py_ssize_t i, count = places.shape[0], going = 0
    cdef list owned = []
    cdef uint64_t *items = <uint64_t *>scratch(owned, count, sizeof(uint64_t))
    cdef uint64_t *spare = <uint64_t *>scratch(owned, count, sizeof(uint64_t))
    cdef int32_t *head = <int32_t *>scratch(owned, count, sizeof(int32_t))
    cdef int32_t *free = <int32_t *>scratch(owned, count, sizeof(int32_t))
    found_array = np.empty((3, count + 1), np.int32)
    cdef int32_t[:, ::1] found = found_array
    cdef int32_t word, parent = -1, run = 0, node = -1
    cdef uint32_t all_bits = 0, origin
    cdef int bits = 0, passes, width, step
    cdef uint64_t key, previous = ~<uint64_t>0
    with nogil:
        for i in range(count):
            prefetch(&text[places[min(i + 2 * AHEAD, count - 1)]])
            word = text[places[i]]
            all_bits |= word
            items[i] = pair_key(word, i)
            run += (i - run) & -(nodes[i] != parent)
            parent, head[i], free[i] = nodes[i], run, i
        while all_bits >> bits:
            bits += 1
        passes = (bits + DIGIT_BITS - 1) // DIGIT_BITS
        for step in range(passes):
            poll_if_large(count, poll)
            width = (bits + passes - 1) // passes
            sort_by_digit(items, spare, count, 32 + step * width, width)
            items, spare = spare, items
        poll_if_large(count, poll)
        for i in range(count):
            origin = <uint32_t>items[i]
            spare[free[head[origin]]] = pair_key(items[i] >> 32, places[origin])
            free[head[origin]] += 1
        poll_if_large(count, poll)
        for i in range(count):
            parent, word = nodes[i], spare[i] >> 32
            key = pair_key(parent, word)
            node += key != previous
            previous = key
            found[0, node], found[1, node], found[2, node] = parent, word, i + 1
            places[going], nodes[going] = <uint32_t>spare[i] + 1, node
            going += word != last
        for i in range(node, 0, -1):
            found[2, i] -= found[2, i - 1]
    return found_array[:, :node + 1].copy(), going
