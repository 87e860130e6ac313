"""The Kneser-Ney model of any set of domains, kept as counts that one domain at a time adds to.

All n-grams are numbered beforehand, so nothing is looked up, and no model is ever estimated whole.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from core.scratch cimport zeros
from core.simd cimport prefetch
from lm.ngrams cimport MAX_ORDER, POLL_MASK, ROOT, Followers, Node, freed_mass, set_discounts

cdef enum:
    TILE = 512

ctypedef fused real:
    float
    double


@cython.final
cdef class Pool:
    """One thread at a time may use it.

    `trie` has each node's order in place of its id. `events` has the longest n-gram that ends at
    each token of training text, and domain d's are `bounds[d]` to `bounds[d + 1]`.
    """

    cdef const int32_t[:, ::1] trie
    cdef const int32_t[::1] events
    cdef const int64_t[::1] bounds
    cdef int32_t *count
    cdef Followers *followers
    cdef int32_t tally[MAX_ORDER + 1][6]
    cdef Py_ssize_t order, n_contexts, work
    cdef list owned

    def __init__(self, trie, level, events, bounds):
        self.trie, self.events, self.bounds, self.owned = trie, events, bounds, []
        self.order, self.n_contexts = len(level) - 2, level[len(level) - 2]
        self.count = <int32_t *>zeros(self.owned, len(trie), sizeof(int32_t))
        # The last cell is for a context that does not exist.
        self.followers = <Followers *>zeros(self.owned, self.n_contexts + 1, sizeof(Followers))

    cdef int _worked(self, Py_ssize_t amount, object poll) except -1 nogil:
        self.work += amount
        if self.work > POLL_MASK:
            self.work = 0
            with gil:
                poll()
        return 0

    cdef void _add(self, const int32_t *events, int size) noexcept nogil:
        """An n-gram that is new to the pool is one more left extension of its suffix."""
        cdef const Node *nodes = <const Node *>&self.trie[0, 0]
        cdef int32_t suffixes[TILE]
        cdef int32_t *count = self.count
        cdef int32_t *tally
        cdef Followers *f
        cdef Node node
        cdef int32_t i, c, new
        while size:
            for i in range(size):
                prefetch(nodes + events[i])
                prefetch(count + events[i])
            for i in range(size):
                prefetch(self.followers + nodes[events[i]].context)
            new = 0
            for i in range(size):
                node, c = nodes[events[i]], count[events[i]]
                count[events[i]] = c + 1
                f, tally = self.followers + node.context, self.tally[node.id]
                f.having[0] += (c == 0) - (c == 1)
                f.having[1] += (c == 1) - (c == 2)
                f.having[2] += c == 2
                f.total += 1
                tally[min(c, 5)] -= 1
                tally[min(c + 1, 5)] += 1
                suffixes[new] = node.suffix
                new += (c == 0) & (node.suffix != ROOT)
            events, size = suffixes, new

    cdef void _empty(self, const int64_t *domains, Py_ssize_t n_domains) noexcept nogil:
        cdef const Node *nodes = <const Node *>&self.trie[0, 0]
        cdef Py_ssize_t k, e, size = 0
        cdef int32_t g
        memset(self.tally, 0, sizeof(self.tally))
        for k in range(n_domains):
            size += self.bounds[domains[k] + 1] - self.bounds[domains[k]]
        if 32 * size > self.trie.shape[0]:
            memset(self.count, 0, self.trie.shape[0] * sizeof(int32_t))
            memset(self.followers, 0, self.n_contexts * sizeof(Followers))
            return
        for k in range(n_domains):
            for e in range(self.bounds[domains[k]], self.bounds[domains[k] + 1]):
                g = self.events[e]
                while g != ROOT:
                    self.count[g] = 0
                    memset(self.followers + nodes[g].context, 0, sizeof(Followers))
                    g = nodes[g].suffix

    def run(self, plan, Py_ssize_t first, Py_ssize_t last, const int32_t[:, ::1] paths,
            const int64_t[::1] spans, double vocabulary_size, real[::1] out,
            const int64_t[::1] places, poll):
        """Takes those steps of the plan, which are whole chains, and leaves the pool empty.

        Document i is the tokens `spans[i]` to `spans[i + 1]` of `paths`, and request r's
        probabilities go to `out` from `places[r]` on.
        """
        cdef const int64_t[::1] domains = plan.domains, domain_starts = plan.domain_starts
        cdef const int64_t[::1] documents = plan.documents, request_starts = plan.request_starts
        cdef const int64_t[::1] chain_start = plan.chain_start
        cdef double discount[MAX_ORDER + 1][4]
        cdef Py_ssize_t step, k, e, size, n, r, held
        with nogil:
            for step in range(first, last):
                for k in range(domain_starts[step], domain_starts[step + 1]):
                    e = self.bounds[domains[k]]
                    while e < self.bounds[domains[k] + 1]:
                        size = min(self.bounds[domains[k] + 1] - e, <Py_ssize_t>TILE)
                        self._add(&self.events[e], size)
                        self._worked(size, poll)
                        e += size
                for n in range(1, self.order + 1):
                    set_discounts(self.tally[n], discount[n])
                for r in range(request_starts[step], request_starts[step + 1]):
                    e = spans[documents[r]]
                    size = spans[documents[r] + 1] - e
                    if size:
                        predict(self, &paths[e, 0], size, discount, 1 / vocabulary_size,
                                &out[places[r]])
                        self._worked(size, poll)
                if step + 1 == last or chain_start[step + 1] != chain_start[step]:
                    held = domain_starts[chain_start[step]]
                    self._empty(&domains[held], domain_starts[step + 1] - held)


cdef inline void interpolate(double *p, const Followers *f, const int32_t *count, Py_ssize_t size,
                             const double *discounts) noexcept nogil:
    """After a context that the pool lacks, p stays as it is. It has no branch, and vectorises."""
    cdef double once = discounts[1], twice = discounts[2], more = discounts[3], off, freed
    cdef int32_t unseen
    cdef Py_ssize_t i
    for i in range(size):
        unseen = f[i].total == 0
        off = once * (count[i] == 1) + twice * (count[i] == 2) + more * (count[i] > 2)
        freed = once * f[i].having[0] + twice * f[i].having[1] + more * f[i].having[2]
        p[i] = (count[i] - off + (freed + unseen) * p[i]) / (f[i].total + unseen)


cdef void predict(Pool pool, const int32_t *paths, Py_ssize_t size, double (*discount)[4],
                  double uniform, real *out) noexcept nogil:
    """A token's path has its context and its node at each order in turn."""
    cdef const Followers *followers = pool.followers
    cdef const int32_t *count = pool.count
    cdef const int32_t *path
    cdef double p[TILE]
    cdef Followers met[TILE]
    cdef int32_t counts[TILE]
    cdef Py_ssize_t i, n, some, width = 2 * pool.order
    cdef double share = 1.0 / followers[ROOT].total
    cdef double floor = freed_mass(followers + ROOT, discount[1]) * uniform
    cdef int32_t c
    while size:
        some = min(size, <Py_ssize_t>TILE)
        for i in range(some):
            c = count[paths[i * width + 1]]
            p[i] = (c - discount[1][min(c, 3)] + floor) * share
        for n in range(2, pool.order + 1):
            path = paths + 2 * (n - 1)
            for i in range(some):  # apart from the sums, so that the cache misses overlap
                met[i], counts[i] = followers[path[i * width]], count[path[i * width + 1]]
            interpolate(p, met, counts, some, discount[n])
        for i in range(some):
            out[i] = <real>p[i]
        paths, out, size = paths + some * width, out + some, size - some
