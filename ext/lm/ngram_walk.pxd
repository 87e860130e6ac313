# Walking an estimated model word by word. The state is the node of the longest known history.

from libc.stdint cimport int32_t

from lm.ngrams cimport ROOT, Counts, view
from lm.pair_hash cimport home_slot, pair_key

cdef struct Edge:
    int32_t context
    int32_t word  # an id; 0 in an empty slot
    int32_t node

cdef struct Model:
    Counts counts
    const double *probability
    const double *backoff
    const Edge *edges
    size_t mask


cdef inline double step(const Model *model, int32_t *state, int32_t word) noexcept nogil:
    """p(word | state), moving the state on. An id that the model lacks is <unk>."""
    cdef int32_t history = state[0], node
    cdef double weight = 1
    cdef size_t at
    while True:
        at = home_slot(pair_key(history, word), model.mask)
        while model.edges[at].word:
            if model.edges[at].word == word and model.edges[at].context == history:
                node = model.edges[at].node
                state[0] = node if node < model.counts.n_contexts else model.counts.suffix[node]
                return weight * model.probability[node]
            at = (at + 1) & model.mask
        weight *= model.backoff[history]
        if history == ROOT:
            state[0] = ROOT
            return weight * model.probability[ROOT]
        history = model.counts.suffix[history]


cdef inline Model view_model(const int32_t[::1] packed, const double[::1] probability,
                             const double[::1] backoff, const int32_t[:, ::1] edges) noexcept:
    return Model(view(&packed[0]), &probability[0], &backoff[0], <const Edge *>&edges[0, 0],
                 edges.shape[0] - 1)
