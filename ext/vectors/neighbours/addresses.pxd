# Where contiguous arrays start, or NULL for None. Valid for as long as the caller holds them.

from libc.stdint cimport int32_t, int64_t


cdef inline double *doubles_at(const double[::1] array) noexcept:
    return NULL if array is None or array.shape[0] == 0 else <double *>&array[0]


cdef inline float *floats_at(const float[::1] array) noexcept:
    return NULL if array is None or array.shape[0] == 0 else <float *>&array[0]


cdef inline int32_t *int32s_at(const int32_t[::1] array) noexcept:
    return NULL if array is None or array.shape[0] == 0 else <int32_t *>&array[0]


cdef inline int64_t *int64s_at(const int64_t[::1] array) noexcept:
    return NULL if array is None or array.shape[0] == 0 else <int64_t *>&array[0]
