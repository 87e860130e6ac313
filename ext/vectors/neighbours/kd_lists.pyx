"""Fills lists of points from a k-d tree that holds both the queries and the targets."""

cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from core.scratch cimport scratch
from core.simd cimport Simd, chosen_simd
from vectors.neighbours.kd_tree cimport (LEAF, Found, KdTree, Taker, empty_box, empty_slot,
                                         join_boxes, list_leaf, new_tree, point_at, polled,
                                         tag_branches, widened)
from vectors.neighbours.near_lists cimport Lists, Near, pass_on, record, view_lists


cdef extern from "core/lanes.h" nogil:
    int lowest_bit "tf_lowest_bit"(uint64_t bits) noexcept

ctypedef struct Search:
    Lists lists
    Found found
    const int32_t *numbers
    const int32_t *owners  # of the lanes
    double floors[LEAF]
    const KdTree *tree
    int64_t first  # the slot of lane 0
    int metric
    double widening

# A value is a squared distance that is never below the Euclidean's, by which the tree prunes.
cpdef enum:
    EUCLIDEAN
    CITYBLOCK
    CHEBYSHEV  # multiplied by a `widening` of at least d


@cython.final
cdef class PointTree:
    """`rows` come from kd_order.pyx. All other arrays go by the points' numbers."""

    cdef list owned
    cdef KdTree tree
    cdef Simd simd
    cdef int64_t n
    cdef int32_t *numbers

    def __init__(self, const double[:, ::1] rows):
        cdef int64_t slot, f, n = rows.shape[0], d = rows.shape[1] - 1
        self.owned, self.n, self.simd = [], n, chosen_simd()
        self.tree = new_tree(self.owned, n, d, 1)
        self.numbers = <int32_t *>scratch(self.owned, n, 4)
        with nogil:
            for slot in range(n):
                for f in range(d):
                    point_at(&self.tree, slot)[f * LEAF] = rows[slot, f]
                self.numbers[slot] = <int32_t>rows[slot, d]
            for slot in range(n, self.tree.n_leaves * LEAF):
                empty_slot(&self.tree, slot)

    def aim(self, const int32_t[::1] tags, const double[::1] floors):
        """Fits the boxes to the targets, which are the points whose floors are finite."""
        cdef int64_t leaf, slot, f, node, d = self.tree.d
        cdef double *box
        cdef double *point
        cdef double tag
        with nogil:
            for leaf in range(self.tree.n_leaves):
                box = empty_box(&self.tree, self.tree.first_leaf + leaf)
                box[2 * d] = tags[self.numbers[leaf * LEAF]]
                for slot in range(leaf * LEAF, min(self.n, (leaf + 1) * LEAF)):
                    point, tag = point_at(&self.tree, slot), tags[self.numbers[slot]]
                    point[d * LEAF], point[(d + 1) * LEAF] = tag, floors[self.numbers[slot]]
                    box[2 * d] = tag if tag == box[2 * d] else -1
                    for f in range(d if point[(d + 1) * LEAF] < INFINITY else 0):
                        box[f] = min(box[f], point[f * LEAF])
                        box[d + f] = max(box[d + f], point[f * LEAF])
            for node in range(self.tree.first_leaf - 1, 0, -1):
                join_boxes(&self.tree, node)
            tag_branches(&self.tree)

    def fill(
        self, int64_t start, int64_t stop, near_lists, const uint8_t[::1] is_query,
        const double[::1] floors, int metric, double widening, poll,
    ):
        """For the queries in these leaves."""
        cdef list owned = []
        cdef Search search
        cdef int64_t leaf, lane, work = 0
        cdef int32_t owner
        cdef bint needed
        cdef Taker taker = Taker(_take, &search)
        search.lists, search.numbers = view_lists(near_lists, owned), self.numbers
        search.tree, search.metric, search.widening = &self.tree, metric, widening
        with nogil:
            for leaf in range(start, stop):
                search.first = leaf * LEAF
                search.owners, needed = self.numbers + leaf * LEAF, False
                for lane in range(LEAF):
                    search.found.best[lane] = -1
                    if leaf * LEAF + lane < self.n and is_query[search.owners[lane]]:
                        owner, needed = search.owners[lane], True
                        search.found.best[lane] = widened(search.lists.bounds[owner])
                        search.floors[lane] = floors[owner]
                if needed:
                    work += list_leaf(self.simd, &self.tree, leaf, &search.found, taker)
                    work = polled(work, poll)
            pass_on(&search.lists)


cdef inline double _other_value(const Search *search, int64_t a, int64_t b) noexcept nogil:
    cdef const double *x = point_at(search.tree, a)
    cdef const double *y = point_at(search.tree, b)
    cdef double gap, total = 0
    cdef int64_t f
    for f in range(search.tree.d):
        gap = fabs(x[f * LEAF] - y[f * LEAF])
        total = total + gap if search.metric == CITYBLOCK else max(total, gap)
    return total * total * search.widening


cdef int _take(
    void *context, int64_t leaf, const double *costs, const int *reached,
) except -1 nogil:
    cdef Search *search = <Search *>context
    cdef int64_t part, j, lane
    cdef int32_t owner
    cdef uint64_t bits
    cdef double cost
    for part in range(0, LEAF, 4):
        bits = 0
        for j in range(4):
            bits |= <uint64_t>reached[part + j] << (j * LEAF)
        while bits:
            j, bits = part * LEAF + lowest_bit(bits), bits & (bits - 1)
            lane = j % LEAF
            owner, cost = search.owners[lane], max(costs[j], search.floors[lane])
            if search.metric != EUCLIDEAN:
                cost = max(cost, _other_value(search, search.first + lane, leaf * LEAF + j // LEAF))
            record(&search.lists, owner, Near(cost, search.numbers[leaf * LEAF + j // LEAF], 0))
            search.found.best[lane] = widened(search.lists.bounds[owner])
    return 0
