"""Adding up one order of two sorted tries, in stretches that threads can share."""

from libc.stdint cimport int32_t, uint64_t

from lm.pair_hash cimport pair_key


cdef class Addend:
    """A tier, where the nodes of the order below went, and room for where its own go."""

    cdef const int32_t[::1] parent, word, uses, new_parent
    cdef int32_t[::1] new_node

    def __init__(self, tier, new_parent, new_node):
        self.parent, self.word, self.uses = tier
        self.new_parent, self.new_node = new_parent, new_node

    def key(self, Py_ssize_t node):
        """Equal n-grams have equal keys in both addends, and keys rise with the nodes."""
        return key_of(self, node)

    def add_to(self, int32_t[:, ::1] total, Py_ssize_t start, Py_ssize_t stop, int32_t shift):
        """Adds an aligned stretch to the parents, words and uses of `total`, from `shift` on."""
        cdef Py_ssize_t i, at
        with nogil:
            for i in range(start, stop):
                at = self.new_node[i] = self.new_node[i] + shift
                total[0, at], total[1, at] = self.new_parent[self.parent[i]], self.word[i]
                total[2, at] += self.uses[i]


cdef inline uint64_t key_of(Addend side, Py_ssize_t i) noexcept nogil:
    return pair_key(side.new_parent[side.parent[i]], side.word[i])


def align(Addend a, Addend b, starts, stops):
    """Numbers the n-grams of a stretch of both from 0, and returns how many are distinct."""
    cdef Py_ssize_t i, j, a_stop, b_stop, k
    i, j = starts
    a_stop, b_stop = stops
    cdef int32_t at = 0
    cdef uint64_t from_a, from_b
    with nogil:
        while i < a_stop and j < b_stop:
            from_a, from_b = key_of(a, i), key_of(b, j)
            a.new_node[i], b.new_node[j] = at, at
            i, j, at = i + (from_a <= from_b), j + (from_b <= from_a), at + 1
        for k in range(i, a_stop):
            a.new_node[k] = at + k - i
        for k in range(j, b_stop):
            b.new_node[k] = at + k - j
    return at + a_stop - i + b_stop - j
