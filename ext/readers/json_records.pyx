"""Cuts JSON records into columns, if all are flat and have the same keys in the same order."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t
from libc.string cimport memchr, memcmp, strchr

from readers.recent_cells cimport Recent, holds, no_recent_cells, slot_for

from json.decoder import scanstring


cdef struct Cursor:
    const char *text
    Py_ssize_t at, end, line


cdef inline char peek(Cursor *c) noexcept nogil:
    """The next character that is not white space, or 0 at the end."""
    while c.at < c.end and c.text[c.at] in b" \t\r\n":
        c.line += c.text[c.at] == c"\n"
        c.at += 1
    return c.text[c.at] if c.at < c.end else 0


cdef inline bint take(Cursor *c, char wanted) noexcept nogil:
    cdef bint is_there = peek(c) == wanted
    c.at += is_there
    return is_there


cdef inline bint pass_token(Cursor *c) noexcept nogil:
    """Passes a string on one line, or a word or number. Returns whether there was one."""
    cdef Py_ssize_t before, start = c.at
    cdef const char *found
    if c.at < c.end and c.text[c.at] == c'"':
        while True:
            found = <const char *>memchr(c.text + c.at + 1, c'"', c.end - c.at - 1)
            if not found:
                return False
            c.at = before = found - c.text
            while c.text[before - 1] == c"\\":
                before -= 1
            if (c.at - before) % 2 == 0:  # else the quote is escaped
                c.at += 1
                return not memchr(c.text + start, c"\n", c.at - start)
    while c.at < c.end and not strchr(b' \t\r\n,:"{}[]', c.text[c.at]):
        c.at += 1
    return c.at > start


cdef inline bint is_small_whole(const char *token, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        if <uint8_t>(token[i] - c"0") > 9:
            return False
    return size < 16 and (size == 1 or token[0] != c"0")


cdef object as_cell(const char *token, Py_ssize_t size, cell_of):
    if token[0] == c'"' and not memchr(token, c"\\", size):
        return PyUnicode_DecodeUTF8(token + 1, size - 2, NULL)
    if token[0] == c'"':
        return scanstring(PyUnicode_DecodeUTF8(token, size, NULL), 1, False)[0]
    if is_small_whole(token, size):
        return PyUnicode_DecodeUTF8(token, size, NULL)
    return cell_of(token[:size])


def even_records(bytes data, Py_ssize_t at, Py_ssize_t end, Py_ssize_t longest, cell_of):
    """The keys, columns and lines of the records in `data[at:end]`, or None for anything else.

    `cell_of` reads a token that is neither a string nor a small whole number. None may have
    over `longest` bytes. Making strings is most of the work, so this holds the GIL.
    """
    cdef Cursor c = Cursor(data, at, end, 1 + data.count(b"\n", 0, at))
    cdef Py_ssize_t column, start, size
    cdef list keys = [], spellings = [], columns = [], lines = [], owned = []
    cdef Recent *recent = no_recent_cells(owned)
    cdef Recent *slot
    cdef bytes spelling
    while take(&c, c"{"):
        if len(lines) % 256 == 0:
            PyErr_CheckSignals()
        lines.append(c.line)
        column = 0
        while column == 0 or take(&c, c","):
            if peek(&c) != c'"':
                return None
            start = c.at
            if len(lines) == 1:
                if not pass_token(&c) or (size := c.at - start) > longest:
                    return None
                spellings.append(c.text[start:c.at])
                keys.append(as_cell(c.text + start, size, cell_of))
                columns.append([])
            if column == len(keys):
                return None
            spelling = spellings[column]
            c.at = start + len(spelling)
            if c.at > c.end or memcmp(<const char *>spelling, c.text + start, c.at - start):
                return None
            if not take(&c, c":") or not peek(&c):
                return None
            start = c.at
            if not pass_token(&c) or (size := c.at - start) > longest:
                return None
            slot = slot_for(recent, c.text + start, size)
            if not holds(slot, c.text + start, size):
                cell = as_cell(c.text + start, size, cell_of)
                slot[0] = Recent(c.text + start, size, <PyObject *>cell)
            (<list>columns[column]).append(<object>slot.cell)
            column += 1
        if column < len(keys) or not take(&c, c"}"):
            return None
        take(&c, c",")
    peek(&c)
    return (keys, columns, lines) if c.at == end else None
