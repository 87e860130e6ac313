# Complete, average, weighted and Ward linkage: the nearest-neighbour chain.
#
# This is Müllner (2011), arXiv:1109.2378. It meets candidates in SciPy's order, and so breaks every
# tie as SciPy does.

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from core.scratch cimport integers, reals
from vectors.linkage.cluster_rows cimport ClusterRows, is_gone, merge, nearest, take_step, whole_row
from vectors.linkage.merge_lists cimport Merge
from vectors.linkage.row_chunks cimport Entry
from vectors.pairwise.least_loops cimport least_of


cdef inline int64_t follow_chain(
    ClusterRows *rows, Merge *merges, bint runners_up, list owned,
) except -2:
    cdef int64_t *chain = integers(owned, 2 * rows.n, 0)
    cdef int64_t x = 0, previous, length = 0, first_alive = 0
    cdef double *seconds = reals(owned, 2 * rows.n, 0) if runners_up else NULL
    cdef Entry found
    cdef double gap
    with nogil:
        while rows.alive > 1:
            take_step(rows)
            if length == 0:
                while is_gone(rows, first_alive):
                    first_alive += 1
                chain[0], length = first_alive, 1
            x, previous = chain[length - 1], chain[length - 2] if length > 1 else -1
            # Rounding can lead the chain back to a cluster, and leave that in it once merged.
            if is_gone(rows, x) or (length > 1 and is_gone(rows, previous)) or length == 2 * rows.n:
                length = 0
                continue
            found = nearest(rows, x)
            if found.place < 0:
                break
            if runners_up:
                seconds[length - 1] = least_but_one(rows, whole_row(rows, x), found.place)
            gap = whole_row(rows, x)[rows.place_of[previous]] if length > 1 else INFINITY
            if gap == found.value:
                merges[rows.n - rows.alive] = Merge(
                    x, previous, gap,
                    min(seconds[length - 1], seconds[length - 2]) if runners_up else 0)
                merge(rows, min(x, previous), max(x, previous), gap)
                length -= 2
            else:
                chain[length], length = rows.store.slots[found.place], length + 1
    return x if rows.alive > 1 else -1


cdef inline double least_but_one(
    const ClusterRows *rows, const double *row, int64_t place,
) noexcept nogil:
    return min(
        least_of(rows.store.simd, row, 0, place),
        least_of(rows.store.simd, row, place + 1, rows.width))
