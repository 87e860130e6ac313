"""A lower bound on the loss of joint_likelihood.pyx, with no sweep over the anchor.

The partner's share is exact. In the anchor's, each ln p gives way to its tangent at the anchor's
own model, which lies above it. What is left is linear in the probabilities, so one pass backwards
over the anchor serves all partners. docs/delta-bound.md derives the terms.
"""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int32_t

from core.scratch cimport scratch, zeros
from core.simd cimport Simd, chosen_simd, prefetch
from core.x_log_x cimport fill_table
from lm.joint_matches cimport Holdings, Match, holdings_of
from lm.joint_partner cimport (Joint, Pair, Partner, add_partner, free_mass, interpolate,
                               open_partners, total_loss)
from lm.ngrams cimport (MAX_ORDER, OPEN, ROOT, Counts, Shared, discounted, freed_mass,
                        poll_if_large, set_discounts, view_of)

fill_table()

cdef enum:
    AHEAD = 20

# By node below the top order.
cdef struct Pull:
    double slope  # of the anchor's log-likelihood, in this node's probability
    # Over the node's followers:
    double backed  # the sum of each one's slope times its suffix's probability
    double steepest  # the greatest slope

# A context whose followers are below the top order. Their classes are counts of 1, 2 and more.
cdef struct Context:
    double slopes[3]  # of the followers, by class
    double counted  # the sum of their slopes times their counts
    double weight  # and times their probabilities
    double having[3]  # how many are in each class, over the total
    double total, share, per_backoff

cdef struct Level:
    double discount[4]
    double per_discount[3]  # the slope in each discount
    double weight  # the sum of slope times probability

# Bounds, up to some order, on what a partner does to the sum of slope times probability.
cdef struct Change:
    double net
    double falls  # of the probabilities that fall


cdef inline double weighed(const double *by_class, const double *discount) noexcept nogil:
    return discount[1] * by_class[0] + discount[2] * by_class[1] + discount[3] * by_class[2]


cdef inline double least_kept(const double *own, const double *joint) noexcept nogil:
    """The least ratio, up to 1, of a discounted count to what it was. Counts can only grow."""
    cdef double ratio = 1
    cdef int before, after
    for before in range(1, 5):  # above 4, the ratio only nears 1
        for after in range(before, 5):
            if discounted(after, joint) < ratio * discounted(before, own):
                ratio = discounted(after, joint) / discounted(before, own)
    return ratio


