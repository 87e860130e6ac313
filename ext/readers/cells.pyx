"""Cuts UTF-8 text into the cells of a table. Making strings is most of it, so it holds the GIL."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memchr

from core.scratch cimport scratch
from readers.recent_cells cimport Recent, holds, no_recent_cells, slot_for

cdef enum:
    LONGEST_NAME = 64  # bytes: a longer cell is seldom repeated


cdef inline const char *next_of(char wanted, const char *at, const char *end) noexcept nogil:
    """Or `end`."""
    cdef const char *found = <const char *>memchr(at, wanted, end - at) if at < end else NULL
    return found if found else end


cdef inline object cell_at(Recent *recent, const char *text, Py_ssize_t size):
    if size > LONGEST_NAME:
        return PyUnicode_DecodeUTF8(text, size, "surrogateescape")
    cdef Recent *slot = slot_for(recent, text, size)
    if holds(slot, text, size):
        return <object>slot.cell
    cell = PyUnicode_DecodeUTF8(text, size, "surrogateescape")
    slot[0] = Recent(text, size, <PyObject *>cell)
    return cell


def add_even_rows(
    bytes data, Py_ssize_t start, unsigned char delimiter, Py_ssize_t longest, list columns
):
    """Appends the cells of lines to `columns`. Returns how many lines, and where the next starts.

    It stops at a line that is empty, has over `longest` bytes, or has another width.
    """
    cdef Py_ssize_t column, n_rows = 0, width = len(columns)
    cdef const char *text = data
    cdef const char *at = text + start
    cdef const char *end = text + len(data)
    cdef const char *line_end
    cdef list owned = []
    cdef Recent *recent = no_recent_cells(owned)
    cdef const char **starts = <const char **>scratch(owned, width + 1, sizeof(char *))
    while at < end:
        if n_rows % 256 == 0:
            PyErr_CheckSignals()
        starts[0], line_end, column = at, next_of(c"\n", at, end), 0
        while column < width and starts[column] <= line_end:
            starts[column + 1] = next_of(<char>delimiter, starts[column], line_end) + 1
            column += 1
        if column < width or starts[width] <= line_end or not 0 < line_end - at <= longest:
            break
        for column in range(width):
            cell = cell_at(recent, starts[column], starts[column + 1] - starts[column] - 1)
            (<list>columns[column]).append(cell)
        at, n_rows = line_end + 1, n_rows + 1
    return n_rows, at - text


def even_quoted_rows(
    bytes data, Py_ssize_t offset, Py_ssize_t first_line, char delimiter, Py_ssize_t width,
    Py_ssize_t longest,
):
    """The columns and each row's line, as a strict `csv.reader` that skips spaces would find them.

    None if a row has another width, a cell has over `longest` bytes, or anything else is amiss.
    """
    cdef const char *text = data  # which ends in a zero
    cdef const char *at = text + offset
    cdef const char *end = text + len(data)
    cdef const char *start
    cdef const char *stop
    cdef const char *line_end
    cdef Py_ssize_t column, line = first_line, n_rows = 0
    cdef bint doubled
    cdef list columns = [[] for _ in range(width)], owned = []
    cdef list lines = None  # for as long as each row takes one line
    cdef Recent *recent = no_recent_cells(owned)
    if next_of(c"\r", at, end) < end or next_of(0, at, end) < end:
        return None
    while at < end:
        if line % 256 == 0:
            PyErr_CheckSignals()
        if (line_end := next_of(c"\n", at, end)) == at:
            at, line = at + 1, line + 1
            continue
        if lines is None and line != first_line + n_rows:
            lines = list(range(first_line, first_line + n_rows))
        if lines is not None:
            lines.append(line)
        for column in range(width):
            while at[0] == c" ":
                at += 1
            start, doubled = at, False
            if at[0] == c'"':
                start += 1
                while (stop := next_of(c'"', at + 1, end)) < end and stop[1] == c'"':
                    at, doubled = stop + 1, True
                if stop == end:
                    return None
                while line_end < stop:
                    line_end, line = next_of(c"\n", line_end + 1, end), line + 1
                at = stop + 1
            else:
                at = stop = next_of(delimiter, at, line_end)
            if stop - start > longest:
                return None
            if at[0] != delimiter if column < width - 1 else at != line_end:
                return None
            if doubled:
                cell = PyUnicode_DecodeUTF8(start, stop - start, "surrogateescape")
                cell = cell.replace('""', '"')
            else:
                cell = cell_at(recent, start, stop - start)
            (<list>columns[column]).append(cell)
            at += 1
        line, n_rows = line + 1, n_rows + 1
    return columns, range(first_line, first_line + n_rows) if lines is None else lines
