# The partner's share of a joint likelihood: everything but the sweep over the anchor's n-grams.
# Side a is the anchor and side b its partner; the cost here follows the size of b alone.

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from common.simd cimport Simd
from common.x_log_x cimport x_log_x
from lm.ngrams cimport MAX_ORDER, ROOT, Counts, Followers, discounted, freed_mass, set_discounts


cdef extern from "lm/likelihood.h" nogil:
    const double TF_LN2
    void add_weighted_logs(Simd simd, double *x, const double *weight, Py_ssize_t n, double *total)
    void free_mass(Simd simd, const Followers *followers, Py_ssize_t n, const double *discount,
                   double *mass, double *share)
    double run_product(Simd simd, const int32_t *context, const int32_t *suffix, Py_ssize_t n,
                       double kept, const double *mass, const double *p, int64_t *exponent)

cdef enum:
    LOG_BUFFER = 512

# An n-gram that both sides hold.
cdef struct Match:
    int32_t a, b  # its nodes
    int32_t count  # in the joined text
    Followers followers

cdef struct Pair:
    Counts a, b
    double *p  # by node of b, below the top order
    double *mass  # by context of b: what discounting frees
    double *share  # by context of b: 1 / total count
    Match *matches
    int32_t *match_of_b
    int32_t level[MAX_ORDER + 2]  # bounds within `matches`
    double discount[MAX_ORDER + 1][4]
    Simd simd
    # The log-likelihood so far is `logs` + `exponent` ln 2 + the terms that wait in the buffer.
    double logs
    int64_t exponent
    int waiting
    double x[LOG_BUFFER]
    double weight[LOG_BUFFER]


cdef inline void flush_logs(Pair *pair) noexcept nogil:
    add_weighted_logs(pair.simd, pair.x, pair.weight, pair.waiting, &pair.logs)
    pair.waiting = 0


cdef inline void add_log(Pair *pair, double weight, double x) noexcept nogil:
    pair.x[pair.waiting], pair.weight[pair.waiting] = x, weight
    pair.waiting += 1
    if pair.waiting == LOG_BUFFER:
        flush_logs(pair)


cdef inline void find_matches(Pair *pair, const int32_t *node_of_id) noexcept nogil:
    cdef Counts a = pair.a, b = pair.b
    cdef Match *matches = pair.matches
    cdef Match *match
    cdef int32_t n, e, k, found, size = 0
    for n in range(b.order + 1):
        pair.level[n] = size
        for e in range(b.shared_level[n], b.shared_level[n + 1]):
            found = node_of_id[b.shared[e].id]
            matches[size].a, matches[size].b = found, b.shared[e].node
            size += found >= 0
    pair.level[b.order + 1] = size
    for e in range(size):
        matches[e].count = a.count[matches[e].a] + b.count[matches[e].b]
    for e in range(pair.level[b.order]):
        match = &matches[e]
        pair.match_of_b[match.b] = e
        for k in range(3):
            match.followers.having[k] = (a.followers[match.a].having[k]
                                         + b.followers[match.b].having[k])
        match.followers.total = a.followers[match.a].total + b.followers[match.b].total


cdef inline void join_counts(Pair *pair) noexcept nogil:
    """Undoes the double counting of matches, from the top order down, and sets the discounts."""
    cdef Counts a = pair.a, b = pair.b
    cdef Match *matches = pair.matches
    cdef Followers *f
    cdef int32_t tally[6]
    cdef int32_t n, e, k, in_a, in_b, joint
    for n in range(b.order, 0, -1):
        for k in range(6):
            tally[k] = a.tally[6 * n + k] + b.tally[6 * n + k]
        for e in range(pair.level[n] + (n == 1), pair.level[n + 1]):  # <s> has no count
            in_a, in_b, joint = a.count[matches[e].a], b.count[matches[e].b], matches[e].count
            tally[min(in_a, 5)] -= 1
            tally[min(in_b, 5)] -= 1
            tally[min(joint, 5)] += 1
            f = &matches[pair.match_of_b[b.context[matches[e].b]]].followers
            f.having[min(in_a, 3) - 1] -= 1
            f.having[min(in_b, 3) - 1] -= 1
            f.having[min(joint, 3) - 1] += 1
            f.total += joint - in_a - in_b
            matches[pair.match_of_b[b.suffix[matches[e].b]]].count -= 1
        set_discounts(tally, pair.discount[n])


