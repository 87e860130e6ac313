"""Splits UTF-32 text into tokens and numbers them in order of first use."""

from cpython.bytearray cimport PyByteArray_AsString, PyByteArray_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8, PyUnicode_Split
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memset

from core.scratch cimport zeros
cimport core.tokens.entries as entries
from core.tokens.code_points cimport length_of, read_codes, write_utf8
from core.tokens.entries cimport CODE_MASK, KIND_SHIFT, kinds_that_join

import numpy as np

# The parts of an entry, to be joined with the character that it stands for.
SPACE, LETTER = entries.SPACE << KIND_SHIFT, entries.LETTER << KIND_SHIFT
SINGLE, MARK = entries.SINGLE << KIND_SHIFT, entries.MARK << KIND_SHIFT
UNSETTLED = entries.UNSETTLED

cdef enum:
    N_CODES = 0x110000
    BLOCK = 32  # characters that are passed over together if all are ASCII
    SEPARATOR = 10  # ends each stored word; no token holds white space

cdef struct Slot:
    uint64_t key
    int32_t start  # of the word in the spelling store; 0 in an empty slot
    int32_t number


cdef inline uint64_t key_of(uint32_t *word, Py_ssize_t length, uint64_t last_bytes,
                            uint32_t all_bits) noexcept nogil:
    """Most words fit in a key, and need no comparing. The rest get a hash, and a top bit."""
    cdef Py_ssize_t i
    if length < 8 and all_bits < 256:
        return <uint64_t>length << 56 | last_bytes
    cdef uint64_t state = length
    word[length] = 0
    for i in range(0, length, 2):
        state = mix(state ^ state >> 29, word[i] | <uint64_t>word[i + 1] << 32)
    return state | <uint64_t>1 << 63


cdef inline uint64_t mix(uint64_t state, uint64_t more) noexcept nogil:
    return (state + more) * 0x9E3779B97F4A7C15ULL


cdef inline uint32_t home_of(uint64_t key, uint32_t mask) noexcept nogil:
    return mix(key ^ key >> 29, 0) >> 32 & mask


cdef class Splitter:
    """Splits one text at a time, under a table of entries."""

    cdef const uint32_t[::1] characters

    def __init__(self, characters):
        self.characters = characters

    def split(self, text, bint is_settled, /):
        """Its tokens. Or None if it has an unknown character, or an unsettled one that counts."""
        cdef Py_ssize_t i, written = 0, n = length_of(text)
        cdef uint32_t entry, kind, joins = 0, refused = 0 if is_settled else <int>entries.UNSETTLED
        owner = PyByteArray_FromStringAndSize(NULL, 9 * n + 1)
        cdef uint32_t *codes = <uint32_t *>PyByteArray_AsString(owner)
        cdef uint8_t *out = <uint8_t *>(codes + n)
        read_codes(text, codes, n)
        for i in range(n):
            entry = self.characters[codes[i]]
            kind = entry >> KIND_SHIFT
            if not entry or entry & refused:
                return None
            if kind == entries.SPACE:
                joins = 0
                continue
            if not joins >> kind & 1:
                joins, out[written] = kinds_that_join(kind), SEPARATOR
                written += 1
            written += write_utf8(entry & CODE_MASK, out + written)
        if not written:
            return []
        return PyUnicode_Split(PyUnicode_DecodeUTF8(<char *>out + 1, written - 1, "surrogatepass"),
                               "\n", -1)


def unsettled_texts(const uint32_t[::1] text, const int64_t[::1] lengths,
                    const uint32_t[::1] characters):
    """The places of those that have an unsettled character, among texts laid end to end."""
    marks = np.empty(lengths.shape[0], np.uint32)
    cdef uint32_t[::1] unsettled = marks
    cdef Py_ssize_t t, i, start = 0
    cdef uint32_t bits
    with nogil:
        for t in range(lengths.shape[0]):
            bits = 0
            for i in range(start, start + lengths[t]):
                bits |= characters[text[i]]
            unsettled[t] = bits & <int>entries.UNSETTLED
            start += lengths[t]
    return np.flatnonzero(marks)


