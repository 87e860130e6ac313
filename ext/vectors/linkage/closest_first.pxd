# Centroid and median linkage: the generic algorithm of Müllner (2011), arXiv:1109.2378.
#
# A heap holds a lower bound on each cluster's distance to any later one. The pair on top merges if
# its bound is exact, and otherwise the bound is made so. Ties break as in SciPy.

from libc.stdint cimport int32_t, int64_t

from core.scratch cimport integers, reals, scratch
from vectors.linkage.bound_heap cimport (Heap, heap_arrange, heap_change, heap_lower, heap_pop,
                                         heap_put)
from vectors.linkage.cluster_rows cimport (ClusterRows, between, merge, nearest_later, take_step,
                                           whole_row)
from vectors.linkage.merge_lists cimport Merge
from vectors.linkage.row_chunks cimport Entry
from vectors.linkage.row_loops cimport list_below


cdef inline bint find_neighbour(ClusterRows *rows, int64_t x, int64_t *neighbours) noexcept nogil:
    """Sets x's nearest later cluster and its exact bound, if any is at a finite distance."""
    cdef Entry found = nearest_later(rows, x)
    if found.place >= 0:
        neighbours[x], rows.bounds[rows.place_of[x]] = rows.store.slots[found.place], found.value
    return found.place >= 0


cdef inline void lower_bounds(ClusterRows *rows, int64_t y, int64_t *neighbours, Heap *heap,
                              int32_t *places) noexcept nogil:
    """Makes the new cluster y the neighbour of each earlier one whose bound it beats."""
    cdef const double *row = whole_row(rows, y)
    cdef const int64_t *slots = rows.store.slots
    cdef double *bounds = rows.bounds
    cdef int64_t k, place
    for k in range(list_below(rows.store.simd, row, bounds, rows.place_of[y], places)):
        place = places[k]
        neighbours[slots[place]], bounds[place] = y, row[place]
        heap_lower(heap, slots[place], row[place])


cdef inline int64_t survivor(int64_t *absorbed_by, int64_t slot) noexcept nogil:
    while absorbed_by[slot] >= 0:
        if absorbed_by[absorbed_by[slot]] >= 0:
            absorbed_by[slot] = absorbed_by[absorbed_by[slot]]
        slot = absorbed_by[slot]
    return slot


cdef inline int64_t merge_closest_first(
    ClusterRows *rows, Merge *merges, const int64_t *known, list owned,
) except -2:
    """`known` is each point's first nearest among the later points, or NULL."""
    cdef int64_t x = 0, y, n = rows.n, done = 0, seeded = 0
    cdef int64_t *neighbours = integers(owned, n, 0)
    cdef int64_t *absorbed_by = integers(owned, n, -1)
    cdef Heap heap = Heap(reals(owned, n, 0), integers(owned, n, 0), integers(owned, n, 0), n - 1)
    cdef int32_t *places = <int32_t *>scratch(owned, n, sizeof(int32_t))
    cdef double gap
    with nogil:
        while done < n - 1:
            take_step(rows)
            if seeded < n - 1:
                x, seeded = seeded, seeded + 1
                if known != NULL:
                    neighbours[x], rows.bounds[x] = known[x], between(rows, x, known[x])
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
                merges[done] = Merge(x, y, gap, 0)
                merge(rows, x, y, gap)
                lower_bounds(rows, y, neighbours, &heap, places)
                absorbed_by[x] = y
                x, done = y, done + 1
            if x < n - 1:
                if not find_neighbour(rows, x, neighbours):
                    break
                heap_change(&heap, x, rows.bounds[rows.place_of[x]])
    return x if done < n - 1 else -1
