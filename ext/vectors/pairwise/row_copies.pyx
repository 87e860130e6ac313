"""Finds equal rows: a hash of each proposes, and a comparison of the rows decides."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp, memcpy

from core.simd cimport prefetch
from core.sparse_rows cimport SparseRows, view_rows
from core.stored cimport kind_of, start_of, stored_value

cdef enum:
    AHEAD = 16  # rows between the request for a slot and its use

ctypedef struct Rows:
    const void *values
    int kind
    int64_t width  # of dense rows
    const int64_t *starts  # of sparse rows, or NULL
    const int64_t *indices


cdef Rows view_either(X) except *:
    """A contiguous array, or a `SparseRows`."""
    cdef SparseRows sparse
    if not isinstance(X, tuple):
        return Rows(start_of(X), kind_of(X), X.shape[1], NULL, NULL)
    sparse = view_rows(X)
    return Rows(sparse.values, 0, 0, sparse.starts, sparse.indices)


cdef inline int64_t row_start(const Rows *rows, int64_t i) noexcept nogil:
    return rows.starts[i] if rows.starts else i * rows.width


cdef inline double _value(const Rows *rows, int64_t at) noexcept nogil:
    return stored_value(rows.values, rows.kind, at)


cdef inline uint64_t mixed(uint64_t bits) noexcept nogil:
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15ULL
    return (bits ^ bits >> 29) * 0xD6E8FEB86659FD93ULL


cdef inline uint64_t entry_hash(int64_t column, double value) noexcept nogil:
    """A row's hash is the sum of these, so that none waits for the one before."""
    cdef uint64_t bits
    value += 0.0  # turns -0.0 into 0.0
    memcpy(&bits, &value, 8)
    return mixed(bits + <uint64_t>column * 0xC2B2AE3D27D4EB4FULL)


def hash_rows(X, int64_t start, int64_t stop, uint64_t[::1] hashes):
    cdef Rows rows = view_either(X)
    cdef int64_t i, at, first
    cdef uint64_t total
    with nogil:
        for i in range(start, stop):
            total, first = 0, row_start(&rows, i)
            for at in range(first, row_start(&rows, i + 1)):
                total += entry_hash(
                    rows.indices[at] if rows.starts else at - first, _value(&rows, at))
            hashes[i] = mixed(total)


cdef inline bint equal(const Rows *rows, int64_t i, int64_t j) noexcept nogil:
    cdef int64_t k, a = row_start(rows, i), b = row_start(rows, j)
    cdef int64_t count = row_start(rows, i + 1) - a
    if count != row_start(rows, j + 1) - b:
        return False
    for k in range(count):
        if _value(rows, a + k) != _value(rows, b + k):
            return False
    return not rows.starts or memcmp(rows.indices + a, rows.indices + b, 8 * count) == 0


def match_rows(
    X, int64_t start, int64_t stop, const uint64_t[::1] hashes, uint64_t[::1] slots,
    int64_t[::1] firsts,
):
    """Takes the rows in order. `slots` starts as zeros: a power of two, more than the rows.

    A slot holds 1 + a row's number under the mask, and the rest of its hash above it.
    """
    cdef Rows rows = view_either(X)
    cdef int64_t i
    cdef uint64_t at, tag, mask = slots.shape[0] - 1
    with nogil:
        for i in range(start, stop):
            if i + AHEAD < stop:
                prefetch(&slots[hashes[i + AHEAD] >> 16 & mask])
            at, tag = hashes[i] >> 16 & mask, (hashes[i] << 48 | hashes[i] >> 16) & ~mask
            while slots[at] and not (
                slots[at] & ~mask == tag and equal(&rows, i, (slots[at] & mask) - 1)
            ):
                at = (at + 1) & mask
            if not slots[at]:
                slots[at] = tag | <uint64_t>(i + 1)
            firsts[i] = (slots[at] & mask) - 1
