"""What SciPy's functions of a finished tree compute, in their order and so with their last bits.

Nodes are numbered as there: the n points, then one for each merge.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from core.scratch cimport integers, reals

ctypedef struct Level:
    double total, squares, count


def greatest_below(const int64_t[:, ::1] children, double[::1] values):
    """Raises each merge's value to the greatest of the merges inside it."""
    cdef int64_t step, side, n = children.shape[0] + 1
    with nogil:
        for step in range(n - 1):
            for side in range(2):
                if children[step, side] >= n:
                    values[step] = max(values[step], values[children[step, side] - n])


cdef void add_levels(
    const int64_t *children, const double *heights, int64_t n, int64_t step, int64_t depth,
    Level *level,
) noexcept nogil:
    cdef int64_t side
    for side in range(2 if depth > 1 else 0):
        if children[2 * step + side] >= n:
            add_levels(children, heights, n, children[2 * step + side] - n, depth - 1, level)
    level.total += heights[step]
    level.squares += heights[step] * heights[step]
    level.count += 1


def inconsistency(
    const int64_t[:, ::1] children, const double[::1] heights, int64_t depth, double[:, ::1] out,
):
    """It recurses `depth` levels."""
    cdef int64_t step, n = children.shape[0] + 1
    cdef double variance
    cdef Level level
    with nogil:
        for step in range(n - 1):
            level = Level(0, 0, 0)
            add_levels(&children[0, 0], &heights[0], n, step, depth, &level)
            variance = level.squares - level.total * level.total / level.count
            variance /= max(level.count - 1, 1.0)
            out[step, 0], out[step, 2] = level.total / level.count, level.count
            out[step, 1] = sqrt(variance) if variance > 0 else 0
            out[step, 3] = (heights[step] - out[step, 0]) / out[step, 1] if variance > 0 else 0


def number_flat(
    const int64_t[:, ::1] children, const double[::1] values, double most, int32_t[::1] labels,
):
    """The largest subtrees whose value is at most `most`, numbered from 1 as by `fcluster`.

    That goes from left to right, but takes a merge before a point beside it.
    """
    cdef list owned = []
    cdef int64_t step, first, second, n = labels.shape[0]
    cdef int64_t *counts = integers(owned, 2 * n - 1, 1)  # of groups, or 0 inside one
    cdef int64_t *numbers = integers(owned, 2 * n - 1, 1)
    with nogil:
        for step in range(n - 1):
            if not values[step] <= most:
                counts[n + step] = counts[children[step, 0]] + counts[children[step, 1]]
        for step in range(n - 2, -1, -1):
            first, second = children[step, 0], children[step, 1]
            if first < n <= second:
                first, second = second, first
            if counts[n + step] <= 1:
                counts[first] = counts[second] = 0
            numbers[first], numbers[second] = numbers[n + step], numbers[n + step] + counts[first]
        for step in range(n):
            labels[step] = numbers[step]


def lead_runs(tree, const int64_t[::1] run_of, int32_t[::1] leaders):
    """The node of each run of leaves, in the order of `leaders`. False if one is no subtree."""
    cdef list owned = []
    cdef const int64_t[:, ::1] children = tree.children
    cdef const int64_t[::1] sizes = tree.sizes, starts = tree.starts
    cdef int64_t node, side, child, top = 0, n = run_of.shape[0], left = leaders.shape[0]
    cdef int64_t *ahead = integers(owned, n, 2 * n - 2)
    if left == 1:
        leaders[0] = 2 * n - 2
        return True
    with nogil:  # SciPy lists children when it leaves their parent, so this goes backwards
        while top >= 0 and left >= 0:
            node, top = ahead[top], top - 1
            for side in range(2):
                child = children[node - n, side]
                if run_of[starts[child]] != run_of[starts[child] + sizes[child] - 1]:
                    top += 1
                    ahead[top] = child
            for side in range(1, -1, -1):
                child = children[node - n, side]
                if run_of[starts[child]] == run_of[starts[child] + sizes[child] - 1]:
                    left -= 1
                    leaders[max(left, <int64_t>0)] = child
    return left == 0


def by_breadth(const int64_t[:, ::1] children, int64_t[::1] order):
    """The merges, level by level from the root, and second children first."""
    cdef int64_t at, side, count = 1, n = children.shape[0] + 1
    order[0] = n - 2
    with nogil:
        for at in range(n - 1):
            for side in range(1, -1, -1):
                if children[order[at], side] >= n:
                    order[count] = children[order[at], side] - n
                    count += 1


def join_groups(
    const int64_t[::1] leaves, const int64_t[::1] starts, const int64_t[::1] sizes,
    const int64_t[::1] before, int64_t[:, ::1] rows,
):
    """Each row is the one before, with the next range of leaves joined as `cut_tree` joins them.

    They take their lowest label, and all labels above their highest move down by 1.
    """
    cdef const int64_t *last = &before[0]
    cdef int64_t *row
    cdef int64_t step, i, low, high, n = before.shape[0]
    with nogil:
        for step in range(rows.shape[0]):
            low, high, row = n, 0, &rows[step, 0]
            for i in range(starts[step], starts[step] + sizes[step]):
                low, high = min(low, last[leaves[i]]), max(high, last[leaves[i]])
            for i in range(n):  # by the sign, since some processors cannot compare 64 bits at once
                row[i] = last[i] - <int64_t>(<uint64_t>(high - last[i]) >> 63)
            for i in range(starts[step], starts[step] + sizes[step]):
                row[leaves[i]] = low
            last = row


def cophenetic_rows(
    tree, const double[::1] heights, const int64_t[::1] leaves, int64_t start, int64_t stop,
    const int64_t[::1] offsets, double[::1] condensed,
):
    """Fills the rows of the points `leaves[start:stop]`.

    From one leaf to the next, only the heights inside the merge that joins the two can change.
    """
    cdef list owned = []
    cdef const int64_t[:, ::1] children = tree.children
    cdef const int64_t[::1] sizes = tree.sizes, starts = tree.starts
    cdef int64_t place, at, node, other, point, top = 0, n = leaves.shape[0]
    cdef double *row = reals(owned, n + 1, 0)
    cdef int64_t *ahead = integers(owned, n, 2 * n - 2)  # merges whose second child is yet to come
    cdef bint second
    cdef double height
    with nogil:
        for place in range(start, stop):
            node, top = ahead[top], top - 1
            while node >= n:
                second = place >= starts[children[node - n, 1]]
                if not second:
                    top += 1
                    ahead[top] = node
                other, height = children[node - n, 1 - second], heights[node - n]
                for at in range(starts[other], starts[other] + sizes[other]):
                    row[leaves[at]] = height
                node = children[node - n, second]
            point = leaves[place]
            if point < n - 1:
                memcpy(&condensed[offsets[point] + point + 1], row + point + 1, 8 * (n - point - 1))
