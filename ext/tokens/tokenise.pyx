"""Splits UTF-32 text into tokens and numbers them in order of first use."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

import numpy as np

# A character's entry holds its kind above bit 24, and its lower case below.
cpdef enum:
    SPACE = 1
    LETTER = 2
    SINGLE = 3  # a token by itself
    MARK = 4  # stays with the character before it
    KIND_SHIFT = 24

cdef enum:
    CODE_MASK = 0xFFFFFF
    SEPARATOR = 10  # ends each stored word; no token holds white space

cdef struct Slot:
    uint32_t hash
    int32_t start  # of the word in the spelling store; 0 in an empty slot
    int32_t length
    int32_t number


cdef inline uint64_t mix(uint64_t state, uint32_t code) noexcept nogil:
    return (state + code) * 0x9E3779B97F4A7C15ULL


def beyond_ascii(const uint32_t[::1] text, uint8_t[::1] seen):
    """The distinct code points above 127. `seen` is all zero, before and after."""
    found_array = np.empty(min(text.shape[0], seen.shape[0]), np.uint32)
    cdef uint32_t[::1] found = found_array
    cdef Py_ssize_t i, count = 0
    cdef uint32_t code
    with nogil:
        for i in range(text.shape[0]):
            code = text[i]
            if code > 127 and not seen[code]:
                seen[code] = 1
                found[count] = code
                count += 1
        for i in range(count):
            seen[found[i]] = 0
    return found_array[:count]


cdef class Vocabulary:
    """A growing table of words. One thread at a time may use it."""

    cdef uint32_t[::1] spellings
    cdef int32_t[:, ::1] table
    cdef Slot *slots
    cdef uint32_t mask
    cdef int32_t used, size

    def __init__(self):
        self.spellings = np.empty(1024, np.uint32)
        self.used = 1
        self._allocate_slots(1024)

    cdef _allocate_slots(self, Py_ssize_t count):
        self.table = np.zeros((count, 4), np.int32)
        self.slots = <Slot *>&self.table[0, 0]
        self.mask = count - 1

    cdef int _double_slots(self) except -1 with gil:
        cdef int32_t[:, ::1] old_table = self.table
        cdef Slot *old = <Slot *>&old_table[0, 0]
        cdef Py_ssize_t i
        cdef uint32_t at
        self._allocate_slots(2 * old_table.shape[0])
        with nogil:
            for i in range(old_table.shape[0]):
                if old[i].start:
                    at = old[i].hash & self.mask
                    while self.slots[at].start:
                        at = (at + 1) & self.mask
                    self.slots[at] = old[i]
        return 0

    cdef _reserve(self, Py_ssize_t characters):
        needed = self.used + 2 * characters + 1
        if needed >= 2**31:
            raise MemoryError("the distinct words hold over 2**31 characters")
        if needed > self.spellings.shape[0]:
            grown = np.empty(2 * needed, np.uint32)
            grown[:self.used] = self.spellings[:self.used]
            self.spellings = grown

    cdef inline int32_t _number(self, int32_t length, uint64_t state) except -1 nogil:
        """Numbers the word that stands just past the end of the store, keeping it if new."""
        cdef uint32_t *store = &self.spellings[0]
        cdef uint32_t *word = store + self.used
        cdef uint32_t hash = mix(state ^ (state >> 29), 0) >> 32, at = hash & self.mask
        cdef Slot *slot = &self.slots[at]
        cdef int32_t i
        while slot.start:
            if slot.hash == hash and slot.length == length:
                for i in range(length):
                    if store[slot.start + i] != word[i]:
                        break
                else:
                    return slot.number
            at = (at + 1) & self.mask
            slot = &self.slots[at]
        slot[0] = Slot(hash, self.used, length, self.size)
        word[length] = SEPARATOR
        self.used += length + 1
        self.size += 1
        if <uint32_t>self.size > self.mask // 2:
            self._double_slots()
        return self.size - 1

    def number(self, const uint32_t[::1] text, const int64_t[::1] lengths,
               const uint32_t[::1] characters, int32_t[::1] ids, int64_t[::1] counts):
        """Fills `ids` and each text's token count, for texts laid end to end."""
        self._reserve(text.shape[0])
        cdef Py_ssize_t t, at = 0, end = 0, written = 0, first
        cdef uint32_t entry, kind, joins
        cdef uint32_t *word
        cdef int32_t length
        cdef uint64_t state
        with nogil:
            for t in range(lengths.shape[0]):
                end += lengths[t]
                first = written
                while at < end:
                    entry = characters[text[at]]
                    at += 1
                    kind = entry >> KIND_SHIFT
                    if kind == SPACE:
                        continue
                    joins = MARK if kind == SINGLE else LETTER
                    word = &self.spellings[self.used]
                    word[0] = entry & CODE_MASK
                    state = mix(1, word[0])
                    length = 1
                    while at < end:
                        entry = characters[text[at]]
                        kind = entry >> KIND_SHIFT
                        if kind != joins and kind != MARK:
                            break
                        word[length] = entry & CODE_MASK
                        state = mix(state, entry & CODE_MASK)
                        length += 1
                        at += 1
                    ids[written] = self._number(length, state)
                    written += 1
                counts[t] = written - first
        return written

    def absorb(self, Vocabulary other):
        """Adds the words of `other`, and returns the number that each has here."""
        self._reserve(other.used)
        numbers_array = np.empty(other.size, np.int32)
        cdef int32_t[::1] numbers = numbers_array
        cdef int32_t w, length, at = 1
        cdef uint64_t state
        with nogil:
            for w in range(other.size):
                state, length = 1, 0
                while other.spellings[at + length] != SEPARATOR:
                    self.spellings[self.used + length] = other.spellings[at + length]
                    state = mix(state, other.spellings[at + length])
                    length += 1
                numbers[w] = self._number(length, state)
                at += length + 1
        return numbers_array

    def spelled(self):
        """The code points of every word in order, each followed by a newline."""
        return np.asarray(self.spellings)[1:self.used]
