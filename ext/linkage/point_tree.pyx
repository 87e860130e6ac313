"""Single linkage of points: Prim's algorithm in SciPy's order, a row of distances at a time."""

from libc.stdint cimport int64_t

from linkage.cluster_rows cimport ClusterRows, open_rows, passing_row, remove
from linkage.row_loops cimport lower_to
from pairwise.scan_loops cimport first_least


def link(source, double[:, ::1] merges, int64_t steps_a_poll, crew, poll):
    """Fills `merges` with (a point of one cluster, a point of the other, distance), as found.

    Returns -1, or a point whose cluster has no finite distance left.
    """
    cdef list owned = []
    cdef ClusterRows *rows = open_rows(source, crew, owned)
    cdef int64_t step, place = 0, x = 0, y
    with nogil:
        for step in range(rows.n - 1):
            if (step + 1) % steps_a_poll == 0:
                with gil:
                    poll(step)
            lower_to(rows.store.simd, rows.bounds, passing_row(rows, x, 0), rows.width)
            remove(rows, x)
            place = first_least(rows.store.simd, rows.bounds, 0, rows.width)
            if place < 0:
                break
            y = rows.store.slots[place]
            merges[step, 0], merges[step, 1], merges[step, 2] = x, y, rows.bounds[place]
            x = y
    return x if place < 0 else -1
