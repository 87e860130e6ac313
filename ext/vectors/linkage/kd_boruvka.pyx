"""Borůvka's algorithm on a k-d tree, which lists every edge of every minimum spanning tree.

In a round, each component lists all its shortest edges, but merges along just one. Merging along
all could join two others through it, and hide an edge between those that is just as short.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t

from core.scratch cimport reals, scratch
from core.simd cimport Simd, chosen_simd
from vectors.neighbours.kd_tree cimport (LEAF, Found, KdTree, box_at, empty_box, empty_slot,
                                         join_boxes, new_tree, point_at, polled, search_leaf,
                                         tag_branches, widened)


# Threads lower a bound without a lock. If one overwrites another's, it is still a bound.
cdef extern from *:
    """
    #include "core/crew.h"
    #define read_shared(bound) tf_double(tf_atomic_get((int64_t *)(bound)))
    TF_INLINE void lower_shared(double *bound, double value) {
        if (value < read_shared(bound)) tf_atomic_set((int64_t *)bound, (int64_t)tf_bits(value));
    }
    """
    double read_shared(double *bound) noexcept nogil
    void lower_shared(double *bound, double value) noexcept nogil

ctypedef struct EdgeList:
    int64_t *pairs
    double *lengths
    int64_t room, count, n_ties, work


@cython.final
cdef class Boruvka:
    """A round is `refresh`, `search`, `choose`, `collect` and `merge`.

    Threads may share out the leaves of the steps that take some. `rows` come from kd_order.pyx.
    """

    cdef list owned
    cdef KdTree tree
    cdef Simd simd
    cdef bint squared
    cdef int64_t n
    cdef readonly int64_t n_components
    # For each slot:
    cdef int32_t *numbers
    cdef int32_t *labels  # its component
    cdef int32_t *nearest  # in another component, or -1 if that is not known
    cdef double *squares  # the squared distance to that, or else a lower bound
    cdef uint8_t *may_tie
    # For each component:
    cdef double *least  # the square of its shortest edge
    cdef int32_t *exits  # the slot where that starts
    cdef int32_t *parents

    def __init__(self, const double[:, ::1] rows, bint squared):
        cdef int64_t slot, f, node, n = rows.shape[0], d = rows.shape[1] - 1
        cdef double *box = NULL
        cdef list owned = []
        self.owned, self.tree, self.simd = owned, new_tree(owned, n, d, 0), chosen_simd()
        self.n, self.n_components, self.squared = n, n, squared
        self.numbers = <int32_t *>scratch(owned, n, 4)
        self.labels = <int32_t *>scratch(owned, n, 4)
        self.nearest = <int32_t *>scratch(owned, n, 4)
        self.exits = <int32_t *>scratch(owned, n, 4)
        self.parents = <int32_t *>scratch(owned, n, 4)
        self.squares, self.least = reals(owned, n, 0), reals(owned, n, INFINITY)
        self.may_tie = <uint8_t *>scratch(owned, n, 1)
        with nogil:
            for slot in range(n):
                if slot % LEAF == 0:
                    box = empty_box(&self.tree, self.tree.first_leaf + slot // LEAF)
                for f in range(d):
                    point_at(&self.tree, slot)[f * LEAF] = rows[slot, f]
                    box[f], box[d + f] = min(box[f], rows[slot, f]), max(box[d + f], rows[slot, f])
                self.numbers[slot] = <int32_t>rows[slot, d]
                self.labels[slot], self.nearest[slot] = <int32_t>slot, -1
            for slot in range(n, self.tree.n_leaves * LEAF):
                empty_slot(&self.tree, slot)
            for node in range(self.tree.first_leaf - 1, 0, -1):
                join_boxes(&self.tree, node)
            self.tag_nodes()

    cdef void tag_nodes(self) noexcept nogil:
        cdef int64_t leaf, slot, at = 2 * self.tree.d
        cdef int32_t label, differences
        for leaf in range(self.tree.n_leaves):
            label, differences = self.labels[leaf * LEAF], 0
            for slot in range(leaf * LEAF, min(self.n, (leaf + 1) * LEAF)):
                differences |= self.labels[slot] ^ label
            box_at(&self.tree, self.tree.first_leaf + leaf)[at] = -1 if differences else label
        tag_branches(&self.tree)

    def refresh(self, int64_t start, int64_t stop):
        """Tags the points, and forgets the neighbours that have joined their components."""
        cdef int64_t slot
        cdef int32_t label
        with nogil:
            for slot in range(start * LEAF, min(self.n, stop * LEAF)):
                label = self.labels[slot]
                point_at(&self.tree, slot)[self.tree.d * LEAF] = label
                if self.nearest[slot] >= 0:
                    if self.labels[self.nearest[slot]] == label:
                        self.nearest[slot] = -1
                    else:
                        lower_shared(self.least + label, self.squares[slot])

    def search(self, int64_t start, int64_t stop, poll):
        """Finds the nearest neighbour of each point at which a shortest edge might start."""
        cdef int64_t leaf, lane, slot, work = 0
        cdef double limit
        cdef bint needed, any_needed
        cdef Found found
        with nogil:
            for leaf in range(start, stop):
                any_needed = False
                for lane in range(LEAF):
                    slot, found.best[lane] = leaf * LEAF + lane, -1
                    if slot < self.n:
                        limit = widened(read_shared(self.least + self.labels[slot]))
                        needed = (self.nearest[slot] < 0) & (self.squares[slot] < limit)
                        found.best[lane] = limit if needed else -1
                        any_needed |= needed
                if not any_needed:
                    continue
                work = polled(work + search_leaf(self.simd, False, &self.tree, leaf, &found), poll)
                for lane in range(LEAF):
                    if found.best[lane] >= 0:
                        slot = leaf * LEAF + lane
                        self.nearest[slot] = <int32_t>found.slot[lane]
                        self.squares[slot] = found.best[lane]
                        self.may_tie[slot] = found.second[lane] <= widened(found.best[lane])
                        lower_shared(self.least + self.labels[slot], found.best[lane])

    def choose(self):
        """Settles `least`, which the threads have left as an upper bound."""
        cdef int64_t slot
        cdef int32_t label
        with nogil:
            for slot in range(self.n):
                label = self.labels[slot]
                if (self.nearest[slot] >= 0) & (self.squares[slot] <= self.least[label]):
                    self.least[label], self.exits[label] = self.squares[slot], <int32_t>slot

    def collect(
        self, int64_t start, int64_t stop, int64_t[:, ::1] pairs, double[::1] lengths,
        int64_t most_ties, poll,
    ):
        """Stores as many shortest edges as fit. Returns their count, or -1 after `most_ties`."""
        cdef EdgeList edges = EdgeList(&pairs[0, 0], &lengths[0], lengths.shape[0], 0, 0, 0)
        cdef int64_t slot
        cdef double least
        with nogil:
            for slot in range(start * LEAF, min(self.n, stop * LEAF)):
                least = self.least[self.labels[slot]]
                if (self.nearest[slot] < 0) | (self.squares[slot] > widened(least)):
                    continue
                if self.length(self.squares[slot]) != self.length(least):
                    continue
                if not self.may_tie[slot]:
                    self.record(slot, self.nearest[slot], &edges)
                    continue
                self.record_ties(slot, 1, &edges)
                edges.work = polled(edges.work, poll)
                if edges.n_ties > most_ties:
                    edges.count = -1
                    break
        return edges.count

    cdef inline double length(self, double square) noexcept nogil:
        return square if self.squared else sqrt(square)

    cdef inline void record(self, int64_t slot, int64_t other, EdgeList *edges) noexcept nogil:
        """An edge that is shortest for both its components is left to the earlier slot."""
        cdef double length = self.length(self.squares[slot])
        if other < slot and self.length(self.least[self.labels[other]]) == length:
            return
        if edges.count < edges.room:
            edges.pairs[2 * edges.count] = self.numbers[slot]
            edges.pairs[2 * edges.count + 1] = self.numbers[other]
            edges.lengths[edges.count] = length
        edges.count += 1

    cdef void record_ties(self, int64_t slot, int64_t node, EdgeList *edges) noexcept nogil:
        """Also makes the last tie the nearest, since the search's pick depends on the threads."""
        cdef const double *point = point_at(&self.tree, slot)
        cdef const double *box = box_at(&self.tree, node)
        cdef const double *panel
        cdef int64_t f, lane, other, d = self.tree.d
        cdef double gap, square = 0, limit = widened(self.squares[slot])
        cdef double squares[LEAF]
        edges.work += d
        for f in range(d):
            gap = max(box[f] - point[f * LEAF], point[f * LEAF] - box[d + f], 0.0)
            square += gap * gap
        if square > limit or box[2 * d] == self.labels[slot]:
            return
        if node < self.tree.first_leaf:
            self.record_ties(slot, 2 * node, edges)
            self.record_ties(slot, 2 * node + 1, edges)
            return
        panel = point_at(&self.tree, (node - self.tree.first_leaf) * LEAF)
        for lane in range(LEAF):
            squares[lane] = 0
        for f in range(d):
            for lane in range(LEAF):
                gap = point[f * LEAF] - panel[f * LEAF + lane]
                squares[lane] += gap * gap
        for lane in range(LEAF):
            other = (node - self.tree.first_leaf) * LEAF + lane
            if squares[lane] <= limit and self.labels[other] != self.labels[slot]:
                edges.n_ties += 1
                if self.length(squares[lane]) == self.length(self.squares[slot]):
                    self.record(slot, other, edges)
                if squares[lane] == self.squares[slot]:
                    self.nearest[slot] = <int32_t>other

    def merge(self):
        cdef int64_t slot
        cdef int32_t a, b, label, count = 0
        cdef int32_t *renamed = self.exits
        with nogil:
            for label in range(self.n_components):
                self.parents[label] = label
            for label in range(self.n_components):
                a, b = self.root(label), self.root(self.labels[self.nearest[self.exits[label]]])
                self.parents[max(a, b)] = min(a, b)
            for label in range(self.n_components):  # a parent comes before its children
                renamed[label] = count
                renamed[label] = renamed[self.parents[label]]
                self.least[count] = INFINITY
                count += self.parents[label] == label
            for slot in range(self.n):
                self.labels[slot] = renamed[self.labels[slot]]
            self.n_components = count
            self.tag_nodes()

    cdef inline int32_t root(self, int32_t label) noexcept nogil:
        while self.parents[label] != label:
            self.parents[label] = self.parents[self.parents[label]]
            label = self.parents[label]
        return label
