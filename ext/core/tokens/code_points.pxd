# Strings as code points, and code points as UTF-8.

from libc.stdint cimport uint8_t, uint32_t

cdef extern from "Python.h":
    Py_ssize_t length_of "PyUnicode_GetLength"(object text) except -1
    Py_UCS4 *PyUnicode_AsUCS4(object text, Py_UCS4 *out, Py_ssize_t room, int ends) except NULL


cdef inline int read_codes(text, uint32_t *out, Py_ssize_t length) except -1:
    PyUnicode_AsUCS4(text, <Py_UCS4 *>out, length, False)
    return 0


cdef inline int write_utf8(uint32_t code, uint8_t *out) noexcept nogil:
    """Returns how many bytes it took. A surrogate is written as any other code."""
    if code < 0x80:
        out[0] = code
        return 1
    if code < 0x800:
        out[0], out[1] = 0xC0 | code >> 6, 0x80 | code & 63
        return 2
    if code < 0x10000:
        out[0], out[1], out[2] = 0xE0 | code >> 12, 0x80 | code >> 6 & 63, 0x80 | code & 63
        return 3
    out[0], out[1] = 0xF0 | code >> 18, 0x80 | code >> 12 & 63
    out[2], out[3] = 0x80 | code >> 6 & 63, 0x80 | code & 63
    return 4
