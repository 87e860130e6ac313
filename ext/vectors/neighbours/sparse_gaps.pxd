# The squared distance between two sparse centres, with the same bits in either order.

from libc.stdint cimport int64_t

from core.sparse_rows cimport SparseRows

ctypedef struct SparseCentres:
    SparseRows rows  # the centre in slot i is row 2i, so that it can lie anywhere
    const double *shifts  # one for each entry, to add to its value
    const double *squares  # each centre's squared length
    double *spread  # by feature: the centre in the slot `spread_slot`, or zeros if that is -1
    int64_t spread_slot


cdef inline double sparse_gap(SparseCentres *centres, int64_t a, int64_t b) noexcept nogil:
    """From their product, unless that would cancel more than a digit."""
    cdef double both = centres.squares[a] + centres.squares[b], product
    if _size(centres, a) > 32 * _size(centres, b):
        product = _product_by_search(centres, b, a)
    elif _size(centres, b) > 32 * _size(centres, a):
        product = _product_by_search(centres, a, b)
    else:
        product = _product_by_spreading(centres, a, b)
    return both - 2 * product if 2 * product < 0.9 * both else _direct_gap(centres, a, b)


cdef inline int64_t _size(const SparseCentres *centres, int64_t slot) noexcept nogil:
    return centres.rows.starts[2 * slot + 1] - centres.rows.starts[2 * slot]


cdef inline double _entry(const SparseCentres *centres, int64_t at) noexcept nogil:
    return centres.rows.values[at] + centres.shifts[at]


cdef inline double _product_by_search(
    const SparseCentres *centres, int64_t small, int64_t large,
) noexcept nogil:
    cdef const int64_t *features = centres.rows.indices
    cdef int64_t at, found, length, half
    cdef double total = 0
    for at in range(centres.rows.starts[2 * small], centres.rows.starts[2 * small + 1]):
        found, length = centres.rows.starts[2 * large], _size(centres, large)
        while length > 1:
            half = length >> 1
            found += half if features[found + half] <= features[at] else 0
            length -= half
        if features[found] == features[at]:
            total += _entry(centres, at) * _entry(centres, found)
    return total


cdef inline double _product_by_spreading(
    SparseCentres *centres, int64_t a, int64_t b,
) noexcept nogil:
    """Quick if `a` is the same as last time."""
    cdef const int64_t *starts = centres.rows.starts
    cdef const int64_t *features = centres.rows.indices
    cdef int64_t at, last = centres.spread_slot
    cdef double total = 0
    if a != last:
        if last >= 0:
            for at in range(starts[2 * last], starts[2 * last + 1]):
                centres.spread[features[at]] = 0
        for at in range(starts[2 * a], starts[2 * a + 1]):
            centres.spread[features[at]] = _entry(centres, at)
        centres.spread_slot = a
    for at in range(starts[2 * b], starts[2 * b + 1]):
        total += centres.spread[features[at]] * _entry(centres, at)
    return total


cdef inline double _direct_gap(
    const SparseCentres *centres, int64_t first, int64_t second,
) noexcept nogil:
    cdef const SparseRows *rows = &centres.rows
    cdef int64_t a = rows.starts[2 * first], a_end = rows.starts[2 * first + 1]
    cdef int64_t b = rows.starts[2 * second], b_end = rows.starts[2 * second + 1]
    cdef double gap, total = 0
    while a < a_end or b < b_end:
        if b == b_end or (a < a_end and rows.indices[a] < rows.indices[b]):
            gap, a = _entry(centres, a), a + 1
        elif a == a_end or rows.indices[b] < rows.indices[a]:
            gap, b = _entry(centres, b), b + 1
        else:
            gap = (rows.values[a] - rows.values[b]) + (centres.shifts[a] - centres.shifts[b])
            a, b = a + 1, b + 1
        total += gap * gap
    return total
