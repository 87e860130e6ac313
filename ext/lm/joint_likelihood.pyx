"""L(M_ij, D_ij): how well the model of two corpora's joined text predicts that text.

The joined model is never built. Each side is swept in its own arrays under the joint discounts,
and only the n-grams that both sides hold are put right, order by order. One side, the anchor, is
common to a whole row of pairs, and is swept for four partners at once.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memmove

from core.scratch cimport scratch
from core.simd cimport Simd, chosen_simd, prefetch
from core.x_log_x cimport fill_table
from lm.joint_matches cimport Holdings, holdings_of
from lm.joint_partner cimport Joint, Pair, Partner, add_log, add_partner, open_partners, total_loss
from lm.ngrams cimport ROOT, Counts, Followers, poll_if_large, view_of

fill_table()


cdef extern from "lm/anchor_lanes.h" nogil:
    enum: LANES "TF_LANES"
    void weigh_lanes(Simd simd, const Followers *followers, Py_ssize_t n, const double *discount,
                     double *mass, double *share)
    void interpolate_lanes(Simd simd, const int32_t *context, const int32_t *suffix,
                           const int32_t *count, Py_ssize_t start, Py_ssize_t stop,
                           const double *discount, const double *mass, const double *share,
                           double *p)
    void multiply_lanes(Simd simd, const int32_t *context, const int32_t *suffix, Py_ssize_t n,
                        const double *kept, const int32_t *mass_row, const double *mass,
                        const double *p, double *product, double *exponent)

PARTNERS_AT_ONCE = LANES

cdef enum:
    COMMON_KINDS = 128  # of followers: under 8 with count 1, under 4 with 2, under 4 with more
    AHEAD = 12


@cython.final
cdef class Anchor:
    """Packed counts, made ready to meet many partners. One thread at a time may use it."""

    cdef list owned
    cdef Counts c
    cdef Holdings held
    cdef Simd simd
    cdef double unknown
    cdef Pair *pairs
    cdef int n_pairs
    # Rows of LANES values: by node below the top order, and by context of those nodes.
    cdef double *p
    cdef double *mass
    cdef double *share
    # Most of the longest contexts have alike followers, and so share a row of `top_mass`, which
    # then stays in the cache. Row r < n_kinds is for kinds[r]; later rows are for matches.
    cdef double *top_mass
    cdef int32_t *mass_row
    cdef Followers *kinds
    cdef int32_t n_kinds
    cdef int32_t *displaced  # (context, usual row) for each of those later rows

    def __init__(self, counts, Py_ssize_t n_ids, double vocabulary_size):
        cdef list owned = [counts]
        cdef Counts c = view_of(counts)
        cdef Py_ssize_t lower = c.level[c.order - 1], longest = c.n_contexts - lower
        self.owned, self.c, self.simd, self.unknown = owned, c, chosen_simd(), 1 / vocabulary_size
        self.held = holdings_of(&c, n_ids, owned)
        self.p = <double *>scratch(
            owned, c.n_contexts + 2 * (lower + longest), LANES * sizeof(double))
        self.mass = self.p + LANES * <Py_ssize_t>c.n_contexts
        self.share = self.mass + LANES * lower
        self.top_mass = self.share + LANES * lower
        self.mass_row = <int32_t *>scratch(owned, c.n_contexts + 2 * longest + 2, sizeof(int32_t))
        self.displaced = self.mass_row + c.n_contexts
        self.kinds = <Followers *>scratch(owned, longest, sizeof(Followers))
        self.pairs = <Pair *>scratch(owned, LANES, sizeof(Pair))
        with nogil:
            self.sort_into_kinds()

    def joint_losses(self, list others, double[::1] out, poll):
        """The negative log-likelihood of this text joined with each of `others`.

        Fastest when they are the smaller. After an error, the anchor is of no more use.
        """
        cdef list owned = []
        cdef Py_ssize_t count = len(others), i, first = 0
        cdef Partner *partner = open_partners(others, &self.c, owned)
        cdef Joint *joint = <Joint *>scratch(
            owned, LANES * partner.most_lower_matches, sizeof(Joint))
        cdef Joint *free
        with nogil:
            while first < count:
                self.n_pairs, free = min(<Py_ssize_t>LANES, count - first), joint
                for i in range(self.n_pairs):
                    partner.b, self.pairs[i].joint = partner.all[first + i], free
                    self.pairs[i].simd = self.simd
                    add_partner(&self.pairs[i], partner, &self.c, self.held, self.unknown)
                    free += self.pairs[i].level[self.c.order]
                    poll_if_large(partner.b.n_nodes, poll)
                self.add_own_tokens()
                poll_if_large(self.c.n_nodes, poll)
                for i in range(self.n_pairs):
                    out[first + i] = total_loss(&self.pairs[i])
                first += LANES

    cdef void sort_into_kinds(self) noexcept nogil:
        cdef int32_t row_of_kind[COMMON_KINDS]
        cdef int32_t h, kind, row, n_kinds = 0
        cdef Followers f
        for kind in range(COMMON_KINDS):
            row_of_kind[kind] = -1
        for h in range(self.c.level[self.c.order - 1], self.c.n_contexts):
            f, row = self.c.followers[h], n_kinds
            if (f.having[0] >> 3 | f.having[1] >> 2 | f.having[2] >> 2) == 0:
                kind = f.having[0] << 4 | f.having[1] << 2 | f.having[2]
                if row_of_kind[kind] >= 0:
                    self.mass_row[h] = row_of_kind[kind]
                    continue
                row_of_kind[kind] = row
            self.mass_row[h], self.kinds[row] = row, f
            n_kinds += 1
        self.n_kinds = n_kinds

    cdef void gather_discounts(self, int n, double *discount) noexcept nogil:
        cdef int k, lane
        for k in range(4):
            for lane in range(LANES):  # an idle lane repeats the last pair's
                discount[LANES * k + lane] = self.pairs[min(lane, self.n_pairs - 1)].discount[n][k]

    cdef void estimate_lower_level(self, int n) noexcept nogil:
        cdef Counts c = self.c
        cdef double discount[4 * LANES]
        cdef Py_ssize_t first = c.level[n - 1]
        cdef const Joint *joint
        cdef int32_t lane, e
        self.gather_discounts(n, discount)
        weigh_lanes(self.simd, c.followers + first, c.level[n] - first, discount,
                    self.mass + LANES * first, self.share + LANES * first)
        for lane in range(self.n_pairs):
            joint = self.pairs[lane].joint
            for e in range(self.pairs[lane].level[n - 1], self.pairs[lane].level[n]):
                self.mass[LANES * joint[e].node + lane] = joint[e].mass
                self.share[LANES * joint[e].node + lane] = joint[e].share
        interpolate_lanes(self.simd, c.context, c.suffix, c.count, c.level[n], c.level[n + 1],
                          discount, self.mass, self.share, self.p)
        for lane in range(self.n_pairs):
            joint = self.pairs[lane].joint
            for e in range(self.pairs[lane].level[n], self.pairs[lane].level[n + 1]):
                self.p[LANES * joint[e].node + lane] = joint[e].p

    cdef Py_ssize_t displace_matched_contexts(self) noexcept nogil:
        """Gives each longest context that a partner holds a row of its own. Returns how many."""
        cdef Py_ssize_t count = 0, usual, own, n_kinds = self.n_kinds
        cdef int32_t lane, e, h, stop
        cdef const Joint *joint
        cdef int32_t *mass_row = self.mass_row
        cdef int32_t *displaced = self.displaced
        cdef double *top_mass = self.top_mass
        for lane in range(self.n_pairs):
            joint, stop = self.pairs[lane].joint, self.pairs[lane].level[self.c.order]
            for e in range(self.pairs[lane].level[self.c.order - 1], stop):
                prefetch(mass_row + joint[min(e + AHEAD, stop - 1)].node)
                h = joint[e].node
                usual = mass_row[h]
                own = usual + (usual < n_kinds) * (n_kinds + count - usual)
                displaced[2 * count], displaced[2 * count + 1], mass_row[h] = h, usual, own
                count += usual < n_kinds
                memmove(top_mass + LANES * own, top_mass + LANES * usual, LANES * sizeof(double))
                top_mass[LANES * own + lane] = joint[e].mass
        return count

    cdef void add_own_tokens(self) noexcept nogil:
        """Adds the anchor's tokens to each pair, taking its top-order counts for the joint ones."""
        cdef Counts c = self.c
        cdef double discount[4 * LANES]
        cdef double kept[LANES]
        cdef double product[LANES]
        cdef double exponent[LANES]
        cdef int32_t n, lane, start = c.n_contexts, count
        cdef Py_ssize_t r, g
        for lane in range(LANES):
            self.p[LANES * ROOT + lane] = self.unknown
        for n in range(1, c.order):
            self.estimate_lower_level(n)
        for r in range(c.n_openers):
            g = c.opener[r]
            for lane in range(self.n_pairs):
                add_log(&self.pairs[lane], c.raw[g], self.p[LANES * g + lane])

        self.gather_discounts(c.order, discount)
        weigh_lanes(self.simd, self.kinds, self.n_kinds, discount, self.top_mass, NULL)
        cdef Py_ssize_t n_displaced = self.displace_matched_contexts()
        for r in range(c.n_runs):
            count = c.count[start]
            for lane in range(LANES):
                kept[lane] = count - discount[LANES * min(count, 3) + lane]
            multiply_lanes(self.simd, c.context + start, c.suffix + start, c.run_end[r] - start,
                           kept, self.mass_row, self.top_mass, self.p, product, exponent)
            for lane in range(self.n_pairs):
                add_log(&self.pairs[lane], count, product[lane])
                self.pairs[lane].exponent += count * <int64_t>exponent[lane]
            start = c.run_end[r]
        for r in range(n_displaced):
            self.mass_row[self.displaced[2 * r]] = self.displaced[2 * r + 1]
