from libc.stdint cimport int64_t

from core.simd cimport Simd


cdef extern from "vectors/pairwise/least_loops.h" nogil:
    double least_of "tf_least_of"(
        Simd simd, const double *row, int64_t start, int64_t stop) noexcept
    int64_t first_least "tf_first_least"(
        Simd simd, const double *row, int64_t start, int64_t stop) noexcept
    int64_t first_equal "tf_first_equal"(
        Simd simd, const double *row, int64_t start, int64_t stop, double value) noexcept
