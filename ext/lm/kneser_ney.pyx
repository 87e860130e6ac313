"""Interpolated modified Kneser-Ney: estimating a model from packed counts, and indexing it."""

from libc.math cimport log
from libc.stdint cimport int32_t

from core.simd cimport prefetch
from lm.ngram_walk cimport Edge
from lm.ngrams cimport (OPEN, ROOT, Counts, discounted, freed_mass, poll_at_times, set_discounts,
                        view_of)
from lm.pair_hash cimport home_slot, pair_key, slots_for

import numpy as np


def sizes(packed):
    """The numbers of predicted tokens and of nodes."""
    cdef Counts c = view_of(packed)
    return c.raw[ROOT], c.n_nodes


def estimate(packed, double vocabulary_size):
    """Each node's probability and back-off weight, and the orders whose discounts fell back."""
    cdef Counts c = view_of(packed)
    probabilities, backoffs = np.empty(c.n_nodes), np.ones(c.n_contexts)
    cdef double[::1] p = probabilities, backoff = backoffs
    cdef double discount[4]
    cdef int32_t n, g, h
    fallbacks = []
    p[ROOT] = 1 / vocabulary_size
    for n in range(1, c.order + 1):
        if set_discounts(c.tally + 6 * n, discount):
            fallbacks.append(n)
        with nogil:
            for h in range(c.level[n - 1], c.level[n]):
                if c.followers[h].total:
                    backoff[h] = freed_mass(&c.followers[h], discount) / c.followers[h].total
            for g in range(c.level[n], c.level[n + 1]):
                h = c.context[g]
                p[g] = (discounted(c.count[g], discount) / c.followers[h].total
                        + backoff[h] * p[c.suffix[g]])
    return probabilities, backoffs, fallbacks


def shared_terms(packed, const double[::1] p, const double[::1] backoff):
    """The id, raw count and log weight of each node that has an id.

    A word's log probability telescopes into one term for each known n-gram that ends in it and
    one for each known context before it. So the log-likelihood of another corpus is the dot
    product of its raw counts with these weights, and the root's stands for <unk>.
    """
    cdef Counts c = view_of(packed)
    ids, values = np.empty(c.n_shared, np.int32), np.empty((c.n_shared, 2))
    cdef int32_t[::1] id = ids
    cdef double[:, ::1] value = values
    cdef int32_t e, g
    cdef double ratio
    with nogil:
        for e in range(c.n_shared):
            g = c.shared[e].node
            ratio = p[g] if g == ROOT else p[g] / (backoff[c.context[g]] * p[c.suffix[g]])
            id[e] = c.shared[e].id
            value[e, 0] = c.raw[g]
            value[e, 1] = log(ratio * backoff[g] if g < c.n_contexts else ratio)
    return ids, values


def index_edges(packed, poll):
    """The hash table from (context, word) to node that ngram_walk.pxd walks."""
    cdef Counts c = view_of(packed)
    cdef int32_t[::1] word = np.zeros(c.n_nodes, np.int32)  # the id of each node's last
    table = np.zeros((slots_for(c.n_nodes), 3), np.int32)
    cdef int32_t[:, ::1] cells = table
    cdef Edge *edges = <Edge *>&cells[0, 0]
    cdef size_t mask = cells.shape[0] - 1, at
    cdef int32_t e, g
    with nogil:
        for e in range(c.shared_level[1], c.shared_level[2]):
            word[c.shared[e].node] = c.shared[e].id
        for g in range(c.level[2], c.n_nodes):
            word[g] = word[c.suffix[g]]
        for g in range(OPEN + 1, c.n_nodes):
            poll_at_times(g, poll)
            if g + 16 < c.n_nodes:
                prefetch(edges + home_slot(pair_key(c.context[g + 16], word[g + 16]), mask))
            at = home_slot(pair_key(c.context[g], word[g]), mask)
            while edges[at].word:
                at = (at + 1) & mask
            edges[at] = Edge(c.context[g], word[g], g)
    return table
