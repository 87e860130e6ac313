"""L(M_ij, D_ij): how well the model of two corpora's joined text predicts that text.

The joined model is never built. Each side is swept in its own arrays under the joint discounts,
and only the n-grams that both sides hold are put right, order by order. One side, the anchor, is
common to a whole row of pairs, and is swept for four partners at once.
"""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from common.scratch cimport scratch
from common.simd cimport Simd, chosen_simd
from common.x_log_x cimport fill_table
from lm.joint_partner cimport Match, Pair, add_log, add_partner, total_loss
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

cdef struct Anchor:
    Counts c
    Pair *pairs
    int n_pairs
    Simd simd
    # Rows of LANES values: by node below the top order, and by context of those nodes.
    double *p
    double *mass
    double *share
    # Most of the longest contexts have alike followers, and so share a row of `top_mass`, which
    # then stays in the cache. Row r < n_kinds is for kinds[r]; later rows are for matches.
    double *top_mass
    int32_t *mass_row
    Followers *kinds
    int32_t n_kinds
    int32_t *displaced  # (context, usual row) for each of those later rows


cdef void sort_into_kinds(Anchor *anchor) noexcept nogil:
    cdef int32_t row_of_kind[COMMON_KINDS]
    cdef int32_t h, kind
    cdef Followers *f
    for kind in range(COMMON_KINDS):
        row_of_kind[kind] = -1
    anchor.n_kinds = 0
    for h in range(anchor.c.level[anchor.c.order - 1], anchor.c.n_contexts):
        f = &anchor.c.followers[h]
        if (f.having[0] >> 3 | f.having[1] >> 2 | f.having[2] >> 2) == 0:
            kind = f.having[0] << 4 | f.having[1] << 2 | f.having[2]
            if row_of_kind[kind] >= 0:
                anchor.mass_row[h] = row_of_kind[kind]
                continue
            row_of_kind[kind] = anchor.n_kinds
        anchor.mass_row[h] = anchor.n_kinds
        anchor.kinds[anchor.n_kinds] = f[0]
        anchor.n_kinds += 1


cdef void gather_discounts(const Anchor *anchor, int n, double *discount) noexcept nogil:
    cdef int k, lane
    for k in range(4):
        for lane in range(LANES):  # an idle lane repeats the last pair's
            discount[LANES * k + lane] = anchor.pairs[min(lane, anchor.n_pairs - 1)].discount[n][k]


cdef inline void copy_matches(const Pair *pair, int n, const double *of_partner,
                              double *lane) noexcept nogil:
    cdef int32_t e
    for e in range(pair.level[n], pair.level[n + 1]):
        lane[LANES * <Py_ssize_t>pair.matches[e].a] = of_partner[pair.matches[e].b]


cdef void estimate_lower_level(Anchor *anchor, int n) noexcept nogil:
    cdef Counts c = anchor.c
    cdef double discount[4 * LANES]
    cdef Py_ssize_t first = c.level[n - 1]
    cdef Pair *pair
    cdef int lane
    gather_discounts(anchor, n, discount)
    weigh_lanes(anchor.simd, c.followers + first, c.level[n] - first, discount,
                anchor.mass + LANES * first, anchor.share + LANES * first)
    for lane in range(anchor.n_pairs):
        pair = &anchor.pairs[lane]
        copy_matches(pair, n - 1, pair.mass, anchor.mass + lane)
        copy_matches(pair, n - 1, pair.share, anchor.share + lane)
    interpolate_lanes(anchor.simd, c.context, c.suffix, c.count, c.level[n], c.level[n + 1],
                      discount, anchor.mass, anchor.share, anchor.p)
    for lane in range(anchor.n_pairs):
        pair = &anchor.pairs[lane]
        copy_matches(pair, n, pair.p, anchor.p + lane)


cdef Py_ssize_t displace_matched_contexts(Anchor *anchor) noexcept nogil:
    """Gives each longest context that a partner holds a row of its own. Returns how many."""
    cdef Py_ssize_t count = 0, row, fresh
    cdef int32_t lane, e, h
    cdef Pair *pair
    for lane in range(anchor.n_pairs):
        pair = &anchor.pairs[lane]
        for e in range(pair.level[anchor.c.order - 1], pair.level[anchor.c.order]):
            h = pair.matches[e].a
            row = anchor.mass_row[h]
            if row < anchor.n_kinds:
                fresh = anchor.n_kinds + count
                memcpy(anchor.top_mass + LANES * fresh, anchor.top_mass + LANES * row,
                       LANES * sizeof(double))
                anchor.displaced[2 * count], anchor.displaced[2 * count + 1] = h, row
                row = anchor.mass_row[h] = fresh
                count += 1
            anchor.top_mass[LANES * row + lane] = pair.mass[pair.matches[e].b]
    return count


