"""The forces of t-SNE in the plane (van der Maaten and Hinton, 2008), over all pairs."""

from libc.stdint cimport int64_t

from core.simd cimport Simd, chosen_simd


cdef extern from "texts/repulsion.h" nogil:
    void repel(
        Simd simd, float from_x, float from_y, const float *x, const float *y, Py_ssize_t n,
        float *push_x, float *push_y, float *nearness,
    ) noexcept


def add_forces(
    const float[:, ::1] points, const int64_t[::1] tails, const int64_t[::1] heads,
    const float[::1] weights, float[:, ::1] pulls, float[:, ::1] pushes, float[::1] nearness,
):
    """`points`, `pulls` and `pushes` have a row for each axis. Each edge is listed once.

    The pushes are still to be divided by the nearness of all pairs. A point's own counts 1.
    """
    cdef Py_ssize_t edge, tail, head, j, n = points.shape[1]
    cdef float across, up, pull
    cdef Simd simd = chosen_simd()
    with nogil:
        for edge in range(tails.shape[0]):
            tail, head = tails[edge], heads[edge]
            across, up = points[0, head] - points[0, tail], points[1, head] - points[1, tail]
            pull = weights[edge] / (<float>1 + across * across + up * up)
            pulls[0, tail] += pull * across
            pulls[1, tail] += pull * up
            pulls[0, head] -= pull * across
            pulls[1, head] -= pull * up
        for j in range(n):
            repel(
                simd, points[0, j], points[1, j], &points[0, 0], &points[1, 0], n,
                &pushes[0, 0], &pushes[1, 0], &nearness[0],
            )
