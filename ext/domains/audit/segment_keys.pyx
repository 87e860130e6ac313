"""Segments without their letter case and spacing."""

from cpython.bytearray cimport PyByteArray_AsString, PyByteArray_FromStringAndSize
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcmp

from core.tokens.code_points cimport length_of, read_codes, write_utf8
from core.tokens.entries cimport KIND_SHIFT, SPACE

import numpy as np

cdef enum:
    BETWEEN_SIDES = 0xFF  # which UTF-8 never has
    LONGEST_FOLD = 3  # characters that one can become


cdef inline uint32_t lower_ascii(uint32_t code) noexcept:
    return code + 32 * (code - <uint32_t>b"A" < 26)


cdef inline bint copy_if_tidy(uint32_t *codes, Py_ssize_t n, uint8_t *out) noexcept:
    """For ASCII, in a loop that vectorises. Tidy text has single spaces and no controls."""
    cdef Py_ssize_t i
    cdef uint32_t untidy = 0
    codes[n] = out[n] = b" "
    for i in range(n):
        out[i] = lower_ascii(codes[i])
        untidy |= (codes[i] < 32) | (codes[i] == 32) & (codes[i + 1] == 32)
    return not untidy


cdef Py_ssize_t write_words(text, const uint32_t *entries, uint32_t *codes, uint8_t *out) except -1:
    """Writes each word of `text.casefold().split()` before a space, and returns the size."""
    cdef Py_ssize_t i, size = 0, n = length_of(text)
    cdef uint32_t code, bits = 0
    cdef bint is_space, was_space = True
    read_codes(text, codes, n)
    for i in range(n):
        bits |= codes[i]
    if bits > 127:
        text = text.casefold()
        n = length_of(text)
        read_codes(text, codes, n)
    elif n and codes[0] > 32 and codes[n - 1] > 32 and copy_if_tidy(codes, n, out):
        return n + 1
    codes[n] = b" "
    for i in range(n + 1):
        is_space = entries[codes[i]] >> KIND_SHIFT == SPACE
        code = b" " if is_space else lower_ascii(codes[i])
        size += write_utf8(code, out + size) - (is_space & was_space)
        was_space = is_space
    return size


def keys_of(segments, const uint32_t[::1] entries):
    """Bytes for each, and whether it has a source with the same or nothing for a target.

    This needs the GIL throughout, since it is all Python's strings.
    """
    cdef list keys = []
    flags = np.zeros(len(segments), np.uint8)
    cdef uint8_t[::1] untranslated = flags
    cdef Py_ssize_t i, first, second, needed, room = 0
    cdef uint32_t *codes = NULL
    cdef uint8_t *out = NULL
    for i, segment in enumerate(segments):
        source, target = (segment, "") if type(segment) is str else segment
        needed = LONGEST_FOLD * (length_of(source) + length_of(target)) + 2
        if needed > room:
            room = 2 * needed
            owner = PyByteArray_FromStringAndSize(NULL, 8 * room)
            codes = <uint32_t *>PyByteArray_AsString(owner)
            out = <uint8_t *>(codes + room)
        first = write_words(source, &entries[0], codes, out)
        if source is segment:
            keys.append(PyBytes_FromStringAndSize(<char *>out, first))
        else:
            out[first] = BETWEEN_SIDES
            second = write_words(target, &entries[0], codes, out + first + 1)
            keys.append(PyBytes_FromStringAndSize(<char *>out, first + 1 + second))
            untranslated[i] = first and (
                not second or first == second and memcmp(out, out + first + 1, first) == 0)
        if i % 4096 == 0:
            PyErr_CheckSignals()
    return keys, flags.view(bool)
