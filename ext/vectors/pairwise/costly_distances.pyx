"""Rows of the distances in costly_loops.h."""

from libc.stdint cimport int64_t

from core.distance_matrix cimport Matrix, set_values, view_matrix
from core.simd cimport Simd, chosen_simd


cdef extern from "vectors/pairwise/costly_loops.h" nogil:
    enum:
        TF_MAHALANOBIS, TF_JENSENSHANNON, TF_MINKOWSKI

    void costly_row "tf_costly_row"(
        Simd simd, int metric, const double *panels, int64_t d, int64_t i, int64_t start,
        int64_t stop, const double *argument, double *out) noexcept

cdef enum:
    WIDEST = 64


def fill_upper(
    const double[:, :, ::1] panels, metric_name, const double[::1] argument, int64_t top,
    int64_t n, values, offsets,
):
    """Sets values[offsets[i - top] + j] for i < j < n."""
    cdef Matrix out = view_matrix(values, offsets)
    cdef int64_t i, j, start, stop, bottom = top + len(offsets), d = panels.shape[1] - 1
    cdef double row[WIDEST]
    cdef int metric = {
        "mahalanobis": TF_MAHALANOBIS, "jensenshannon": TF_JENSENSHANNON, "minkowski": TF_MINKOWSKI,
    }[metric_name]
    cdef Simd simd = chosen_simd()
    with nogil:
        for i in range(top, bottom):
            start = (i + 1) & ~7
            while start < n:
                j, stop = max(start, i + 1), min(start + WIDEST, n)
                costly_row(simd, metric, &panels[0, 0, 0], d, i, start, stop, &argument[0], row)
                set_values(
                    out.data, out.narrow, out.offsets[i - top] + j, row + j - start, stop - j)
                start = stop
