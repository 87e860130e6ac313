"""Passes over the rows and columns of a table. They read Python's strings, and so hold the GIL."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memset

from core.tokens.code_points cimport length_of, read_codes

cdef extern from "Python.h":
    Py_UCS4 PyUnicode_ReadChar(object text, Py_ssize_t index) except? -1
    void PyObject_GC_UnTrack(void *container)

cdef enum:
    LONGEST_READ = 4096  # characters: `str.split` sees to a longer text


cdef inline bint is_rare_space(int32_t code) noexcept nogil:
    """White space beyond ASCII, as `str.split` knows it. No branches, so that it is vectorised."""
    return (
        (code == 0x85) | (code == 0xA0) | (code == 0x1680) | (code >= 0x2000) & (code <= 0x200A)
        | (code == 0x2028) | (code == 0x2029) | (code == 0x202F) | (code == 0x205F)
        | (code == 0x3000)
    )


cdef inline bint is_filled(cell) except -1:
    if length_of(cell) == 0:
        return False
    cdef int32_t first = PyUnicode_ReadChar(cell, 0)
    return (first > 0x20 and not is_rare_space(first)) or not cell.isspace()


def extent(row):
    """The number of cells up to the last that holds something."""
    cdef Py_ssize_t size = len(row)
    while size and not is_filled(row[size - 1]):
        size -= 1
    return size


def is_blank(row):
    for cell in row:
        if is_filled(cell):
            return False
    return True


def places_of_blanks_or(list cells, tuple others):
    """Those of the cells that are blank, or are among `others`."""
    cdef Py_ssize_t place
    cdef uint64_t lengths = 0  # a bit for that of each of the others
    cdef bint is_found = False
    cdef list places = []
    for other in others:
        lengths |= 1ULL << (length_of(other) & 63)
    above = None
    for place, cell in enumerate(cells):
        if cell is not above:
            above, is_found = cell, not is_filled(cell)
            is_found |= lengths >> (length_of(cell) & 63) & 1 and cell in others
        if is_found:
            places.append(place)
    return places


def distinct(list cells):
    """`dict.fromkeys(cells)`, sooner where equal cells are the same object."""
    cdef uintptr_t[256] seen
    cdef uintptr_t address
    cdef dict found = {}
    memset(seen, 0, sizeof(seen))
    for cell in cells:
        address = <uintptr_t><void *>cell
        if seen[address >> 4 & 255] != address:
            seen[address >> 4 & 255], found[cell] = address, None
    return found


def runs_of(list cells):
    """Each run of equal cells, as the cell and how many there are."""
    cdef Py_ssize_t stop, start = 0, size = len(cells)
    cdef list runs = []
    while start < size:
        cell, stop = cells[start], start + 1
        while stop < size and (cells[stop] is cell or cells[stop] == cell):
            stop += 1
        runs.append((cell, stop - start))
        start = stop
    return runs


cdef bint may_have_odd_spaces(const int32_t *codes, Py_ssize_t length) noexcept nogil:
    """`codes` has one more after the last, which is a space."""
    cdef int32_t odd = codes[0] == 0x20, bits = 0
    cdef Py_ssize_t i
    for i in range(length):
        odd |= (codes[i] < 0x20) | (codes[i] == 0x20) & (codes[i + 1] == 0x20)
        odd |= (codes[i] == 0x85) | (codes[i] == 0xA0)
        bits |= codes[i]
    if bits > 0xFFF:
        for i in range(length):
            odd |= is_rare_space(codes[i])
    return odd


cdef object collapsed(text):
    cdef int32_t codes[LONGEST_READ + 1]
    cdef Py_ssize_t length = length_of(text)
    if length <= LONGEST_READ:
        read_codes(text, <uint32_t *>codes, length)
        codes[length] = 0x20
        if not may_have_odd_spaces(codes, length):
            return text
    words = " ".join(text.split())
    return text if words == text else words


def collapse_spaces(list texts):
    """Each text stripped, with one space for each run of white space."""
    return [collapsed(text) for text in texts]


def usable_segments(list sources, list targets=None):
    """The collapsed texts, or pairs of them, without any that has an empty side; and their places.

    The places are those of the units that were left out.
    """
    cdef Py_ssize_t place
    cdef list segments = [], left_out = []
    if targets is not None and len(targets) != len(sources):
        raise ValueError("the sides differ in length")
    for place in range(len(sources)):
        if place % 256 == 0:
            PyErr_CheckSignals()
        source = collapsed(sources[place])
        target = source if targets is None else collapsed(targets[place])
        if not (length_of(source) and length_of(target)):
            left_out.append(place)
        elif targets is None:
            segments.append(source)
        else:
            pair = source, target
            PyObject_GC_UnTrack(<void *>pair)  # as the collector would, at greater cost
            segments.append(pair)
    return segments, left_out
