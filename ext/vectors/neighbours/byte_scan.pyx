"""Fills the lists of dense clusters, a block at a time, from the lower bounds of their bytes."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from core.scratch cimport reals
from vectors.neighbours.byte_tiles cimport (TF_MOST_KEYS, TF_PANEL, TF_TILE, Scan, Tile, close_scan,
                                            gather_row, key_number, key_value, load_panel, meet,
                                            meet_marked, multiply_tile, open_panel, open_scan,
                                            screen_panel, tile_from)
from vectors.neighbours.near_lists cimport Lists, Near, list_of, view_lists


def scan_block(
    screen, lists, float[::1] limits, int64_t top, int64_t bottom, int64_t left, int64_t right,
    exact, poll,
):
    """Clusters top..bottom meet clusters left..right, which are the same ones or none of them.

    Returns the number of distances that were measured.
    """
    cdef list owned = []
    cdef Scan *scan = open_scan(owned, screen, lists, &limits[0], exact, poll)
    cdef double *carried
    if scan.starts == NULL:
        with nogil:
            _scan_points(scan, top, bottom, left, right)
    else:
        carried, scan.mutual = reals(owned, bottom - top, 0), top != left
        with nogil:
            _scan_groups(scan, top, bottom, left, right, carried)
    return close_scan(scan)


cdef int _scan_points(
    Scan *scan, int64_t top, int64_t bottom, int64_t left, int64_t right,
) except -1 nogil:
    """Near points have near places. So a block that meets itself works outward from its diagonal.
    Other panels come in a scattered order, or each might improve on the one before."""
    cdef int64_t step, first, i, count = (right - left + TF_PANEL - 1) // TF_PANEL
    cdef int64_t stride = 1 if top == left else 2654435761  # a prime
    for step in range(count):
        first = left + step * stride % count * TF_PANEL
        open_panel(scan, first, min(first + TF_PANEL, right))
        i = scan.right if top == left else top
        while top == left and i > top:
            _scan_tile(scan, tile_from(max(top, i - TF_TILE), i))
            i -= TF_TILE
        while top != left and i < bottom:
            _scan_tile(scan, tile_from(i, bottom))
            i += TF_TILE
        if bottom - top > 8192:
            with gil:
                (<object>scan.poll)()
    return 0


cdef inline int _scan_tile(Scan *scan, Tile tile) except -1 nogil:
    cdef float bounds[TF_TILE][TF_PANEL]
    cdef uint64_t marks[TF_TILE]
    cdef int r
    for r in range(tile.count if screen_panel(scan, &tile, bounds, marks) else 0):
        meet_marked(scan, tile.places[r], marks[r], bounds[r])
    return 0


cdef int _scan_groups(
    Scan *scan, int64_t top, int64_t bottom, int64_t left, int64_t right, double *carried,
) except -1 nogil:
    """A pair of clusters is bounded by the mean, or the greatest, of its points' bounds."""
    cdef int32_t products[TF_TILE][TF_PANEL]
    cdef Tile tile
    cdef double totals[TF_PANEL]
    cdef const int64_t *starts = scan.starts
    cdef int64_t i, row, r, c, first = starts[left], stop
    while first < starts[right]:
        stop = min(first + TF_PANEL, starts[right])
        load_panel(scan.simd, &scan.points, first, stop, scan.panel)
        r = TF_TILE
        for row in range(top, bottom):
            for c in range(TF_PANEL):
                totals[c] = 0
            for i in range(starts[row], starts[row + 1]):
                if r == TF_TILE:
                    tile = tile_from(i, starts[bottom])
                    multiply_tile(scan.simd, &scan.points, &tile, scan.panel, products)
                    r = 0
                gather_row(
                    scan.simd, &scan.points, i, scan.panel, products[r],
                    scan.shares[i] if scan.mean else 0, totals)
                r += 1
            _fold_columns(scan, row, left, first, stop, totals, &carried[row - top])
        while left < right and starts[left + 1] <= stop:
            left += 1
        first = stop
        if scan.exact != NULL or starts[bottom] - starts[top] > 8192:
            with gil:
                (<object>scan.poll)()
    return 0


cdef inline int _fold_columns(
    Scan *scan, int64_t row, int64_t column, int64_t first, int64_t stop, const double *totals,
    double *carried,
) except -1 nogil:
    """`carried` holds the part of a cluster that lay in earlier panels."""
    cdef int64_t j, end, start = first
    cdef double value = carried[0]
    while start < stop:
        end = scan.starts[column + 1]
        if scan.mean:
            for j in range(start, min(end, stop)):
                value += scan.shares[j] * totals[j - first]
        else:
            for j in range(start, min(end, stop)):
                value = max(value, totals[j - first])
        if end > stop:
            break
        if value <= max(scan.limits[row], scan.limits[column]) and row != column:
            meet(scan, row, column, value)
        value, start, column = 0, end, column + 1
    carried[0] = value
    return 0


def unpack_keys(near_lists, const int64_t[::1] slots):
    """Makes lists of what scans of bounds have left. Each descends, and so is a heap."""
    cdef Lists lists = view_lists(near_lists)
    cdef double keys[TF_MOST_KEYS + 1]
    cdef int64_t at, entry, length
    cdef int32_t owner
    cdef Near *entries
    with nogil:
        for at in range(slots.shape[0]):
            owner = slots[at]
            entries, length = list_of(&lists, owner), lists.lengths[owner]
            memcpy(keys, entries, (length + 1) * sizeof(double))
            for entry in range(length):
                entries[length - 1 - entry] = Near(
                    key_value(keys[entry + 1]), key_number(keys[entry + 1]) ^ owner, 0)
            if length == lists.room:
                lists.bounds[owner] = entries[0].value
