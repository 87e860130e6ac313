# For each cluster, its nearest clusters and a bound on all the others.
#
# The promise: the value of merging it with any cluster X is at least the least of its bound and of
# the entries whose slots now lie inside X. Merging two clusters that are each other's nearest never
# brings them nearer to a third, so the promise outlasts the merges of others.

from libc.stdint cimport int32_t, int64_t, uint8_t

from vectors.screening.addresses cimport doubles_at, int32s_at

ctypedef struct Near:
    double value
    int32_t slot
    int32_t stamp  # that cluster's count of points when the value was found exactly, or else 0

ctypedef struct Lists:
    Near *entries
    int64_t room
    int32_t *lengths
    double *bounds


cdef inline Lists view_lists(source) except *:
    cdef uint8_t[:, ::1] raw = source.entries.view("u1")
    return Lists(
        <Near *>&raw[0, 0], source.entries.shape[1], int32s_at(source.lengths),
        doubles_at(source.bounds))


cdef inline Near *list_of(const Lists *lists, int64_t owner) noexcept nogil:
    return lists.entries + owner * lists.room


cdef inline bint before(Near a, Near b, int32_t owner) noexcept nogil:
    """Ties go by the exclusive or of the slots. So equally close clusters pair off, where by the
    lowest slot they would all wait for one."""
    return (a.value < b.value) | ((a.value == b.value) & ((a.slot ^ owner) < (b.slot ^ owner)))


cdef inline void offer(const Lists *lists, int32_t owner, Near entry) noexcept nogil:
    """While a list is being filled it is a heap, with its last entry on top.

    What it ends up holding does not depend on the order of the offers.
    """
    cdef Near *heap = list_of(lists, owner)
    cdef int64_t child, at = lists.lengths[owner], room = lists.room
    if entry.value > lists.bounds[owner]:
        return
    if at < room:
        lists.lengths[owner] += 1
        while at > 0 and before(heap[(at - 1) >> 1], entry, owner):
            heap[at] = heap[(at - 1) >> 1]
            at = (at - 1) >> 1
    elif before(entry, heap[0], owner):
        at, child = 0, 1
        while child < room:
            if child + 1 < room:
                child += before(heap[child], heap[child + 1], owner)
            if not before(entry, heap[child], owner):
                break
            heap[at] = heap[child]
            at, child = child, 2 * child + 1
    else:
        return
    heap[at] = entry
    if lists.lengths[owner] == room:
        lists.bounds[owner] = heap[0].value


cdef inline int64_t first_of(const Near *entries, int64_t length, int32_t owner) noexcept nogil:
    """Two passes, because the branches of one could not be predicted."""
    cdef int64_t at, first = -1
    cdef double least = entries[0].value
    for at in range(1, length):
        least = min(least, entries[at].value)
    for at in range(length):
        if entries[at].value == least and (first < 0 or before(entries[at], entries[first], owner)):
            first = at
    return first
