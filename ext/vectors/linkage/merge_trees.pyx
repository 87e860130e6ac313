"""Walks over a list of merges, none of them recursive."""

from libc.stdint cimport int64_t, uint8_t

from core.scratch cimport zeros
from vectors.linkage.merge_lists cimport Merge, rename_merges, sort_by_height

import numpy as np


def in_order_of_height(const double[:, ::1] merges):
    """A copy of rows (point, point, height, _), with the lowest first. Ties keep their order."""
    cdef double[:, ::1] out = np.empty((merges.shape[0], 4))
    if merges.shape[0]:
        sort_by_height(<const Merge *>&merges[0, 0], <Merge *>&out[0, 0], merges.shape[0], [])
    return out.base


def name_clusters(double[:, ::1] merges):
    """Turns rows (point, point, distance, _) into SciPy's."""
    if merges.shape[0]:
        rename_merges(<Merge *>&merges[0, 0], merges.shape[0], [])


def read_children(const double[:, ::1] tree, int64_t[:, ::1] children):
    """Returns -1, or the flat index of the first child that does not exist or has merged before."""
    cdef list owned = []
    cdef int64_t at, n = tree.shape[0] + 1
    cdef uint8_t *used = <uint8_t *>zeros(owned, 2 * n, 1)
    cdef double named
    with nogil:
        for at in range(2 * n - 2):
            named = tree[at >> 1, at & 1]
            if not 0 <= named < n + (at >> 1) or named != <int64_t>named or used[<int64_t>named]:
                with gil:
                    return at
            children[at >> 1, at & 1], used[<int64_t>named] = <int64_t>named, True
    return -1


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
