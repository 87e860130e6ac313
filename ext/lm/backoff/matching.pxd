# The longest n-gram that a model knows at each word of a text, and so the word's score.

from libc.stdint cimport int32_t, uint8_t

from lm.backoff.trie cimport NONE, TILE, UNKNOWN, descend
from lm.ngrams cimport OPEN, poll_if_large

cdef struct Tables:
    const int32_t *first
    const int32_t *word
    const double *log_p
    const double *backoff
    int order


cdef inline Tables tables_of(trie) except *:
    cdef const int32_t[::1] first = trie.first, word = trie.word
    cdef const double[::1] log_p = trie.log_p, backoff = trie.backoff
    cdef int order = trie.order
    cdef const double *weights = &backoff[0] if order > 1 else NULL
    return Tables(&first[0], &word[0], &log_p[0], weights, order)


cdef inline bint is_predicted(int32_t word) noexcept nogil:
    return (word != OPEN) & (word != NONE)


cdef struct Tile:
    int32_t longest[TILE]  # the node of the longest known n-gram that ends at each word
    double backed_off[TILE]  # the weights of the longer contexts
    uint8_t length[TILE]


cdef inline void match(Tile *tile, const int32_t *text, int count, const int32_t *first,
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


cdef inline int score_text(const Tables *model, const int32_t *text, Py_ssize_t size,
                           double *scores, int32_t *ids, uint8_t *lengths, poll) except -1 nogil:
    """The log10 probability, id and matched length of each predicted token of a marked text."""
    cdef Py_ssize_t i, start, stop, done = 0, at = 0
    cdef Tile tile
    while done < size:
        start = max(0, done - model.order + 1)  # tiles overlap by the longest context
        stop = min(start + TILE, size)
        match(&tile, &text[start], stop - start, model.first, model.word, model.backoff,
              model.order)
        for i in range(done, stop):
            if is_predicted(text[i]):
                scores[at] = model.log_p[tile.longest[i - start]] + tile.backed_off[i - start]
                ids[at], lengths[at] = text[i], tile.length[i - start]
                at += 1
        poll_if_large(done ^ stop, poll)  # when a high bit changes
        done = stop
    return 0


cdef struct Sums:
    double whole, known
    Py_ssize_t unknown


cdef inline Sums add_up(const double *scores, const int32_t *ids, Py_ssize_t start,
                        Py_ssize_t stop) noexcept nogil:
    """The sum of all the scores, that of the known words, and how many are not."""
    cdef Sums sums = Sums(0, 0, 0)
    cdef Py_ssize_t i
    for i in range(start, stop):
        sums.whole += scores[i]
        sums.known += scores[i] if ids[i] != UNKNOWN else 0
        sums.unknown += ids[i] == UNKNOWN
    return sums
