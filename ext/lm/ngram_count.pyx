"""Counts the n-grams of one corpus, and gives ids to those that several corpora share."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from core.scratch cimport scratch
from core.simd cimport prefetch
from lm.ngrams cimport FIRST_WORD_ID, MAX_ORDER, OPEN, ROOT, Node, poll_at_times
from lm.pair_hash cimport home_slot, pair_key, slots_for

import numpy as np

HIGHEST_ORDER = MAX_ORDER
RESERVED_IDS = FIRST_WORD_ID

cdef enum:
    AHEAD = 16


cdef Py_ssize_t number_pairs(const int32_t *lefts, const int32_t *rights, Py_ssize_t length,
                             int32_t first, int32_t *numbers, Node *nodes, int32_t *slots,
                             size_t mask, object poll) except -1 nogil:
    """Numbers pairs from `first` on, in order of first use, and returns how many are distinct.

    Each gets a node, which counts its uses. With no `lefts`, those are ROOT. Otherwise a pair that
    lacks a side, or whose right is <s>, gets the number -1.
    """
    cdef Py_ssize_t i, size = 0
    cdef int32_t left = ROOT, right, found
    cdef size_t at
    memset(slots, 0xFF, (mask + 1) * sizeof(int32_t))
    for i in range(length):
        poll_at_times(i, poll)
        right = rights[i]
        if lefts:
            if i + AHEAD < length:
                prefetch(slots + home_slot(pair_key(lefts[i + AHEAD], rights[i + AHEAD]), mask))
            if right <= OPEN or lefts[i] < 0:
                numbers[i] = -1
                continue
            left = lefts[i]
        at = home_slot(pair_key(left, right), mask)
        while True:
            found = slots[at]
            if found < 0:
                found = slots[at] = size
                nodes[size] = Node(left, right, 0, -1)
                size += 1
                break
            if nodes[found].suffix == right and nodes[found].context == left:
                break
            at = (at + 1) & mask
        nodes[found].raw += 1
        numbers[i] = first + found
    return size


def count_ngrams(const int32_t[::1] text, Py_ssize_t n_ids, int order, int rows, poll):
    """The trie of a marked text, in which only unigrams have ids yet, and its level bounds.

    Also, for each of the last `rows` orders, the node that ends at each place in the text, or -1.
    Order n has the row (n - 1) % rows.
    """
    cdef Py_ssize_t length = text.shape[0], size, n, i
    cdef int32_t[:, ::1] ending = np.empty((rows, length), np.int32)
    cdef int32_t[::1] slots = np.empty(slots_for(length), np.int32)
    room = np.empty((length, 4), np.int32)
    cdef int32_t[:, ::1] cells = room
    cdef Node *nodes = <Node *>&cells[0, 0]
    cdef const int32_t *below = &text[0]
    cdef int32_t first = 1
    with nogil:
        size = number_pairs(NULL, below, length, first, &ending[0, 0], nodes, &slots[0],
                            slots_for(min(n_ids, length)) - 1, poll)
        for i in range(size):
            nodes[i].id, nodes[i].suffix = nodes[i].suffix, ROOT
    parts, bounds = [np.array([[ROOT, ROOT, length - nodes[0].raw, ROOT]], np.int32)], [0, 1]
    for n in range(1, order):
        parts.append(room[:size].copy())
        first += size
        bounds.append(first)
        below, ending[n % rows, 0] = &ending[(n - 1) % rows, 0], -1
        with nogil:
            size = number_pairs(below, below + 1, length - 1, first, &ending[n % rows, 1], nodes,
                                &slots[0], slots.shape[0] - 1, poll)
    level = np.array([*bounds, first + size], np.int32)
    return np.concatenate([*parts, room[:size]]), level, np.asarray(ending)


def keep_continuations(int32_t[::1] text, const int64_t[::1] bounds, poll):
    """Leaves of each corpus in a marked text the last word of each distinct bigram, then ROOTs."""
    cdef Py_ssize_t c, i, length, size, longest = np.diff(bounds).max()
    cdef list owned = []
    cdef Node *nodes = <Node *>scratch(owned, longest, sizeof(Node))
    cdef int32_t *numbers = <int32_t *>scratch(owned, longest, sizeof(int32_t))
    cdef int32_t *slots = <int32_t *>scratch(owned, slots_for(longest), sizeof(int32_t))
    cdef int32_t *own
    with nogil:
        for c in range(bounds.shape[0] - 1):
            own, length = &text[bounds[c]], bounds[c + 1] - bounds[c]
            size = number_pairs(own, own + 1, length - 1, 0, numbers, nodes, slots,
                                slots_for(length) - 1, poll)
            for i in range(length):
                own[i] = nodes[i].suffix if i < size else ROOT


cdef struct Span:
    Node *nodes
    int32_t start, stop


def share_level(list tries, int n, int32_t next_id, poll):
    """Gives ids from `next_id` on to the n-grams that are in two tries or more."""
    cdef Py_ssize_t n_tries = len(tries), t, total = 0, count = 0
    cdef int32_t[:, ::1] trie
    cdef const int32_t[::1] level
    cdef list owned = []
    cdef Span *spans = <Span *>scratch(owned, n_tries, sizeof(Span))
    for t in range(n_tries):
        trie, level = tries[t]
        spans[t] = Span(<Node *>&trie[0, 0], level[n], level[n + 1])
        total += level[n + 1] - level[n]
    cdef int32_t[:, ::1] pairs = np.empty((2, total + 1), np.int32)
    cdef Node *nodes
    cdef int32_t g
    with nogil:
        for t in range(n_tries):
            nodes = spans[t].nodes
            for g in range(spans[t].start, spans[t].stop):
                pairs[0, count] = nodes[nodes[g].context].id
                pairs[1, count] = nodes[nodes[g].suffix].id
                nodes[g].id = -1 if (pairs[0, count] | pairs[1, count]) < 0 else count
                count += nodes[g].id >= 0
    cdef Node *met = <Node *>scratch(owned, count, sizeof(Node))
    cdef int32_t *slots = <int32_t *>scratch(owned, slots_for(count), sizeof(int32_t))
    cdef int32_t *numbers = &pairs[0, 0]
    with nogil:
        for t in range(number_pairs(&pairs[0, 0], &pairs[1, 0], count, 0, numbers, met, slots,
                                    slots_for(count) - 1, poll)):
            met[t].id = next_id if met[t].raw > 1 else -1
            next_id += met[t].raw > 1
        for t in range(n_tries):
            nodes = spans[t].nodes
            for g in range(spans[t].start, spans[t].stop):
                if nodes[g].id >= 0:
                    nodes[g].id = met[numbers[nodes[g].id]].id
    return next_id
