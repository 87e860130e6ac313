# Rows of float64, float32, float16 or int8.

from libc.stdint cimport int64_t, uint8_t


cdef extern from "core/stored.h" nogil:
    double stored_value "tf_stored"(const void *data, int kind, int64_t at) noexcept
    const void *stored_at "tf_stored_at"(const void *data, int kind, int64_t at) noexcept


cdef inline int kind_of(array) except -1:
    return "dfeb".index(array.dtype.char)


cdef inline const void *start_of(array) except? NULL:
    """Of a contiguous array, or NULL if it is empty. Valid for as long as the caller holds it."""
    cdef const uint8_t[::1] raw = array.reshape(-1).view("u1")
    return &raw[0] if raw.shape[0] else NULL
