"""Products of a sparse matrix A with dense ones, in single precision."""

from libc.stdint cimport int32_t, int64_t

from core.simd cimport Simd, chosen_simd


cdef extern from "vectors/gram.h" nogil:
    const int GRAM_STRIP
    void add_row(
        Simd simd, const int64_t *columns, const float *values, Py_ssize_t n_values,
        const float *basis, float *image,
    ) noexcept
    void add_multiple(Simd simd, float factor, const float *row, Py_ssize_t n, float *to) noexcept

ctypedef fused index:
    int32_t
    int64_t

STRIP = GRAM_STRIP


def add_product(
    const index[::1] starts, const index[::1] indices, const float[::1] values, bint by_column,
    const float[:, :] dense, float[:, ::1] out,
):
    """Adds A times `dense`, the items of whose rows are adjacent. A is CSR, or CSC `by_column`."""
    cdef Py_ssize_t line, at
    cdef Simd simd = chosen_simd()
    with nogil:
        for line in range(starts.shape[0] - 1):
            for at in range(starts[line], starts[line + 1]):
                add_multiple(
                    simd, values[at], &dense[line if by_column else indices[at], 0],
                    dense.shape[1], &out[indices[at] if by_column else line, 0],
                )


def add_gram_product(
    const int64_t[::1] starts, const int64_t[::1] columns, const float[::1] values,
    const float[:, ::1] basis, float[:, ::1] image,
):
    """Adds AᵀA times `basis`, in one pass over the rows of A that `starts` bounds.

    `basis` and `image` are STRIP wide.
    """
    cdef Py_ssize_t row
    cdef Simd simd = chosen_simd()
    with nogil:
        for row in range(starts.shape[0] - 1):
            if starts[row + 1] > starts[row]:
                add_row(
                    simd, &columns[starts[row]], &values[starts[row]],
                    starts[row + 1] - starts[row], &basis[0, 0], &image[0, 0],
                )
