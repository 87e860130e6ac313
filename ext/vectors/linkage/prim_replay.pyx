"""Prim's algorithm in SciPy's order, on a list of edges between groups of equal rows.

A group's rows that are still outside the tree share one key, so they join in ascending order, and
only the lowest of them needs a place in the heap. Groups are numbered as the edges first name
them, which tends to put neighbours in the same cache lines.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from core.scratch cimport integers, scratch
from core.simd cimport prefetch
from vectors.linkage.edge_heap cimport Edge, Heap, pop, precedes, push

cdef enum:
    AHEAD = 16
    STEPS_A_POLL = 1 << 18
    MOST_URGENT = 32

ctypedef struct Group:
    double key
    int64_t head  # its lowest row outside the tree, or -1
    int64_t source  # the row that made it that offer first
    int64_t first_arc, last_arc  # `first_arc` is -1 once a row has joined

ctypedef struct Arc:
    double length
    int64_t end


@cython.final
cdef class PrimReplay:
    cdef list owned
    cdef int64_t n, n_groups
    cdef Group *groups
    cdef Arc *arcs
    cdef int64_t *next_copy
    # An offer is an edge from a row to its group. It stays in the heap when the group's key falls:
    # by the time it comes up, its row has joined.
    # Most new offers are taken soon. They wait in `urgent`, which is small and precedes `later`.
    cdef Heap urgent, later

    def __init__(
        self, const int64_t[::1] firsts, const int64_t[:, ::1] pairs, const double[::1] lengths,
        poll,
    ):
        cdef int64_t i, n = firsts.shape[0], m = lengths.shape[0]
        cdef list passing = []
        cdef int64_t *ends = <int64_t *>scratch(passing, 2 * m, sizeof(int64_t))
        cdef int64_t *numbers = integers(passing, n, -1)
        self.owned, self.n = [], n
        self.groups = <Group *>scratch(self.owned, n, sizeof(Group))
        self.arcs = <Arc *>scratch(self.owned, 2 * m, sizeof(Arc))
        self.urgent.edges = <Edge *>scratch(self.owned, MOST_URGENT, sizeof(Edge))
        self.later.edges = <Edge *>scratch(self.owned, n + 2 * m, sizeof(Edge))
        self.next_copy = integers(self.owned, n, -1)
        with nogil:
            for i in range(n - 1, -1, -1):  # each copy goes right behind its first row
                if firsts[i] != i:
                    self.next_copy[i], self.next_copy[firsts[i]] = self.next_copy[firsts[i]], i
            self.number_groups(pairs, numbers, ends, poll)
            self.file_arcs(ends, lengths, poll)

    cdef int number_groups(
        self, const int64_t[:, ::1] pairs, int64_t *numbers, int64_t *ends, poll
    ) except -1 nogil:
        """Gives `pairs` as groups in `ends`, and counts each group's arcs in its `last_arc`."""
        cdef int64_t e, side, row, m = pairs.shape[0]
        numbers[0], self.groups[0], self.n_groups = 0, Group(INFINITY, 0, 0, 0, 0), 1
        for e in range(m):
            let_in(e, poll)
            for side in range(2):
                prefetch(numbers + pairs[min(e + AHEAD, m - 1), side])
                row = pairs[e, side]
                if numbers[row] < 0:
                    numbers[row] = self.n_groups
                    self.groups[self.n_groups] = Group(INFINITY, row, 0, 0, 0)
                    self.n_groups += 1
                ends[2 * e + side] = numbers[row]
                self.groups[numbers[row]].last_arc += 1
        return 0

    cdef int file_arcs(self, const int64_t *ends, const double[::1] lengths, poll) except -1 nogil:
        cdef int64_t i, total = 0
        cdef Group *group
        for i in range(self.n_groups):
            self.groups[i].first_arc, total = total, total + self.groups[i].last_arc
            self.groups[i].last_arc = self.groups[i].first_arc
        for i in range(total):
            let_in(i, poll)
            prefetch(self.groups + ends[min(i + AHEAD, total - 1)])
            group = self.groups + ends[i]
            self.arcs[group.last_arc] = Arc(lengths[i >> 1], ends[i ^ 1])
            group.last_arc += 1
        return 0

    def link(self, double[:, ::1] merges, const double[::1] self_distances, poll):
        """Fills `merges` with (the last row to join, the row that joins, distance, source)."""
        cdef int64_t step
        cdef Edge offer = Edge(INFINITY, 0, 0)
        with nogil:
            for step in range(self.n - 1):
                let_in(step, poll)
                self.join(offer, &self_distances[0])
                merges[step, 0] = offer.first
                offer = self.take_offer()
                if offer.first < 0:
                    with gil:
                        raise ValueError("the edges do not join all the rows")
                merges[step, 1], merges[step, 2] = offer.first, offer.length
                merges[step, 3] = self.groups[offer.second].source

    cdef inline void join(self, Edge offer, const double *self_distances) noexcept nogil:
        cdef Group *group = self.groups + offer.second
        cdef int64_t at
        group.head = self.next_copy[offer.first] if self.n_groups < self.n else -1
        if group.first_arc >= 0:
            for at in range(group.first_arc, group.last_arc):
                self.relax(offer.first, self.arcs[at])
            group.first_arc = -1
            if group.head >= 0:
                group.key = min(group.key, self_distances[offer.first])
        if group.head >= 0:
            self.make_offer(Edge(group.key, group.head, offer.second))

    cdef inline void relax(self, int64_t source, Arc arc) noexcept nogil:
        cdef Group *group = self.groups + arc.end
        if (group.head >= 0) & (arc.length < group.key):
            group.key, group.source = arc.length, source
            prefetch(self.arcs + group.last_arc - 1)
            if self.n_groups < self.n:
                prefetch(self.next_copy + group.head)
            self.make_offer(Edge(arc.length, group.head, arc.end))

    cdef inline void make_offer(self, Edge offer) noexcept nogil:
        if self.urgent.size == MOST_URGENT:
            while self.urgent.size:
                self.urgent.size -= 1
                push(&self.later, self.urgent.edges[self.urgent.size])
        if self.later.size == 0 or precedes(&self.later, &offer, self.later.edges):
            push(&self.urgent, offer)
        else:
            push(&self.later, offer)

    cdef inline Edge take_offer(self) noexcept nogil:
        """The best offer that still holds, or one of row -1."""
        cdef Edge best
        while self.urgent.size or self.later.size:
            best = pop(&self.urgent if self.urgent.size else &self.later)
            if self.groups[best.second].head == best.first:
                return best
        return Edge(INFINITY, -1, -1)


cdef inline int let_in(int64_t step, poll) except -1 nogil:
    """Lets Ctrl-C in at some steps."""
    if step % STEPS_A_POLL == 0:
        with gil:
            poll()
    return 0
