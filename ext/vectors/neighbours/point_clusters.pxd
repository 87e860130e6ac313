# Clusters of points, and the exact value of merging two. neighbours/clusters.py owns them.

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from core.scratch cimport zeros
from core.simd cimport Simd, chosen_simd
from core.sparse_rows cimport view_rows
from core.stored cimport kind_of, start_of, stored_at
from vectors.pairwise.gap_loops cimport Centre, dense_gap, move_centre, place_centre, row_product
from vectors.neighbours.addresses cimport doubles_at, int32s_at
from vectors.neighbours.sparse_gaps cimport SparseCentres, sparse_gap


cdef enum Cost:
    WARD, MEAN_SQUARE, MEAN, FARTHEST, NEAREST

# In place of a row of `shifts`. That of a pair of points is worked out whenever it is wanted.
cdef enum:
    LONE = -1
    PAIR = -2

ctypedef struct Clusters:
    Simd simd
    Cost cost
    int64_t d
    const void *dense  # or NULL
    const void *added  # the rows from slot `n_dense` on
    int64_t n_dense
    int dense_kind
    int kind  # of `added`: the same, or else doubles, to which points are widened as they are read
    bint by_angle
    const double *floors  # or NULL
    const double *scales
    double *shifts
    const int32_t *places
    double *spare  # two rows, for pairs' shifts or for widened points, and one of zeros
    SparseCentres sparse
    const double *weights
    const double *point_weights
    const double *spreads
    const int32_t *counts
    const int32_t *parents
    const int32_t *next_members
    void *poll
    int64_t n_gaps  # measured so far


cdef inline Cost cost_named(name) except *:
    return {
        "ward": WARD, "mean square": MEAN_SQUARE, "mean": MEAN, "farthest": FARTHEST,
        "nearest": NEAREST,
    }[name]


cdef inline Clusters view_clusters(source, list owned, poll=None) except *:
    """For one thread. To measure it needs `owned` for scratch, and a `poll` if that takes long."""
    cdef Clusters out
    memset(&out, 0, sizeof(Clusters))
    centres = source.centres
    out.simd, out.cost, out.poll = chosen_simd(), cost_named(source.cost), <void *>poll
    out.weights, out.point_weights = doubles_at(source.weights), doubles_at(source.point_weights)
    out.spreads, out.counts = doubles_at(source.spreads), int32s_at(source.counts)
    out.parents, out.next_members = int32s_at(source.parents), int32s_at(source.next_members)
    out.by_angle, out.floors = source.by_angle, doubles_at(source.floors)
    if hasattr(centres, "arena"):
        out.sparse = SparseCentres(
            view_rows(centres.arena), doubles_at(centres.shifts), doubles_at(centres.squares),
            NULL, -1)
        if owned is not None:
            out.sparse.spread = <double *>zeros(owned, centres.width, sizeof(double))
        return out
    out.n_dense, out.d = centres.points.shape
    out.dense_kind, out.kind = kind_of(centres.points), kind_of(centres.added)
    out.dense, out.added = start_of(centres.points), start_of(centres.added)
    if owned is not None:
        out.spare = <double *>zeros(owned, 3 * out.d, sizeof(double))
    out.scales, out.places = doubles_at(centres.scales), int32s_at(centres.places)
    out.shifts = doubles_at(centres.shifts.reshape(-1))
    return out


cdef inline Centre point_of(const Clusters *clusters, int64_t slot, int side) noexcept nogil:
    """It holds until the next call for the same `side`, which is 0 or 1."""
    cdef int64_t d = clusters.d
    cdef const void *row
    if slot >= clusters.n_dense:
        row = stored_at(clusters.added, clusters.kind, (slot - clusters.n_dense) * d)
    else:
        row = stored_at(clusters.dense, clusters.dense_kind, slot * d)
        if clusters.dense_kind != clusters.kind:
            place_centre(
                clusters.simd, clusters.dense_kind, Centre(row, 1, NULL), clusters.spare + 2 * d, d,
                clusters.spare + side * d)
            row = clusters.spare + side * d
    return Centre(row, clusters.scales[slot], NULL)


