"""Building and searching the hash table of a model's words."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from lm.backoff.spellings cimport Spellings, slot_of, spellings_of
from lm.pair_hash cimport slots_for

import numpy as np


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
            at = slot_of(&words, words.letters + words.starts[id],
                         words.starts[id + 1] - words.starts[id])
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
            ids[w] = words.slots[slot_of(&words, &letters[starts[w]], starts[w + 1] - starts[w])]
    return found
