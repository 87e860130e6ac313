"""Merges of clusters that an edge of a graph joins, in scikit-learn's order, ties included.

Nodes are numbered as in SciPy. An edge is two halves, h and h ^ 1, each in the list of one of its
ends. A merge hands the halves on to the new node, and drops the second of two edges to the same
neighbour, so nothing is ever allocated.

A heap finds the shortest edge, whose newer node is its first, in one of two ways:
- It holds each node's best edge to an older node, ranked by length and then by their numbers.
  That is scikit-learn's order for Ward.
- It holds every edge that ever was, ranked by length alone. scikit-learn's ties under average and
  complete linkage fall out of how Python's heapq moves such entries, so this heap moves them
  alike. It can grow as n^2, and gives way to the first kind once it is full.
"""

cimport cython
from libc.stdint cimport int64_t
from libc.stdlib cimport qsort

from core.scratch cimport integers, scratch
from vectors.linkage.edge_heap cimport Edge, Heap, pop, precedes, push, sink

cdef enum:
    NONE = -1
    WORK_A_CALL = 1 << 24  # in features or entries read

cdef struct Half:
    int64_t target  # NONE once dropped
    int64_t next
    double length


cdef int by_older(const void *a, const void *b) noexcept nogil:
    return 1 if (<const Edge *>a).second > (<const Edge *>b).second else -1


