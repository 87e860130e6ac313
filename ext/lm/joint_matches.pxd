# The n-grams that an anchor, a, and its partner, b, both hold, and their counts in the joined text.

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy, memset

from core.scratch cimport scratch, zeros
from core.simd cimport prefetch
from lm.ngrams cimport MAX_ORDER, Counts, Followers, Shared, set_discounts

cdef enum:
    AHEAD = 24
    N_EFFECTS = 6 * 6 * 6  # by a match's joint count and its two own, with 5 standing for more

# The anchor's n-grams by id. Most look-ups end at the bits, which stay in the cache.
cdef struct Holdings:
    uint32_t *bits
    int32_t *found  # where the bit is set: the n-gram's node or, at the top order, its count

# Below the top order.
cdef struct Match:
    Followers followers  # in the joined text, as `count` is
    Followers of_a
    int32_t count, in_a

# What counting a match once does to its context's followers, and to its order's tally of 1 to 4.
cdef struct Effect:
    int32_t followers[4]
    int32_t tally[4]

cdef struct Matches:
    int32_t level[MAX_ORDER + 2]  # bounds within the next two
    Shared *found  # each one's node of b, with what `Holdings.found` has in place of its id
    Match *lower
    int32_t *match_of_b  # by node below the top order
    Effect effects[N_EFFECTS]


cdef inline Holdings holdings_of(const Counts *a, Py_ssize_t n_ids, list owned) except *:
    cdef uint32_t *bits = <uint32_t *>zeros(owned, n_ids // 32 + 1, sizeof(uint32_t))
    cdef int32_t *found = <int32_t *>scratch(owned, n_ids, sizeof(int32_t))
    cdef const Shared *shared = a.shared
    cdef int32_t e, g, id, n_lower = a.shared_level[a.order]
    with nogil:
        for e in range(a.n_shared):
            id, g = shared[e].id, shared[e].node
            bits[id >> 5] |= <uint32_t>1 << (id & 31)
            found[id] = g if e < n_lower else a.count[g]
    return Holdings(bits, found)


cdef inline Shared *keep_if_held(Shared *end, const Shared *entry,
                                 const uint32_t *bits) noexcept nogil:
    cdef Py_ssize_t held = bits[<uint32_t>entry.id >> 5] >> (entry.id & 31) & 1
    memcpy(end, entry, sizeof(Shared))
    return end + held


cdef inline void find_matches(Matches *m, const Counts *b, Holdings held) noexcept nogil:
    """On the way it asks for the rest of b, which has mostly left the cache since its last use."""
    cdef const Shared *entry = b.shared
    cdef const Shared *stop
    cdef const char *wanted = <const char *>b.followers
    cdef Shared *found = m.found
    cdef Shared *end = found
    cdef int32_t n, e, k
    for n in range(b.order + 1):
        m.level[n], stop = end - found, b.shared + b.shared_level[n + 1]
        while entry + 4 <= stop:
            prefetch(entry + 64)
            if wanted < <const char *>b.raw:
                prefetch(wanted)
                wanted += 64
            for k in range(4):
                end = keep_if_held(end, entry + k, held.bits)
            entry += 4
        while entry < stop:
            end = keep_if_held(end, entry, held.bits)
            entry += 1
    m.level[b.order + 1] = end - found
    for e in range(end - found):
        prefetch(held.found + found[min(e + 2 * AHEAD, end - found - 1)].id)
        found[e].id = held.found[found[e].id]


cdef inline void add_sides(Matches *m, const Counts *a, const Counts *b) noexcept nogil:
    """Below the top order, sums what either side has."""
    cdef const Shared *found = m.found
    cdef const Followers *of_a = a.followers
    cdef const Followers *of_b = b.followers
    cdef Match *lower = m.lower
    cdef const int32_t *count_in_a = a.count
    cdef const int32_t *count_in_b = b.count
    cdef int32_t *match_of_b = m.match_of_b
    cdef int32_t both[4]
    cdef Py_ssize_t e, k, in_a, in_b, g_a, g_b, count = m.level[b.order]
    for e in range(count):
        prefetch(of_a + found[min(e + AHEAD, count - 1)].id)
        prefetch(count_in_a + found[min(e + AHEAD, count - 1)].id)
        g_a, g_b = found[e].id, found[e].node
        in_a, in_b = count_in_a[g_a], count_in_b[g_b]
        for k in range(4):
            both[k] = (<const int32_t *>(of_a + g_a))[k] + (<const int32_t *>(of_b + g_b))[k]
        memcpy(&lower[e].followers, both, sizeof(Followers))
        lower[e].count, lower[e].in_a, lower[e].of_a = in_a + in_b, in_a, of_a[g_a]
        match_of_b[g_b] = e


cdef inline void fill_effects(Effect *effects) noexcept nogil:
    cdef int index, k, a, b, joint
    for index in range(N_EFFECTS):
        joint, a, b = index // 36, index // 6 % 6, index % 6
        for k in range(1, 5):
            effects[index].tally[k - 1] = (joint == k) - (a == k) - (b == k)
            effects[index].followers[k - 1] = (
                (min(joint, 3) == k) - (min(a, 3) == k) - (min(b, 3) == k))


cdef inline void add_four(void *to, const int32_t *more) noexcept nogil:
    cdef int32_t sums[4]
    cdef int k
    for k in range(4):
        sums[k] = (<int32_t *>to)[k] + more[k]
    memcpy(to, sums, sizeof(sums))


cdef inline void join_level(Matches *m, const Counts *b, int n, bint top,
                            int32_t *tally) noexcept nogil:
    """Counts each match of order n once, where the sums of both sides have it twice."""
    cdef const Shared *found = m.found
    cdef const Effect *effects = m.effects
    cdef const Effect *effect
    cdef const int32_t *match_of_b = m.match_of_b
    cdef const int32_t *contexts = b.context
    cdef const int32_t *suffixes = b.suffix
    cdef const int32_t *counts = b.count
    cdef Match *lower = m.lower
    cdef Match *context
    cdef Py_ssize_t e, g, in_a, in_b, joint
    for e in range(m.level[n] + (n == 1), m.level[n + 1]):  # <s> has no count
        g = found[e].node
        in_a, in_b = found[e].id if top else lower[e].in_a, counts[g]
        joint = in_a + in_b if top else lower[e].count
        effect = effects + 36 * min(joint, 5) + 6 * min(in_a, 5) + min(in_b, 5)
        context = lower + match_of_b[contexts[g]]
        add_four(tally, effect.tally)
        add_four(&context.followers, effect.followers)
        if not top:
            context.followers.total -= in_a + in_b - joint
        lower[match_of_b[suffixes[g]]].count -= 1


cdef inline void join_counts(Matches *m, const Counts *a, const Counts *b,
                             double discount[][4]) noexcept nogil:
    """Undoes the double counting of matches, from the top order down, and sets the discounts."""
    cdef int32_t tally[4]
    cdef int32_t whole[5]
    cdef int32_t n, k
    for n in range(b.order, 0, -1):
        memset(tally, 0, sizeof(tally))
        if n == b.order:
            join_level(m, b, n, True, tally)
        else:
            join_level(m, b, n, False, tally)
        for k in range(1, 5):
            whole[k] = a.tally[6 * n + k] + b.tally[6 * n + k] + tally[k - 1]
        set_discounts(whole, discount[n])