cdef void add_anchor(Anchor *anchor, double unknown) noexcept nogil:
    """Adds the anchor's tokens to each pair, taking its top-order counts for the joint ones."""
    cdef Counts c = anchor.c
    cdef double discount[4 * LANES]
    cdef double kept[LANES]
    cdef double product[LANES]
    cdef double exponent[LANES]
    cdef int32_t n, lane, start = c.n_contexts, count
    cdef Py_ssize_t r, g
    for lane in range(LANES):
        anchor.p[LANES * ROOT + lane] = unknown
    for n in range(1, c.order):
        estimate_lower_level(anchor, n)
    for r in range(c.n_openers):
        g = c.opener[r]
        for lane in range(anchor.n_pairs):
            add_log(&anchor.pairs[lane], c.raw[g], anchor.p[LANES * g + lane])

    gather_discounts(anchor, c.order, discount)
    weigh_lanes(anchor.simd, anchor.kinds, anchor.n_kinds, discount, anchor.top_mass, NULL)
    cdef Py_ssize_t n_displaced = displace_matched_contexts(anchor)
    for r in range(c.n_runs):
        count = c.count[start]
        for lane in range(LANES):
            kept[lane] = count - discount[LANES * min(count, 3) + lane]
        multiply_lanes(anchor.simd, c.context + start, c.suffix + start, c.run_end[r] - start,
                       kept, anchor.mass_row, anchor.top_mass, anchor.p, product, exponent)
        for lane in range(anchor.n_pairs):
            add_log(&anchor.pairs[lane], count, product[lane])
            anchor.pairs[lane].exponent += count * <int64_t>exponent[lane]
        start = c.run_end[r]
    for r in range(n_displaced):
        anchor.mass_row[anchor.displaced[2 * r]] = anchor.displaced[2 * r + 1]


def joint_losses(anchor_counts, list others, double vocabulary_size, int32_t[::1] node_of_id,
                 double[::1] out, poll):
    """The negative log-likelihood of the anchor joined with each of `others`.

    Fastest when the anchor is the larger. `node_of_id` is all -1, before and after.
    """
    cdef list owned = []
    cdef Py_ssize_t count = len(others), i, first = 0, contexts = 1, shared = 0
    cdef Counts *views = <Counts *>scratch(owned, count, sizeof(Counts))
    for i in range(count):
        views[i] = view_of(others[i])
        contexts, shared = max(contexts, views[i].n_contexts), max(shared, views[i].n_shared)

    cdef Anchor anchor
    cdef Counts a = view_of(anchor_counts)
    cdef Py_ssize_t lower = a.level[a.order - 1], longest = a.n_contexts - lower
    cdef Py_ssize_t row = LANES * sizeof(double)
    anchor.c, anchor.simd = a, chosen_simd()
    anchor.p = <double *>scratch(owned, a.n_contexts + 2 * (lower + longest), row)
    anchor.mass = anchor.p + LANES * <Py_ssize_t>a.n_contexts
    anchor.share = anchor.mass + LANES * lower
    anchor.top_mass = anchor.share + LANES * lower
    anchor.mass_row = <int32_t *>scratch(owned, a.n_contexts + 2 * longest, sizeof(int32_t))
    anchor.displaced = anchor.mass_row + a.n_contexts
    anchor.kinds = <Followers *>scratch(owned, longest, sizeof(Followers))
    anchor.pairs = <Pair *>scratch(owned, LANES, sizeof(Pair))

    shared = min(shared, a.n_shared) + 1
    cdef double *values = <double *>scratch(owned, 3 * contexts, row)
    cdef Match *matches = <Match *>scratch(owned, LANES * shared, sizeof(Match))
    cdef int32_t *match_of_b = <int32_t *>scratch(owned, contexts, sizeof(int32_t))
    cdef Pair *pair
    for i in range(LANES):
        pair = &anchor.pairs[i]
        pair.a, pair.simd, pair.p = a, anchor.simd, values + 3 * contexts * i
        pair.mass, pair.share = pair.p + contexts, pair.p + 2 * contexts
        pair.matches, pair.match_of_b = matches + shared * i, match_of_b

    with nogil:
        sort_into_kinds(&anchor)
        for i in range(a.n_shared):
            node_of_id[a.shared[i].id] = a.shared[i].node
        while first < count:
            anchor.n_pairs = min(<Py_ssize_t>LANES, count - first)
            for i in range(anchor.n_pairs):
                anchor.pairs[i].b = views[first + i]
                add_partner(&anchor.pairs[i], &node_of_id[0], 1 / vocabulary_size)
                poll_if_large(views[first + i].n_nodes, poll)
            add_anchor(&anchor, 1 / vocabulary_size)
            poll_if_large(a.n_nodes, poll)
            for i in range(anchor.n_pairs):
                out[first + i] = total_loss(&anchor.pairs[i])
            first += LANES
        for i in range(a.n_shared):
            node_of_id[a.shared[i].id] = -1
