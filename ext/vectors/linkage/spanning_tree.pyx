"""Single linkage of a matrix: Prim's algorithm, in SciPy's order, with few reads of columns.

Every edge shorter than `limit` is listed beforehand. While one of those leaves the tree, the long
edges cannot matter. They are read only once none does, for all the points that have joined since,
and so mostly along rows.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t

from core.crew cimport Crew, share_out, view_crew
from core.distance_matrix cimport Matrix, address_of, value_at, view_matrix
from core.scratch cimport integers, reals, zeros
from core.simd cimport Simd, chosen_simd
from vectors.pairwise.least_loops cimport first_least

cdef enum:
    BLOCK = 64  # points that share an entry of `block_least`
    CHUNK = 256

# Lowers the keys of the points outside the tree by their distances to some points inside.
ctypedef struct Crossing:
    Matrix matrix
    const int64_t *inside
    const int64_t *outside
    int64_t n_inside, n_outside
    double *keys


cdef void cross_chunk(void *context, int64_t index) noexcept nogil:
    cdef Crossing job = (<Crossing *>context)[0]
    cdef bint narrow = job.matrix.narrow
    cdef const int64_t *outside = job.outside + index * CHUNK
    cdef int64_t count = min(<int64_t>CHUNK, job.n_outside - index * CHUNK)
    cdef int64_t i, k, first = 0
    cdef const void *row
    cdef double least[CHUNK]
    cdef double value
    for k in range(count):
        least[k] = job.keys[outside[k]]
    for i in range(job.n_inside):
        while first < count and outside[first] < job.inside[i]:
            first += 1
        row = address_of(job.matrix.data, narrow, job.matrix.offsets[job.inside[i]])
        for k in range(first, count):
            least[k] = min(least[k], value_at(row, narrow, outside[k]))
        if job.n_inside < 8:  # so few make no use of a row, and this loop overlaps its misses
            row = address_of(job.matrix.data, narrow, job.inside[i])
            for k in range(first):
                least[k] = min(least[k], value_at(row, narrow, job.matrix.offsets[outside[k]]))
    first = 0 if job.n_inside >= 8 else job.n_inside
    for k in range(count):
        while first < job.n_inside and job.inside[first] < outside[k]:
            first += 1
        row = address_of(job.matrix.data, narrow, job.matrix.offsets[outside[k]])
        value = least[k]
        for i in range(first, job.n_inside):
            value = min(value, value_at(row, narrow, job.inside[i]))
        job.keys[outside[k]] = value


@cython.final
cdef class SpanningTree:
    cdef list owned
    cdef Crew *crew
    cdef Matrix matrix
    cdef double limit
    cdef Simd simd
    cdef int64_t n, newest, n_outside, n_waiting, n_blocks
    cdef bint in_order
    cdef uint8_t *inside
    cdef double *keys  # the least known distance to the tree; infinite inside it
    cdef double *block_least
    cdef int64_t *outside
    cdef int64_t *waiting  # in the tree, with long edges unread
    cdef int64_t *edge_starts
    cdef int64_t *edge_ends
    cdef double *edge_lengths

    def __init__(self, matrix, double limit, const int64_t[:, ::1] pairs,
                 const double[::1] lengths):
        cdef int64_t i, n = matrix.n
        cdef list owned = [matrix]
        self.owned, self.matrix = owned, view_matrix(matrix.values, matrix.offsets)
        self.n, self.n_outside, self.n_blocks = n, n, n // BLOCK + 1
        self.limit, self.simd, self.inside = limit, chosen_simd(), <uint8_t *>zeros(owned, n, 1)
        self.keys = reals(owned, n + BLOCK, INFINITY)
        self.block_least = reals(owned, self.n_blocks, INFINITY)
        self.outside, self.waiting = integers(owned, n, 0), integers(owned, n, 0)
        self.edge_starts = integers(owned, n + 2, 0)
        self.edge_ends = integers(owned, 2 * lengths.shape[0], 0)
        self.edge_lengths = reals(owned, 2 * lengths.shape[0], 0)
        with nogil:
            for i in range(n):
                self.outside[i] = i
            self.index_edges(pairs, lengths)
            self.join(0)

    def link(self, double[:, ::1] merges, int64_t steps_a_poll, crew, poll):
        """Fills `merges` with (the point that joined before, the point that joins, distance)."""
        cdef int64_t block, y, done = 0, steps = steps_a_poll
        self.crew = view_crew(crew)
        with nogil:
            while done < self.n - 1:
                if steps == 0:
                    with gil:
                        poll(done)
                    steps = steps_a_poll
                block = first_least(self.simd, self.block_least, 0, self.n_blocks)
                if self.n_waiting and (block < 0 or self.block_least[block] >= self.limit):
                    steps -= self.read_long_edges(steps)
                    continue
                if block < 0:  # another thread wrote NaN to the matrix after it was checked
                    with gil:
                        raise ValueError("the distances changed while they were being read")
                y = first_least(self.simd, self.keys, block * BLOCK, (block + 1) * BLOCK)
                merges[done, 0], merges[done, 1], merges[done, 2] = self.newest, y, self.keys[y]
                done += 1
                self.join(y)

    cdef void index_edges(
        self, const int64_t[:, ::1] pairs, const double[::1] lengths
    ) noexcept nogil:
        cdef int64_t e, i, side, at
        cdef int64_t *starts = self.edge_starts
        for e in range(pairs.shape[0]):
            starts[pairs[e, 0] + 2] += 1
            starts[pairs[e, 1] + 2] += 1
        for i in range(self.n):
            starts[i + 2] += starts[i + 1]
        for e in range(pairs.shape[0]):
            for side in range(2):
                at = starts[pairs[e, side] + 1]
                starts[pairs[e, side] + 1] += 1
                self.edge_ends[at], self.edge_lengths[at] = pairs[e, 1 - side], lengths[e]

    cdef void join(self, int64_t x) noexcept nogil:
        cdef int64_t e, y
        cdef double length
        self.newest, self.inside[x], self.keys[x] = x, True, INFINITY
        self.waiting[self.n_waiting] = x
        self.n_waiting += 1
        self.in_order = False
        self.renew_block(x // BLOCK)
        for e in range(self.edge_starts[x], self.edge_starts[x + 1]):
            y, length = self.edge_ends[e], self.edge_lengths[e]
            if not self.inside[y]:
                self.keys[y] = min(self.keys[y], length)
                self.block_least[y // BLOCK] = min(self.block_least[y // BLOCK], length)

    cdef void renew_block(self, int64_t block) noexcept nogil:
        cdef int64_t y = first_least(self.simd, self.keys, block * BLOCK, (block + 1) * BLOCK)
        self.block_least[block] = INFINITY if y < 0 else self.keys[y]

    cdef int64_t read_long_edges(self, int64_t most) noexcept nogil:
        """Reads those of up to `most` waiting points, and returns how many."""
        cdef int64_t k, x, count = 0
        cdef Crossing job
        if not self.in_order:
            # Every waiting point is still in the ascending list of those that were outside.
            self.n_waiting = 0
            for k in range(self.n_outside):
                x = self.outside[k]
                self.outside[count] = self.waiting[self.n_waiting] = x
                count += not self.inside[x]
                self.n_waiting += self.inside[x]
            self.n_outside, self.in_order = count, True
        count = min(most, self.n_waiting)
        self.n_waiting -= count
        job = Crossing(
            self.matrix, self.waiting + self.n_waiting, self.outside, count, self.n_outside,
            self.keys)
        share_out(self.crew, cross_chunk, &job, (self.n_outside + CHUNK - 1) // CHUNK)
        if not self.n_waiting:
            for k in range(self.n_blocks):
                self.renew_block(k)
        return count
