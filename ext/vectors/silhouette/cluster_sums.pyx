"""Sums of distances from points to clusters, as sums[cluster, point], and silhouettes from them.

Rows are taken eight at a time: a block starts at a multiple of 8, and `sums` is padded to one.
The functions that read distances return whether any was negative.
"""

from libc.math cimport INFINITY, isfinite
from libc.stdint cimport int64_t
from libc.string cimport memset

from core.distance_matrix cimport Matrix, address_of, value_at, view_matrix
from core.scratch cimport integers, reals, scratch
from core.simd cimport Simd, chosen_simd, prefetch


cdef extern from "vectors/silhouette/sum_loops.h" nogil:
    ctypedef struct Node "tf_node":
        double middle, reach, per_member, per_other_member, weight
    bint add_across "tf_add_across"(
        Simd simd, const void **rows, bint narrow, int64_t start, int64_t stop,
        const int64_t *labels, double *sums, int64_t stride) noexcept
    bint add_down "tf_add_down"(
        Simd simd, const void *row, bint narrow, int64_t count, double *sums) noexcept
    void add_runs "tf_add_runs"(
        Simd simd, const void **rows, int64_t count, const int64_t *labels, double *sums,
        int64_t stride) noexcept
    void score_eight "tf_score_cuts"(
        Simd simd, const int64_t *children, const Node *nodes, int64_t n, const double *places,
        double *sums, double *totals) noexcept

cdef enum:
    SPAN = 512  # eight rows of this length stay in the first cache for their second use

ctypedef struct Sums:
    const int64_t *labels
    double *data
    int64_t stride, first_point
    Simd simd

# Row i of the block starts at matrix.offsets[i - top]. With `upper`, only j > i is there.
ctypedef struct Block:
    Matrix matrix
    int64_t top, bottom, left, right
    bint upper


cdef bint add_to_columns(Block block, Sums sums) noexcept nogil:
    cdef int64_t i, start
    cdef bint negative = False, narrow = block.matrix.narrow
    cdef const int64_t *offsets = block.matrix.offsets
    for i in range(block.top, block.bottom):
        start = max(block.left, i + 1) if block.upper else block.left
        if i + 16 < block.bottom:
            prefetch(address_of(block.matrix.data, narrow, offsets[i + 16 - block.top] + start))
            prefetch(address_of(block.matrix.data, narrow, offsets[i + 16 - block.top] + start + 7))
        negative |= add_down(
            sums.simd, address_of(block.matrix.data, narrow, offsets[i - block.top] + start),
            narrow, block.right - start,
            sums.data + sums.labels[i] * sums.stride + start - sums.first_point)
    return negative


cdef bint add_to_rows(Block block, Sums sums, bint mirror) noexcept nogil:
    """With `mirror`, each distance counts for its column's point too."""
    cdef int64_t r, j, count, start, i = block.top
    cdef bint negative = False, narrow = block.matrix.narrow
    cdef const void *rows[8]
    cdef double *to
    cdef double value
    cdef Block piece = block
    while i < block.bottom:
        count, to = min(8, block.bottom - i), sums.data + i - sums.first_point
        piece.top, piece.bottom, piece.left = i, i + count, block.left
        piece.matrix.offsets = block.matrix.offsets + i - block.top
        for r in range(8):
            rows[r] = address_of(block.matrix.data, narrow, piece.matrix.offsets[min(r, count - 1)])
        start = max(block.left, i + 8) if block.upper else block.left
        for j in range(max(block.left, i), min(start, block.right)):
            for r in range(min(j - i, count)):
                value = value_at(rows[r], narrow, j)
                to[sums.labels[j] * sums.stride + r] += value
                negative |= value < 0
        while piece.left < block.right:
            piece.right = min(start + SPAN, block.right) if mirror else block.right
            negative |= add_across(
                sums.simd, rows, narrow, start, piece.right, sums.labels, to, sums.stride)
            if mirror:
                add_to_columns(piece, sums)
            piece.left = start = piece.right
        i += 8
    return negative


cdef bint add_points(
    Block whole, bint by_columns, bint mirror, int64_t start, int64_t stop, Sums sums,
) noexcept nogil:
    cdef int64_t n = whole.right
    cdef bint negative = False, upper = whole.upper
    if by_columns or (upper and not mirror):
        negative = add_to_columns(
            Block(whole.matrix, 0, stop if upper else n, start, stop, upper), sums)
    if not by_columns:
        whole.matrix.offsets += start
        negative |= add_to_rows(Block(whole.matrix, start, stop, 0, n, upper), sums, mirror)
    return negative


cdef Block view_whole(matrix) except *:
    n = matrix.n
    return Block(view_matrix(matrix.values, matrix.offsets), 0, n, 0, n, matrix.is_condensed)


def add_matrix(
    matrix, int64_t start, int64_t stop, bint mirror, const int64_t[::1] labels, double[:, ::1] sums
):
    """Adds all the distances of points start..stop to sums[:, :stop - start].

    With `mirror`, adds those rows of a condensed matrix to both sums[:, i] and sums[:, j].
    """
    cdef Block whole = view_whole(matrix)
    cdef Sums to = Sums(
        &labels[0], &sums[0, 0], sums.shape[1], 0 if mirror else start, chosen_simd())
    cdef bint negative, by_columns = matrix.by_columns
    with nogil:
        negative = add_points(whole, by_columns, mirror, start, stop, to)
    return negative


