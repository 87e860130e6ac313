# For each cluster, its nearest clusters and a bound on all the others.
#
# The promise: the value of merging it with any cluster X is at least the least of its bound and of
# the entries whose slots now lie inside X. Merging two clusters that are each other's nearest never
# brings them nearer to a third, so the promise outlasts the merges of others.
#
# Lists `of_points` never see a merge. Their ties go to the lowest slot, and a stamp is the owner.
# Those that have a `catch` hold nothing: every entry within the bound is passed on to it.

from libc.stdint cimport int32_t, int64_t, uint8_t

from core.scratch cimport scratch
from vectors.neighbours.addresses cimport doubles_at, int32s_at

ctypedef struct Near:
    double value
    int32_t slot
    # That cluster's count of points when the value was found exactly, minus that count for a bound
    # from its bytes, or else 0.
    int32_t stamp

ctypedef struct Lists:
    Near *entries
    int64_t room
    int64_t first  # the lowest owner that has entries
    int32_t *lengths
    double *bounds
    bint of_points
    void *catch  # or NULL
    Near *caught
    int64_t n_caught

cdef enum:
    MOST_CAUGHT = 4096


cdef inline Lists view_lists(source, list owned=None) except *:
    """To `record` entries it needs `owned` for scratch, and at the end a call of `pass_on`."""
    cdef uint8_t[:, ::1] raw = source.entries.view("u1")
    cdef Lists lists = Lists(
        <Near *>&raw[0, 0], source.entries.shape[1], source.first, int32s_at(source.lengths),
        doubles_at(source.bounds), source.of_points, NULL, NULL, 0)
    catch = source.catch
    if catch is not None:
        lists.catch, lists.caught = <void *>catch, <Near *>scratch(owned, MOST_CAUGHT, sizeof(Near))
    return lists


cdef inline Near *list_of(const Lists *lists, int64_t owner) noexcept nogil:
    return lists.entries + (owner - lists.first) * lists.room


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
    cdef int32_t mix = 0 if lists.of_points else owner
    if entry.value > lists.bounds[owner]:
        return
    if at < room:
        lists.lengths[owner] += 1
        while at > 0 and before(heap[(at - 1) >> 1], entry, mix):
            heap[at] = heap[(at - 1) >> 1]
            at = (at - 1) >> 1
    elif before(entry, heap[0], mix):
        at, child = 0, 1
        while child < room:
            if child + 1 < room:
                child += before(heap[child], heap[child + 1], mix)
            if not before(entry, heap[child], mix):
                break
            heap[at] = heap[child]
            at, child = child, 2 * child + 1
    else:
        return
    heap[at] = entry
    if lists.lengths[owner] == room:
        lists.bounds[owner] = heap[0].value


cdef inline int record(Lists *lists, int32_t owner, Near entry) except -1 nogil:
    """Takes an exact value."""
    if lists.of_points:
        entry.stamp = owner
    if lists.catch == NULL:
        offer(lists, owner, entry)
    elif entry.value <= lists.bounds[owner]:
        lists.caught[lists.n_caught] = entry
        lists.n_caught += 1
        if lists.n_caught == MOST_CAUGHT:
            pass_on(lists)
    return 0


cdef inline int pass_on(Lists *lists) except -1 nogil:
    if lists.n_caught:
        with gil:
            (<object>lists.catch)((<char *>lists.caught)[:lists.n_caught * sizeof(Near)])
    lists.n_caught = 0
    return 0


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
