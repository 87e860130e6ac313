# A matrix of distances as the kernels see it.

from libc.stdint cimport int64_t, uint8_t


cdef extern from "core/lanes.h" nogil:
    double value_at "tf_value"(const void *data, bint narrow, int64_t at) noexcept
    void set_value "tf_set_value"(void *data, bint narrow, int64_t at, double value) noexcept
    void set_values "tf_set_values"(void *, bint, int64_t at, const double *, int64_t n) noexcept
    const void *address_of "tf_address"(const void *data, bint narrow, int64_t at) noexcept


# Entry (i, j) is data[offsets[i] + j], which covers square and condensed layouts alike.
ctypedef struct Matrix:
    void *data
    const int64_t *offsets
    bint narrow  # float32


cdef inline void *first_value(const uint8_t[::1] raw) noexcept:
    return <void *>&raw[0]


cdef inline Matrix view_matrix(values, const int64_t[::1] offsets) except *:
    """Valid for as long as the caller holds both arrays."""
    return Matrix(first_value(values.view("u1")), &offsets[0], values.itemsize == 4)