def score_points(
    const double[:, :] sums, const int64_t[::1] labels, const double[::1] sizes, double[::1] scores
):
    """Silhouettes of points with these labels. One with a sum that is not finite gets NaN."""
    cdef int64_t c, i, first = 0, count = scores.shape[0]
    cdef double own, other, larger
    cdef double nearest[64]
    cdef double poison[64]
    with nogil:
        while first < count:
            for i in range(64):
                nearest[i], poison[i] = INFINITY, 0
            for c in range(sizes.shape[0]):
                for i in range(min(64, count - first)):
                    other = INFINITY if labels[first + i] == c else sums[c, first + i] / sizes[c]
                    nearest[i] = min(nearest[i], other)
                    poison[i] += 0 * sums[c, first + i]
            for i in range(min(64, count - first)):
                c = labels[first + i]
                scores[first + i] = poison[i]
                if sizes[c] > 1:
                    own = sums[c, first + i] / (sizes[c] - 1)
                    larger = max(own, nearest[i])
                    if larger != 0:
                        scores[first + i] += (nearest[i] - own) / larger
            first += 64


cdef Node *nodes_of(tree, bint by_clusters, list owned) except NULL:
    cdef const int64_t[::1] sizes = tree.sizes, starts = tree.starts
    cdef Node *nodes = <Node *>scratch(owned, sizes.shape[0], sizeof(Node))
    cdef int64_t r
    cdef double size
    with nogil:
        for r in range(sizes.shape[0]):  # a point alone scores 0, so its weight is 0
            size = sizes[r]
            nodes[r] = Node(starts[r] + (size - 1) / 2, size / 2, 1 / size, 1 / max(size - 1, 1),
                            (size > 1) / (size if by_clusters else 1))
    return nodes


def score_cuts(
    matrix, tree, bint by_clusters, bint floored, int64_t start, int64_t stop, double[:, ::1] totals
):
    """Adds the silhouettes of points start..stop at every cut of a `MergeTree` to totals[k - 1].

    Returns whether any sum was not finite, or any distance negative. If `floored`, those are 0.
    """
    cdef Block whole = view_whole(matrix)
    cdef const int64_t[:, ::1] children = tree.children
    cdef list owned = []
    cdef int64_t r, count, n = matrix.n
    cdef int64_t *leaves = integers(owned, n, 0)
    cdef Node *nodes = nodes_of(tree, by_clusters, owned)
    cdef Sums sums = Sums(leaves, reals(owned, 16 * n, 0), 8, start, chosen_simd())
    cdef double places[8]
    cdef bint bad = False, by_columns = matrix.by_columns
    with nogil:
        for r in range(n):
            leaves[r] = r
        while start < stop:
            count, sums.first_point = min(8, stop - start), start
            for r in range(8):
                places[r] = nodes[start + r].middle if r < count else -1
            memset(sums.data, 0, 64 * n)
            if add_points(whole, by_columns, False, start, start + count, sums):
                bad |= not floored
                for r in range(8 * n):  # each leaf's sum is one distance
                    sums.data[r] = 0 if sums.data[r] < 0 else sums.data[r]
            score_eight(sums.simd, &children[0, 0], nodes, n, places, sums.data, &totals[0, 0])
            for r in range(count):
                bad |= not isfinite(sums.data[8 * (2 * n - 2) + r])
            start += 8
    return bad


def add_tile(
    const double[:, ::1] tile, const int64_t[::1] groups, int64_t top, int64_t left,
    double[:, :] across, int64_t first_group, double[:, :] down,
):
    """Adds distances between points that are sorted by group to across[group - first_group, row].

    Unless `down` is None, those of the tile's last columns also go to down[row's group, column].
    """
    cdef Simd simd = chosen_simd()
    cdef int64_t i, r, height = tile.shape[0], width = tile.shape[1]
    cdef int64_t stride = across.strides[0] // 8, mirrored = 0 if down is None else down.shape[1]
    cdef double *sums = &across[0, 0] - first_group * stride
    cdef const void *rows[8]
    with nogil:
        for i in range(0, height, 8):
            for r in range(8):
                rows[r] = &tile[min(i + r, height - 1), 0]
            add_runs(simd, rows, width, &groups[left], sums + i, stride)
            for r in range(i, min(i + 8, height) if mirrored else 0):
                add_down(
                    simd, &tile[r, width - mirrored], False, mirrored, &down[groups[top + r], 0])


def score_first_cuts(
    top, bint by_clusters, const int64_t[::1] groups, const double[:, :] sums,
    double[:, ::1] totals,
):
    """As `score_cuts`, for points in `groups`, which are the leaves of the `MergeTree` `top`.

    It starts from sums[group, point], and returns whether any total of them was not finite.
    """
    cdef const int64_t[:, ::1] children = top.children
    cdef list owned = []
    cdef int64_t r, g, count, first = 0, k = sums.shape[0]
    cdef Node *nodes = nodes_of(top, by_clusters, owned)
    cdef double *eight = reals(owned, 16 * k, 0)
    cdef double places[8]
    cdef Simd simd = chosen_simd()
    cdef bint bad = False
    with nogil:
        while first < sums.shape[1]:
            count = min(8, sums.shape[1] - first)
            for r in range(8):
                places[r] = nodes[groups[first + r]].middle if r < count else -1
            for g in range(k):
                for r in range(count):
                    eight[8 * g + r] = sums[g, first + r]
            score_eight(simd, &children[0, 0], nodes, k, places, eight, &totals[0, 0])
            for r in range(count):
                bad |= not isfinite(eight[8 * (2 * k - 2) + r])
            first += 8
    return bad
