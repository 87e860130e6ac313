"""Complete, average, weighted and Ward linkage: the nearest-neighbour chain.

This is Müllner (2011), arXiv:1109.2378. It meets candidates in SciPy's order, and so breaks every
tie as SciPy does.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from common.scratch cimport integers, reals
from linkage.cluster_rows cimport ClusterRows, is_gone, merge, open_rows, whole_row
from pairwise.scan_loops cimport first_least


def link(source, double[:, ::1] merges, int64_t steps_a_poll, crew, poll):
    """Fills `merges` with (a point of one cluster, a point of the other, distance), as found.

    If the source asks for `runners_up`, a fourth column has the next distance from either cluster.
    Returns -1, or a point whose cluster has no finite distance left.
    """
    cdef list owned = []
    cdef ClusterRows *rows = open_rows(source, crew, owned)
    cdef int64_t *chain = integers(owned, 2 * rows.n, 0)
    cdef int64_t x = 0, previous, place, length = 0, first_alive = 0, done = 0, steps = 0
    cdef double *seconds = reals(owned, 2 * rows.n, 0) if source.runners_up else NULL
    cdef double gap
    cdef const double *row
    with nogil:
        while rows.alive > 1:
            steps += 1
            if steps % steps_a_poll == 0:
                with gil:
                    poll(done)
            if length == 0:
                while is_gone(rows, first_alive):
                    first_alive += 1
                chain[0], length = first_alive, 1
            x, previous = chain[length - 1], chain[length - 2] if length > 1 else -1
            # Rounding can lead the chain back to a cluster, and leave that in it once merged.
            if is_gone(rows, x) or (length > 1 and is_gone(rows, previous)) or length == 2 * rows.n:
                length = 0
                continue
            row = whole_row(rows, x)
            place = first_least(rows.store.simd, row, 0, rows.width)
            if place < 0:
                break
            if seconds != NULL:
                seconds[length - 1] = min(
                    _least(rows, row, 0, place), _least(rows, row, place + 1, rows.width))
            if length > 1 and row[rows.place_of[previous]] == row[place]:
                gap = row[rows.place_of[previous]]
                merges[done, 0], merges[done, 1], merges[done, 2] = x, previous, gap
                if seconds != NULL:
                    merges[done, 3] = min(seconds[length - 1], seconds[length - 2])
                merge(rows, min(x, previous), max(x, previous), gap)
                length, done = length - 2, done + 1
            else:
                chain[length], length = rows.store.slots[place], length + 1
    return x if rows.alive > 1 else -1


cdef inline double _least(
    const ClusterRows *rows, const double *row, int64_t start, int64_t stop,
) noexcept nogil:
    cdef int64_t place = first_least(rows.store.simd, row, start, stop)
    return INFINITY if place < 0 else row[place]