cdef inline double backed_off(const Pair *pair, int32_t g) noexcept nogil:
    return pair.mass[pair.b.context[g]] * pair.p[pair.b.suffix[g]]


cdef inline void estimate_level(Pair *pair, int n) noexcept nogil:
    """Fills in b's contexts of order n and, below the top order, its probabilities."""
    cdef Counts b = pair.b
    cdef double *p = pair.p
    cdef double *mass = pair.mass
    cdef double *share = pair.share
    cdef double discount[4]
    cdef const Match *match
    cdef int32_t e, g, h, first = b.level[n - 1]
    memcpy(discount, pair.discount[n], sizeof(discount))
    free_mass(pair.simd, b.followers + first, b.level[n] - first, discount, mass + first,
              share + first if n < b.order else NULL)
    for e in range(pair.level[n - 1], pair.level[n]):
        match = &pair.matches[e]
        mass[match.b] = freed_mass(&match.followers, discount)
        if n < b.order:
            share[match.b] = 1.0 / max(match.followers.total, 1)
    if n == b.order:
        return
    for g in range(b.level[n], b.level[n + 1]):
        h = b.context[g]
        p[g] = (discounted(b.count[g], discount) + mass[h] * p[b.suffix[g]]) * share[h]
    for e in range(pair.level[n], pair.level[n + 1]):
        g = pair.matches[e].b
        h = b.context[g]
        p[g] = (discounted(pair.matches[e].count, discount) + mass[h] * p[b.suffix[g]]) * share[h]


cdef inline void add_tokens(Pair *pair) noexcept nogil:
    """Adds b's tokens, taking its top-order counts for the joint ones."""
    cdef Counts b = pair.b
    cdef int32_t r, start = b.n_contexts, count
    cdef int64_t exponent
    for r in range(b.n_openers):
        add_log(pair, b.raw[b.opener[r]], pair.p[b.opener[r]])
    for r in range(b.n_runs):
        count = b.count[start]
        add_log(pair, count, run_product(
            pair.simd, b.context + start, b.suffix + start, b.run_end[r] - start,
            discounted(count, pair.discount[b.order]), pair.mass, pair.p, &exponent
        ))
        pair.exponent += count * exponent
        start = b.run_end[r]


cdef inline void correct_top_matches(Pair *pair) noexcept nogil:
    """Both sides take their own top-order counts and totals; a match needs the joint ones."""
    cdef Counts b = pair.b
    cdef const double *discount = pair.discount[b.order]
    cdef const Match *match
    cdef int32_t e, in_a, in_b, joint
    cdef double rest, entropy = pair.a.top_entropy[0] + b.top_entropy[0]
    for e in range(pair.level[b.order - 1], pair.level[b.order]):
        joint, in_b = pair.matches[e].followers.total, b.followers[pair.matches[e].b].total
        entropy += x_log_x(joint) - x_log_x(in_b) - x_log_x(joint - in_b)
    pair.logs -= entropy
    for e in range(pair.level[b.order], pair.level[b.order + 1]):
        match = &pair.matches[e]
        in_b, rest = b.count[match.b], backed_off(pair, match.b)
        in_a = match.count - in_b
        add_log(pair, match.count, discounted(match.count, discount) + rest)
        add_log(pair, -in_a, discounted(in_a, discount) + rest)
        add_log(pair, -in_b, discounted(in_b, discount) + rest)


cdef inline void add_partner(Pair *pair, const int32_t *node_of_id, double unknown) noexcept nogil:
    cdef int n
    pair.logs, pair.exponent, pair.waiting = 0, 0, 0
    find_matches(pair, node_of_id)
    join_counts(pair)
    pair.p[ROOT] = unknown
    for n in range(1, pair.b.order + 1):
        estimate_level(pair, n)
    add_tokens(pair)
    correct_top_matches(pair)


cdef inline double total_loss(Pair *pair) noexcept nogil:
    flush_logs(pair)
    return -(pair.logs + pair.exponent * TF_LN2)
