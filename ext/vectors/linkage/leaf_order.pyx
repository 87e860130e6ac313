"""Which branches to flip so that neighbouring leaves are close: Bar-Joseph et al. (2001).

Leaves are numbered in the tree's own order. The shortest path over a node's leaves that runs from
u, in one child, to w, in the other, crosses between them from some m to some k:

    lengths[u, w] = min over m and k of lengths[u, m] + lengths[k, w] + distance(m, k)

Here u and m lie in different children of the first child, and so do k and w of the second. SciPy's
order turns on its float32 rounding of that sum, so this rounds in the same way.

A node's lengths are written in the rows of its smaller child. Only its parent reads them, and in a
chain it needs no other rows, so they are copied across the diagonal only on demand.
"""

cimport cython
from libc.float cimport DBL_MIN, FLT_EPSILON
from libc.math cimport INFINITY, fabsf
from libc.stdint cimport int64_t, uint8_t, uint64_t

from core.crew cimport Chunk, Crew, share_out, view_crew
from core.distance_matrix cimport Matrix, address_of, value_at, view_matrix
from core.scratch cimport integers, reals, scratch
from core.simd cimport Simd, chosen_simd, prefetch


cdef extern from "vectors/linkage/leaf_path_loops.h" nogil:
    enum: STRIP "TF_STRIP"
    void cross_strip "tf_cross_strip"(
        Simd simd, const float *to_m, const double *gaps, int64_t n_m, double slack,
        const float *onward, int64_t stride, float *lengths, int64_t n_w) noexcept
    void cross_anywhere "tf_cross_anywhere"(
        Simd simd, const float *to_m, const double *gaps, int64_t n_m, const float *from_k,
        int64_t n_k, float *length) noexcept

PADDING = STRIP  # entries that are read past the end of a row of `lengths`

cdef enum:
    ROWS_A_CHUNK = 16
    LEAVES_A_CHUNK = 128  # whole strips
    SUMS_A_POLL = 1 << 27
    SUMS_A_MISS = 16  # what an entry that is read or written out of order costs
    FEWEST_SUMS_SHARED = 1 << 14
    MOST_ENDS_TRIED = 128  # pairs of u and w, up to which trying every crossing is the quicker way

cdef double FARTHEST = 2.0 ** 90  # so that no path overflows a float

ctypedef struct Leaves:
    int64_t start, count

# The paths from one grandchild of a node to another.
ctypedef struct Paths:
    Matrix matrix
    const int64_t *points  # by leaf
    float *lengths
    double *gaps  # from each m to each k, in strips of k
    int64_t stride, first_chunk
    Leaves u, m, k, w
    double slack
    Simd simd


