"""Queries visit the cells whose centres are within their reach. See neighbours/cell_screen.py.

A router is a screen with the cells' centres after its points. The visits of a run of queries to a
run of cells are bits: a row of words for each 64 cells, with a word for each query.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from core.scratch cimport scratch
from core.simd cimport Simd, chosen_simd, prefetch
from vectors.neighbours.byte_tiles cimport (TF_PANEL, TF_TILE, Panel, Scan, Tile, close_scan,
                                            load_panel, lowest_bit, meet_marked, new_panel,
                                            open_panel, open_scan, screen_panel, screen_tile,
                                            tile_from, view_screen)
from vectors.neighbours.coded_points cimport Coded, pair_bound

cdef enum:
    BYTES_OF_GUESTS = 1 << 19  # which stay in the second-level cache while a cell's panels pass

# The visits that the hosts pay to the guests' cells.
ctypedef struct Returns:
    const uint64_t *words
    int64_t n_hosts
    int64_t first_host
    int64_t first_cell
    const int32_t *homes


def pair_bounds(
    router, const int64_t[::1] firsts, const int64_t[::1] seconds, float[::1] bounds,
):
    cdef Coded points = view_screen(router, router.codes)
    cdef Simd simd = chosen_simd()
    cdef int64_t at
    with nogil:
        for at in range(bounds.shape[0]):
            bounds[at] = pair_bound(simd, &points, firsts[at], seconds[at])


def mark_visits(
    router, const float[::1] reaches, const int32_t[::1] homes, int64_t top, int64_t first_cell,
    int64_t stop_cell, uint64_t[::1] words,
):
    """Those of the queries from `top` on to at most 64 cells. None visits its own."""
    cdef list owned = []
    cdef Coded points = view_screen(router, router.codes)
    cdef Panel *panel = new_panel(owned, points.width // 4)
    cdef Simd simd = chosen_simd()
    cdef float bounds[TF_TILE][TF_PANEL]
    cdef float no_limits[TF_PANEL]
    cdef uint64_t real = ~<uint64_t>0 >> (TF_PANEL - (stop_cell - first_cell))
    cdef int64_t at, home, centres = router.n_queries
    cdef Tile tile
    with nogil:
        for at in range(TF_PANEL):
            no_limits[at] = -INFINITY
        load_panel(simd, &points, centres + first_cell, centres + stop_cell, panel)
        at = 0
        while at < words.shape[0]:
            tile = tile_from(top + at, top + words.shape[0])
            screen_tile(simd, &points, &tile, panel, &reaches[0], no_limits, bounds, &words[at])
            at += tile.count
        for at in range(words.shape[0]):
            words[at], home = words[at] & real, homes[top + at]
            if first_cell <= home < stop_cell:
                words[at] &= ~(<uint64_t>1 << (home - first_cell))


def pay_visits(
    cells, lists, float[::1] limits, const uint64_t[::1] words, int64_t top, int64_t first_cell,
    returned, exact, poll,
):
    """Each query from `top` on meets the targets in the cells that its word marks.

    `returned` has the visits of these cells' queries to the guests' cells, with the first of those
    queries and of those cells. Returns the number of distances that were measured.
    """
    cdef list owned = []
    cdef Scan *scan = open_scan(owned, cells.points, lists, &limits[0], exact, poll)
    cdef const int64_t[:, ::1] starts = cells.starts
    cdef const int32_t[::1] homes = cells.homes
    cdef const uint64_t[:, ::1] back = returned.words
    cdef Returns returns = Returns(
        NULL, back.shape[1], returned.top, returned.first_cell, &homes[0])
    cdef bint among = cells.points.among
    cdef int64_t ends[TF_PANEL]
    cdef int32_t *guests = _by_cell(owned, words, top, ends)
    cdef int64_t c, cell, count, most = 1 + BYTES_OF_GUESTS // scan.points.width, at = 0
    if back.shape[1]:
        returns.words = &back[0, 0]
    with nogil:
        for c in range(TF_PANEL):
            cell = first_cell + c
            while at < ends[c]:
                count = min(ends[c] - at, most)
                if among:
                    _visit(scan, guests + at, count, starts[0, cell], starts[0, cell + 1], &returns)
                _visit(scan, guests + at, count, starts[1, cell], starts[1, cell + 1], NULL)
                at += count
                if count == most:
                    with gil:
                        poll()
    return close_scan(scan)


cdef int32_t *_by_cell(
    list owned, const uint64_t[::1] words, int64_t top, int64_t *ends,
) except NULL:
    """The places of each cell's guests, end to end."""
    cdef int64_t at, total = 0
    cdef uint64_t bits
    cdef int32_t *guests
    with nogil:
        for at in range(TF_PANEL):
            ends[at] = 0
        for at in range(words.shape[0]):
            bits = words[at]
            while bits:
                ends[lowest_bit(bits)] += 1
                bits &= bits - 1
        for at in range(TF_PANEL):
            ends[at], total = total, total + ends[at]
    guests = <int32_t *>scratch(owned, total, sizeof(int32_t))
    with nogil:
        for at in range(words.shape[0]):
            bits = words[at]
            while bits:
                guests[ends[lowest_bit(bits)]] = top + at
                ends[lowest_bit(bits)] += 1
                bits &= bits - 1
    return guests


cdef int _visit(
    Scan *scan, const int32_t *guests, int64_t count, int64_t left, int64_t right,
    const Returns *returns,
) except -1 nogil:
    cdef float bounds[TF_TILE][TF_PANEL]
    cdef uint64_t marks[TF_TILE]
    cdef int64_t at, r, first = left
    cdef Tile tile
    while first < right:
        open_panel(scan, first, min(first + TF_PANEL, right))
        at = 0
        while at < count:
            tile.count = min(count - at, <int64_t>TF_TILE)
            for r in range(tile.count):
                tile.places[r] = guests[at + r]
            at += tile.count
            for r in range(at, min(at + TF_TILE, count) if first == left else 0):
                _fetch(&scan.points, guests[r])
            for r in range(tile.count if screen_panel(scan, &tile, bounds, marks) else 0):
                if marks[r] and returns != NULL and tile.places[r] > first:
                    marks[r] = _unmet(returns, tile.places[r], first, marks[r])
                meet_marked(scan, tile.places[r], marks[r], bounds[r])
        first += TF_PANEL
    return 0


cdef inline void _fetch(const Coded *points, int64_t place) noexcept nogil:
    cdef int64_t at
    for at in range(0, points.width, 64):
        prefetch(points.codes + points.members[place] * points.width + at)


cdef inline uint64_t _unmet(
    const Returns *returns, int64_t guest, int64_t left, uint64_t marks,
) noexcept nogil:
    """Two queries that visit each other's cells meet on the visit of the first."""
    cdef int64_t cell = returns.homes[guest] - returns.first_cell
    cdef const uint64_t *words = (
        returns.words + (cell >> 6) * returns.n_hosts + (left - returns.first_host))
    cdef uint64_t bits = marks
    while bits:
        marks ^= (words[lowest_bit(bits)] >> (cell & 63) & 1) << lowest_bit(bits)
        bits &= bits - 1
    return marks
