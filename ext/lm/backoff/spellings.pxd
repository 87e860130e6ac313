# Words as UTF-8 bytes end to end, and a hash table from a spelling to its id.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from lm.pair_hash cimport home_slot

cdef struct Spellings:
    const uint8_t *letters
    const int64_t *starts
    const int32_t *slots  # ids, or -1
    size_t mask


cdef inline Spellings spellings_of(lexicon) except *:
    cdef const uint8_t[::1] letters = lexicon.letters
    cdef const int64_t[::1] starts = lexicon.starts
    cdef const int32_t[::1] slots = lexicon.slots
    return Spellings(&letters[0], &starts[0], &slots[0], slots.shape[0] - 1)


# Saved models hold the table, so the hash (FNV-1a, then `home_slot`) is part of their format.
cdef inline uint64_t empty_hash() noexcept nogil:
    return 0xCBF29CE484222325ULL


cdef inline uint64_t hash_on(uint64_t state, uint8_t letter) noexcept nogil:
    return (state ^ letter) * 0x100000001B3ULL


cdef inline size_t slot_of(const Spellings *words, const uint8_t *word, int64_t length,
                           uint64_t hashed) noexcept nogil:
    """The slot that holds the word, or the empty one that would."""
    cdef size_t at = home_slot(hashed, words.mask)
    cdef const uint8_t *other
    cdef int64_t i
    cdef int32_t id
    while True:
        id = words.slots[at]
        if id < 0:
            return at
        if words.starts[id + 1] - words.starts[id] == length:
            other, i = words.letters + words.starts[id], 0
            while i < length and other[i] == word[i]:
                i += 1
            if i == length:
                return at
        at = (at + 1) & words.mask
