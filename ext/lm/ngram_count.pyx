"""Counts the n-grams of one corpus, and gives ids to those that several corpora share."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from core.scratch cimport scratch
from core.simd cimport prefetch
from lm.ngrams cimport CLOSE_ID, FIRST_WORD_ID, MAX_ORDER, OPEN, POLL_MASK, ROOT, Node
from lm.pair_hash cimport home_slot, pair_key, slots_for

import numpy as np

HIGHEST_ORDER = MAX_ORDER
RESERVED_IDS = FIRST_WORD_ID

cdef enum:
    AHEAD = 16


cdef Py_ssize_t number_level(const int32_t *below, int32_t *here, Py_ssize_t length, bint unigrams,
                             Node *nodes, int32_t first, int32_t *slots, size_t mask,
                             object poll) except -1 nogil:
    """From the node that ends at each position (or its id), the node one order up, or -1."""
    cdef Py_ssize_t i, size = 0
    cdef int32_t left, right, found
    cdef size_t at
    memset(slots, 0xFF, (mask + 1) * sizeof(int32_t))
    for i in range(length):
        if i & POLL_MASK == POLL_MASK:
            with gil:
                poll()
        if i + AHEAD < length and not unigrams:
            prefetch(slots + home_slot(pair_key(below[i + AHEAD - 1], below[i + AHEAD]), mask))
        right = below[i]
        if unigrams:
            left = ROOT
        elif right <= OPEN or below[i - 1] < 0:
            here[i] = -1
            continue
        else:
            left = below[i - 1]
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
        here[i] = first + found
    if unigrams:
        for i in range(size):
            nodes[i].id, nodes[i].suffix = nodes[i].suffix, ROOT
    return size


def count_ngrams(ids, offsets, int order, poll):
    """The trie of one or more sentences, and its level bounds. Only unigrams have ids yet."""
    return count_levels(ids, offsets, order, 2, poll)[:2]


def place_ngrams(ids, offsets, int order, poll):
    """The same, and for each order the node that ends at each <s>, word and </s>, or -1."""
    trie, level, ending = count_levels(ids, offsets, order, order + 1, poll)
    return trie, level, ending[1:]


cdef count_levels(const int32_t[::1] ids, const int64_t[::1] offsets, int order, int rows, poll):
    cdef Py_ssize_t sentences = offsets.shape[0] - 1, s, at = 0, size
    cdef Py_ssize_t length = offsets[sentences] - offsets[0] + 2 * sentences
    cdef int32_t[:, ::1] ending = np.empty((rows, length), np.int32)
    cdef int32_t[::1] slots = np.empty(slots_for(length), np.int32)
    room = np.empty((length, 4), np.int32)
    cdef int32_t[:, ::1] nodes = room
    cdef int32_t first = 1
    cdef int64_t i
    cdef int n
    cdef Py_ssize_t words = FIRST_WORD_ID
    with nogil:
        for s in range(sentences):
            ending[0, at] = OPEN
            for i in range(offsets[s], offsets[s + 1]):
                at += 1
                ending[0, at] = ids[i] + FIRST_WORD_ID
                words = max(words, ending[0, at] + 1)
            ending[0, at + 1] = CLOSE_ID
            at += 2
    words = min(words, length)
    parts = [np.array([[ROOT, ROOT, length - sentences, ROOT]], np.int32)]
    bounds = [0, 1]
    for n in range(1, order + 1):
        with nogil:
            size = number_level(&ending[(n - 1) % rows, 0], &ending[n % rows, 0], length, n == 1,
                                <Node *>&nodes[0, 0], first, &slots[0],
                                (slots_for(words) if n == 1 else <size_t>slots.shape[0]) - 1, poll)
        parts.append(room[:size].copy() if n < order else room[:size])
        first += size
        bounds.append(first)
    return np.concatenate(parts), np.array(bounds, np.int32), np.asarray(ending)


def mark_continuations(const int32_t[::1] ids, const int64_t[::1] offsets,
                       const int64_t[::1] bounds, int32_t[::1] out, poll):
    """Corpus c is the sentences bounds[c] to bounds[c + 1]. `out` has room for each one's </s>.

    It gets each token's id as an n-gram, or ROOT where the corpus has had that bigram before.
    """
    cdef int64_t c, s, i, longest = 0
    for c in range(bounds.shape[0] - 1):
        longest = max(longest, n_tokens(&offsets[0], bounds[c], bounds[c + 1]))
    cdef list owned = []
    cdef uint64_t *seen = <uint64_t *>scratch(owned, slots_for(longest), sizeof(uint64_t))
    cdef uint64_t key
    cdef size_t at, mask
    cdef int32_t left, right
    with nogil:
        for c in range(bounds.shape[0] - 1):
            mask = slots_for(n_tokens(&offsets[0], bounds[c], bounds[c + 1])) - 1
            memset(seen, 0, (mask + 1) * sizeof(uint64_t))
            for s in range(bounds[c], bounds[c + 1]):
                right = OPEN
                for i in range(offsets[s], offsets[s + 1] + 1):
                    if (i + s) & POLL_MASK == POLL_MASK:
                        with gil:
                            poll()
                    left, right = right, ids[i] + FIRST_WORD_ID if i < offsets[s + 1] else CLOSE_ID
                    key = pair_key(left, right)
                    at = home_slot(key, mask)
                    while seen[at] and seen[at] != key:
                        at = (at + 1) & mask
                    out[i + s], seen[at] = ROOT if seen[at] else right, key


cdef inline int64_t n_tokens(const int64_t *offsets, int64_t first, int64_t stop) noexcept nogil:
    return offsets[stop] - offsets[first] + stop - first


cdef struct Span:
    Node *nodes
    int32_t start, stop


cdef inline bint may_be_shared(const Node *nodes, int32_t g) noexcept nogil:
    return (nodes[nodes[g].context].id | nodes[nodes[g].suffix].id) >= 0


cdef int find_repeats(const uint64_t *keys, Py_ssize_t count, int32_t *first_use,
                      int32_t *slots, size_t mask, object poll) except -1 nogil:
    """Sets first_use[i] to where keys[i] first occurs, or to -1 if it occurs only once."""
    cdef Py_ssize_t i
    cdef size_t at
    cdef int32_t found
    memset(slots, 0xFF, (mask + 1) * sizeof(int32_t))
    for i in range(count):
        if i & POLL_MASK == POLL_MASK:
            with gil:
                poll()
        if i + 2 * AHEAD < count:
            prefetch(slots + home_slot(keys[i + 2 * AHEAD], mask))
            prefetch(keys + max(0, slots[home_slot(keys[i + AHEAD], mask)]))
        at = home_slot(keys[i], mask)
        while slots[at] >= 0 and keys[slots[at]] != keys[i]:
            at = (at + 1) & mask
        found = first_use[i] = slots[at]
        if found < 0:
            slots[at] = i
        else:
            first_use[found] = found
    return 0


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
    cdef uint64_t[::1] keys = np.empty(total + 1, np.uint64)
    cdef Node *nodes
    cdef int32_t g
    with nogil:
        for t in range(n_tries):
            nodes = spans[t].nodes
            for g in range(spans[t].start, spans[t].stop):
                keys[count] = pair_key(nodes[nodes[g].context].id, nodes[nodes[g].suffix].id)
                count += may_be_shared(nodes, g)
    cdef int32_t[::1] ids = np.empty(count + 1, np.int32)
    cdef int32_t[::1] slots = np.empty(slots_for(count), np.int32)
    cdef bint candidate
    with nogil:
        find_repeats(&keys[0], count, &ids[0], &slots[0], slots.shape[0] - 1, poll)
        for t in range(count):
            if ids[t] == t:
                ids[t] = next_id
                next_id += 1
            elif ids[t] >= 0:
                ids[t] = ids[ids[t]]
        count = 0
        for t in range(n_tries):
            nodes = spans[t].nodes
            for g in range(spans[t].start, spans[t].stop):
                candidate = may_be_shared(nodes, g)
                nodes[g].id = ids[count] | (candidate - 1)
                count += candidate
    return next_id
