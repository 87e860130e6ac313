"""Walks over a list of merges, none of them recursive."""

from libc.stdint cimport int64_t

from common.scratch cimport scratch
from common.simd cimport prefetch

cdef enum:
    AHEAD = 16  # merges between the request for a point's entry and its use

ctypedef struct Member:
    int64_t parent  # at a root, minus the cluster's size
    int64_t name  # at a root, the cluster's number in the linkage matrix


cdef inline int64_t root_of(Member *members, int64_t point) noexcept nogil:
    cdef int64_t root = point
    while members[root].parent >= 0:
        root = members[root].parent
    while point != root:
        members[point].parent, point = root, members[point].parent
    return root


def name_clusters(double[:, ::1] merges):
    """Turns rows (point, point, distance, _) into SciPy's."""
    cdef int64_t step, side, a, b, n = merges.shape[0] + 1
    cdef list owned = []
    cdef Member *members = <Member *>scratch(owned, n, sizeof(Member))
    with nogil:
        for a in range(n):
            members[a] = Member(-1, a)
        for step in range(n - 1):
            if step + 2 * AHEAD < n - 1:
                for side in range(2):
                    prefetch(members + <int64_t>merges[step + 2 * AHEAD, side])
                    a = members[<int64_t>merges[step + AHEAD, side]].parent
                    prefetch(members + max(a, 0))
            a = root_of(members, <int64_t>merges[step, 0])
            b = root_of(members, <int64_t>merges[step, 1])
            merges[step, 0] = min(members[a].name, members[b].name)
            merges[step, 1] = max(members[a].name, members[b].name)
            if members[a].parent > members[b].parent:
                a, b = b, a
            members[a] = Member(members[a].parent + members[b].parent, n + step)
            merges[step, 3] = -members[a].parent
            members[b].parent = a


def lay_out(const int64_t[:, ::1] children, int64_t[::1] sizes, int64_t[::1] starts):
    """Each node's size, and where its points start in the order of the leaves."""
    cdef int64_t step, n = children.shape[0] + 1
    with nogil:
        for step in range(n):
            sizes[step] = 1
        for step in range(n - 1):
            sizes[n + step] = sizes[children[step, 0]] + sizes[children[step, 1]]
        starts[2 * n - 2] = 0
        for step in range(n - 2, -1, -1):
            starts[children[step, 0]] = starts[n + step]
            starts[children[step, 1]] = starts[n + step] + sizes[children[step, 0]]


def label_groups(
    const int64_t[:, ::1] children, const int64_t[::1] sizes, int64_t n_merges, int64_t min_size,
    int64_t[:, ::1] work, int64_t[::1] labels,
):
    """Numbers the groups after `n_merges` by first appearance. Those under `min_size` get -1."""
    cdef int64_t node, root, count = 0, n = labels.shape[0]
    cdef int64_t *roots = &work[0, 0]
    cdef int64_t *numbers = &work[1, 0]
    with nogil:
        for node in range(n + n_merges):
            roots[node], numbers[node] = node, -1
        for node in range(n + n_merges - 1, n - 1, -1):
            roots[children[node - n, 0]] = roots[children[node - n, 1]] = roots[node]
        for node in range(n):
            root = roots[node]
            if numbers[root] < 0 and sizes[root] >= min_size:
                numbers[root] = count
                count += 1
            labels[node] = numbers[root]
