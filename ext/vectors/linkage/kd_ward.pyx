"""Ward's linkage by reciprocal nearest neighbours, on a k-d tree of the clusters' centres.

A cluster's tag is 1 / its weight, which makes the cost in kd_loops.h half the squared height. A
centre is a rounded value plus a remainder, so that it is accurate however far from the origin.
No merge brings a cluster closer to a third, so a nearest neighbour holds until either merges.
"""

cimport cython
from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int32_t, int64_t

from core.scratch cimport scratch
from core.simd cimport Simd, chosen_simd
from vectors.neighbours.kd_tree cimport (FAR, LEAF, Found, KdTree, empty_box, empty_slot,
                                         join_boxes, new_tree, point_at, polled, search_leaf,
                                         widened)

# The columns of `details`. The remainders of the centre come last.
cdef enum:
    MEMBER, WEIGHT, HEIGHT, REMAINDERS

ctypedef struct Cluster:
    double weight  # 0 for an empty slot
    double height, cost
    int32_t member, nearest, may_tie
    int32_t searched, changed  # when, as counts of merges


@cython.final
cdef class WardClusters:
    """A merged cluster takes the slot of its heavier part, so the tree slowly gets worse."""

    cdef list owned
    cdef KdTree tree
    cdef Simd simd
    cdef Cluster *clusters
    cdef double[:, ::1] merges
    cdef int64_t n
    cdef readonly int64_t n_merges
    cdef readonly bint tied

    def __init__(self, int64_t n, int64_t d, double[:, ::1] merges):
        self.owned, self.n, self.merges, self.simd = [], n, merges, chosen_simd()
        self.tree = new_tree(self.owned, n, d, d)
        self.clusters = <Cluster *>scratch(self.owned, self.tree.n_leaves * LEAF, sizeof(Cluster))

    def load(
        self, int64_t start, int64_t stop, const double[:, ::1] rows, const double[:, ::1] details
    ):
        """Fills some leaves. `rows` are as kd_order.pyx leaves them, and number the `details`."""
        cdef int64_t slot, f, at, d = self.tree.d
        cdef double *point
        with nogil:
            for slot in range(start * LEAF, stop * LEAF):
                self.clusters[slot] = Cluster(0, 0, 0, 0, 0, False, -1, 0)
                if slot >= self.n:
                    empty_slot(&self.tree, slot)
                    continue
                point, at = point_at(&self.tree, slot), <int64_t>rows[slot, d]
                for f in range(d):
                    point[f * LEAF] = rows[slot, f]
                    point[(d + 1 + f) * LEAF] = details[at, REMAINDERS + f]
                point[d * LEAF] = 1 / details[at, WEIGHT]
                self.clusters[slot].member = <int32_t>details[at, MEMBER]
                self.clusters[slot].weight = details[at, WEIGHT]
                self.clusters[slot].height = details[at, HEIGHT]

    def unload(self, double[:, ::1] rows, double[:, ::1] details):
        """Writes out the clusters that are left, for a new tree."""
        cdef int64_t slot, f, at = 0, d = self.tree.d
        cdef const double *point
        with nogil:
            for slot in range(self.n):
                if self.clusters[slot].weight == 0:
                    continue
                point = point_at(&self.tree, slot)
                for f in range(d):
                    rows[at, f] = point[f * LEAF]
                    details[at, REMAINDERS + f] = point[(d + 1 + f) * LEAF]
                rows[at, d], details[at, MEMBER] = at, self.clusters[slot].member
                details[at, WEIGHT] = self.clusters[slot].weight
                details[at, HEIGHT] = self.clusters[slot].height
                at += 1

    def fit_leaves(self, int64_t start, int64_t stop):
        cdef int64_t leaf
        with nogil:
            for leaf in range(start, stop):
                self.fit_leaf(leaf)

    def fit_branches(self):
        cdef int64_t node
        with nogil:
            for node in range(self.tree.first_leaf - 1, 0, -1):
                join_boxes(&self.tree, node)

    cdef void fit_leaf(self, int64_t leaf) noexcept nogil:
        cdef double *box = empty_box(&self.tree, self.tree.first_leaf + leaf)
        cdef const double *panel = point_at(&self.tree, leaf * LEAF)
        cdef int64_t f, lane, d = self.tree.d
        cdef double x, low, high, spread, tag = 0
        for f in range(d):
            low, high, spread = FAR, -FAR, 0
            for lane in range(LEAF):
                x = panel[f * LEAF + lane]
                low, high = min(low, x), max(high, x if x < FAR else -FAR)
                spread = max(spread, fabs(panel[(d + 1 + f) * LEAF + lane]))
            if spread > 0:  # a remainder is under half a unit in the last place
                low, high = low - fabs(low) * 2.3e-16, high + fabs(high) * 2.3e-16
            box[f], box[d + f] = low, high
        for lane in range(LEAF):
            tag = max(tag, panel[d * LEAF + lane] if panel[lane] < FAR else 0)
        box[2 * d] = tag

    cdef inline bint is_stale(self, int64_t slot) noexcept nogil:
        cdef const Cluster *cluster = self.clusters + slot
        return cluster.searched < self.clusters[cluster.nearest].changed

    cdef int64_t search_lanes(self, int64_t leaf, Found *found) noexcept nogil:
        cdef int64_t lane, work = search_leaf(self.simd, True, &self.tree, leaf, found)
        cdef Cluster *cluster
        for lane in range(LEAF):
            if found.slot[lane] >= 0:
                cluster = self.clusters + leaf * LEAF + lane
                cluster.nearest, cluster.cost = <int32_t>found.slot[lane], found.best[lane]
                cluster.may_tie = found.second[lane] <= widened(found.best[lane])
                cluster.searched = <int32_t>self.n_merges
        return work

    def search(self, int64_t start, int64_t stop, poll):
        """Finds the nearest neighbours that some leaves lack. Threads may share out the leaves."""
        cdef int64_t leaf, lane, slot, work = 0
        cdef bint needed, any_needed
        cdef Found found
        with nogil:
            for leaf in range(start, stop):
                any_needed = False
                for lane in range(LEAF):
                    slot = leaf * LEAF + lane
                    needed = (self.clusters[slot].weight > 0) & self.is_stale(slot)
                    found.best[lane] = INFINITY if needed else -1
                    any_needed |= needed
                if any_needed:
                    work = polled(work + self.search_lanes(leaf, &found), poll)

    def merge_pairs(self):
        """After a search, merges each cluster with its nearest, if that has none nearer."""
        cdef int64_t slot
        cdef const Cluster *cluster
        with nogil:
            for slot in range(self.n):
                cluster = self.clusters + slot
                if (
                    (cluster.weight > 0) & (not self.is_stale(slot))
                    & (self.clusters[cluster.nearest].cost >= cluster.cost)
                ):
                    self.merge(slot, cluster.nearest)

    def follow_chains(self, int64_t n_merges, poll):
        """Merges one by one until `n_merges` are done, for when few pairs are reciprocal."""
        cdef int32_t *chain = <int32_t *>scratch(self.owned, self.n, 4)
        cdef int64_t top, other, depth = 0, start = 0, work = 0
        with nogil:
            while self.n_merges < n_merges:
                if depth == 0:
                    chain[0], depth, start = <int32_t>start, 1, (start + 1) % self.n
                top = chain[depth - 1]
                if self.clusters[top].weight == 0:
                    depth -= 1
                    continue
                work += self.search_one(top)
                other = self.clusters[top].nearest
                work = polled(work + self.search_one(other), poll)
                if self.clusters[other].cost < self.clusters[top].cost:
                    depth %= self.n  # rounding can put a cluster on the chain twice
                    chain[depth] = <int32_t>other
                    depth += 1
                else:
                    self.merge(top, other)
                    self.fit_path(top // LEAF)
                    if other // LEAF != top // LEAF:
                        self.fit_path(other // LEAF)
                    depth -= 1

    cdef int64_t search_one(self, int64_t slot) noexcept nogil:
        cdef int64_t lane
        cdef Found found
        if not self.is_stale(slot):
            return 1
        for lane in range(LEAF):
            found.best[lane] = INFINITY if lane == slot % LEAF else -1
        return self.search_lanes(slot // LEAF, &found)

    cdef void fit_path(self, int64_t leaf) noexcept nogil:
        cdef int64_t node = self.tree.first_leaf + leaf
        self.fit_leaf(leaf)
        while node > 1:
            node //= 2
            join_boxes(&self.tree, node)

    cdef void merge(self, int64_t a, int64_t b) noexcept nogil:
        cdef double height = sqrt(2 * self.clusters[a].cost)
        self.tied |= self.clusters[a].may_tie or self.clusters[b].may_tie
        if self.clusters[a].weight < self.clusters[b].weight:
            a, b = b, a
        cdef Cluster *kept = self.clusters + a
        cdef Cluster *gone = self.clusters + b
        kept.height = max(height, kept.height, gone.height)  # which only rounding could lower
        kept.weight += gone.weight
        self.move_centre(a, b, gone.weight / kept.weight)
        point_at(&self.tree, a)[self.tree.d * LEAF] = 1 / kept.weight
        empty_slot(&self.tree, b)
        self.merges[self.n_merges, 0], self.merges[self.n_merges, 1] = kept.member, gone.member
        self.merges[self.n_merges, 2], self.merges[self.n_merges, 3] = kept.height, 0
        self.n_merges += 1
        kept.changed = gone.changed = <int32_t>self.n_merges
        kept.searched, gone.weight = -1, 0

    cdef inline void move_centre(self, int64_t a, int64_t b, double share) noexcept nogil:
        cdef double *x = point_at(&self.tree, a)
        cdef const double *y = point_at(&self.tree, b)
        cdef int64_t f, at, rest
        cdef double step, total, taken
        for f in range(self.tree.d):
            at, rest = f * LEAF, (self.tree.d + 1 + f) * LEAF
            step = x[rest] + share * ((y[at] - x[at]) + (y[rest] - x[rest]))
            total = x[at] + step  # Knuth's two-sum recovers what this rounds away
            taken = total - x[at]
            x[rest] = (x[at] - (total - taken)) + (step - taken)
            x[at] = total
