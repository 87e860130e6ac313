"""Prim's algorithm in SciPy's order, on a list of edges between groups of equal rows.

A group goes by the number of its first row. Its rows that are still outside the tree share one
key, so they join in ascending order, and only the lowest of them needs a place in the heap.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from common.scratch cimport integers, scratch
from common.simd cimport prefetch

cdef enum:
    AHEAD = 16
    STEPS_A_POLL = 1 << 18

ctypedef struct Group:
    double key
    int64_t head  # its lowest row outside the tree, or -1
    int64_t first_arc, last_arc

ctypedef struct Arc:
    double length
    int64_t end

# Stays in the heap when its group's key falls. By the time it comes up, its row has joined.
ctypedef struct Offer:
    double key
    int64_t row, group


cdef inline bint precedes(const Offer *a, const Offer *b) noexcept nogil:
    return (a.key < b.key) | ((a.key == b.key) & (a.row < b.row))


@cython.final
cdef class PrimReplay:
    cdef list owned
    cdef int64_t n, n_offers
    cdef Group *groups
    cdef Arc *arcs
    cdef Offer *offers
    cdef int64_t *next_copy

    def __init__(
        self, const int64_t[::1] firsts, const int64_t[:, ::1] pairs, const double[::1] lengths,
        poll,
    ):
        cdef int64_t i, n = firsts.shape[0], m = lengths.shape[0], total = 0
        self.owned, self.n = [], n
        self.groups = <Group *>scratch(self.owned, n, sizeof(Group))
        self.arcs = <Arc *>scratch(self.owned, 2 * m, sizeof(Arc))
        self.offers = <Offer *>scratch(self.owned, n + 2 * m + 1, sizeof(Offer))
        self.next_copy = integers(self.owned, n, -1)
        with nogil:
            for i in range(n):
                self.groups[i] = Group(INFINITY, -1, 0, 0)
            for i in range(n - 1, -1, -1):
                self.next_copy[i] = self.groups[firsts[i]].head
                self.groups[firsts[i]].head = i
            self.file_arcs(pairs, lengths, False, poll)
            for i in range(n):
                self.groups[i].first_arc, total = total, total + self.groups[i].last_arc
                self.groups[i].last_arc = self.groups[i].first_arc
            self.file_arcs(pairs, lengths, True, poll)

    cdef int file_arcs(
        self, const int64_t[:, ::1] pairs, const double[::1] lengths, bint store, poll
    ) except -1 nogil:
        """Counts each group's arcs in its `last_arc`, and stores them there if asked to."""
        cdef int64_t e, side, m = lengths.shape[0]
        cdef Group *group
        for e in range(m):
            if e % STEPS_A_POLL == 0:
                with gil:
                    poll()
            for side in range(2):
                if e + 2 * AHEAD < m:
                    prefetch(self.groups + pairs[e + 2 * AHEAD, side])
                    if store:
                        prefetch(self.arcs + self.groups[pairs[e + AHEAD, side]].last_arc)
                group = self.groups + pairs[e, side]
                if store:
                    self.arcs[group.last_arc] = Arc(lengths[e], pairs[e, 1 - side])
                group.last_arc += 1
        return 0

    def link(self, double[:, ::1] merges, const double[::1] self_distances, poll):
        """Fills `merges` with (the row that joined before, the row that joins, distance)."""
        cdef int64_t step, at
        cdef Offer offer = Offer(INFINITY, 0, 0)
        cdef Group *group
        with nogil:
            for step in range(self.n - 1):
                if step % STEPS_A_POLL == 0:
                    with gil:
                        poll()
                group = self.groups + offer.group
                group.head = self.next_copy[offer.row]
                if offer.row == offer.group:
                    if group.head >= 0:
                        group.key = min(group.key, self_distances[offer.row])
                    for at in range(group.first_arc, group.last_arc):
                        self.relax(self.arcs[at])
                if group.head >= 0:
                    self.push(Offer(group.key, group.head, offer.group))
                merges[step, 0] = offer.row
                offer = self.pop()
                if offer.row < 0:
                    with gil:
                        raise ValueError("the edges do not join all the rows")
                merges[step, 1], merges[step, 2] = offer.row, offer.key

    cdef inline void relax(self, Arc arc) noexcept nogil:
        cdef Group *group = self.groups + arc.end
        if group.head >= 0 and arc.length < group.key:
            group.key = arc.length
            prefetch(self.arcs + group.first_arc)
            prefetch(self.next_copy + group.head)
            self.push(Offer(arc.length, group.head, arc.end))

    cdef inline void push(self, Offer offer) noexcept nogil:
        self.n_offers += 1
        self.rise(self.n_offers - 1, offer)

    cdef inline void rise(self, int64_t at, Offer offer) noexcept nogil:
        while at > 0 and precedes(&offer, self.offers + (at - 1) // 2):
            self.offers[at] = self.offers[(at - 1) // 2]
            at = (at - 1) // 2
        self.offers[at] = offer

    cdef inline Offer pop(self) noexcept nogil:
        """The best offer that still holds, or one of row -1."""
        cdef Offer best
        cdef Offer *offers = self.offers
        cdef int64_t at, child
        while self.n_offers:
            best, at, child = offers[0], 0, 1
            self.n_offers -= 1
            while child + 1 < self.n_offers:
                child += precedes(offers + child + 1, offers + child)
                offers[at] = offers[child]
                at, child = child, 2 * child + 1
            if child < self.n_offers:
                offers[at], at = offers[child], child
            self.rise(at, offers[self.n_offers])
            if self.groups[best.group].head == best.row:
                return best
        return Offer(INFINITY, -1, -1)