cdef inline Centre centre_of(const Clusters *clusters, int64_t slot, int side) noexcept nogil:
    """It holds as long as a point does."""
    cdef Centre centre = point_of(clusters, slot, side)
    cdef int64_t other, place = clusters.places[slot]
    cdef double *shift = clusters.spare + side * clusters.d
    if place == PAIR:
        other = clusters.next_members[slot]
        move_centre(
            clusters.simd, clusters.kind, centre, point_of(clusters, other, side), clusters.d,
            clusters.point_weights[other] / clusters.weights[slot], shift)
        centre.shift = shift
    elif place != LONE:
        centre.shift = clusters.shifts + place * clusters.d
    return centre


cdef inline void place_slot(
    const Clusters *clusters, int64_t slot, const double *origin, double *out,
) noexcept nogil:
    place_centre(
        clusters.simd, clusters.kind, centre_of(clusters, slot, 0), origin, clusters.d, out)


cdef inline double square_of(const Clusters *clusters, const double *row) noexcept nogil:
    return row_product(clusters.simd, 0, Centre(row, 1, NULL), Centre(row, 1, NULL), clusters.d)


cdef inline int32_t root_of(const Clusters *clusters, int32_t slot) noexcept nogil:
    """The way is short, because the larger of two clusters keeps its slot."""
    while clusters.parents[slot] != slot:
        slot = clusters.parents[slot]
    return slot


cdef inline double centre_gap(Clusters *clusters, int64_t a, int64_t b) noexcept nogil:
    """Squared."""
    clusters.n_gaps += 1
    if clusters.dense == NULL:
        return sparse_gap(&clusters.sparse, a, b)
    return dense_gap(
        clusters.simd, clusters.kind, centre_of(clusters, a, 0), centre_of(clusters, b, 1),
        clusters.d)


cdef inline double merge_value(
    Clusters *clusters, int64_t a, int64_t b, double limit,
) except -1 nogil:
    """With the same bits in either order. A value over `limit` may be cut short, still over it."""
    cdef const double *weights = clusters.weights
    if clusters.cost == NEAREST:
        return _between_points(clusters, a, b, limit)
    if clusters.cost == WARD:
        return centre_gap(clusters, a, b) / (0.5 / weights[a] + 0.5 / weights[b])
    if clusters.cost == MEAN or clusters.cost == FARTHEST:
        return _over_members(clusters, min(a, b), max(a, b), limit)
    return centre_gap(clusters, a, b) + (clusters.spreads[a] + clusters.spreads[b])


cdef inline double _between_points(
    Clusters *clusters, int64_t a, int64_t b, double limit,
) noexcept nogil:
    cdef double product = 0, floor = 0
    if clusters.floors != NULL:
        floor = max(clusters.floors[a], clusters.floors[b])
        if floor > limit:
            return floor
    if clusters.by_angle and clusters.dense != NULL:
        product = row_product(
            clusters.simd, clusters.kind, point_of(clusters, a, 0), point_of(clusters, b, 1),
            clusters.d)
    return max(from_product(clusters, a, b, product), floor)


cdef inline double from_product(
    Clusters *clusters, int64_t a, int64_t b, double product,
) noexcept nogil:
    """The value of two points. The `product` of their rows is read only for dense angles."""
    cdef double value = 0
    # By a product, rows of whole numbers tie where they should. It cancels only if they are close.
    if clusters.by_angle and clusters.dense != NULL:
        value = 2 - 2 * product * (clusters.scales[a] * clusters.scales[b])
    if value < 1e-5:
        value = centre_gap(clusters, a, b)
    # That much is all that scaling leaves between parallel rows.
    return 0 if clusters.by_angle and value < 1e-28 else value


cdef inline double _over_members(
    Clusters *clusters, int64_t a, int64_t b, double limit,
) except -1 nogil:
    cdef int64_t x = a, y, pairs = 0
    cdef double gap, row, total = 0
    while x >= 0 and total <= limit:
        y, row = b, 0
        while y >= 0 and (clusters.cost == MEAN or total <= limit):
            gap = centre_gap(clusters, x, y)
            if clusters.cost == MEAN:
                row += clusters.point_weights[y] * sqrt(gap)
            else:
                total = max(total, gap)
            y, pairs = clusters.next_members[y], pairs + 1
            if pairs % 16384 == 0:
                with gil:
                    (<object>clusters.poll)()
        total += row / clusters.weights[b] * (clusters.point_weights[x] / clusters.weights[a])
        x = clusters.next_members[x]
    return total
