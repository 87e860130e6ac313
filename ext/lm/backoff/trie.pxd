# A back-off model's n-grams, as a sorted trie. _lm/backoff/trie.py describes its arrays.

from libc.stdint cimport int32_t

from core.simd cimport prefetch

cdef enum:
    NONE = -1  # no node; in a text, the start of a sentence that has no <s>
    UNKNOWN = 0  # <unk>. <s>, </s> and the words have the ids of lm/ngrams.pxd
    TILE = 512


cdef inline void descend(const int32_t *first, const int32_t *word, int32_t *node,
                         const int32_t *wanted, int count) noexcept nogil:
    """Moves each of at most TILE nodes to its child with the wanted word, or to NONE.

    The binary searches take their steps in turn, so that their cache misses overlap.
    """
    cdef int32_t size[TILE]
    cdef int32_t begun[TILE]
    cdef int32_t going[TILE]
    cdef int32_t i, k, low, half, n_begun = 0, n_going = 0, kept = 0
    for i in range(count):
        begun[n_begun] = i
        n_begun += node[i] >= 0
        prefetch(first + max(node[i], 0))
    for k in range(n_begun):
        i = begun[k]
        low = first[node[i]]
        size[i] = first[node[i] + 1] - low
        prefetch(word + low + (size[i] >> 1))
        node[i] = low | -(size[i] == 0)
        begun[kept], going[n_going] = i, i
        kept += size[i] > 0
        n_going += size[i] > 1
    n_begun = kept
    while n_going:
        kept = 0
        for k in range(n_going):
            i = going[k]
            half = size[i] >> 1
            node[i] += half & -(word[node[i] + half] <= wanted[i])
            size[i] -= half
            prefetch(word + node[i] + (size[i] >> 1))
            going[kept] = i
            kept += size[i] > 1
        n_going = kept
    for k in range(n_begun):
        i = begun[k]
        node[i] |= -(word[node[i]] != wanted[i])
