"""Cuts UTF-8 text into the cells of a table, and finds white space that needs collapsing."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcmp

from core.scratch cimport scratch


cdef Py_ssize_t find_ends(
    const uint8_t *text, Py_ssize_t size, uint8_t delimiter, Py_ssize_t width, Py_ssize_t longest,
    int64_t *ends,
) noexcept nogil:
    """Where each cell ends. Returns the number of rows, or -1 if one is uneven or too long."""
    cdef Py_ssize_t column, at = 0, n_rows = 0, line_end
    cdef const uint8_t *found
    while at < size:
        found = <const uint8_t *>memchr(text + at, c"\n", size - at)
        line_end = found - text if found else size
        if line_end - at > longest or line_end == at:
            return -1
        for column in range(width):
            found = <const uint8_t *>memchr(text + at, delimiter, line_end - at)
            if (found == NULL) != (column == width - 1):
                return -1
            ends[n_rows * width + column] = at = found - text if found else line_end
            at += 1
        n_rows += 1
    return n_rows


def add_even_rows(const uint8_t[::1] text, uint8_t delimiter, Py_ssize_t longest, list columns):
    """Appends the cells of whole lines to `columns`, and returns the number of lines.

    If a line is empty, has over `longest` bytes, or has another width, it adds none and returns -1.
    A cell that equals the one above it is the same object, so a domain's name is stored once.
    """
    cdef Py_ssize_t row, n_rows, column, start, length, above = 0, length_above
    cdef Py_ssize_t size = text.shape[0], width = len(columns)
    cdef list cells, owned = []
    cdef int64_t *ends = <int64_t *>scratch(owned, size + width + 1, sizeof(int64_t))
    cdef const char *chars = <const char *>&text[0]
    with nogil:
        n_rows = find_ends(&text[0], size, delimiter, width, longest, ends + 1)
    ends[0], cell = -1, None
    for column in range(width):
        cells, length_above = columns[column], -1
        for row in range(n_rows):
            start = ends[row * width + column] + 1
            length = ends[row * width + column + 1] - start
            if length != length_above or memcmp(chars + start, chars + above, length):
                cell = PyUnicode_DecodeUTF8(chars + start, length, NULL)
            cells.append(cell)
            above, length_above = start, length
    return n_rows


def even_quoted_rows(
    bytes data, Py_ssize_t at, Py_ssize_t line, char delimiter, Py_ssize_t width,
    Py_ssize_t longest,
):
    """The columns and each row's line, as a strict `csv.reader` that skips spaces would find them.

    None if a row has another width, a cell has over `longest` bytes, or anything else is amiss.
    Making strings is most of the work, so this holds the GIL.
    """
    cdef const char *text = data  # which ends in a zero
    cdef Py_ssize_t column, start, stop, size = len(data)
    cdef bint doubled
    cdef list columns = [[] for _ in range(width)], lines = []
    while at < size:
        PyErr_CheckSignals()
        if text[at] == c"\n":
            at, line = at + 1, line + 1
            continue
        lines.append(line)
        for column in range(width):
            while text[at] == c" ":
                at += 1
            start, doubled = at, False
            if text[at] == c'"':
                start = at = at + 1
                while at < size and (text[at] != c'"' or text[at + 1] == c'"'):
                    doubled |= text[at] == c'"'
                    line += text[at] == c"\n"
                    at += 1 + (text[at] == c'"')
                stop, at = at, at + 1
            else:
                while text[at] != delimiter and text[at] not in b"\n\r\0":
                    at += 1
                stop = at
            if at > size or stop - start > longest:
                return None
            if text[at] != delimiter if column < width - 1 else at < size and text[at] != c"\n":
                return None
            cell = PyUnicode_DecodeUTF8(text + start, stop - start, "surrogateescape")
            (<list>columns[column]).append(cell.replace('""', '"') if doubled else cell)
            at += 1
        line += 1
    return columns, lines


def has_odd_spaces(const uint8_t[::1] text):
    """Whether UTF-8 text that ends in a space may hold two together, or other white space."""
    cdef Py_ssize_t i, size = text.shape[0]
    cdef const uint8_t *at = &text[0]
    cdef uint8_t a, b, c, odd = size > 1 and at[size - 2] <= c" "
    with nogil:
        for i in range(size - 2):  # no branches, so that it is vectorised
            a, b, c = at[i], at[i + 1], at[i + 2]
            odd |= (a < 0x20) | (a == 0x20) & (b == 0x20)
            odd |= (a == 0xC2) & ((b == 0x85) | (b == 0xA0))
            odd |= (a == 0xE2) & (b == 0x80) & ((c <= 0x8A) | (c >= 0xA8) & (c <= 0xAF))
            odd |= (a == 0xE2) & (b == 0x81) & (c == 0x9F)
            odd |= ((a == 0xE1) & (b == 0x9A) | (a == 0xE3) & (b == 0x80)) & (c == 0x80)
    return odd != 0
