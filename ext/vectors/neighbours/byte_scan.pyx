"""Fills the lists of dense clusters, from the lower bounds that their bytes give.

If there is a head, all pairs meet by its few bytes, and only those that pass meet by the rest. A
pair's bound is then the greater of the two, however it was reached.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from core.scratch cimport reals, scratch
from core.simd cimport Simd, chosen_simd
from vectors.neighbours.addresses cimport doubles_at, floats_at, int32s_at, int64s_at
from vectors.neighbours.coded_points cimport Coded, view_codes
from vectors.neighbours.fine_tiles cimport Fine, bound_rows, load_columns, new_fine
from vectors.neighbours.near_lists cimport Lists, Near, list_of, pass_on, record, view_lists
from vectors.neighbours.point_clusters cimport (MEAN, MEAN_SQUARE, Clusters, cost_named,
                                                merge_value, view_clusters)


cdef extern from "vectors/neighbours/byte_loops.h" nogil:
    enum:
        TF_TILE, TF_PANEL, TF_RUN

    ctypedef struct BytePanel "tf_byte_panel":
        int16_t *run_lifts
        int8_t *codes
        int64_t fours

    ctypedef struct Panel "tf_panel":
        BytePanel bytes

    int lowest_bit "tf_lowest_bit"(uint64_t bits) noexcept
    int count_bits "tf_count_bits"(uint64_t bits) noexcept
    void load_panel "tf_load_panel"(
        Simd simd, const Coded *points, int64_t first, int64_t stop, Panel *panel) noexcept
    void multiply_tile "tf_multiply_tile"(
        Simd simd, const Coded *points, int64_t first, int64_t stop, const Panel *panel,
        int32_t (*products)[TF_PANEL]) noexcept
    void screen_tile "tf_screen_tile"(
        Simd simd, const Coded *points, int64_t first, int64_t stop, const Panel *panel,
        const float *limits, const float *column_limits, float (*bounds)[TF_PANEL],
        uint64_t *marks) noexcept
    uint64_t raise_bounds "tf_raise_bounds"(
        Simd simd, const Coded *points, int64_t i, int64_t left, uint64_t marks,
        const float *limits, float *bounds) noexcept
    void gather_row "tf_gather_row"(
        Simd simd, const Coded *points, int64_t i, const Panel *panel, const int32_t *products,
        double share, double *totals) noexcept


cdef extern from "vectors/neighbours/key_loops.h" nogil:
    enum:
        TF_MOST_KEYS

    double pack_key "tf_key"(double value, uint32_t number) noexcept
    double key_value "tf_key_value"(double key) noexcept
    uint32_t key_number "tf_key_number"(double key) noexcept
    void insert_key "tf_insert_key"(Simd simd, double *keys, int64_t room, double key) noexcept

cdef enum:
    MOST_SINGLY = 20  # pairs of a tile, past which multiplying all of it is quicker
    MOST_COARSE = 96  # and past which finer bounds are quicker than measuring them

ctypedef struct Scan:
    Simd simd
    Coded points
    Panel *panel
    Coded head
    Panel *head_panel  # or NULL
    bint loaded  # `panel` holds the columns that `head_panel` does
    Fine *fine  # with `exact`
    bint fine_loaded
    float column_limits[TF_PANEL]
    Lists lists
    Clusters *exact  # or NULL, to list the bounds themselves
    const int64_t *slots
    const int64_t *starts
    const double *shares
    float *limits  # on each cluster's value; squared if points stand for clusters and `mean`
    int64_t polled_at  # this many features measured
    bint mean
    bint mutual  # the columns' lists are filled too


def scan_block(
    screen, lists, float[::1] limits, int64_t top, int64_t bottom, int64_t left, int64_t right,
    exact, poll,
):
    """Clusters top..bottom meet clusters left..right, which are the same ones or none of them.

    Returns the number of distances that were measured.
    """
    cdef list owned = []
    cdef Clusters clusters
    cdef Scan scan
    cdef double *carried
    scan.simd, scan.lists, scan.limits = chosen_simd(), view_lists(lists, owned), &limits[0]
    scan.points, scan.head_panel = _view_codes(screen, screen.codes), NULL
    scan.panel = _new_panel(owned, scan.points.width // 4)
    if screen.head is not None:
        scan.head = _view_codes(screen, screen.head)
        scan.head_panel = _new_panel(owned, scan.head.width // 4)
    scan.slots, scan.starts = int64s_at(screen.slots), int64s_at(screen.starts)
    scan.shares, scan.mean = doubles_at(screen.shares), cost_named(screen.cost) == MEAN
    scan.mutual, scan.exact, scan.polled_at = top != left or scan.starts == NULL, NULL, 0
    if exact is not None:
        clusters = view_clusters(exact, poll, owned)
        scan.exact, scan.fine = &clusters, new_fine(owned, clusters.d)
    if scan.starts == NULL:
        with nogil:
            _scan_points(&scan, top, bottom, left, right, <void *>poll)
    else:
        carried = reals(owned, bottom - top, 0)
        with nogil:
            _scan_groups(&scan, top, bottom, left, right, carried, <void *>poll)
    pass_on(&scan.lists)
    return 0 if exact is None else clusters.n_gaps


cdef Coded _view_codes(screen, coded) except *:
    cdef Coded points = view_codes(coded, screen.louds)
    points.halves, points.tags = floats_at(screen.halves), int32s_at(screen.tags)
    points.simple = screen.simple
    return points


cdef Panel *_new_panel(list owned, int64_t fours) except NULL:
    cdef Panel *panel = <Panel *>scratch(owned, 1, sizeof(Panel))
    panel.bytes.fours = fours
    panel.bytes.codes = <int8_t *>scratch(owned, fours, 4 * TF_PANEL)
    panel.bytes.run_lifts = <int16_t *>scratch(owned, fours // TF_RUN + 1, 4 * TF_PANEL)
    return panel


cdef int _scan_points(
    Scan *scan, int64_t top, int64_t bottom, int64_t left, int64_t right, void *poll,
) except -1 nogil:
    """Near points have near places. So a block that meets itself works outward from its diagonal.
    Other panels come in a scattered order, or each might improve on the one before."""
    cdef int64_t step, first, stop, i, c, count = (right - left + TF_PANEL - 1) // TF_PANEL
    cdef int64_t stride = 1 if top == left else 2654435761  # a prime
    for step in range(count):
        first = left + step * stride % count * TF_PANEL
        stop, scan.loaded, scan.fine_loaded = min(first + TF_PANEL, right), False, False
        if scan.head_panel != NULL:
            load_panel(scan.simd, &scan.head, first, stop, scan.head_panel)
        for c in range(TF_PANEL):
            scan.column_limits[c] = scan.limits[min(first + c, stop - 1)]
        i = stop if top == left else top
        while top == left and i > top:
            _scan_tile(scan, max(top, i - TF_TILE), i, first, stop)
            i -= TF_TILE
        while top != left and i < bottom:
            _scan_tile(scan, i, min(i + TF_TILE, bottom), first, stop)
            i += TF_TILE
        if scan.exact != NULL and scan.exact.n_gaps * scan.exact.d > scan.polled_at + 50_000_000:
            scan.polled_at = scan.exact.n_gaps * scan.exact.d
            with gil:
                (<object>poll)()
    return 0


cdef inline int _scan_tile(
    Scan *scan, int64_t top, int64_t bottom, int64_t left, int64_t right,
) except -1 nogil:
    cdef float bounds[TF_TILE][TF_PANEL]
    cdef float heads[TF_TILE][TF_PANEL]
    cdef uint64_t marks[TF_TILE]
    cdef uint64_t passed[TF_TILE]
    cdef uint64_t bits
    cdef int64_t r, c
    if scan.head_panel != NULL:
        screen_tile(
            scan.simd, &scan.head, top, bottom, scan.head_panel, scan.limits, scan.column_limits,
            heads, passed)
        if _count(passed, bottom - top) <= MOST_SINGLY:
            for r in range(bottom - top):
                if passed[r]:
                    bits = _real_columns(passed[r], top + r, left, right)
                    bits = raise_bounds(
                        scan.simd, &scan.points, top + r, left, bits, scan.limits, heads[r])
                    _meet_marked(scan, top + r, left, bits, heads[r])
            return 0
    if not scan.loaded:
        load_panel(scan.simd, &scan.points, left, right, scan.panel)
        scan.loaded = True
    screen_tile(
        scan.simd, &scan.points, top, bottom, scan.panel, scan.limits, scan.column_limits, bounds,
        marks)
    if scan.exact != NULL and _count(marks, bottom - top) > MOST_COARSE:
        _refine(scan, top, bottom, left, right, bounds)
    for r in range(bottom - top):
        if marks[r]:
            for c in range(TF_PANEL if scan.head_panel != NULL else 0):
                bounds[r][c] = max(bounds[r][c], heads[r][c])
            _meet_marked(
                scan, top + r, left, _real_columns(marks[r], top + r, left, right), bounds[r])
    return 0


cdef inline int _count(const uint64_t *marks, int64_t n_rows) noexcept nogil:
    cdef int r, count = 0
    for r in range(n_rows):
        count += count_bits(marks[r])
    return count


cdef void _refine(
    Scan *scan, int64_t top, int64_t bottom, int64_t left, int64_t right,
    float (*bounds)[TF_PANEL],
) noexcept nogil:
    cdef const double *spreads = scan.exact.spreads
    cdef int64_t r, c
    if not scan.fine_loaded:
        load_columns(scan.fine, scan.exact, scan.slots + left, right - left)
        scan.fine_loaded = True
    bound_rows(scan.fine, scan.exact, scan.slots + top, bottom - top, bounds)
    scan.exact.n_gaps += MOST_COARSE // 2
    for r in range(bottom - top if scan.exact.cost == MEAN_SQUARE else 0):
        for c in range(right - left):
            bounds[r][c] += spreads[scan.slots[top + r]] + spreads[scan.slots[left + c]]


cdef inline uint64_t _real_columns(
    uint64_t bits, int64_t row, int64_t left, int64_t right,
) noexcept nogil:
    """Without the panel's spare columns, and those that are not past the row."""
    bits &= ~<uint64_t>0 >> (TF_PANEL - (right - left))
    return bits if row < left else bits & (~<uint64_t>1 << (row - left))


