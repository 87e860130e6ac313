"""Building and searching the hash table of a model's words."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from lm.backoff.spellings cimport Spellings, empty_hash, hash_on, slot_of, spellings_of
from lm.pair_hash cimport slots_for

import numpy as np


cdef inline size_t search(const Spellings *words, const uint8_t *letters,
                          const int64_t *bounds) noexcept nogil:
    cdef uint64_t hashed = empty_hash()
    cdef int64_t i
    for i in range(bounds[0], bounds[1]):
        hashed = hash_on(hashed, letters[i])
    return slot_of(words, letters + bounds[0], bounds[1] - bounds[0], hashed)


def split_lines(bytes text):
    """The letters and starts of words that each stand before a newline."""
    cdef const uint8_t *source = text
    cdef Py_ssize_t i, size = len(text), words = 0
    letters_array, starts_array = np.zeros(size + 1, np.uint8), np.zeros(size + 2, np.int64)
    cdef uint8_t[::1] letters = letters_array
    cdef int64_t[::1] starts = starts_array
    with nogil:
        for i in range(size):
            letters[i - words], starts[words + 1] = source[i], i - words
            words += source[i] == b"\n"
    return letters_array[:size - words + 1], starts_array[:words + 1].copy()


def empty_table(Py_ssize_t words):
    return np.full(slots_for(words), -1, np.int32)


def enter(lexicon, int32_t first_id):
    """Puts the words from `first_id` on into the table. Of two equal ones it keeps the first."""
    cdef Spellings words = spellings_of(lexicon)
    cdef int32_t[::1] slots = lexicon.slots
    cdef int32_t id, size = lexicon.size
    cdef size_t at
    with nogil:
        for id in range(first_id, size):
            at = search(&words, words.letters, words.starts + id)
            if slots[at] < 0:
                slots[at] = id


def find(lexicon, const uint8_t[::1] letters, const int64_t[::1] starts):
    """Each word's id, or -1."""
    cdef Spellings words = spellings_of(lexicon)
    found = np.empty(starts.shape[0] - 1, np.int32)
    cdef int32_t[::1] ids = found
    cdef Py_ssize_t w
    with nogil:
        for w in range(ids.shape[0]):
            ids[w] = words.slots[search(&words, &letters[0], &starts[w])]
    return found
