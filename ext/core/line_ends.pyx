"""Finds the line feeds of a string. `str.split` and `str.count` read a character at a time."""

cdef extern from "Python.h":
    Py_ssize_t length_of "PyUnicode_GetLength"(object text) except -1
    object PyUnicode_Substring(object text, Py_ssize_t start, Py_ssize_t stop)
    Py_ssize_t PyUnicode_FindChar(
        object text, Py_UCS4 wanted, Py_ssize_t start, Py_ssize_t stop, int direction
    ) except -2


def ended_lines(text):
    """The lines that end in a line feed, without it."""
    cdef Py_ssize_t end, start = 0, length = length_of(text)
    cdef list lines = []
    while (end := PyUnicode_FindChar(text, 10, start, length, 1)) >= 0:
        lines.append(PyUnicode_Substring(text, start, end))
        start = end + 1
    return lines


def count_lines(text):
    """The number of line feeds."""
    cdef Py_ssize_t count = 0, end = -1, length = length_of(text)
    while (end := PyUnicode_FindChar(text, 10, end + 1, length, 1)) >= 0:
        count += 1
    return count
