# Scoring one short sentence, where the searches are too few to gain from taking turns.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from core.simd cimport prefetch
from lm.backoff.matching cimport Tables
from lm.backoff.trie cimport NONE
from lm.pair_hash cimport pair_key

cdef enum:
    MOST_TOKENS = 512
    HINT_BITS = 16
    FEW_CHILDREN = 4


cdef inline int32_t child_of(const Tables *model, int32_t node, int32_t wanted,
                             uint32_t *hints) noexcept nogil:
    """The child with the wanted word, or NONE.

    Text keeps coming back to the n-grams with most siblings, so a search leaves a hint of where it
    ended. A hint is checked before it is used, so all models may share one table of them.
    """
    cdef const int32_t *word = model.word + model.first[node]
    cdef uint32_t half, size = model.first[node + 1] - model.first[node]
    cdef uint32_t *hint = &hints[pair_key(node, wanted) * 0x9E3779B97F4A7C15ULL >> 64 - HINT_BITS]
    cdef uint32_t at = 0
    if size <= FEW_CHILDREN:
        for at in range(size):
            if word[at] == wanted:
                return model.first[node] + at
        return NONE
    at = hint[0]
    if at < size:
        if word[at] == wanted:
            return model.first[node] + at
        if at == 0 if wanted < word[at] else at + 1 == size or wanted < word[at + 1]:
            return NONE
    at = 0
    while size > 1:
        half = size >> 1
        at += half & -<uint32_t>(word[at + half] <= wanted)
        size -= half
    hint[0] = at
    return model.first[node] + <int32_t>at if word[at] == wanted else <int32_t>NONE


cdef inline void score_short(const Tables *model, int32_t opener, const int32_t *ids, int count,
                             double *scores, uint8_t *lengths, uint32_t *hints) noexcept nogil:
    """What `score_text` gives, to the bit, for at most MOST_TOKENS that follow <s> or NONE."""
    cdef int32_t longest[MOST_TOKENS]
    cdef int32_t going[MOST_TOKENS + 1]  # the tokens whose context is in the model
    cdef int32_t context[MOST_TOKENS + 1]
    cdef int32_t found
    cdef int i, k, n, kept, n_going = count and opener != NONE
    going[0], context[0] = 0, opener
    for i in range(count):
        longest[i], scores[i], lengths[i] = ids[i], 0, 1
        going[n_going], context[n_going] = i + 1, ids[i]
        n_going += i + 1 < count
    for n in range(2, model.order + 1):
        kept = 0
        for k in range(n_going):
            prefetch(model.word + model.first[context[k]])
            prefetch(model.backoff + context[k])
        for k in range(n_going):
            i = going[k]
            found = child_of(model, context[k], ids[i], hints)
            if found == NONE:
                scores[i] += model.backoff[context[k]]
                continue
            longest[i], scores[i], lengths[i] = found, 0, n
            going[kept], context[kept] = i + 1, found
            kept += i + 1 < count
            prefetch(model.first + found)
        n_going = kept
    for i in range(count):
        scores[i] += model.log_p[longest[i]]
