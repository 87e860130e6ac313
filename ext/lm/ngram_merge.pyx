"""Packs tries into Kneser-Ney counts, and joins packed counts without their text."""

from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from core.scratch cimport scratch
from core.x_log_x cimport fill_table, x_log_x
from lm.ngrams cimport HEADER, OPEN, Counts, Followers, Node, Shared, poll_if_large, view, view_of

import numpy as np

fill_table()

cdef enum:
    SORTED_COUNTS = 64  # higher counts are too rare to be worth grouping


cdef inline int32_t top_count(const Node *nodes, int32_t g) noexcept nogil:
    return 0 if g == OPEN else nodes[g].raw


cdef void place_nodes(const Node *nodes, Counts *c, int32_t *ids) noexcept nogil:
    """Copies the nodes, with the top order sorted by count: no link points into it."""
    cdef int32_t place[SORTED_COUNTS + 2]
    cdef int32_t g, to, bucket
    memset(place, 0, sizeof(place))
    for g in range(c.n_contexts, c.n_nodes):
        place[min(top_count(nodes, g), SORTED_COUNTS) + 1] += 1
    place[0] = c.n_contexts
    for bucket in range(SORTED_COUNTS):
        place[bucket + 1] += place[bucket]
    for g in range(c.n_nodes):
        to = g
        if g >= c.n_contexts:
            bucket = min(top_count(nodes, g), SORTED_COUNTS)
            to = place[bucket]
            place[bucket] += 1
            c.count[to] = top_count(nodes, g)
        c.context[to], c.suffix[to] = nodes[g].context, nodes[g].suffix
        c.raw[to], ids[to] = nodes[g].raw, nodes[g].id


cdef void count_left_extensions(Counts *c) noexcept nogil:
    cdef int32_t g
    for g in range(c.level[2], c.n_nodes):
        c.count[c.suffix[g]] += 1
    for g in range(OPEN + 1, c.n_contexts):
        if c.count[g] == 0:  # only <s> has nothing to its left
            c.count[g] = c.raw[g]
            c.opener[c.n_openers] = g
            c.n_openers += 1


cdef void sum_up(Counts *c) noexcept nogil:
    cdef int32_t n, g, count
    cdef Followers *f
    cdef double entropy = 0
    for n in range(1, c.order + 1):
        for g in range(max(c.level[n], OPEN + 1), c.level[n + 1]):
            count = c.count[g]
            c.tally[6 * n + min(count, 5)] += 1
            f = &c.followers[c.context[g]]
            f.having[min(count, 3) - 1] += 1
            f.total += count
    for g in range(c.level[c.order - 1], c.n_contexts):
        entropy += x_log_x(c.followers[g].total)
    c.top_entropy[0] = entropy


cdef void list_shared_and_runs(Counts *c, const int32_t *ids) noexcept nogil:
    cdef int32_t n, g, size = 0
    for n in range(c.order + 1):
        c.shared_level[n] = size
        for g in range(c.level[n], c.level[n + 1]):
            c.shared[size] = Shared(ids[g], g)
            size += ids[g] >= 0
    c.shared_level[c.order + 1] = size
    for g in range(c.n_contexts + 1, c.n_nodes + 1):
        if g == c.n_nodes or c.count[g] != c.count[g - 1]:
            c.run_end[c.n_runs] = g
            c.n_runs += 1


def pack(const int32_t[:, ::1] trie, const int32_t[::1] level, poll):
    """The flat array that `ngrams.view` reads."""
    cdef const Node *nodes = <const Node *>&trie[0, 0]
    cdef int32_t order = level.shape[0] - 2, g
    cdef Py_ssize_t size = level[order + 1], contexts = level[order]
    cdef Py_ssize_t shared = 0, runs = SORTED_COUNTS + 1
    with nogil:
        for g in range(size):
            shared += nodes[g].id >= 0
            runs += nodes[g].raw >= SORTED_COUNTS
    cdef Py_ssize_t most_openers = min(contexts, <Py_ssize_t>nodes[OPEN].raw * order)
    packed = np.zeros(
        HEADER + 8 * (order + 2) + 4 * (contexts + size) + 2 * shared + runs + most_openers,
        np.int32,
    )
    cdef int32_t[::1] cells = packed
    cdef int32_t[::1] ids = np.empty(size, np.int32)
    cdef Counts c
    with nogil:
        cells[0], cells[1] = order, shared
        memcpy(&cells[HEADER], &level[0], (order + 2) * sizeof(int32_t))
        c = view(&cells[0])
        place_nodes(nodes, &c, &ids[0])
        poll_if_large(size, poll)
        list_shared_and_runs(&c, &ids[0])
        poll_if_large(size, poll)
        c.opener = c.run_end + c.n_runs
        count_left_extensions(&c)
        poll_if_large(size, poll)
        sum_up(&c)
        cells[2], cells[3] = c.n_runs, c.n_openers
    return packed[:c.opener + c.n_openers - &cells[0]]


cdef int32_t add_level(const Counts *c, int n, int32_t *moved, Node *nodes, int32_t size,
                       int32_t *node_of_id) noexcept nogil:
    """Adds one order of `c` to the `size` nodes so far; `moved` records where each node went."""
    cdef int32_t g, e
    cdef Shared entry
    for g in range(c.level[n], c.level[n + 1]):
        moved[g] = -1
    for e in range(c.shared_level[n], c.shared_level[n + 1]):
        moved[c.shared[e].node] = node_of_id[c.shared[e].id]
    for g in range(c.level[n], c.level[n + 1]):
        if moved[g] < 0:
            moved[g] = size
            nodes[size] = Node(moved[c.context[g]], moved[c.suffix[g]], c.raw[g], -1)
            size += 1
        else:
            nodes[moved[g]].raw += c.raw[g]
    for e in range(c.shared_level[n], c.shared_level[n + 1]):
        entry = c.shared[e]
        node_of_id[entry.id] = moved[entry.node]
        nodes[moved[entry.node]].id = entry.id
    return size


def join(list parts, int32_t[::1] node_of_id, poll):
    """The trie of the parts' joined text, and its level bounds.

    `node_of_id` is all -1, before and after.
    """
    cdef Py_ssize_t n_parts = len(parts), p, total = 0, at
    cdef list owned = []
    cdef Counts *views = <Counts *>scratch(owned, n_parts, sizeof(Counts))
    for p in range(n_parts):
        views[p] = view_of(parts[p])
        total += views[p].n_nodes
    cdef int order = views[0].order, n
    trie, level = np.empty((total, 4), np.int32), np.zeros(order + 2, np.int32)
    cdef int32_t[:, ::1] rows = trie
    cdef int32_t[::1] bounds = level, moved = np.empty(total, np.int32)
    cdef Node *nodes = <Node *>&rows[0, 0]
    cdef int32_t size = 0, e
    with nogil:
        for n in range(order + 1):
            at = 0
            for p in range(n_parts):
                size = add_level(&views[p], n, &moved[at], nodes, size, &node_of_id[0])
                at += views[p].n_nodes
                poll_if_large(total, poll)
            bounds[n + 1] = size
        for p in range(n_parts):
            for e in range(views[p].n_shared):
                node_of_id[views[p].shared[e].id] = -1
    return trie[:size], level
