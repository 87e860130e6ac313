"""Centres: those of merged pairs, whose first moves its share of the way, and those of groups."""

from libc.stdint cimport int32_t, int64_t

from core.scratch cimport reals
from vectors.pairwise.gap_loops cimport move_centre
from vectors.neighbours.point_clusters cimport (Clusters, centre_of, place_slot, square_of,
                                                view_clusters)


def move_dense(
    source, const int64_t[:, ::1] pairs, const double[::1] shares, const int32_t[::1] places,
):
    """The new shifts go to those `places`."""
    cdef list owned = []
    cdef Clusters clusters = view_clusters(source, owned)
    cdef int64_t step
    with nogil:
        for step in range(pairs.shape[0]):
            move_centre(
                clusters.simd, clusters.kind, centre_of(&clusters, pairs[step, 0], 0),
                centre_of(&clusters, pairs[step, 1], 1), clusters.d, shares[step],
                clusters.shifts + places[step] * clusters.d)


def average_groups(
    source, const int64_t[::1] slots, const int64_t[::1] starts, double[:, ::1] means,
    double[::1] spreads,
):
    """For each run of `slots`, the mean of the centres and their mean squared distance from it."""
    cdef list owned = []
    cdef Clusters clusters = view_clusters(source, owned)
    cdef int64_t group, at, f, count, d = clusters.d
    cdef double *zeros = reals(owned, 3 * d, 0)
    cdef double *first = zeros + d
    cdef double *row = zeros + 2 * d
    cdef double *mean
    cdef double squares
    with nogil:
        for group in range(means.shape[0]):
            mean, squares, count = &means[group, 0], 0, starts[group + 1] - starts[group]
            place_slot(&clusters, slots[starts[group]], zeros, first)
            for f in range(d):
                mean[f] = 0
            for at in range(starts[group] + 1, starts[group + 1]):
                place_slot(&clusters, slots[at], first, row)
                squares += square_of(&clusters, row)
                for f in range(d):
                    mean[f] += row[f]
            spreads[group] = max(0, squares - square_of(&clusters, mean) / count) / count
            for f in range(d):
                mean[f] = first[f] + mean[f] / count


def move_sparse(
    int64_t[::1] starts, int64_t[::1] indices, double[::1] values, double[::1] shifts,
    double[::1] squares, int64_t used, const int64_t[:, ::1] pairs, const double[::1] shares,
):
    """Writes the new centres from `used` on, and returns where they end."""
    cdef int64_t step, a, a_end, b, b_end, slot
    cdef bint from_a, from_b
    cdef double own, shift, gap
    with nogil:
        for step in range(pairs.shape[0]):
            slot = pairs[step, 0]
            a, a_end = starts[2 * slot], starts[2 * slot + 1]
            b, b_end = starts[2 * pairs[step, 1]], starts[2 * pairs[step, 1] + 1]
            starts[2 * slot], squares[slot] = used, 0
            while a < a_end or b < b_end:
                from_a = b == b_end or (a < a_end and indices[a] <= indices[b])
                from_b = a == a_end or (b < b_end and indices[b] <= indices[a])
                own, shift = values[a] if from_a else 0, shifts[a] if from_a else 0
                gap = (values[b] - own) + (shifts[b] - shift) if from_b else -own - shift
                indices[used] = indices[a] if from_a else indices[b]
                values[used], shifts[used] = own, shift + shares[step] * gap
                squares[slot] += (own + shifts[used]) * (own + shifts[used])
                a, b, used = a + from_a, b + from_b, used + 1
            starts[2 * slot + 1] = used
    return used
