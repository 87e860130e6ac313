"""Puts points in the order of the k-d tree of kd_tree.pxd."""

from libc.stdint cimport int64_t, uint64_t

from vectors.neighbours.kd_tree cimport LEAF


cdef extern from "vectors/neighbours/kd_split.h" nogil:
    void split "tf_kd_split"(
        double *rows, int64_t d, int64_t count, int64_t rank, uint64_t seed) noexcept

LEAF_SIZE = LEAF


cdef void split_down(
    double *rows, int64_t d, int64_t start, int64_t stop, int64_t size, int64_t final_size
) noexcept nogil:
    cdef int64_t half = size // 2
    if size <= final_size:
        return
    if start + half < stop:
        split(rows + start * (d + 1), d, stop - start, half, start + half)
        split_down(rows, d, start + half, stop, half, final_size)
    split_down(rows, d, start, min(stop, start + half), half, final_size)


def split_node(double[:, ::1] rows, int64_t start, int64_t stop, int64_t size, int64_t final_size):
    """Halves a node with room for `size` rows, again and again, into nodes of `final_size`.

    A row is a point's coordinates, and then its number.
    """
    with nogil:
        split_down(&rows[0, 0], rows.shape[1] - 1, start, stop, size, final_size)
