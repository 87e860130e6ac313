# Single linkage: Prim's algorithm in SciPy's order, a row of distances at a time.

from libc.stdint cimport int64_t

from linkage.cluster_rows cimport ClusterRows, passing_row, remove, take_step
from linkage.merge_lists cimport Merge
from linkage.row_loops cimport lower_to
from pairwise.least_loops cimport first_least


cdef inline int64_t grow_tree(ClusterRows *rows, Merge *merges) except -2:
    cdef int64_t step, place = 0, x = 0, y
    with nogil:
        for step in range(rows.n - 1):
            take_step(rows)
            lower_to(
                rows.store.simd, rows.bounds, passing_row(rows, x), rows.store.sizes, rows.width)
            remove(rows, x)
            place = first_least(rows.store.simd, rows.bounds, 0, rows.width)
            if place < 0:
                break
            y = rows.store.slots[place]
            merges[step], x = Merge(x, y, rows.bounds[place], 0), y
    return x if place < 0 else -1
