# N-gram counts, as the language-model kernels share them.
#
# Every n-gram is a node with two links: its context (the last word dropped) and its suffix (the
# first word dropped). Node 0 is the empty n-gram and node 1 is <s>; the nodes of order n are
# level[n] to level[n + 1]. An n-gram that several corpora may hold has one id in all of them.

from libc.stdint cimport int32_t

cdef enum:
    ROOT = 0
    OPEN = 1  # <s>, as a node and as an id
    CLOSE_ID = 2  # </s>
    FIRST_WORD_ID = 3
    MAX_ORDER = 32
    HEADER = 6  # order, shared nodes, runs, openers, and two cells for Counts.top_entropy
    POLL_MASK = 0xFFFFF  # long loops let Ctrl-C in once in this many steps

# One row of a trie, the (n, 4) array that counting and merging produce.
cdef struct Node:
    int32_t context
    int32_t suffix
    int32_t raw  # occurrences; for the root, the predicted tokens
    int32_t id  # -1 if no other corpus holds it

cdef struct Followers:
    int32_t having[3]  # how many have a count of 1, of 2, and of 3 or more
    int32_t total

cdef struct Shared:
    int32_t id
    int32_t node

# A view of a packed trie: one flat int32 array, laid out in the order of these fields.
cdef struct Counts:
    int32_t order, n_nodes, n_contexts, n_shared, n_runs, n_openers
    double *top_entropy  # sum of total * ln(total) over the longest contexts
    int32_t *level
    int32_t *shared_level  # the same bounds, within `shared`
    int32_t *tally  # [6 n + k]: n-grams of order n with count k; 5 stands for more
    Followers *followers
    int32_t *context
    int32_t *suffix
    int32_t *raw
    int32_t *count  # Kneser-Ney's: left extensions, or raw at the top order and after <s>
    Shared *shared
    int32_t *run_end  # the top order is grouped into runs of equal count
    int32_t *opener  # n-grams below the top order that start with <s>


cdef inline Counts view(const int32_t *packed) noexcept nogil:
    cdef Counts c
    cdef int32_t *cells = <int32_t *>packed
    c.order, c.n_shared, c.n_runs, c.n_openers = cells[0], cells[1], cells[2], cells[3]
    c.top_entropy = <double *>(cells + 4)
    c.level = cells + HEADER
    c.n_contexts, c.n_nodes = c.level[c.order], c.level[c.order + 1]
    c.shared_level = c.level + c.order + 2
    c.tally = c.shared_level + c.order + 2
    c.followers = <Followers *>(c.tally + 6 * (c.order + 1))
    c.context = <int32_t *>(c.followers + c.n_contexts)
    c.suffix = c.context + c.n_nodes
    c.raw = c.suffix + c.n_nodes
    c.count = c.raw + c.n_nodes
    c.shared = <Shared *>(c.count + c.n_nodes)
    c.run_end = <int32_t *>(c.shared + c.n_shared)
    c.opener = c.run_end + c.n_runs
    return c


cdef inline Counts view_of(const int32_t[::1] packed) noexcept:
    return view(&packed[0])


cdef inline int poll_if_large(Py_ssize_t size, object poll) except -1 nogil:
    if size > POLL_MASK:
        with gil:
            poll()
    return 0


cdef inline int poll_at_times(Py_ssize_t step, object poll) except -1 nogil:
    return poll_if_large(step, poll) if step & POLL_MASK == 0 else 0


cdef inline bint set_discounts(const int32_t *t, double *discount) noexcept nogil:
    """Chen and Goodman's Eq. 26, into discount[0..3]. Tells whether it fell back."""
    cdef double y
    cdef int k
    cdef bint usable = t[1] > 0 and t[2] > 0 and t[3] > 0
    discount[0] = 0
    if usable:
        y = t[1] / (t[1] + 2.0 * t[2])
        for k in range(1, 4):
            discount[k] = k - (k + 1) * y * t[k + 1] / t[k]
            # In whole numbers too, since rounding can lift a discount of exactly 0 above it.
            usable = usable and discount[k] > 0 and (
                k * (t[1] + 2.0 * t[2]) * t[k] > (k + 1.0) * t[1] * t[k + 1]
            )
    if not usable:
        discount[1], discount[2], discount[3] = 0.5, 1, 1.5
    return not usable


cdef inline double freed_mass(const Followers *f, const double *discount) noexcept nogil:
    return discount[1] * f.having[0] + discount[2] * f.having[1] + discount[3] * f.having[2]


cdef inline double discounted(Py_ssize_t count, const double *discount) noexcept nogil:
    return count - discount[min(count, 3)]
