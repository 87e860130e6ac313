"""Fills the lists of dense clusters, from the lower bounds that their bytes give."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from core.scratch cimport reals, scratch
from core.simd cimport Simd, chosen_simd
from vectors.screening.addresses cimport doubles_at, floats_at, int32s_at, int64s_at
from vectors.screening.near_lists cimport Lists, Near, list_of, offer, view_lists
from vectors.screening.point_clusters cimport MEAN, Clusters, cost_named, merge_value, view_clusters


cdef extern from "vectors/screening/byte_loops.h" nogil:
    enum:
        TF_TILE, TF_PANEL, TF_RUN

    ctypedef struct Coded "tf_coded":
        const uint8_t *codes
        const int64_t *members
        const float *bases
        const float *steps
        const float *halves
        const int32_t *tags

    ctypedef struct BytePanel "tf_byte_panel":
        int16_t *run_lifts
        int8_t *codes
        int64_t fours

    ctypedef struct Panel "tf_panel":
        BytePanel bytes
        float halves[TF_PANEL]
        float limits[TF_PANEL]

    int lowest_bit "tf_lowest_bit"(uint64_t bits) noexcept
    void load_panel "tf_load_panel"(
        Simd simd, const Coded *points, int64_t first, int64_t stop, Panel *panel) noexcept
    void multiply_tile "tf_multiply_tile"(
        Simd simd, const Coded *points, int64_t first, int64_t stop, const Panel *panel,
        int32_t (*products)[TF_PANEL]) noexcept
    void screen_tile "tf_screen_tile"(
        Simd simd, const Coded *points, int64_t first, int64_t stop, const Panel *panel,
        const float *limits, float (*bounds)[TF_PANEL], uint64_t *marks) noexcept
    void gather_row "tf_gather_row"(
        Simd simd, const Coded *points, int64_t i, const Panel *panel, const int32_t *products,
        double share, double *totals) noexcept


cdef extern from "vectors/screening/key_loops.h" nogil:
    enum:
        TF_MOST_KEYS

    double pack_key "tf_key"(double value, uint32_t number) noexcept
    double key_value "tf_key_value"(double key) noexcept
    uint32_t key_number "tf_key_number"(double key) noexcept
    void insert_key "tf_insert_key"(Simd simd, double *keys, int64_t room, double key) noexcept

ctypedef struct Scan:
    Simd simd
    Coded points
    Panel *panel
    Lists lists
    Clusters *exact  # or NULL, to list the bounds themselves
    const int64_t *slots
    const int64_t *starts
    const double *shares
    float *limits  # on each cluster's value; squared if points stand for clusters and `mean`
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
    cdef const uint8_t[:, ::1] codes = screen.codes
    cdef Clusters clusters
    cdef Scan scan
    cdef int64_t fours = codes.shape[1] // 4
    cdef double *carried
    scan.simd, scan.lists, scan.limits = chosen_simd(), view_lists(lists), &limits[0]
    scan.points = Coded(
        &codes[0, 0], int64s_at(screen.members), floats_at(screen.bases), floats_at(screen.steps),
        floats_at(screen.halves), int32s_at(screen.tags))
    scan.slots, scan.starts = int64s_at(screen.slots), int64s_at(screen.starts)
    scan.shares, scan.mean = doubles_at(screen.shares), cost_named(screen.cost) == MEAN
    scan.mutual, scan.exact = top != left, NULL
    if exact is not None:
        clusters = view_clusters(exact, poll, owned)
        scan.exact = &clusters
    scan.panel = <Panel *>scratch(owned, 1, sizeof(Panel))
    scan.panel.bytes.fours = fours
    scan.panel.bytes.codes = <int8_t *>scratch(owned, fours, 4 * TF_PANEL)
    scan.panel.bytes.run_lifts = <int16_t *>scratch(owned, fours // TF_RUN + 1, 4 * TF_PANEL)
    if scan.starts == NULL:
        with nogil:
            _scan_points(&scan, top, bottom, left, right, <void *>poll)
    else:
        carried = reals(owned, bottom - top, 0)
        with nogil:
            _scan_groups(&scan, top, bottom, left, right, carried, <void *>poll)
    return 0 if exact is None else clusters.n_gaps


cdef int _scan_points(
    Scan *scan, int64_t top, int64_t bottom, int64_t left, int64_t right, void *poll,
) except -1 nogil:
    cdef Panel *panel = scan.panel
    cdef float bounds[TF_TILE][TF_PANEL]
    cdef uint64_t marks[TF_TILE]
    cdef uint64_t bits
    cdef int64_t i, r, c, width
    cdef double value
    while left < right:
        width = min(<int64_t>TF_PANEL, right - left)
        load_panel(scan.simd, &scan.points, left, right, panel)
        for c in range(TF_PANEL):
            panel.limits[c] = scan.limits[left + c] if scan.mutual and c < width else -INFINITY
        i = top
        while i < bottom:
            screen_tile(scan.simd, &scan.points, i, bottom, panel, scan.limits, bounds, marks)
            for r in range(min(<int64_t>TF_TILE, bottom - i)):
                bits = marks[r] & (~<uint64_t>0 >> (TF_PANEL - width))
                while bits:
                    c, bits = lowest_bit(bits), bits & (bits - 1)
                    value = max(<double>bounds[r][c], 0)
                    value /= <double>scan.points.halves[i + r] + panel.halves[c]
                    _meet(scan, i + r, left + c, value)
                    if scan.mutual:
                        panel.limits[c] = scan.limits[left + c]
            i += TF_TILE
        left += width
        if scan.exact != NULL:
            with gil:
                (<object>poll)()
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
        value = merge_value(scan.exact, scan.slots[row], scan.slots[column], INFINITY)
    elif scan.mean and scan.starts == NULL:
        value = sqrt(value)
    if for_row:
        _list(scan, row, scan.slots[column], value)
    if for_column:
        _list(scan, column, scan.slots[row], value)
    return 0


cdef inline void _list(Scan *scan, int64_t place, int32_t other, double value) noexcept nogil:
    cdef int32_t owner = scan.slots[place]
    cdef double limit
    if scan.exact == NULL:
        limit = _add_key(scan, owner, pack_key(value, other ^ owner))
    else:
        offer(&scan.lists, owner, Near(value, other, scan.exact.counts[other]))
        limit = scan.lists.bounds[owner]
    if scan.mean and scan.starts == NULL:
        limit *= limit
    # Raised past float32's rounding, so that the screen turns away nothing that a list would take.
    scan.limits[place] = limit * (1 + 1e-6) + 1e-30 if limit < 1e38 else INFINITY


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
    """Makes lists of what scans of bounds have left."""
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
                entries[entry] = Near(
                    key_value(keys[entry + 1]), key_number(keys[entry + 1]) ^ owner, 0)
            if length == lists.room:
                lists.bounds[owner] = entries[length - 1].value
