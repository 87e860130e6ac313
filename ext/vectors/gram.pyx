"""AᵀA times a strip of columns, for a sparse A, in one pass and with no result for each row."""

from libc.stdint cimport int64_t

from core.simd cimport Simd, chosen_simd


cdef extern from "vectors/gram.h" nogil:
    const int GRAM_STRIP
    void add_row(
        Simd simd, const int64_t *columns, const float *values, Py_ssize_t n_values,
        const float *basis, float *image,
    ) noexcept

STRIP = GRAM_STRIP


def add_gram_product(
    const int64_t[::1] starts, const int64_t[::1] columns, const float[::1] values,
    const float[:, ::1] basis, float[:, ::1] image,
):
    """Adds the share of the rows that `starts` bounds. `basis` and `image` are STRIP wide."""
    cdef Py_ssize_t row
    cdef Simd simd = chosen_simd()
    with nogil:
        for row in range(starts.shape[0] - 1):
            if starts[row + 1] > starts[row]:
                add_row(
                    simd, &columns[starts[row]], &values[starts[row]],
                    starts[row + 1] - starts[row], &basis[0, 0], &image[0, 0],
                )
