"""Distances between clusters, from blocks of the distances between their points."""

from libc.stdint cimport int64_t

from core.scratch cimport reals


def fold_block(
    const double[:, ::1] block, int64_t top, int64_t left, const int64_t[::1] owners,
    const double[::1] shares, bint mean, double[::1] out, const int64_t[::1] offsets,
):
    """The block has the points from `top` against those from `left`, in order of their `owners`.

    Adds its part of the mean, or of the greatest, to out[offsets[a] + b] for clusters a < b.
    """
    cdef list owned = []
    cdef int64_t i, j, a, height = block.shape[0], width = block.shape[1]
    cdef double *totals = reals(owned, width, 0)
    cdef const double *row
    cdef double *to
    cdef double share
    with nogil:
        for i in range(height):
            a, row, share = owners[top + i], &block[i, 0], shares[top + i]
            if mean:
                for j in range(width):
                    totals[j] += share * row[j]
            else:
                for j in range(width):
                    totals[j] = max(totals[j], row[j])
            if i + 1 < height and owners[top + i + 1] == a:
                continue
            for j in range(width):
                if owners[left + j] > a:
                    to = &out[offsets[a] + owners[left + j]]
                    to[0] = to[0] + shares[left + j] * totals[j] if mean else max(to[0], totals[j])
                totals[j] = 0
