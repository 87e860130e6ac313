"""Finding n-grams in a sorted trie, and scoring text with them."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from lm.backoff.trie cimport NONE, TILE, UNKNOWN, descend
from lm.ngrams cimport CLOSE_ID, OPEN, poll_if_large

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


cdef inline bint is_predicted(int32_t word) noexcept nogil:
    return (word != OPEN) & (word != NONE)


cdef struct Tile:
    int32_t longest[TILE]  # the node of the longest known n-gram that ends at each word
    double backed_off[TILE]  # the weights of the longer contexts
    uint8_t length[TILE]


cdef void match(Tile *tile, const int32_t *text, int count, const int32_t *first,
                const int32_t *word, const double *backoff, int order) noexcept nogil:
    """One order at a time, which needs no n-gram's suffix to be in the model."""
    cdef int32_t node[TILE]
    cdef int32_t context[TILE]
    cdef int32_t hits[TILE]
    cdef int32_t misses[TILE]
    cdef int i, k, n, n_hits, n_misses
    for i in range(count):
        node[i] = tile.longest[i] = text[i]
        tile.backed_off[i], tile.length[i] = 0, 1
    for n in range(2, order + 1):
        context[0] = NONE
        for i in range(1, count):
            context[i] = node[i - 1] | -(not is_predicted(text[i]))
        for i in range(count):
            node[i] = context[i]
        descend(first, word, node, text, count)
        n_hits = n_misses = 0
        for i in range(count):
            hits[n_hits], misses[n_misses] = i, i
            n_hits += node[i] >= 0
            n_misses += (node[i] < 0) & (context[i] >= 0)
        for k in range(n_misses):
            tile.backed_off[misses[k]] += backoff[context[misses[k]]]
        for k in range(n_hits):
            i = hits[k]
            tile.longest[i], tile.backed_off[i], tile.length[i] = node[i], 0, n
        if not n_hits:
            break


def score(const int32_t[::1] first, const int32_t[::1] word, const double[::1] log_p,
          const double[::1] backoff, int order, const int32_t[::1] text, Py_ssize_t tokens, poll):
    """The log10 probability, id and matched length of each predicted token of a marked text."""
    results = np.empty(tokens), np.empty(tokens, np.int32), np.empty(tokens, np.uint8)
    cdef double[::1] scores = results[0]
    cdef int32_t[::1] ids = results[1]
    cdef uint8_t[::1] lengths = results[2]
    cdef const double *weights = &backoff[0] if order > 1 else NULL
    cdef Py_ssize_t i, start, stop, done = 0, at = 0
    cdef Tile tile
    with nogil:
        while done < text.shape[0]:
            start = max(0, done - order + 1)  # tiles overlap by the longest context
            stop = min(start + TILE, text.shape[0])
            match(&tile, &text[start], stop - start, &first[0], &word[0], weights, order)
            for i in range(done, stop):
                if is_predicted(text[i]):
                    scores[at] = log_p[tile.longest[i - start]] + tile.backed_off[i - start]
                    ids[at], lengths[at] = text[i], tile.length[i - start]
                    at += 1
            poll_if_large(done ^ stop, poll)  # when a high bit changes
            done = stop
    return results


def totals(const double[::1] scores, const int32_t[::1] ids, const int64_t[::1] offsets):
    """For each sentence: the sum of all its scores, that of its known words, and how many not."""
    cdef Py_ssize_t s, i, sentences = offsets.shape[0] - 1
    results = np.empty(sentences), np.empty(sentences), np.empty(sentences, np.int64)
    cdef double[::1] whole = results[0], known = results[1]
    cdef int64_t[::1] unknown = results[2]
    cdef double of_all, of_known
    cdef int64_t count
    with nogil:
        for s in range(sentences):
            of_all, of_known, count = 0, 0, 0
            for i in range(offsets[s], offsets[s + 1]):
                of_all += scores[i]
                of_known += scores[i] if ids[i] != UNKNOWN else 0
                count += ids[i] == UNKNOWN
            whole[s], known[s], unknown[s] = of_all, of_known, count
    return results