def beyond_ascii(const uint32_t[::1] text):
    """The distinct code points above 127."""
    found_array = np.empty(min(text.shape[0], <Py_ssize_t>N_CODES) + 1, np.uint32)
    cdef list owned = []
    cdef uint8_t *seen = <uint8_t *>zeros(owned, N_CODES // 8, 1)  # a bit for each
    memset(seen, 0xFF, 128 // 8)
    cdef uint32_t[::1] found = found_array
    cdef Py_ssize_t i, start = 0, count = 0, size = text.shape[0]
    cdef uint32_t code
    with nogil:
        while start < size:
            code = 0 if start + BLOCK <= size else 128
            for i in range(BLOCK if start + BLOCK <= size else 0):
                code |= text[start + i]
            for i in range(start, min(start + BLOCK, size) if code > 127 else start):
                found[count], code = text[i], text[i]
                count += not seen[code >> 3] >> (code & 7) & 1
                seen[code >> 3] |= 1 << (code & 7)
            start += BLOCK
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
                    at = home_of(old[i].key, self.mask)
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

    cdef inline int32_t _number(self, uint32_t *word, Py_ssize_t length,
                                uint64_t key) except -1 nogil:
        """Numbers the word that stands just past the end of the store, keeping it if new."""
        cdef uint32_t at = home_of(key, self.mask)
        cdef Slot *slot = &self.slots[at]
        while slot.start:
            if slot.key == key and (key >> 63 == 0 or (
                self.spellings[slot.start + length] == SEPARATOR
                and memcmp(&self.spellings[slot.start], word, length * sizeof(uint32_t)) == 0
            )):
                return slot.number
            at = (at + 1) & self.mask
            slot = &self.slots[at]
        slot[0] = Slot(key, self.used, self.size)
        word[length] = SEPARATOR
        self.used += length + 1
        self.size += 1
        if <uint32_t>self.size > self.mask // 2:
            self._double_slots()
        return self.size - 1

    def number(self, const uint32_t[::1] text, const int64_t[::1] lengths,
               const uint32_t[::1] characters):
        """Each token's number, and each text's count of tokens, for texts laid end to end."""
        self._reserve(text.shape[0])
        id_array, count_array = np.empty(len(text), np.int32), np.empty(len(lengths), np.int64)
        cdef int32_t[::1] ids = id_array
        cdef int64_t[::1] counts = count_array
        cdef Py_ssize_t t, at = 0, end = 0, written = 0, first
        cdef uint32_t entry, kind, joins, code, all_bits
        cdef uint32_t *word
        cdef Py_ssize_t length
        cdef uint64_t last_bytes
        with nogil:
            for t in range(lengths.shape[0]):
                end += lengths[t]
                first = written
                while at < end:
                    entry = characters[text[at]]
                    at += 1
                    kind = entry >> KIND_SHIFT
                    if kind == entries.SPACE:
                        continue
                    joins = kinds_that_join(kind)
                    word, length = &self.spellings[self.used], 1
                    word[0] = last_bytes = all_bits = entry & CODE_MASK
                    while at < end:
                        entry = characters[text[at]]
                        if not joins >> (entry >> KIND_SHIFT) & 1:
                            at += entry >> KIND_SHIFT == entries.SPACE
                            break
                        word[length] = code = entry & CODE_MASK
                        last_bytes, all_bits = last_bytes << 8 | code, all_bits | code
                        length += 1
                        at += 1
                    ids[written] = self._number(
                        word, length, key_of(word, length, last_bytes, all_bits))
                    written += 1
                counts[t] = written - first
        return id_array[:written].copy(), count_array

    def spelled(self):
        """The code points of every word in order, each followed by a newline."""
        return np.asarray(self.spellings)[1:self.used]
