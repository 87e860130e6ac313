"""Fills lists with no screen, joins lists that were filled apart, and reads them out."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t

from core.scratch cimport scratch
from vectors.neighbours.near_lists cimport (Lists, Near, before, list_of, offer, pass_on, record,
                                            view_lists)
from vectors.neighbours.point_clusters cimport (Clusters, point_of, from_product, merge_value,
                                                view_clusters)
from vectors.pairwise.gap_loops cimport Centre, point_gaps


def measure_block(
    source, const int64_t[::1] queries, const int64_t[::1] targets, bint same,
    double[:, ::1] values,
):
    """Between points. If the queries are the `same` as the targets, each pair is measured once.

    If any rows were added, the queries are among those.
    """
    cdef list owned = []
    cdef Clusters clusters = view_clusters(source, owned)
    cdef Centre *centres = <Centre *>scratch(owned, queries.shape[0], sizeof(Centre))
    cdef Centre own
    cdef int64_t i, j, count
    cdef bint plain = clusters.dense != NULL and clusters.floors == NULL
    with nogil:
        for i in range(queries.shape[0] if plain else 0):
            centres[i] = point_of(&clusters, queries[i], 0)
        for j in range(targets.shape[0]):
            count = j + 1 if same else queries.shape[0]
            if plain:
                own = point_of(&clusters, targets[j], 1)
                point_gaps(
                    clusters.simd, clusters.kind, clusters.by_angle, &own, centres, count,
                    clusters.d, &values[0, j], values.shape[1])
                for i in range(count if clusters.by_angle else 0):
                    values[i, j] = from_product(&clusters, targets[j], queries[i], values[i, j])
            for i in range(0 if plain else count):
                values[i, j] = merge_value(&clusters, targets[j], queries[i], INFINITY)
            for i in range(j if same else 0):
                values[j, i] = values[i, j]


def record_block(
    const double[:, ::1] values, near_lists, const int64_t[::1] queries,
    const int64_t[::1] targets, const int32_t[::1] tags,
):
    """Offers those values. Points whose tags are equal are not neighbours."""
    cdef list owned = []
    cdef Lists lists = view_lists(near_lists, owned)
    cdef int64_t i, j, a
    with nogil:
        for i in range(queries.shape[0]):
            a = queries[i]
            if lists.catch == NULL and lists.lengths[a] == 0 and targets.shape[0] >= 4 * lists.room:
                lists.bounds[a] = min(
                    lists.bounds[a], _filling_value(&values[i, 0], targets, tags, a, lists.room))
            for j in range(targets.shape[0]):
                if values[i, j] <= lists.bounds[a] and tags[a] != tags[targets[j]]:
                    record(&lists, a, Near(values[i, j], targets[j], 0))
        pass_on(&lists)


cdef inline double _filling_value(
    const double *values, const int64_t[::1] targets, const int32_t[::1] tags, int64_t own,
    int64_t room,
) noexcept nogil:
    """One that `room` neighbours are within. It spares an empty heap half of its changes."""
    cdef int64_t part, j, size = targets.shape[0] // room
    cdef double least, most = -INFINITY
    for part in range(room):
        least = INFINITY
        for j in range(part * size, (part + 1) * size):
            least = min(least, values[j] if tags[targets[j]] != tags[own] else INFINITY)
        most = max(most, least)
    return most


def absorb(near_lists, const int64_t[::1] slots, found):
    """Offers to the clusters in `slots` what was found for them elsewhere, a list for each."""
    cdef Lists lists = view_lists(near_lists), parts = view_lists(found)
    cdef int64_t at, entry
    with nogil:
        for at in range(slots.shape[0]):
            for entry in range(parts.lengths[at]):
                offer(&lists, slots[at], list_of(&parts, at)[entry])


def read_out(near_lists, const int64_t[::1] slots, double[:, ::1] values, int64_t[:, ::1] others):
    """Full lists of points, nearest first. It takes their heaps apart."""
    cdef Lists lists = view_lists(near_lists)
    cdef int64_t row
    with nogil:
        for row in range(slots.shape[0]):
            _take_apart(list_of(&lists, slots[row]), lists.room, &values[row, 0], &others[row, 0])


cdef inline void _take_apart(
    Near *heap, int64_t length, double *values, int64_t *others,
) noexcept nogil:
    cdef Near last
    cdef int64_t at, child
    while length:
        length -= 1
        values[length], others[length] = heap[0].value, heap[0].slot
        last, at, child = heap[length], 0, 1
        while child < length:
            child += before(heap[child], heap[child + 1], 0)
            if not before(last, heap[child], 0):
                break
            heap[at] = heap[child]
            at, child = child, 2 * child + 1
        heap[at] = last


def group_caught(const uint8_t[::1] caught, int64_t[::1] places, uint8_t[::1] grouped):
    """Puts each entry at its owner's place, which then moves on."""
    cdef const Near *entries = <const Near *>&caught[0]
    cdef Near *out = <Near *>&grouped[0]
    cdef int64_t at
    with nogil:
        for at in range(caught.shape[0] // <int64_t>sizeof(Near)):
            out[places[entries[at].stamp]] = entries[at]
            places[entries[at].stamp] += 1


def read_groups(
    uint8_t[::1] grouped, const int64_t[::1] starts, double[::1] values, int64_t[::1] others,
):
    """As `read_out`, for those runs of entries."""
    cdef int32_t length
    cdef double bound
    cdef Lists heap = Lists(NULL, 0, 0, &length, &bound, True, NULL, NULL, 0)
    cdef int64_t row, at
    with nogil:
        for row in range(starts.shape[0] - 1):
            heap.entries, length, bound = <Near *>&grouped[0] + starts[row], 0, INFINITY
            heap.room = starts[row + 1] - starts[row]
            for at in range(heap.room):
                offer(&heap, 0, heap.entries[at])
            _take_apart(heap.entries, length, &values[0] + starts[row], &others[0] + starts[row])


def stand_in(const int64_t[::1] starts, const int64_t[::1] others, int64_t[::1] standing):
    """In order, each row takes the first of its neighbours that stands for itself."""
    cdef int64_t row, at
    with nogil:
        for row in range(standing.shape[0]):
            for at in range(starts[row], starts[row + 1]):
                if others[at] < standing[row] and standing[others[at]] == others[at]:
                    standing[row] = others[at]
