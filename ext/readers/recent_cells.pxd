# Cells as strings. One that was seen a moment ago is the same object, so a label or a domain's name
# is made and stored once.

from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from core.scratch cimport zeros

cdef enum:
    SLOT_BITS = 10
    LONGEST_NAME = 64  # bytes


cdef struct Recent:
    const char *text
    Py_ssize_t size
    PyObject *cell  # borrowed


cdef inline Recent *no_recent_cells(list owner) except NULL:
    return <Recent *>zeros(owner, 1 << SLOT_BITS, sizeof(Recent))


cdef inline object cell_at(Recent *recent, const char *text, Py_ssize_t size):
    """The caller must keep the text and each result for as long as it uses `recent`."""
    if size > LONGEST_NAME:
        return PyUnicode_DecodeUTF8(text, size, "surrogateescape")
    cdef uint64_t head = 0, tail = 0, mixer = 0x9E3779B97F4A7C15ULL
    cdef Py_ssize_t i
    if size >= 8:
        memcpy(&head, text, 8)
        memcpy(&tail, text + size - 8, 8)
    else:
        for i in range(size):
            head = head << 8 | <uint8_t>text[i]
    recent += ((head * mixer ^ tail) + size) * mixer >> (64 - SLOT_BITS)
    if recent.cell and recent.size == size and not memcmp(recent.text, text, size):
        return <object>recent.cell
    cell = PyUnicode_DecodeUTF8(text, size, "surrogateescape")
    recent.text, recent.size, recent.cell = text, size, <PyObject *>cell
    return cell
