"""Which sets hold most of which others, without looking at every pair.

A set that has `needed` of another's n items has one of its n - needed + 1 rarest (the prefix filter
of Chaudhuri, Ganti and Kaushik, 2006). So an item that all sets have makes no pair a candidate.
Among copies every pair is one, and there a search jumps over the sets that are already linked.
"""

from libc.stdint cimport int64_t, uint64_t

from core.scratch cimport integers, zeros

import numpy as np


cdef extern from "core/lanes.h" nogil:
    int count_bits "tf_count_bits"(uint64_t bits) noexcept


cdef inline int64_t first_from(const int64_t *values, int64_t at, int64_t end,
                               int64_t least) noexcept nogil:
    """The first place with at least that value. It is quickest if that is near."""
    cdef int64_t middle, step = 1
    while at + step <= end and values[at + step - 1] < least:
        at += step
        step *= 2
    end = min(end, at + step - 1)
    while at < end:
        middle = (at + end) // 2
        if values[middle] < least:
            at = middle + 1
        else:
            end = middle
    return at


cdef class Overlaps:
    """Sets are in order of size, and their items in order of rarity. `holders` is the transpose.

    Call `link` for every set before anything else.
    """

    cdef const int64_t[::1] starts, items, holder_starts, holders, needed
    cdef list owned
    cdef int64_t *parent
    cdef int64_t *run_end  # the holders from each place up to there are in one group
    cdef int64_t *met_in  # the last search that came to each set
    cdef int64_t *found
    cdef int64_t *shared
    cdef uint64_t *sketches  # for each set, `width` words in which its items set a bit each
    cdef int64_t searches, width

    def __init__(self, sets, holders, needed):
        self.starts, self.items, self.needed = sets.starts, sets.indices, needed
        self.holder_starts, self.holders = holders.starts, holders.indices
        self.owned = []
        self.parent = integers(self.owned, len(needed), -1)
        self.met_in = integers(self.owned, len(needed), 0)
        self.found = integers(self.owned, len(needed), 0)
        self.shared = integers(self.owned, len(needed), 0)
        self.run_end = integers(self.owned, len(holders.indices), 0)
        self.width = 1 + len(sets.indices) // len(needed) // 32
        self.sketches = <uint64_t *>zeros(self.owned, len(needed) * self.width, 8)
        cdef int64_t a, i, item
        with nogil:
            for a in range(self.needed.shape[0]):
                for i in range(self.starts[a], self.starts[a + 1]):
                    item = self.items[i] % (64 * self.width)
                    self.sketches[a * self.width + item // 64] |= <uint64_t>1 << item % 64

    cdef inline int64_t _group(self, int64_t a) noexcept nogil:
        while self.parent[a] >= 0:
            if self.parent[self.parent[a]] >= 0:
                self.parent[a] = self.parent[self.parent[a]]
            a = self.parent[a]
        return a

    cdef inline int64_t _past_group(self, int64_t at, int64_t end, int64_t group) noexcept nogil:
        cdef int64_t following, stop = at
        while stop < end and self._group(self.holders[stop]) == group:
            stop = max(stop + 1, self.run_end[stop])
        while at < stop:
            following = max(at + 1, self.run_end[at])
            self.run_end[at] = stop
            at = following
        return stop

    cdef int64_t _shared(self, int64_t a, int64_t b, int64_t least) noexcept nogil:
        """How many items both have, or some number under `least`."""
        cdef int64_t i, at = self.starts[b], end = self.starts[b + 1]
        cdef int64_t most = self.starts[a + 1] - self.starts[a], bound = most
        cdef const uint64_t *own = self.sketches + a * self.width
        cdef const uint64_t *other = self.sketches + b * self.width
        for i in range(min(self.width, most)):
            bound -= count_bits(own[i] & ~other[i])
        if bound < least:
            return bound
        for i in range(self.starts[a], self.starts[a + 1]):
            at = first_from(&self.items[0], at, end, self.items[i])
            if at < end and self.items[at] == self.items[i]:
                at += 1
            else:
                most -= 1
                if most < least:
                    break
        return most

    cdef int64_t _search(self, int64_t a, bint links) noexcept nogil:
        """Among the later sets of other groups. Returns how many it has put in `found`."""
        cdef int64_t size = self.starts[a + 1] - self.starts[a], count = 0
        cdef int64_t i, at, end, b, least, shared, group = self._group(a)
        self.searches += 1
        for i in range(self.starts[a], self.starts[a + 1] - self.needed[a] + 1):
            at, end = self.holder_starts[self.items[i]], self.holder_starts[self.items[i] + 1]
            at = self._past_group(first_from(&self.holders[0], at, end, a), end, group)
            while at < end:
                b = self.holders[at]
                least = self.needed[b if links else a]
                if least > size:
                    break
                if self.met_in[b] != self.searches:
                    self.met_in[b], shared = self.searches, self._shared(a, b, least)
                    if shared >= least and links:
                        self.parent[self._group(b)] = group
                    elif shared >= least:
                        self.found[count], self.shared[count] = b, shared
                        count += 1
                at = self._past_group(at + 1, end, group)
        return count

    def link(self, int64_t a):
        """Joins its group with that of each later set, if each has enough of the other."""
        with nogil:
            self._search(a, True)

    def groups(self):
        return np.array([self._group(a) for a in range(self.needed.shape[0])], np.int64)

    def containers(self, int64_t a):
        """Each set of another group that has enough of it, and how many of its items that has."""
        cdef int64_t count
        with nogil:
            count = self._search(a, False)
        return [(self.found[i], self.shared[i]) for i in range(count)]


def least_share(quirks, const int64_t[::1] sizes, const int64_t[::1] needed,
                const int64_t[::1] lacking, int64_t core, poll):
    """The least share of one set that another has, among pairs that have enough of each other.

    Each set is told by how it differs from a common core of that many items: its `quirks` are
    those that it lacks, and those that it has besides. Two sets then share the core, less what
    each lacks, plus their common quirks. Sets come by falling `lacking`, so that a few pairs set a
    mark that the others cannot beat even with no quirk in common.
    """
    cdef const int64_t[::1] starts = quirks.starts, items = quirks.indices
    cdef list owned = []
    cdef int64_t *owner = integers(owned, quirks.indices.max(initial=0) + 1, -1)
    cdef int64_t a, b, i, shared, too_many, best_shared = 1, best_size = 1, work = 0
    with nogil:
        for a in range(sizes.shape[0]):
            for i in range(starts[a], starts[a + 1]):
                owner[items[i]] = a
            for b in range(sizes.shape[0]):
                too_many = (best_shared * sizes[a] + best_size - 1) // best_size
                shared = core - lacking[a] - lacking[b]
                if max(shared, needed[a]) >= too_many:
                    break
                i = starts[b]
                if needed[b] < too_many and b != a:
                    while i < starts[b + 1] and shared < too_many:
                        shared += owner[items[i]] == a
                        i += 1
                    if max(needed[a], needed[b]) <= shared < too_many:
                        best_shared, best_size = shared, sizes[a]
                work += 1 + i - starts[b]
            if work > 1 << 24:
                work = 0
                with gil:
                    poll()
    return <double>best_shared / best_size
