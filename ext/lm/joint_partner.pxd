# The partner's share of a joint likelihood: everything but the sweep over the anchor's n-grams.
# Side a is the anchor and side b its partner; the cost here follows the size of b alone.

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from core.scratch cimport scratch
from core.simd cimport Simd
from core.x_log_x cimport x_log_x
from lm.joint_matches cimport (Holdings, Match, Matches, add_sides, fill_effects, find_matches,
                               join_counts)
from lm.ngrams cimport MAX_ORDER, ROOT, Counts, Followers, Shared, discounted, freed_mass, view_of


cdef extern from "lm/likelihood.h" nogil:
    const double TF_LN2
    void add_weighted_logs(Simd simd, double *x, const double *weight, Py_ssize_t n, double *total)
    void free_mass(Simd simd, const Followers *followers, Py_ssize_t n, const double *discount,
                   double *mass, double *share)
    void interpolate(Simd simd, const int32_t *context, const int32_t *suffix, const int32_t *count,
                     Py_ssize_t start, Py_ssize_t stop, const double *discount, const double *mass,
                     const double *share, double *p)
    double run_product(Simd simd, const int32_t *context, const int32_t *suffix, Py_ssize_t n,
                       double kept, const double *mass, const double *p, int64_t *exponent)

cdef enum:
    LOG_BUFFER = 512

# The work on one partner, b. The next one overwrites it.
cdef struct Partner:
    Counts b
    Counts *all
    Py_ssize_t most_contexts, most_lower_matches
    Matches matches
    double *p  # by node below the top order
    double *mass  # by context: what discounting frees
    double *share  # by context: 1 / total count

# What the anchor's sweep must take for a match below the top order, in place of its own values.
cdef struct Joint:
    int64_t node
    double mass, share, p  # the longest contexts have no share

cdef struct Pair:
    Joint *joint
    int32_t level[MAX_ORDER + 2]  # bounds within `joint`
    double discount[MAX_ORDER + 1][4]
    Simd simd
    # The log-likelihood so far is `logs` + `exponent` ln 2 + the terms that wait in the buffer.
    double logs
    int64_t exponent
    int waiting
    double x[LOG_BUFFER]
    double weight[LOG_BUFFER]


cdef inline Partner *open_partners(list others, const Counts *a, list owned) except NULL:
    cdef Partner *partner = <Partner *>scratch(owned, 1, sizeof(Partner))
    cdef Py_ssize_t i, contexts = 1, shared = 0
    partner.all = <Counts *>scratch(owned, len(others), sizeof(Counts))
    for i in range(len(others)):
        partner.all[i] = view_of(others[i])
        contexts = max(contexts, partner.all[i].n_contexts)
        shared = max(shared, partner.all[i].n_shared)
    shared = min(shared, a.n_shared) + 1
    partner.most_contexts, partner.most_lower_matches = contexts, min(shared, contexts)
    partner.p = <double *>scratch(owned, 3 * contexts, sizeof(double))
    partner.mass, partner.share = partner.p + contexts, partner.p + 2 * contexts
    partner.matches.found = <Shared *>scratch(owned, shared, sizeof(Shared))
    partner.matches.lower = <Match *>scratch(owned, partner.most_lower_matches, sizeof(Match))
    partner.matches.match_of_b = <int32_t *>scratch(owned, contexts, sizeof(int32_t))
    fill_effects(partner.matches.effects)
    return partner


cdef inline void flush_logs(Pair *pair) noexcept nogil:
    add_weighted_logs(pair.simd, pair.x, pair.weight, pair.waiting, &pair.logs)
    pair.waiting = 0


cdef inline void add_log(Pair *pair, double weight, double x) noexcept nogil:
    pair.x[pair.waiting], pair.weight[pair.waiting] = x, weight
    pair.waiting += 1
    if pair.waiting == LOG_BUFFER:
        flush_logs(pair)


