from libc.stdint cimport int64_t

from core.simd cimport Simd

cdef extern from "vectors/pairwise/gap_loops.h" nogil:
    ctypedef struct Centre "tf_centre":
        const void *row
        double scale
        double *shift

    double dense_gap "tf_centre_gap"(Simd simd, int kind, Centre a, Centre b, int64_t d) noexcept
    void point_gaps "tf_point_gaps"(
        Simd simd, int kind, bint products, const Centre *own, const Centre *others,
        int64_t count, int64_t d, double *out, int64_t stride) noexcept
    double row_product "tf_row_product"(
        Simd simd, int kind, Centre a, Centre b, int64_t d) noexcept
    void place_centre "tf_place_centre"(
        Simd simd, int kind, Centre centre, const double *origin, int64_t d,
        double *out) noexcept
    void move_centre "tf_move_centre"(
        Simd simd, int kind, Centre a, Centre b, int64_t d, double share, double *out) noexcept
    void finish_products "tf_finish_products"(
        Simd simd, bint narrow, Centre own, double square, const Centre *others,
        const double *squares, int64_t count, int64_t d, bint root, double *row) noexcept