@cython.final
@cython.auto_pickle(False)
cdef class GraphMerger:
    """Takes a `LinkedGraph` of _vectors/linkage/connected.py, and overwrites its arrays.

    The heap has `room` for that many entries beyond the first edges.
    """

    cdef list owned
    cdef Half *halves
    cdef Heap heap
    cdef Edge *fresh
    cdef int64_t *heads  # by node
    cdef int64_t *slots  # by node: its row of the arrays below, or NONE if it is not alive
    cdef int64_t *met  # by node: the half that leads to it from the newest node
    cdef double[::1] sizes
    cdef double[:, ::1] sums, centres, gaps
    cdef int64_t n, n_nodes, room, work
    cdef bint ward, average, by_gaps

    def __init__(self, graph, int64_t room):
        cdef const int64_t[::1] highs = graph.highs, lows = graph.lows
        cdef const double[:, ::1] lengths = graph.lengths
        cdef int64_t e, n = len(graph.sizes), n_edges = highs.shape[0]
        self.owned, self.n, self.n_nodes, self.room = [], n, n, n_edges + room
        self.ward, self.average = graph.method == "ward", graph.method == "average"
        self.sizes, self.sums, self.centres = graph.sizes, graph.sums, graph.centres
        self.gaps, self.by_gaps = graph.gaps, graph.gaps is not None
        self.halves = <Half *>scratch(self.owned, 2 * n_edges, sizeof(Half))
        self.fresh = <Edge *>scratch(self.owned, n, sizeof(Edge))
        self.heads = integers(self.owned, 2 * n, NONE)
        self.slots = integers(self.owned, 2 * n, NONE)
        self.met = integers(self.owned, 2 * n, NONE)
        self.heap.edges = <Edge *>scratch(
            self.owned, 2 * n + (0 if self.ward else self.room), sizeof(Edge))
        self.heap.size, self.heap.by_length = 0, not self.ward
        with nogil:
            for e in range(n):
                self.slots[e] = e
            for e in range(n_edges):
                self.halves[2 * e] = Half(lows[e], self.heads[highs[e]], lengths[e, 0])
                self.halves[2 * e + 1] = Half(highs[e], self.heads[lows[e]], lengths[e, 1])
                self.heads[highs[e]], self.heads[lows[e]] = 2 * e, 2 * e + 1
            if self.heap.by_length:
                for e in range(n_edges):
                    self.heap.edges[e] = Edge(lengths[e, 0], highs[e], lows[e])
                self.heap.size = n_edges
                for e in range(n_edges // 2 - 1, -1, -1):
                    sink(&self.heap, e, self.heap.edges[e])

    def measure(self, int64_t start):
        """For Ward: measures the edges of points from `start` on. Returns where it stopped."""
        self.work = 0
        with nogil:
            while start < self.n and self.work < WORK_A_CALL:
                self.measure_ward(start)
                self.push_best(start)
                start += 1
        return start

    def merge(self, int64_t[:, ::1] children, double[::1] lengths):
        """Fills some more of both, and returns how many are filled. The graph must be connected."""
        cdef int64_t node, step = self.n_nodes - self.n
        cdef Edge edge
        self.work = 0
        with nogil:
            while step < lengths.shape[0] and self.work < WORK_A_CALL:
                if self.heap.by_length and self.heap.size > self.room:
                    self.heap.size, self.heap.by_length = 0, False
                    for node in range(self.n_nodes):
                        if self.slots[node] != NONE:
                            self.push_best(node)
                edge = pop(&self.heap)
                self.work += 64
                if self.slots[edge.first] == NONE:
                    continue
                if self.slots[edge.second] != NONE:
                    children[step, 0], children[step, 1] = edge.second, edge.first
                    lengths[step] = edge.length
                    step += 1
                    self.join(edge.first, edge.second)
                elif not self.heap.by_length:
                    self.push_best(edge.first)
        return step

    cdef void push_best(self, int64_t node) noexcept nogil:
        cdef Edge entry, best = Edge(0, node, NONE)
        cdef int64_t h = self.heads[node]
        while h != NONE:
            entry = Edge(self.halves[h].length, node, self.halves[h].target)
            if 0 <= entry.second < node and (
                    best.second == NONE or precedes(&self.heap, &entry, &best)):
                best = entry
            h = self.halves[h].next
            self.work += 4
        if best.second != NONE:
            push(&self.heap, best)

    cdef void join(self, int64_t a, int64_t b) noexcept nogil:
        cdef int64_t h, count = 0, node = self.n_nodes, slot = self.slots[a], gone = self.slots[b]
        cdef Half *halves = self.halves
        self.n_nodes += 1
        self.slots[a], self.slots[b], self.slots[node] = NONE, NONE, slot
        self.hand_on(a, node, 0, 0)
        self.hand_on(b, node, self.sizes[slot], self.sizes[gone])
        if self.ward:
            self.join_centres(slot, gone)
        self.sizes[slot] += self.sizes[gone]
        if self.ward:
            self.measure_ward(node)
        h = self.heads[node]
        while h != NONE:
            self.met[halves[h].target], halves[h ^ 1].length = NONE, halves[h].length
            self.fresh[count] = Edge(halves[h].length, node, halves[h].target)
            h, count = halves[h].next, count + 1
        self.work += 16 * count
        if self.heap.by_length:
            qsort(self.fresh, count, sizeof(Edge), by_older)
            for h in range(count):
                push(&self.heap, self.fresh[h])
        else:
            self.push_best(node)

    cdef void hand_on(self, int64_t old, int64_t node, double size_before,
                      double size) noexcept nogil:
        """Gives `node` the edges of `old`. The sizes weigh two edges to the same neighbour."""
        cdef Half *halves = self.halves
        cdef Half *kept
        cdef Half half
        cdef int64_t h = self.heads[old]
        while h != NONE:
            half = halves[h]
            if half.target == NONE or self.slots[half.target] == NONE:
                pass
            elif self.met[half.target] == NONE:
                self.met[half.target], halves[h ^ 1].target = h, node
                halves[h].next, self.heads[node] = self.heads[node], h
            else:
                kept, halves[h ^ 1].target = halves + self.met[half.target], NONE
                if self.average:
                    kept.length = (
                        (size_before * kept.length + size * half.length) / (size_before + size))
                else:
                    kept.length = max(kept.length, half.length)
            h = half.next

    cdef void join_centres(self, int64_t slot, int64_t gone) noexcept nogil:
        cdef double size = self.sizes[slot] + self.sizes[gone]
        cdef double share = self.sizes[slot] / size, other = self.sizes[gone] / size, within
        cdef int64_t f
        if self.by_gaps:
            within = share * other * self.gaps[slot, gone]
            for f in range(self.n):
                self.gaps[f, slot] = self.gaps[slot, f] = (
                    share * self.gaps[slot, f] + other * self.gaps[gone, f] - within)
            self.work += 8 * self.n
        else:
            for f in range(self.sums.shape[1]):
                self.sums[slot, f] += self.sums[gone, f]
                self.centres[slot, f] = self.sums[slot, f] / size

    cdef void measure_ward(self, int64_t node) noexcept nogil:
        """Sets the edges to older nodes to the rise in variance that a merge would bring.

        Each sum must run feature by feature to round as scikit-learn's, so four run side by side.
        """
        cdef int64_t f, r, count, h = self.heads[node], slot = self.slots[node]
        cdef int64_t chosen[4]
        cdef int64_t others[4]
        cdef const double *rows[4]
        cdef double squares[4]
        cdef double gap, size = self.sizes[slot]
        while True:
            count = 0
            while h != NONE and count < 4:
                if self.halves[h].target < node:
                    chosen[count], others[count] = h, self.slots[self.halves[h].target]
                    count += 1
                h = self.halves[h].next
            if count == 0:
                return
            if self.by_gaps:
                for r in range(count):
                    squares[r] = self.gaps[slot, others[r]]
            else:
                for r in range(4):
                    rows[r], squares[r] = &self.centres[others[min(r, count - 1)], 0], 0
                for f in range(self.centres.shape[1]):
                    for r in range(4):
                        gap = self.centres[slot, f] - rows[r][f]
                        squares[r] += gap * gap
                self.work += 4 * self.centres.shape[1]
            for r in range(count):
                self.halves[chosen[r]].length = squares[r] * (
                    size * self.sizes[others[r]] / (size + self.sizes[others[r]]))
