# Single linkage: Prim's algorithm in SciPy's order, a row of distances at a time.

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from vectors.linkage.cluster_rows cimport ClusterRows, passing_row, remove, take_step
from vectors.linkage.merge_lists cimport Merge
from vectors.linkage.row_loops cimport lower_to
from vectors.pairwise.least_loops cimport first_equal


cdef inline int64_t grow_tree(ClusterRows *rows, Merge *merges) except -2:
    cdef int64_t step, x = 0, y
    cdef double least = 0
    with nogil:
        for step in range(rows.n - 1):
            take_step(rows)
            rows.store.sizes[rows.place_of[x]] = 0
            least = lower_to(
                rows.store.simd, rows.bounds, passing_row(rows, x), rows.store.sizes, rows.width)
            if least == INFINITY:
                break
            y = rows.store.slots[first_equal(rows.store.simd, rows.bounds, 0, rows.width, least)]
            merges[step] = Merge(x, y, rows.bounds[rows.place_of[y]], 0)
            remove(rows, x)
            x = y
    return x if least == INFINITY else -1