cdef inline void estimate_level(Pair *pair, const Partner *partner, int n) noexcept nogil:
    """Fills in b's contexts of order n and, below the top order, its probabilities."""
    cdef const Counts *b = &partner.b
    cdef const Shared *found = partner.matches.found
    cdef const Match *lower = partner.matches.lower
    cdef double *p = partner.p
    cdef double *mass = partner.mass
    cdef double *share = partner.share
    cdef double discount[4]
    cdef Joint *joint
    cdef Py_ssize_t e, g, h, first = b.level[n - 1]
    cdef bint below_top = n < b.order
    memcpy(discount, pair.discount[n], sizeof(discount))
    free_mass(pair.simd, b.followers + first, b.level[n] - first, discount, mass + first,
              share + first if below_top else NULL)
    for e in range(pair.level[n - 1], pair.level[n]):
        g, joint = found[e].node, &pair.joint[e]
        joint.node, joint.p = found[e].id, p[g]
        joint.mass = mass[g] = freed_mass(&lower[e].followers, discount)
        if below_top:
            joint.share = share[g] = 1.0 / max(lower[e].followers.total, 1)
    if not below_top:
        return
    interpolate(pair.simd, b.context, b.suffix, b.count, b.level[n], b.level[n + 1], discount,
                mass, share, p)
    for e in range(pair.level[n], pair.level[n + 1]):
        g = found[e].node
        h = b.context[g]
        p[g] = (discounted(lower[e].count, discount) + mass[h] * p[b.suffix[g]]) * share[h]


cdef inline void add_tokens(Pair *pair, const Partner *partner) noexcept nogil:
    """Adds b's tokens, taking its top-order counts for the joint ones."""
    cdef const Counts *b = &partner.b
    cdef int32_t r, start = b.n_contexts, count
    cdef int64_t exponent
    for r in range(b.n_openers):
        add_log(pair, b.raw[b.opener[r]], partner.p[b.opener[r]])
    for r in range(b.n_runs):
        count = b.count[start]
        add_log(pair, count, run_product(
            pair.simd, b.context + start, b.suffix + start, b.run_end[r] - start,
            discounted(count, pair.discount[b.order]), partner.mass, partner.p, &exponent
        ))
        pair.exponent += count * exponent
        start = b.run_end[r]


cdef inline void correct_top_matches(Pair *pair, const Partner *partner,
                                     double entropy_of_a) noexcept nogil:
    """Both sides take their own top-order counts and totals; a match needs the joint ones."""
    cdef Counts b = partner.b
    cdef const Shared *found = partner.matches.found
    cdef const double *discount = pair.discount[b.order]
    cdef Py_ssize_t e, g, in_a, in_b, joint
    cdef double rest, entropy = entropy_of_a + b.top_entropy[0]
    for e in range(pair.level[b.order - 1], pair.level[b.order]):
        joint, in_b = partner.matches.lower[e].followers.total, b.followers[found[e].node].total
        entropy += x_log_x(joint) - x_log_x(in_b) - x_log_x(joint - in_b)
    pair.logs -= entropy
    for e in range(pair.level[b.order], pair.level[b.order + 1]):
        in_a, g = found[e].id, found[e].node
        in_b, rest = b.count[g], partner.mass[b.context[g]] * partner.p[b.suffix[g]]
        add_log(pair, in_a + in_b, discounted(in_a + in_b, discount) + rest)
        add_log(pair, -in_a, discounted(in_a, discount) + rest)
        add_log(pair, -in_b, discounted(in_b, discount) + rest)


cdef inline void add_partner(Pair *pair, Partner *partner, const Counts *a, Holdings held,
                             double unknown) noexcept nogil:
    cdef int n
    pair.logs, pair.exponent, pair.waiting = 0, 0, 0
    find_matches(&partner.matches, &partner.b, held)
    add_sides(&partner.matches, a, &partner.b)
    join_counts(&partner.matches, a, &partner.b, pair.discount)
    memcpy(pair.level, partner.matches.level, (a.order + 2) * sizeof(int32_t))
    partner.p[ROOT] = unknown
    for n in range(1, a.order + 1):
        estimate_level(pair, partner, n)
    add_tokens(pair, partner)
    correct_top_matches(pair, partner, a.top_entropy[0])


cdef inline double total_loss(Pair *pair) noexcept nogil:
    flush_logs(pair)
    return -(pair.logs + pair.exponent * TF_LN2)
