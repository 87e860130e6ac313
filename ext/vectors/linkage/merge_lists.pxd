# From merges in the order in which they were found, to SciPy's linkage matrix.
#
# NumPy's stable sort is not vectorised, and on some processors its unstable one is hardly quicker.

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from core.scratch cimport integers, scratch
from core.simd cimport Simd, chosen_simd, prefetch
from vectors.linkage.row_loops cimport count_below

cdef enum:
    MOST_COUNTED = 320  # up to here, comparing all pairs costs less than a radix sort's tables
    FEWEST_PREFETCHED = 1024
    DIGIT_BITS = 11
    N_DIGITS = 6
    RADIX = 1 << DIGIT_BITS
    MERGES_AHEAD = 16  # between the request for an entry and its use

ctypedef struct Merge:
    double first, second  # a point of each cluster
    double height, spare

ctypedef struct Member:
    int64_t parent  # at a root, minus the cluster's size
    int64_t name  # at a root, the cluster's number in the linkage matrix

ctypedef struct Keyed:
    uint64_t key
    int64_t row


cdef inline uint64_t key_of(double height) noexcept nogil:
    """Keys are in the order of their heights, and -0 has the key of 0."""
    cdef uint64_t bits = 0, sign = <uint64_t>1 << 63
    memcpy(&bits, &height, sizeof(double))
    return -bits if bits & sign else bits | sign


cdef inline int64_t digit_of(uint64_t key, int place) noexcept nogil:
    return (key >> (DIGIT_BITS * place)) & (RADIX - 1)


cdef inline Keyed *sort_by_digits(
    Keyed *items, Keyed *spare, int64_t n, int64_t *counts,
) noexcept nogil:
    cdef int64_t i, total
    cdef int64_t *starts
    cdef int place
    for i in range(n):
        for place in range(N_DIGITS):
            counts[place * RADIX + digit_of(items[i].key, place)] += 1
    for place in range(N_DIGITS):
        starts, total = counts + place * RADIX, 0
        for i in range(RADIX):
            starts[i], total = total, total + starts[i]
        for i in range(n):
            spare[starts[digit_of(items[i].key, place)]] = items[i]
            starts[digit_of(items[i].key, place)] += 1
        items, spare = spare, items
    return items


cdef inline Keyed *sort_by_counting(
    Simd simd, const Keyed *items, Keyed *out, int64_t n,
) noexcept nogil:
    """Each item goes after as many as have lower keys, and after the earlier ones that tie."""
    cdef int64_t keys[MOST_COUNTED]
    cdef int32_t ties[MOST_COUNTED]
    cdef int64_t i, rank
    for i in range(n):
        keys[i], ties[i] = items[i].key ^ <uint64_t>1 << 63, 0
    for i in range(n):
        rank = count_below(simd, keys, n, keys[i])
        out[rank + ties[rank]] = items[i]
        ties[rank] += 1
    return out


cdef inline int sort_by_height(const Merge *merges, Merge *out, int64_t n, list owned) except -1:
    """Ties keep their order."""
    cdef int64_t i
    cdef Simd simd = chosen_simd()
    cdef Keyed *items = <Keyed *>scratch(owned, 2 * n + 1, sizeof(Keyed))
    cdef int64_t *counts = NULL if n <= MOST_COUNTED else integers(owned, N_DIGITS * RADIX, 0)
    with nogil:
        for i in range(n):
            items[i] = Keyed(key_of(merges[i].height), i)
        items = (
            sort_by_counting(simd, items, items + n, n) if counts == NULL
            else sort_by_digits(items, items + n, n, counts))
        for i in range(n):
            prefetch(merges + items[min(i + MERGES_AHEAD, n - 1)].row)
            out[i] = merges[items[i].row]
    return 0


cdef inline int64_t root_of(Member *members, int64_t point) noexcept nogil:
    cdef int64_t root = point
    while members[root].parent >= 0:
        root = members[root].parent
    while point != root:
        members[point].parent, point = root, members[point].parent
    return root


cdef inline int rename_merges(Merge *merges, int64_t n_merges, list owned) except -1:
    """Puts the clusters' numbers in place of their points, and their joint size in `spare`."""
    cdef int64_t step, a, b, n = n_merges + 1
    cdef Member *members = <Member *>scratch(owned, n, sizeof(Member))
    cdef const Merge *later
    with nogil:
        for a in range(n):
            members[a] = Member(-1, a)
        for step in range(n_merges):
            if n >= FEWEST_PREFETCHED and step + 2 * MERGES_AHEAD < n_merges:
                later = merges + step + MERGES_AHEAD
                prefetch(members + <int64_t>later[MERGES_AHEAD].first)
                prefetch(members + <int64_t>later[MERGES_AHEAD].second)
                prefetch(members + max(members[<int64_t>later.first].parent, 0))
                prefetch(members + max(members[<int64_t>later.second].parent, 0))
            a = root_of(members, <int64_t>merges[step].first)
            b = root_of(members, <int64_t>merges[step].second)
            merges[step].first = min(members[a].name, members[b].name)
            merges[step].second = max(members[a].name, members[b].name)
            if members[a].parent > members[b].parent:
                a, b = b, a
            members[a] = Member(members[a].parent + members[b].parent, n + step)
            merges[step].spare = -members[a].parent
            members[b].parent = a
    return 0
