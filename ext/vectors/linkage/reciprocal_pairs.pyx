"""Finds, from the lists alone, pairs of clusters that have no nearer neighbour than each other."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport abs

from core.scratch cimport scratch
from vectors.neighbours.coded_points cimport Coded, pair_bound, view_codes
from vectors.neighbours.near_lists cimport Lists, Near, first_of, list_of, offer, view_lists
from vectors.neighbours.point_clusters cimport (FARTHEST, WARD, Clusters, Cost, merge_value,
                                                root_of, view_clusters)

# In place of a nearest neighbour: the list has yet to be read, or has run out.
cdef enum:
    _UNREAD = -1
    _SPENT = -2
UNREAD, SPENT = _UNREAD, _SPENT


def read_lists(
    source, near_lists, const int64_t[::1] slots, int32_t[::1] nearest, double[::1] lows,
    double[::1] seconds, double closeness, coded, poll,
):
    """Sets each cluster's nearest, and a lower bound on that value and on the next.

    `lows` is exact where there is a nearest. Entries within `closeness` of it are evaluated too.
    `coded` is None, or the codes and loud coordinates of the living clusters, by their slots.
    Returns the number of distances that were measured.
    """
    cdef list owned = []
    cdef Coded points
    points.codes = NULL
    if coded is not None:
        points = view_codes(coded[0], coded[1])
    cdef Clusters clusters = view_clusters(source, owned, poll)
    cdef Lists lists = view_lists(near_lists)
    cdef Near *entries
    cdef int64_t at, length
    cdef int32_t slot
    with nogil:
        for at in range(slots.shape[0]):
            slot = slots[at]
            entries = list_of(&lists, slot)
            _follow_merges(&clusters, &lists, slot, slot)
            _settle(&clusters, &points, &lists, slot, 0, INFINITY)
            if lists.lengths[slot] == 0:
                nearest[slot], lows[slot] = _SPENT, max(lows[slot], lists.bounds[slot])
                seconds[slot] = lows[slot]
                continue
            nearest[slot], lows[slot] = entries[0].slot, entries[0].value
            if closeness > 0:
                _settle(&clusters, &points, &lists, slot, 1, lows[slot] * (1 + closeness))
                length = lists.lengths[slot]
                seconds[slot] = entries[1].value if length > 1 else lists.bounds[slot]
    return clusters.n_gaps


cdef void _follow_merges(
    const Clusters *clusters, const Lists *lists, int32_t owner, int32_t home,
) noexcept nogil:
    """Leaves one entry for each living cluster other than `home`."""
    cdef Near *entries = list_of(lists, owner)
    cdef int64_t at, twin, length = 0
    cdef Near entry
    cdef bint moved = False
    for at in range(lists.lengths[owner]):
        entry = entries[at]
        entry.slot = root_of(clusters, entry.slot)
        if entry.slot == home:
            continue
        moved |= entry.slot != entries[at].slot
        if entry.slot != entries[at].slot or abs(entry.stamp) != clusters.counts[entry.slot]:
            entry.stamp = 0
        twin = _place_of(entries, length, entry.slot) if moved else length
        if twin == length:
            entries[length] = entry
            length += 1
        else:
            entries[twin].value = min(entries[twin].value, entry.value)
    lists.lengths[owner] = length


cdef inline int64_t _place_of(const Near *entries, int64_t length, int32_t slot) noexcept nogil:
    cdef int64_t at
    for at in range(length):
        if entries[at].slot == slot:
            return at
    return length


cdef int _settle(
    Clusters *clusters, const Coded *points, const Lists *lists, int32_t owner, int64_t place,
    double most,
) except -1 nogil:
    """Brings the least entry from `place` on to there. It is exact, unless it is over `most`."""
    cdef Near *entries = list_of(lists, owner)
    cdef double bound = lists.bounds[owner]
    cdef Near *least
    while lists.lengths[owner] > place:
        least = entries + place + first_of(entries + place, lists.lengths[owner] - place, owner)
        if least.stamp > 0 or least.value > most:
            least[0], entries[place] = entries[place], least[0]
            break
        if least.stamp == 0 and points.codes != NULL:  # its bytes may show that it is not the least
            least.value = max(least.value, _from_bytes(clusters, points, owner, least.slot))
            least.stamp = -clusters.counts[least.slot]
        else:
            least.value = merge_value(clusters, owner, least.slot, bound)
            least.stamp = clusters.counts[least.slot]
        if least.value > bound:
            lists.lengths[owner] -= 1
            least[0] = entries[lists.lengths[owner]]
    return 0


cdef inline double _from_bytes(
    const Clusters *clusters, const Coded *points, int32_t a, int32_t b,
) noexcept nogil:
    cdef double bound = pair_bound(clusters.simd, points, a, b)
    if clusters.cost != WARD:
        return bound
    return bound / (0.5 / clusters.weights[a] + 0.5 / clusters.weights[b])


def pair_up(
    const int64_t[::1] alive, int32_t[::1] nearest, const double[::1] lows, double most,
    uint8_t[::1] marks, int64_t[:, ::1] pairs,
):
    """Returns the number of pairs. Those that had one of them as their nearest become unread.

    A cluster takes its nearest if that one is known to have nothing nearer, and is within `most`.
    """
    cdef int64_t at, a, b, count = 0
    with nogil:
        for at in range(alive.shape[0]):
            marks[alive[at]] = False
        for at in range(alive.shape[0]):
            a = alive[at]
            b = nearest[a]
            if b >= 0 and lows[a] <= min(lows[b], most) and not marks[a] and not marks[b]:
                marks[a] = marks[b] = True
                pairs[count, 0], pairs[count, 1] = a, b
                count += 1
        for at in range(alive.shape[0]):
            a = alive[at]
            if marks[a] or (nearest[a] >= 0 and marks[nearest[a]]):
                nearest[a] = _UNREAD
    return count


def join_lists(
    source, near_lists, const int64_t[:, ::1] pairs, const double[:, ::1] weights,
    const double[::1] values, double lightest,
):
    """Gives the first of each merged pair a list for both. `weights` are those before the merge."""
    cdef list owned = []
    cdef Clusters clusters = view_clusters(source, None)
    cdef Lists lists = view_lists(near_lists)
    cdef Near *own = <Near *>scratch(owned, lists.room, sizeof(Near))
    cdef Near *other
    cdef int64_t step, at, twin, n_own, n_other
    cdef int32_t a, b
    cdef double bound_a, bound_b, from_b, bound
    cdef Merge merge
    with nogil:
        for step in range(pairs.shape[0]):
            a, b = pairs[step, 0], pairs[step, 1]
            merge = Merge(clusters.cost, weights[step, 0], weights[step, 1], values[step])
            _follow_merges(&clusters, &lists, a, a)
            _follow_merges(&clusters, &lists, b, a)
            n_own, n_other, other = lists.lengths[a], lists.lengths[b], list_of(&lists, b)
            for at in range(n_own):
                own[at] = list_of(&lists, a)[at]
            bound_a, bound_b = lists.bounds[a], lists.bounds[b]
            # Ward's value moves one way with the third cluster's weight, so it is least at an end.
            bound = min(
                _joined(merge, bound_a, bound_b, lightest), _joined(merge, bound_a, bound_b, 0))
            lists.lengths[a], lists.bounds[a] = 0, bound
            for at in range(n_own):
                twin, from_b = _place_of(other, n_other, own[at].slot), bound_b
                if twin < n_other:
                    from_b, n_other = other[twin].value, n_other - 1
                    other[twin] = other[n_other]
                _offer_joined(&clusters, &lists, a, merge, own[at].slot, own[at].value, from_b)
            for at in range(n_other):
                _offer_joined(&clusters, &lists, a, merge, other[at].slot, bound_a, other[at].value)


ctypedef struct Merge:
    Cost cost
    double first
    double second
    double value


cdef inline double _joined(Merge merge, double from_a, double from_b, double third) noexcept nogil:
    """Lance and Williams' update, for a third cluster of that weight. 0 stands for no limit."""
    cdef double gain_a = max(from_a - merge.value, 0), gain_b = max(from_b - merge.value, 0)
    if merge.cost == FARTHEST:
        return max(from_a, from_b)
    if merge.cost != WARD:
        third = 0
    elif third == 0:
        return merge.value + gain_a + gain_b
    return merge.value + (
        ((merge.first + third) * gain_a + (merge.second + third) * gain_b)
        / (merge.first + merge.second + third))


cdef inline void _offer_joined(
    const Clusters *clusters, const Lists *lists, int32_t owner, Merge merge, int32_t slot,
    double from_a, double from_b,
) noexcept nogil:
    cdef double value = _joined(merge, from_a, from_b, clusters.weights[slot])
    offer(lists, owner, Near(value, slot, 0))


def measure_pairs(source, const int64_t[:, ::1] pairs, double[::1] values):
    """For dense clusters that go by their centres."""
    cdef list owned = []
    cdef Clusters clusters = view_clusters(source, owned)
    cdef int64_t at
    with nogil:
        for at in range(pairs.shape[0]):
            values[at] = merge_value(&clusters, pairs[at, 0], pairs[at, 1], INFINITY)
