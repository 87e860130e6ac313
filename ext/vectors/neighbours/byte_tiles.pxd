# A tile of rows meets a panel of columns, and the pairs that pass go on to their lists.
#
# If there is a head, all pairs meet by its few bytes, and only those that pass meet by the rest. A
# pair's bound is then the greater of the two, however it was reached.

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from core.scratch cimport scratch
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

    ctypedef struct Tile "tf_tile":
        int64_t places[TF_TILE]
        int count

    int lowest_bit "tf_lowest_bit"(uint64_t bits) noexcept
    int count_bits "tf_count_bits"(uint64_t bits) noexcept
    void load_panel "tf_load_panel"(
        Simd simd, const Coded *points, int64_t first, int64_t stop, Panel *panel) noexcept
    void multiply_tile "tf_multiply_tile"(
        Simd simd, const Coded *points, const Tile *tile, const Panel *panel,
        int32_t (*products)[TF_PANEL]) noexcept
    void screen_tile "tf_screen_tile"(
        Simd simd, const Coded *points, const Tile *tile, const Panel *panel,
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
    int64_t left  # its first column
    int64_t right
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
    void *poll
    bint mutual  # the columns' lists are filled too


cdef inline Scan *open_scan(list owned, screen, lists, float *limits, exact, poll) except NULL:
    cdef Scan *scan = <Scan *>scratch(owned, 1, sizeof(Scan))
    scan.simd, scan.lists, scan.limits = chosen_simd(), view_lists(lists, owned), limits
    scan.points, scan.head_panel = view_screen(screen, screen.codes), NULL
    scan.panel = new_panel(owned, scan.points.width // 4)
    if screen.head is not None:
        scan.head = view_screen(screen, screen.head)
        scan.head_panel = new_panel(owned, scan.head.width // 4)
    scan.slots, scan.starts = int64s_at(screen.slots), int64s_at(screen.starts)
    scan.shares, scan.mean = doubles_at(screen.shares), cost_named(screen.cost) == MEAN
    scan.mutual, scan.exact, scan.poll, scan.polled_at = True, NULL, <void *>poll, 0
    if exact is not None:
        scan.exact = <Clusters *>scratch(owned, 1, sizeof(Clusters))
        scan.exact[0] = view_clusters(exact, owned, poll)
        scan.fine = new_fine(owned, scan.exact.d)
    return scan


cdef inline int64_t close_scan(Scan *scan) except -1:
    """Returns the number of distances that were measured."""
    pass_on(&scan.lists)
    return 0 if scan.exact == NULL else scan.exact.n_gaps


cdef inline Coded view_screen(screen, coded) except *:
    cdef Coded points = view_codes(coded, screen.louds)
    points.halves, points.tags = floats_at(screen.halves), int32s_at(screen.tags)
    points.simple = screen.simple
    return points


cdef inline Panel *new_panel(list owned, int64_t fours) except NULL:
    cdef Panel *panel = <Panel *>scratch(owned, 1, sizeof(Panel))
    panel.bytes.fours = fours
    panel.bytes.codes = <int8_t *>scratch(owned, fours, 4 * TF_PANEL)
    panel.bytes.run_lifts = <int16_t *>scratch(owned, fours // TF_RUN + 1, 4 * TF_PANEL)
    return panel


cdef inline Tile tile_from(int64_t first, int64_t stop) noexcept nogil:
    cdef Tile tile
    cdef int r
    tile.count = min(stop - first, <int64_t>TF_TILE)
    for r in range(TF_TILE):
        tile.places[r] = first + r
    return tile


cdef inline int open_panel(Scan *scan, int64_t left, int64_t right) except -1 nogil:
    cdef int c
    if scan.exact != NULL and scan.exact.n_gaps * scan.exact.d > scan.polled_at + 50_000_000:
        scan.polled_at = scan.exact.n_gaps * scan.exact.d
        with gil:
            (<object>scan.poll)()
    scan.left, scan.right, scan.loaded, scan.fine_loaded = left, right, False, False
    if scan.head_panel != NULL:
        load_panel(scan.simd, &scan.head, left, right, scan.head_panel)
    for c in range(TF_PANEL):
        scan.column_limits[c] = scan.limits[min(left + c, right - 1)]
    return 0


cdef inline bint screen_panel(
    Scan *scan, const Tile *tile, float (*bounds)[TF_PANEL], uint64_t *marks,
) noexcept nogil:
    """Marks the pairs that may enter a list, and gives their bounds. Returns whether any may."""
    cdef float heads[TF_TILE][TF_PANEL]
    cdef int r, c, count
    if scan.head_panel != NULL:
        screen_tile(
            scan.simd, &scan.head, tile, scan.head_panel, scan.limits, scan.column_limits, bounds,
            marks)
        count = _keep_real(scan, tile, marks)
        if count <= MOST_SINGLY:
            for r in range(tile.count if count else 0):
                marks[r] = raise_bounds(
                    scan.simd, &scan.points, tile.places[r], scan.left, marks[r], scan.limits,
                    bounds[r])
            return count
        memcpy(heads, bounds, sizeof(heads))
    if not scan.loaded:
        load_panel(scan.simd, &scan.points, scan.left, scan.right, scan.panel)
        scan.loaded = True
    screen_tile(
        scan.simd, &scan.points, tile, scan.panel, scan.limits, scan.column_limits, bounds, marks)
    count = _keep_real(scan, tile, marks)
    if scan.exact != NULL and count > MOST_COARSE:
        _refine(scan, tile, bounds)
    for r in range(tile.count if scan.head_panel != NULL else 0):
        for c in range(TF_PANEL if marks[r] else 0):
            bounds[r][c] = max(bounds[r][c], heads[r][c])
    return count


cdef inline int _keep_real(const Scan *scan, const Tile *tile, uint64_t *marks) noexcept nogil:
    """Drops the panel's spare columns, and those not past a row that is in it. Counts the rest."""
    cdef int r, count = 0
    for r in range(tile.count):
        if marks[r]:
            marks[r] &= ~<uint64_t>0 >> (TF_PANEL - (scan.right - scan.left))
            if scan.left <= tile.places[r] < scan.right:
                marks[r] &= ~<uint64_t>1 << (tile.places[r] - scan.left)
            count += count_bits(marks[r])
    return count


cdef inline void _refine(Scan *scan, const Tile *tile, float (*bounds)[TF_PANEL]) noexcept nogil:
    cdef const double *spreads = scan.exact.spreads
    cdef int64_t r, c
    if not scan.fine_loaded:
        load_columns(scan.fine, scan.exact, scan.slots + scan.left, scan.right - scan.left)
        scan.fine_loaded = True
    bound_rows(scan.fine, scan.exact, scan.slots, tile.places, tile.count, bounds)
    scan.exact.n_gaps += MOST_COARSE // 2
    for r in range(tile.count if scan.exact.cost == MEAN_SQUARE else 0):
        for c in range(scan.right - scan.left):
            bounds[r][c] += spreads[scan.slots[tile.places[r]]] + spreads[scan.slots[scan.left + c]]


cdef inline int meet_marked(
    Scan *scan, int64_t row, uint64_t bits, const float *bounds,
) except -1 nogil:
    cdef int64_t c
    cdef double value
    while bits:
        c, bits = lowest_bit(bits), bits & (bits - 1)
        value = max(<double>bounds[c], 0)
        if not scan.points.simple:
            value /= <double>scan.points.halves[row] + scan.points.halves[scan.left + c]
        meet(scan, row, scan.left + c, value)
        scan.column_limits[c] = scan.limits[scan.left + c]
    return 0


cdef inline int meet(Scan *scan, int64_t row, int64_t column, double value) except -1 nogil:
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
