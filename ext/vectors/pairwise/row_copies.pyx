"""Finds equal rows: a hash of each proposes, and a comparison of the rows decides."""

from cython cimport floating
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from core.simd cimport prefetch
from core.sparse_rows cimport SparseRows, view_rows

cdef enum:
    AHEAD = 16  # rows between the request for a slot and its use

ctypedef bint (*Equal)(const void *rows, int64_t i, int64_t j) noexcept nogil

ctypedef struct DenseRows:
    const void *values
    int64_t width


cdef inline uint64_t mixed(uint64_t bits) noexcept nogil:
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15ULL
    return (bits ^ bits >> 29) * 0xD6E8FEB86659FD93ULL


cdef inline uint64_t entry_hash(int64_t column, double value) noexcept nogil:
    """A row's hash is the sum of these, so that none waits for the one before."""
    cdef uint64_t bits
    value += 0.0  # turns -0.0 into 0.0
    memcpy(&bits, &value, 8)
    return mixed(bits + <uint64_t>column * 0xC2B2AE3D27D4EB4FULL)


def hash_dense(const floating[:, ::1] X, int64_t start, int64_t stop, uint64_t[::1] hashes):
    cdef int64_t i, f
    cdef uint64_t total
    with nogil:
        for i in range(start, stop):
            total = 0
            for f in range(X.shape[1]):
                total += entry_hash(f, X[i, f])
            hashes[i] = mixed(total)


def hash_sparse(X, int64_t start, int64_t stop, uint64_t[::1] hashes):
    cdef SparseRows rows = view_rows(X)
    cdef int64_t i, at
    cdef uint64_t total
    with nogil:
        for i in range(start, stop):
            total = 0
            for at in range(rows.starts[i], rows.starts[i + 1]):
                total += entry_hash(rows.indices[at], rows.values[at])
            hashes[i] = mixed(total)


cdef inline bint equal_values(const floating *x, const floating *y, int64_t count) noexcept nogil:
    cdef int64_t f
    for f in range(count):
        if x[f] != y[f]:
            return False
    return True


cdef bint equal_singles(const void *context, int64_t i, int64_t j) noexcept nogil:
    cdef const float *values = <const float *>(<const DenseRows *>context).values
    cdef int64_t width = (<const DenseRows *>context).width
    return equal_values(values + i * width, values + j * width, width)


cdef bint equal_doubles(const void *context, int64_t i, int64_t j) noexcept nogil:
    cdef const double *values = <const double *>(<const DenseRows *>context).values
    cdef int64_t width = (<const DenseRows *>context).width
    return equal_values(values + i * width, values + j * width, width)


cdef bint equal_sparse(const void *context, int64_t i, int64_t j) noexcept nogil:
    cdef const SparseRows *rows = <const SparseRows *>context
    cdef int64_t k, a = rows.starts[i], b = rows.starts[j], count = rows.starts[i + 1] - a
    if count != rows.starts[j + 1] - b:
        return False
    for k in range(count):
        if rows.indices[a + k] != rows.indices[b + k] or rows.values[a + k] != rows.values[b + k]:
            return False
    return True


cdef void look_up(
    const void *rows, Equal equal, int64_t start, int64_t stop, const uint64_t *hashes,
    uint64_t *slots, uint64_t mask, int64_t *firsts,
) noexcept nogil:
    """A slot holds 1 + a row's number under the mask, and the rest of its hash above it."""
    cdef int64_t i
    cdef uint64_t at, tag
    for i in range(start, stop):
        if i + AHEAD < stop:
            prefetch(slots + (hashes[i + AHEAD] >> 16 & mask))
        at, tag = hashes[i] >> 16 & mask, (hashes[i] << 48 | hashes[i] >> 16) & ~mask
        while slots[at] and not (
            slots[at] & ~mask == tag and equal(rows, i, (slots[at] & mask) - 1)
        ):
            at = (at + 1) & mask
        if not slots[at]:
            slots[at] = tag | <uint64_t>(i + 1)
        firsts[i] = (slots[at] & mask) - 1


def match_dense(
    const floating[:, ::1] X, int64_t start, int64_t stop, const uint64_t[::1] hashes,
    uint64_t[::1] slots, int64_t[::1] firsts,
):
    """Takes the rows in order. `slots` starts as zeros: a power of two, more than the rows."""
    cdef DenseRows rows = DenseRows(&X[0, 0], X.shape[1])
    cdef Equal equal = equal_doubles
    if floating is float:
        equal = equal_singles
    with nogil:
        look_up(&rows, equal, start, stop, &hashes[0], &slots[0], slots.shape[0] - 1, &firsts[0])


def match_sparse(
    X, int64_t start, int64_t stop, const uint64_t[::1] hashes, uint64_t[::1] slots,
    int64_t[::1] firsts,
):
    cdef SparseRows rows = view_rows(X)
    with nogil:
        look_up(
            &rows, equal_sparse, start, stop, &hashes[0], &slots[0], slots.shape[0] - 1, &firsts[0])
