from libc.stdint cimport int32_t, int64_t

from core.simd cimport Simd


cdef extern from "vectors/linkage/row_loops.h" nogil:
    enum:
        TF_SINGLE, TF_COMPLETE, TF_AVERAGE, TF_WEIGHTED, TF_WARD, TF_CENTROID, TF_MEDIAN

    int64_t list_below "tf_list_below"(
        Simd simd, const double *row, const double *bounds, int64_t stop, int32_t *places) noexcept
    int64_t count_below "tf_count_below"(
        Simd simd, const int64_t *keys, int64_t n, int64_t key) noexcept
    double lower_to "tf_lower_to"(
        Simd simd, double *bounds, const double *row, const double *sizes, int64_t n) noexcept
    bint all_distances "tf_all_distances"(Simd simd, const double *values, int64_t n) noexcept
    void mirror_upper "tf_mirror_upper"(
        Simd simd, double *square, int64_t n, int64_t stride) noexcept
    void fill_far "tf_fill_far"(Simd simd, double *row, int64_t n) noexcept
    void copy_living "tf_copy_living"(
        Simd simd, double *to, const void *source, bint narrow, const double *sizes,
        int64_t start, int64_t stop) noexcept
    void join_rows "tf_join_rows"(
        Simd simd, int method, const double *x, double *y, const double *sizes, int64_t n,
        double nx, double ny, double gap, bint narrow) noexcept
    void weigh_for_ward "tf_weigh_for_ward"(
        Simd simd, double *row, const double *sizes, double size, int64_t start,
        int64_t stop) noexcept


cdef inline int method_named(name) except -1:
    return {
        "single": TF_SINGLE, "complete": TF_COMPLETE, "average": TF_AVERAGE, "ward": TF_WARD,
        "weighted": TF_WEIGHTED, "centroid": TF_CENTROID, "median": TF_MEDIAN,
    }[name]
