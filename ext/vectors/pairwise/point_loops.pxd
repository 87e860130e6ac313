from libc.stdint cimport int64_t

from core.simd cimport Simd


cdef extern from "vectors/pairwise/point_loops.h" nogil:
    enum:
        TF_EUCLIDEAN, TF_SQEUCLIDEAN, TF_CITYBLOCK, TF_CHEBYSHEV, TF_COSINE
        TF_EXPANDED, TF_EXPANDED32, TF_CANBERRA, TF_BRAYCURTIS, TF_UNEQUAL
        TF_WEIGHED, TF_STANDARDISED
        TF_HAMMING, TF_JACCARD, TF_DICE, TF_ROGERSTANIMOTO, TF_RUSSELLRAO, TF_SOKALSNEATH, TF_YULE

    double *point_at "tf_point"(const double *panels, int64_t d, int64_t i) noexcept
    void point_row "tf_point_row"(
        Simd simd, int metric, const double *panels, int64_t d, int64_t i, int64_t start,
        int64_t stop, double *out) noexcept
    void point_rows "tf_point_rows"(
        Simd simd, int metric, const double *panels, int64_t d, int64_t i, int64_t start,
        int64_t stop, double *out, int64_t out_stride) noexcept


cdef inline int metric_named(name) except -1:
    return {
        "euclidean": TF_EUCLIDEAN, "sqeuclidean": TF_SQEUCLIDEAN, "cityblock": TF_CITYBLOCK,
        "chebyshev": TF_CHEBYSHEV, "cosine": TF_COSINE, "expanded": TF_EXPANDED,
        "expanded32": TF_EXPANDED32, "correlation": TF_COSINE, "canberra": TF_CANBERRA,
        "braycurtis": TF_BRAYCURTIS, "unequal": TF_UNEQUAL, "hamming": TF_HAMMING,
        "jaccard": TF_JACCARD, "dice": TF_DICE, "rogerstanimoto": TF_ROGERSTANIMOTO,
        "russellrao": TF_RUSSELLRAO, "sokalsneath": TF_SOKALSNEATH, "yule": TF_YULE,
        "weighted": TF_WEIGHED, "standardised": TF_STANDARDISED,
    }[name]
