# Cells as strings. One that was seen a moment ago is the same object, so a label or a domain's name
# is made and stored once.

from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from core.scratch cimport zeros

cdef enum:
    SLOT_BITS = 10


cdef struct Recent:
    const char *text
    Py_ssize_t size
    PyObject *cell  # borrowed


cdef inline Recent *no_recent_cells(list owner) except NULL:
    return <Recent *>zeros(owner, 1 << SLOT_BITS, sizeof(Recent))


cdef inline Recent *slot_for(Recent *recent, const char *text, Py_ssize_t size) noexcept nogil:
    """Whoever fills it must keep the text and the cell for as long as `recent` is used."""
    cdef uint64_t head = 0, tail = 0, mixer = 0x9E3779B97F4A7C15ULL
    cdef Py_ssize_t i
    if size >= 8:
        memcpy(&head, text, 8)
        memcpy(&tail, text + size - 8, 8)
    else:
        for i in range(size):
            head = head << 8 | <uint8_t>text[i]
    return recent + (((head * mixer ^ tail) + size) * mixer >> (64 - SLOT_BITS))


cdef inline bint holds(const Recent *slot, const char *text, Py_ssize_t size) noexcept nogil:
    return slot.cell != NULL and slot.size == size and not memcmp(slot.text, text, size)