@cython.final
cdef class Tangent:
    """Packed counts, made ready to bound their joint losses. Threads may share it."""

    cdef list owned
    cdef Counts c
    cdef Holdings held
    cdef Simd simd
    cdef double unknown
    cdef Level levels[MAX_ORDER + 1]
    cdef Pull *pulls
    cdef Context *contexts

    def __init__(self, counts, Py_ssize_t n_ids, double vocabulary_size, poll):
        cdef list owned = [counts], passing = []
        cdef Counts c = view_of(counts)
        self.owned, self.c, self.simd, self.unknown = owned, c, chosen_simd(), 1 / vocabulary_size
        self.held = holdings_of(&c, n_ids, owned)
        self.pulls = <Pull *>zeros(owned, c.n_contexts, sizeof(Pull))
        self.contexts = <Context *>zeros(owned, c.level[c.order - 1], sizeof(Context))
        cdef double *p = <double *>scratch(passing, 3 * <Py_ssize_t>c.n_contexts, sizeof(double))
        cdef double *mass = p + c.n_contexts
        cdef double *share = mass + c.n_contexts
        cdef int32_t n, r, first
        with nogil:
            p[ROOT] = self.unknown
            for n in range(1, c.order + 1):
                first = c.level[n - 1]
                set_discounts(c.tally + 6 * n, self.levels[n].discount)
                free_mass(self.simd, c.followers + first, c.level[n] - first,
                          self.levels[n].discount, mass + first,
                          share + first if n < c.order else NULL)
                if n < c.order:
                    interpolate(self.simd, c.context, c.suffix, c.count, c.level[n], c.level[n + 1],
                                self.levels[n].discount, mass, share, p)
                poll_if_large(c.n_nodes, poll)
            for r in range(c.n_openers):
                self.pulls[c.opener[r]].slope = c.raw[c.opener[r]] / p[c.opener[r]]
            self.pull_from_top(mass, p)
            for n in range(c.order - 1, 0, -1):
                poll_if_large(c.n_nodes, poll)
                self.pull_from_lower(n, mass, share, p)

    def least_rises(self, list others, double[::1] out, poll):
        """For each of `others`, at most how much higher the joint loss is than this text's own."""
        cdef list owned = []
        cdef Py_ssize_t i, count = len(others)
        cdef Partner *partner = open_partners(others, &self.c, owned)
        cdef double *floors = <double *>scratch(owned, partner.most_contexts, sizeof(double))
        cdef Pair *pair = <Pair *>scratch(owned, 1, sizeof(Pair))
        pair.joint = <Joint *>scratch(owned, partner.most_lower_matches, sizeof(Joint))
        pair.simd = self.simd
        with nogil:
            for i in range(count):
                partner.b = partner.all[i]
                add_partner(pair, partner, &self.c, self.held, self.unknown)
                out[i] = (total_loss(pair) - self.c.top_entropy[0]
                          - self.greatest_gain(pair, partner, floors))
                poll_if_large(partner.b.n_nodes, poll)

    cdef inline void pull(self, int32_t g, double slope, double backoff,
                          const double *p) noexcept nogil:
        cdef Pull *context = self.pulls + self.c.context[g]
        context.backed += slope * p[self.c.suffix[g]]
        context.steepest = max(context.steepest, slope)
        self.pulls[self.c.suffix[g]].slope += slope * backoff

    cdef void pull_from_top(self, const double *mass, const double *p) noexcept nogil:
        """The top order's totals are in the partner's share, so here they count as 1."""
        cdef Counts c = self.c
        cdef Level *level = &self.levels[c.order]
        cdef int32_t r, g, k, count, start = c.n_contexts
        cdef double slope, kept, total
        for r in range(c.n_runs):
            count, total = c.count[start], 0
            kept = discounted(count, level.discount)
            for g in range(start, c.run_end[r] if count else start):  # <s> has no count
                slope = count / (kept + mass[c.context[g]] * p[c.suffix[g]])
                total += slope
                self.pull(g, slope, mass[c.context[g]], p)
            level.per_discount[min(max(count, 1), 3) - 1] -= total
            start = c.run_end[r]
        for g in range(c.level[c.order - 1], c.n_contexts):
            for k in range(3):
                level.per_discount[k] += c.followers[g].having[k] * self.pulls[g].backed

    cdef void pull_from_lower(self, int n, const double *mass, const double *share,
                              const double *p) noexcept nogil:
        cdef Counts c = self.c
        cdef Level *level = &self.levels[n]
        cdef int32_t g, h, k
        cdef Context *own
        cdef double slope
        for g in range(max(c.level[n], OPEN + 1), c.level[n + 1]):
            h, slope = c.context[g], self.pulls[g].slope
            own = self.contexts + h
            own.slopes[min(c.count[g], 3) - 1] += slope
            own.counted += slope * c.count[g]
            own.weight += slope * p[g]
            self.pull(g, slope, mass[h] * share[h], p)
        for h in range(c.level[n - 1], c.level[n]):
            own = self.contexts + h
            own.total, own.share = c.followers[h].total, share[h]
            own.per_backoff = own.total / mass[h] if own.total else 0
            level.weight += own.weight
            for k in range(3):
                own.having[k] = c.followers[h].having[k] * share[h]
                level.per_discount[k] += (
                    own.having[k] * self.pulls[h].backed - own.slopes[k] * share[h])

    cdef double greatest_gain(self, const Pair *pair, const Partner *partner,
                              double *floors) noexcept nogil:
        """At least what the anchor's sweep would give, less what it gives with no partner.

        `floors`, by node of the partner, gets the least ratio of any word's joint probability after
        that context to the anchor's own.
        """
        cdef Change change = Change(0, 0)
        cdef const Level *level
        cdef double drift, shift
        cdef double from_top_contexts = 0
        cdef int n, k
        floors[ROOT] = 1
        if self.c.order == 1:
            from_top_contexts = self.pulls[ROOT].backed * (
                pair.joint[ROOT].mass - freed_mass(self.c.followers + ROOT, pair.discount[1]))
        for n in range(1, self.c.order + 1):
            level, drift = &self.levels[n], 0
            for k in range(1, 4):
                drift = max(drift, fabs(pair.discount[n][k] / level.discount[k] - 1))
            change.net += drift * (change.net + 2 * change.falls)
            for k in range(1, 4):
                shift = pair.discount[n][k] - level.discount[k]
                change.net += shift * level.per_discount[k - 1]
            if n < self.c.order:
                self.add_lower_contexts(n, pair, partner, drift, floors, &change)
                change.net += self.from_matches(n, pair, partner, floors, &from_top_contexts)
        return change.net + from_top_contexts

    cdef void add_lower_contexts(self, int n, const Pair *pair, const Partner *partner,
                                 double drift, double *floors, Change *change) noexcept nogil:
        """What follows from the matches that are contexts of order n."""
        cdef const Level *level = &self.levels[n]
        cdef const double *discount = pair.discount[n]
        cdef const Shared *found = partner.matches.found
        cdef const Context *own
        cdef const int32_t *suffixes = partner.b.suffix
        cdef const Joint *joint
        cdef double usual = max(0, min(1 - drift, least_kept(level.discount, discount)))
        cdef double backoff, ratio, below
        cdef double net = change.net, falls = change.falls + (1 - usual) * level.weight
        cdef Py_ssize_t e, g, soon
        for e in range(pair.level[n - 1], pair.level[n]):
            g, joint, own = found[e].node, &pair.joint[e], self.contexts + found[e].id
            soon = found[min(e + AHEAD, pair.level[n] - 1)].id
            prefetch(self.contexts + soon)
            prefetch(&self.contexts[soon].per_backoff)
            prefetch(self.pulls + soon)
            below, backoff = floors[suffixes[g]], joint.mass * joint.share
            ratio = min(usual * own.total * joint.share, backoff * own.per_backoff)
            floors[g] = ratio * below
            net += (own.counted - weighed(own.slopes, discount)) * (joint.share - own.share)
            net += from_backoff(
                self.pulls + joint.node, backoff - weighed(own.having, discount), below)
            falls += (usual - ratio) * own.weight
        change[0] = Change(net, falls)

    cdef inline double from_matches(self, int n, const Pair *pair, const Partner *partner,
                                    const double *floors, double *as_top_contexts) noexcept nogil:
        """What the matches of order n do by their new counts.

        As the longest contexts they do more, which is found here too, while they are in the cache.
        """
        cdef const Shared *found = partner.matches.found
        cdef const Match *matches = partner.matches.lower
        cdef const double *discount = pair.discount[n]
        cdef const Pull *own
        cdef double net = 0, above = 0, rise
        cdef Py_ssize_t e, g, soon, stop = pair.level[n + 1]
        cdef bint longest = n == self.c.order - 1
        for e in range(pair.level[n], stop):
            soon = found[min(e + AHEAD, stop - 1)].id
            prefetch(self.pulls + soon)
            prefetch(&self.pulls[soon].steepest)
            g, own = found[e].node, self.pulls + found[e].id
            net += own.slope * partner.share[partner.b.context[g]] * (
                discounted(matches[e].count, discount) - discounted(matches[e].in_a, discount))
            if longest:
                rise = pair.joint[e].mass - freed_mass(&matches[e].of_a, pair.discount[n + 1])
                above += from_backoff(own, rise, floors[partner.b.suffix[g]])
        as_top_contexts[0] = above
        return net


cdef inline double from_backoff(const Pull *context, double rise, double floor) noexcept nogil:
    """At worst, all the probability above the floor goes to the steepest follower."""
    cdef double upward = 0.5 * (rise + fabs(rise))
    return rise * floor * context.backed + upward * (1 - floor) * context.steepest
