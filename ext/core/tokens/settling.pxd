# Lower case and NFC for a short text, from what Python made of its clusters before.
#
# A cluster is a character and the unsettled ones after it, such as its accents. Nothing composes or
# is reordered across its ends, and a language has few. All of this needs the GIL.

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from core.tokens.code_points cimport length_of, read_codes
from core.tokens.entries cimport UNSETTLED

cdef enum:
    LONGEST = 7
    N_SLOTS = 8192
    CAPITAL_SIGMA = 0x3A3  # whose lower case depends on the whole word

cdef struct Cluster:
    uint32_t n_given  # 0 in an empty slot
    uint32_t given[LONGEST]
    uint32_t n_made
    uint32_t made[LONGEST]

cdef struct Clusters:
    Cluster slots[N_SLOTS]
    int used


cdef inline Cluster *slot_for(Clusters *known, const uint32_t *codes, uint32_t n) noexcept:
    cdef uint64_t state = 0
    cdef uint32_t i
    cdef Cluster *slot
    for i in range(n):
        state = (state + codes[i]) * 0x9E3779B97F4A7C15ULL
    state >>= 40
    while True:
        slot, i = &known.slots[state % N_SLOTS], 0
        while i < n and slot.given[i] == codes[i]:
            i += 1
        if slot.n_given == 0 or slot.n_given == n == i:
            return slot
        state += 1


cdef inline Cluster *remember(Clusters *known, const uint32_t *codes, uint32_t n,
                              made) except NULL:
    """One whose result is too long to hold keeps only its length."""
    if known.used == N_SLOTS // 2:
        memset(known, 0, sizeof(Clusters))
    cdef Cluster *slot = slot_for(known, codes, n)
    known.used += slot.n_given == 0
    slot.n_given, slot.n_made = n, length_of(made)
    memcpy(slot.given, codes, n * sizeof(uint32_t))
    if slot.n_made <= LONGEST:
        read_codes(made, slot.made, LONGEST)
    return slot


cdef inline Py_ssize_t settle_clusters(Clusters *known, text, const uint32_t *codes, Py_ssize_t n,
                                       const uint32_t *entries, uint32_t *out, Py_ssize_t room,
                                       settle) except -2:
    """Writes what `entries` turn into `settle(text)`. Returns its length, or -1 if it gives up.

    The text has no capital sigma.
    """
    cdef Py_ssize_t start = 0, stop, size = 0
    cdef Cluster *slot
    while start < n:
        stop = start + 1
        while stop < n and entries[codes[stop]] & UNSETTLED:
            stop += 1
        if stop - start > LONGEST or size + LONGEST > room:
            return -1
        if entries[codes[stop - 1]] & UNSETTLED:
            slot = slot_for(known, codes + start, stop - start)
            if slot.n_given == 0:
                slot = remember(known, codes + start, stop - start, settle(text[start:stop]))
            if slot.n_made > LONGEST:
                return -1
            memcpy(out + size, slot.made, sizeof(slot.made))
            size += slot.n_made
        else:
            out[size] = codes[start]
            size += 1
        start = stop
    return size
