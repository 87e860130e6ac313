"""Reading the lines of one section of an ARPA file."""

from libc.stdint cimport int32_t, uint8_t, uint64_t

from lm.backoff.spellings cimport Spellings, empty_hash, hash_on, slot_of, spellings_of

import numpy as np

cdef extern from "lm/backoff/decimals.h" nogil:
    const uint8_t *read_decimal "tf_read_decimal"(const uint8_t *at, double *value)


cdef inline bint is_blank(uint8_t letter) noexcept nogil:
    return letter == b" " or letter == b"\t" or letter == b"\r"


cdef inline bint ends_field(uint8_t letter) noexcept nogil:
    return letter <= 32 and (is_blank(letter) or letter == b"\n")


cdef inline const uint8_t *past_blanks(const uint8_t *at) noexcept nogil:
    while is_blank(at[0]):
        at += 1
    return at


cdef inline const uint8_t *past_number(const uint8_t *at, double *value) noexcept nogil:
    at = read_decimal(at, value)
    return past_blanks(at) if at and ends_field(at[0]) else NULL


def is_number(bytes field):
    cdef bytes line = field + b"\n"
    cdef double value
    return past_number(line, &value) != NULL


def entries(const uint8_t[::1] text, Py_ssize_t most, int n, lexicon):
    """Parses at most `most` lines of n-grams, the last of which ends in a newline.

    Returns their word ids in n rows; their probabilities and back-off weights in two; their lines,
    counted from 0; and the line that could not be read, or -1. With no lexicon the words are
    unigrams, and the two rows say where each starts and ends.
    """
    cdef bint looks_up = lexicon is not None
    cdef Spellings known = spellings_of(lexicon) if looks_up else Spellings(NULL, NULL, NULL, 0)
    results = np.empty((max(n, 2), most), np.int32), np.empty((2, most)), np.empty(most, np.int32)
    cdef int32_t[:, ::1] words = results[0]
    cdef double[:, ::1] numbers = results[1]
    cdef int32_t[::1] lines = results[2]
    cdef const uint8_t *at = &text[0]
    cdef const uint8_t *end = at + text.shape[0]
    cdef const uint8_t *word
    cdef Py_ssize_t count = 0
    cdef int32_t line = 0
    cdef uint64_t hashed
    cdef int k
    with nogil:
        while at < end:
            at = past_blanks(at)
            if at[0] != b"\n":
                at, k = past_number(at, &numbers[0, count]), 0
                while at and k < n and at[0] != b"\n":
                    word, hashed = at, empty_hash()
                    while not ends_field(at[0]):
                        hashed = hash_on(hashed, at[0])
                        at += 1
                    if looks_up:
                        words[k, count] = known.slots[slot_of(&known, word, at - word, hashed)]
                        if words[k, count] < 0:
                            break
                    else:
                        words[0, count], words[1, count] = word - &text[0], at - &text[0]
                    at, k = past_blanks(at), k + 1
                numbers[1, count] = 0
                if k == n and at[0] != b"\n":
                    at = past_number(at, &numbers[1, count])
                if k < n or not at or at[0] != b"\n":
                    break
                lines[count] = line
                count += 1
            at, line = at + 1, line + 1
    return (*[part[..., :count] for part in results], line if at != end else -1)
