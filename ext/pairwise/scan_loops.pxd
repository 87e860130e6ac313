from libc.stdint cimport int64_t

from common.simd cimport Simd


cdef extern from "pairwise/scan_loops.h" nogil:
    int64_t first_least "tf_first_least"(
        Simd simd, const double *row, int64_t start, int64_t stop) noexcept
    int64_t survey "tf_survey"(
        Simd simd, const void *row, bint narrow, int64_t start, int64_t stop, double limit,
        int64_t *below, int64_t *n_below) noexcept