cdef inline int _meet_marked(
    Scan *scan, int64_t row, int64_t left, uint64_t bits, const float *bounds,
) except -1 nogil:
    cdef int64_t c
    cdef double value
    while bits:
        c, bits = lowest_bit(bits), bits & (bits - 1)
        value = max(<double>bounds[c], 0)
        if not scan.points.simple:
            value /= <double>scan.points.halves[row] + scan.points.halves[left + c]
        _meet(scan, row, left + c, value)
        scan.column_limits[c] = scan.limits[left + c]
    return 0


cdef int _scan_groups(
    Scan *scan, int64_t top, int64_t bottom, int64_t left, int64_t right, double *carried,
    void *poll,
) except -1 nogil:
    """A pair of clusters is bounded by the mean, or the greatest, of its points' bounds."""
    cdef int32_t products[TF_TILE][TF_PANEL]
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
                    multiply_tile(scan.simd, &scan.points, i, starts[bottom], scan.panel, products)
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
                (<object>poll)()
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
            _meet(scan, row, column, value)
        value, start, column = 0, end, column + 1
    carried[0] = value
    return 0


cdef inline int _meet(Scan *scan, int64_t row, int64_t column, double value) except -1 nogil:
    cdef bint for_row = value <= scan.limits[row]
    cdef bint for_column = scan.mutual and value <= scan.limits[column]
    if scan.exact != NULL and (for_row or for_column):
        value = merge_value(
            scan.exact, scan.slots[row], scan.slots[column],
            INFINITY if scan.exact.floors == NULL else max(scan.limits[row], scan.limits[column]))
    elif scan.mean and scan.starts == NULL:
        value = sqrt(value)
    if for_row:
        _list(scan, row, scan.slots[column], value)
    if for_column:
        _list(scan, column, scan.slots[row], value)
    return 0


