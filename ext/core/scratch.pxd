# Scratch space that Python owns, so that an interruption leaks nothing.

from cpython.bytearray cimport PyByteArray_AsString, PyByteArray_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t, uintptr_t
from libc.string cimport memset


cdef inline void *next_cache_line(void *address) noexcept nogil:
    return <void *>((<uintptr_t>address + 63) & ~<uintptr_t>63)


cdef inline void *scratch(list owner, int64_t count, int64_t size) except NULL:
    """Room for `count` items, not cleared, that starts a cache line and lasts as `owner` does."""
    if count * size < 1 << 22:  # NumPy is slower to call, but asks for huge pages from there on
        small = PyByteArray_FromStringAndSize(NULL, count * size + 64)
        owner.append(small)
        return next_cache_line(PyByteArray_AsString(small))
    import numpy

    cdef uint8_t[::1] raw = numpy.empty(count * size + 64, "u1")
    owner.append(raw.base)
    return next_cache_line(&raw[0])


cdef inline void *zeros(list owner, int64_t count, int64_t size) except NULL:
    return memset(scratch(owner, count, size), 0, count * size)


cdef inline int64_t *integers(list owner, int64_t count, int64_t value) except NULL:
    cdef int64_t *array = <int64_t *>scratch(owner, count, sizeof(int64_t))
    for i in range(count):
        array[i] = value
    return array


cdef inline double *reals(list owner, int64_t count, double value) except NULL:
    cdef double *array = <double *>scratch(owner, count, sizeof(double))
    for i in range(count):
        array[i] = value
    return array