cdef void gather_gaps(void *context, int64_t index) noexcept nogil:
    cdef Paths job = (<Paths *>context)[0]
    cdef int64_t m, k, i, j, first = LEAVES_A_CHUNK * (job.first_chunk + index)
    cdef int64_t count = min(<int64_t>LEAVES_A_CHUNK, job.k.count - first)
    cdef int64_t places[LEAVES_A_CHUNK]
    cdef uint64_t at, stride = STRIP * job.m.count
    cdef double *gaps = job.gaps + first * job.m.count
    for m in range(job.m.count):
        i = job.points[job.m.start + m]
        for k in range(count):
            j = job.points[job.k.start + first + k]
            places[k] = job.matrix.offsets[min(i, j)] + max(i, j)
            prefetch(address_of(job.matrix.data, job.matrix.narrow, places[k]))
        for at in range(<uint64_t>count):
            gaps[at // STRIP * stride + at % STRIP] = max(
                -FARTHEST, min(FARTHEST, value_at(job.matrix.data, job.matrix.narrow, places[at])))
        for at in range(<uint64_t>count, <uint64_t>(count + STRIP - 1) // STRIP * STRIP):
            gaps[at // STRIP * stride + at % STRIP] = INFINITY
        gaps += STRIP


cdef void fill_rows(void *context, int64_t index) noexcept nogil:
    cdef Paths job = (<Paths *>context)[0]
    cdef int64_t u, w, strip, top = job.u.start + ROWS_A_CHUNK * (job.first_chunk + index)
    cdef int64_t bottom = min(top + ROWS_A_CHUNK, job.u.start + job.u.count)
    cdef float *row
    for u in range(top, bottom):
        for w in range(job.w.start, job.w.start + job.w.count):
            job.lengths[u * job.stride + w] = INFINITY
    for strip in range((job.k.count + STRIP - 1) // STRIP):
        for u in range(top, bottom):
            row = job.lengths + u * job.stride
            cross_strip(
                job.simd, row + job.m.start, job.gaps + STRIP * strip * job.m.count, job.m.count,
                job.slack, job.lengths + (job.k.start + STRIP * strip) * job.stride + job.w.start,
                job.stride, row + job.w.start, job.w.count)


cdef void fill_few_ends(void *context, int64_t index) noexcept nogil:
    """Gives what `fill_rows` gives, but reads the rows of w, not those of k."""
    cdef Paths job = (<Paths *>context)[0]
    cdef int64_t w, u = job.u.start + job.first_chunk + index
    cdef float *row = job.lengths + u * job.stride
    for w in range(job.w.start, job.w.start + job.w.count):
        cross_anywhere(
            job.simd, row + job.m.start, job.gaps, job.m.count,
            job.lengths + w * job.stride + job.k.start, job.k.count, row + w)


@cython.final
cdef class LeafOrder:
    """Takes a `MergeTree`, and zeros for the `lengths`: n rows of n + PADDING."""

    cdef list owned
    cdef object poll
    cdef Crew *crew
    cdef Paths paths
    cdef const int64_t[:, ::1] children
    cdef const int64_t[::1] sizes, starts
    cdef double *longest  # by node: the greatest magnitude among its lengths
    cdef int64_t n, pairs_done, sums

    def __init__(self, tree, matrix, float[:, ::1] lengths):
        cdef int64_t point, room = 0
        self.owned, self.n = [matrix, lengths], lengths.shape[0]
        self.children, self.sizes, self.starts = tree
        cdef int64_t *points = integers(self.owned, self.n, 0)
        for point in range(self.n):
            points[self.starts[point]] = point
        for point in range(self.n - 1):
            room = max(room, (self.sizes[self.children[point, 0]] + STRIP)
                       * (self.sizes[self.children[point, 1]] + STRIP))
        self.longest = reals(self.owned, 2 * self.n, 0)
        self.paths.matrix, self.paths.points = view_matrix(matrix.values, matrix.offsets), points
        self.paths.lengths, self.paths.stride = &lengths[0, 0], lengths.shape[1]
        self.paths.gaps = <double *>scratch(self.owned, room, sizeof(double))
        self.paths.simd = chosen_simd()

    def choose(self, uint8_t[::1] flips, crew, poll):
        """Sets `flips`, by node and all 0 at first. `poll` is told how many pairs are done."""
        cdef int64_t step, side
        self.crew, self.poll = view_crew(crew), poll
        with nogil:
            for step in range(self.n - 1):
                self.join(step, &flips[0])
            for step in range(self.n - 2, -1, -1):  # to turn a node round, flip all below it too
                for side in range(2):
                    flips[self.children[step, side]] ^= flips[self.n + step]

    cdef int join(self, int64_t step, uint8_t *flips) except -1 nogil:
        cdef int64_t left = self.children[step, 0], right = self.children[step, 1], i, j
        # The work is the same either way round, but only long rows of w fill the lanes.
        cdef int64_t near = self.children[step, self.smaller_side(self.n + step)]
        cdef int64_t far = left + right - near, first = 0, last = 0, twig = self.smaller_side(far)
        cdef bint few_ends = self.sizes[near] * self.half(far, twig).count <= MOST_ENDS_TRIED
        cdef Paths *paths = &self.paths
        paths.slack = 2 * FLT_EPSILON * (self.longest[left] + self.longest[right]) + DBL_MIN
        self.mirror(near)
        if not few_ends:
            self.mirror(far)
        for i in range(1 + (near >= self.n)):
            for j in range(1 + (far >= self.n)):
                paths.u, paths.m = self.half(near, i), self.half(near, 1 - i)
                paths.w, paths.k = self.half(far, j), self.half(far, 1 - j)
                self.share(gather_gaps, paths.k.count, LEAVES_A_CHUNK, SUMS_A_MISS * paths.m.count)
                if few_ends and j == twig:
                    self.share(
                        fill_few_ends, paths.u.count, 1,
                        paths.k.count * paths.m.count * paths.w.count)
                else:
                    self.share(
                        fill_rows, paths.u.count, ROWS_A_CHUNK,
                        paths.k.count * (2 * paths.m.count + paths.w.count))
                self.pairs_done += paths.u.count * paths.w.count
        self.longest[self.n + step] = self.find_ends(near, far, &first, &last)
        flips[left] = left >= self.n and first >= self.half(left, 1).start
        flips[right] = right >= self.n and last < self.half(right, 1).start
        return 0

    cdef Leaves half(self, int64_t node, int64_t side) noexcept nogil:
        """A child's leaves. A leaf stands for both of its own halves."""
        if node >= self.n:
            node = self.children[node - self.n, side]
        return Leaves(self.starts[node], self.sizes[node])

    cdef int64_t smaller_side(self, int64_t node) noexcept nogil:
        return self.half(node, 1).count < self.half(node, 0).count

    cdef int mirror(self, int64_t node) except -1 nogil:
        """Copies a node's lengths across the diagonal."""
        cdef int64_t u, w, stride = self.paths.stride, side = self.smaller_side(node)
        cdef Leaves near = self.half(node, side), far = self.half(node, 1 - side)
        cdef float *lengths = self.paths.lengths
        for w in range(far.start, far.start + far.count):
            for u in range(near.start, near.start + near.count):
                lengths[w * stride + u] = lengths[u * stride + w]
            self.spend(SUMS_A_MISS * near.count)
        return 0

    cdef double find_ends(
        self, int64_t near, int64_t far, int64_t *first, int64_t *last
    ) except -1 nogil:
        """Finds the ends of the first shortest path. Returns the greatest magnitude of a length."""
        cdef int64_t u, w, stride = self.paths.stride, ends = 0, own
        cdef int64_t start = self.starts[far], stop = start + self.sizes[far]
        cdef const float *lengths = self.paths.lengths
        cdef float length, shortest = INFINITY, longest = -INFINITY
        for u in range(self.starts[near], self.starts[near] + self.sizes[near]):
            for w in range(start, stop):
                length = lengths[u * stride + w]
                longest = max(longest, length)
                if length <= shortest:
                    own = min(u, w) * stride + max(u, w)
                    shortest, ends = length, own if length < shortest else min(ends, own)
            self.spend(stop - start)
        first[0], last[0] = ends // stride, ends % stride
        return max(fabsf(shortest), fabsf(longest))

    cdef int share(self, Chunk chunk, int64_t count, int64_t size, int64_t cost) except -1 nogil:
        """Runs over `count` items, `size` to a chunk, that each `cost` so many sums."""
        cdef int64_t batch, n_chunks = (count + size - 1) // size
        cdef int64_t most = 1 if count * cost < FEWEST_SUMS_SHARED else max(
            4, SUMS_A_POLL // (size * cost))
        self.paths.first_chunk = 0
        while self.paths.first_chunk < n_chunks:
            batch = min(most, n_chunks - self.paths.first_chunk)
            share_out(self.crew, chunk, &self.paths, batch)
            self.paths.first_chunk += batch
            self.spend(batch * size * cost)
        return 0

    cdef inline int spend(self, int64_t sums) except -1 nogil:
        self.sums += sums
        if self.sums >= SUMS_A_POLL:
            self.sums = 0
            with gil:
                self.poll(self.pairs_done)
        return 0