cdef inline int _list(Scan *scan, int64_t place, int32_t other, double value) except -1 nogil:
    cdef int32_t owner = scan.slots[place]
    cdef double limit
    if scan.exact == NULL:
        limit = _add_key(scan, owner, pack_key(value, other ^ owner))
    else:
        record(&scan.lists, owner, Near(value, other, scan.exact.counts[other]))
        limit = scan.lists.bounds[owner]
    if scan.mean and scan.starts == NULL:
        limit *= limit
    # Raised past float32's rounding, so that the screen turns away nothing that a list would take.
    if limit < 1e38:
        scan.limits[place] = min(scan.limits[place], <float>(limit * (1 + 1e-6) + 1e-30))
    return 0


cdef inline double _add_key(Scan *scan, int32_t owner, double key) noexcept nogil:
    """Until `unpack_keys`, the list's memory holds keys. Returns the bound."""
    cdef double *keys = <double *>list_of(&scan.lists, owner)
    cdef int64_t at, room = scan.lists.room, length = scan.lists.lengths[owner]
    if length == 0:
        for at in range(room + 1):
            keys[at] = INFINITY if at else 0
    scan.lists.lengths[owner] = min(length + 1, room)
    insert_key(scan.simd, keys, room, key)
    return key_value(keys[room]) if length + 1 >= room else INFINITY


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
