"""Centroid and median linkage: the generic algorithm of Müllner (2011), arXiv:1109.2378.

A heap holds a lower bound on each cluster's distance to any later one. The pair on top merges if
its bound is exact, and otherwise the bound is made so. Ties break as in SciPy.
"""

from libc.stdint cimport int64_t

from common.scratch cimport integers, reals
from linkage.bound_heap cimport Heap, heap_arrange, heap_change, heap_pop, heap_put
from linkage.cluster_rows cimport ClusterRows, between, merge, open_rows, passing_row, whole_row
from linkage.row_loops cimport next_below
from pairwise.scan_loops cimport first_least


cdef bint find_neighbour(ClusterRows *rows, int64_t x, int64_t *neighbours) noexcept nogil:
    """Sets x's nearest later cluster and its exact bound, if any is at a finite distance."""
    cdef int64_t own = rows.place_of[x]
    cdef const double *row = passing_row(rows, x, own + 1)
    cdef int64_t place = first_least(rows.store.simd, row, own + 1, rows.width)
    if place >= 0:
        neighbours[x], rows.bounds[own] = rows.store.slots[place], row[place]
    return place >= 0


cdef void lower_bounds(ClusterRows *rows, int64_t y, int64_t *neighbours,
                       Heap *heap) noexcept nogil:
    """Makes the new cluster y the neighbour of each earlier one whose bound it beats."""
    cdef const double *row = whole_row(rows, y)
    cdef int64_t place = next_below(rows.store.simd, row, rows.bounds, 0, rows.place_of[y])
    while place < rows.place_of[y]:
        neighbours[rows.store.slots[place]], rows.bounds[place] = y, row[place]
        heap_change(heap, rows.store.slots[place], row[place])
        place = next_below(rows.store.simd, row, rows.bounds, place + 1, rows.place_of[y])


cdef int64_t survivor(int64_t *absorbed_by, int64_t slot) noexcept nogil:
    while absorbed_by[slot] >= 0:
        if absorbed_by[absorbed_by[slot]] >= 0:
            absorbed_by[slot] = absorbed_by[absorbed_by[slot]]
        slot = absorbed_by[slot]
    return slot


def link(source, double[:, ::1] merges, int64_t steps_a_poll, crew, poll):
    """Fills `merges` with (a point of one cluster, a point of the other, distance), as found.

    Returns -1, or a point whose cluster has no finite distance left.
    """
    cdef list owned = []
    cdef ClusterRows *rows = open_rows(source, crew, owned)
    cdef int64_t x = 0, y, n = rows.n, done = 0, steps = 0, seeded = 0
    cdef int64_t *neighbours = integers(owned, n, 0)
    cdef int64_t *absorbed_by = integers(owned, n, -1)
    cdef Heap heap = Heap(reals(owned, n, 0), integers(owned, n, 0), integers(owned, n, 0), n - 1)
    cdef const int64_t[::1] surveyed = source.neighbours
    cdef double gap
    with nogil:
        while done < n - 1:
            steps += 1
            if steps % steps_a_poll == 0:
                with gil:
                    poll(done)
            if seeded < n - 1:
                x, seeded = seeded, seeded + 1
                if surveyed is not None:
                    neighbours[x], rows.bounds[x] = surveyed[x], between(rows, x, surveyed[x])
                elif not find_neighbour(rows, x, neighbours):
                    break
                heap_put(&heap, x, x, rows.bounds[x])
                if seeded == n - 1:
                    heap_arrange(&heap)
                continue
            x, gap = heap.keys[0], heap.values[0]
            y = survivor(absorbed_by, neighbours[x])
            if between(rows, x, y) == gap:
                heap_pop(&heap)
                merges[done, 0], merges[done, 1], merges[done, 2] = x, y, gap
                merge(rows, x, y, gap)
                lower_bounds(rows, y, neighbours, &heap)
                absorbed_by[x] = y
                x, done = y, done + 1
            if x < n - 1:
                if not find_neighbour(rows, x, neighbours):
                    break
                heap_change(&heap, x, rows.bounds[rows.place_of[x]])
    return x if done < n - 1 else -1
