"""Finding n-grams in a sorted trie, and scoring text with them."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from lm.backoff.matching cimport Sums, Tables, add_up, score_text, tables_of
from lm.backoff.trie cimport NONE, TILE, descend
from lm.ngrams cimport CLOSE_ID, OPEN

import numpy as np


def children(const int32_t[::1] first, const int32_t[::1] word, int32_t[::1] nodes,
             const int32_t[::1] wanted):
    """Moves each node to its child with the wanted word, or to -1."""
    cdef Py_ssize_t start = 0
    with nogil:
        while start < nodes.shape[0]:
            descend(&first[0], &word[0], &nodes[start], &wanted[start],
                    min(nodes.shape[0] - start, <Py_ssize_t>TILE))
            start += TILE


def marked(const int32_t[::1] ids, const int64_t[::1] offsets, const int32_t[::1] renumbered,
           bint opens, bint closes):
    """Sentences end to end under new ids, each after <s> (or -1), and before </s> if it closes."""
    cdef Py_ssize_t s, i, at = 0, sentences = offsets.shape[0] - 1
    text_array = np.empty(offsets[sentences] - offsets[0] + (1 + closes) * sentences, np.int32)
    cdef int32_t[::1] text = text_array
    with nogil:
        for s in range(sentences):
            text[at] = <int32_t>OPEN if opens else <int32_t>NONE
            at += 1
            for i in range(offsets[s], offsets[s + 1]):
                text[at] = renumbered[ids[i]]
                at += 1
            if closes:
                text[at] = CLOSE_ID
                at += 1
    return text_array


def score(trie, const int32_t[::1] text, Py_ssize_t tokens, poll):
    """The log10 probability, id and matched length of each predicted token of a marked text."""
    results = np.empty(tokens), np.empty(tokens, np.int32), np.empty(tokens, np.uint8)
    cdef double[::1] scores = results[0]
    cdef int32_t[::1] ids = results[1]
    cdef uint8_t[::1] lengths = results[2]
    cdef Tables model = tables_of(trie)
    if tokens:
        with nogil:
            score_text(&model, &text[0], text.shape[0], &scores[0], &ids[0], &lengths[0], poll)
    return results


def totals(const double[::1] scores, const int32_t[::1] ids, const int64_t[::1] offsets):
    """For each sentence: the sum of all its scores, that of its known words, and how many not."""
    cdef Py_ssize_t s, sentences = offsets.shape[0] - 1
    results = np.empty(sentences), np.empty(sentences), np.empty(sentences, np.int64)
    cdef double[::1] whole = results[0], known = results[1]
    cdef int64_t[::1] unknown = results[2]
    cdef const double *all_scores = &scores[0] if scores.shape[0] else NULL
    cdef const int32_t *all_ids = &ids[0] if ids.shape[0] else NULL
    cdef Sums sums
    with nogil:
        for s in range(sentences):
            sums = add_up(all_scores, all_ids, offsets[s], offsets[s + 1])
            whole[s], known[s], unknown[s] = sums.whole, sums.known, sums.unknown
    return results
