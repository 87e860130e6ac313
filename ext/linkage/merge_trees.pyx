"""Walks over a list of merges, none of them recursive."""

from libc.stdint cimport int64_t


def name_clusters(double[:, ::1] merges, int64_t[::1] parents):
    """Turns rows (point, point, distance, _) into SciPy's. `parents` starts as range(2n - 1)."""
    cdef int64_t step, side, node, n = merges.shape[0] + 1
    cdef int64_t roots[2]
    cdef double size
    with nogil:
        for step in range(n - 1):
            size = 0
            for side in range(2):
                node = <int64_t>merges[step, side]
                while parents[node] != node:
                    parents[node] = parents[parents[node]]
                    node = parents[node]
                roots[side] = node
                size += 1 if node < n else merges[node - n, 3]
            parents[roots[0]] = parents[roots[1]] = n + step
            merges[step, 0], merges[step, 1] = min(roots[0], roots[1]), max(roots[0], roots[1])
            merges[step, 3] = size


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
