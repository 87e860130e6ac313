"""Cuts and label moves on undirected weighted graphs, given in CSR form unless said otherwise."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t

import numpy as np


def follow_majority(
    const int64_t[::1] starts, const int64_t[::1] neighbours, const double[::1] weights,
    const int64_t[::1] order, int64_t[::1] labels, int64_t[::1] sizes, int64_t spare,
):
    """One MajorClust sweep that empties at most `spare` clusters. Returns the number of moves."""
    cdef double[::1] attraction = np.zeros(sizes.shape[0])
    cdef int64_t turn, node, edge, own, best, moves = 0
    with nogil:
        for turn in range(order.shape[0]):
            node = order[turn]
            own = best = labels[node]
            if sizes[own] == 1 and not spare:
                continue
            for edge in range(starts[node], starts[node + 1]):
                attraction[labels[neighbours[edge]]] += weights[edge]
            for edge in range(starts[node], starts[node + 1]):
                if attraction[labels[neighbours[edge]]] > attraction[best] * (1 + 1e-12):
                    best = labels[neighbours[edge]]
            for edge in range(starts[node], starts[node + 1]):
                attraction[labels[neighbours[edge]]] = 0
            labels[node] = best
            sizes[own] -= 1
            sizes[best] += 1
            spare -= sizes[own] == 0
            moves += best != own
    return moves


def diffuse(
    const int64_t[::1] starts, const int64_t[::1] neighbours, const double[::1] weights,
    double[::1] values, int n_steps,
):
    """Averages each value with its neighbours', so that steps remain only across weak cuts."""
    cdef int64_t node, edge
    cdef double total, degree
    with nogil:
        for _ in range(n_steps):
            for node in range(values.shape[0]):
                total = degree = 0
                for edge in range(starts[node], starts[node + 1]):
                    total += weights[edge] * values[neighbours[edge]]
                    degree += weights[edge]
                if degree > 0:
                    values[node] = 0.25 * values[node] + 0.75 * total / degree


cdef inline void set_gain(double *tree, int64_t at, double gain) noexcept nogil:
    """Sets a leaf of a tournament tree, whose every inner node holds its greater child."""
    tree[at] = gain
    while at > 1:
        at //= 2
        gain = max(tree[2 * at], tree[2 * at + 1])
        if tree[at] == gain:
            break
        tree[at] = gain


cdef inline int64_t top_node(const double *tree, int64_t leaves) noexcept nogil:
    cdef int64_t at = 1
    while at < leaves:
        at = 2 * at + (tree[2 * at] != tree[at])
    return at - leaves


def improve_cut(
    const int64_t[::1] starts, const int64_t[::1] neighbours, const double[::1] weights,
    uint8_t[::1] sides, int64_t least_side,
):
    """One pass of Fiduccia and Mattheyses over `sides`. Returns the fall in the cut's weight."""
    cdef int64_t n = sides.shape[0], leaves = 1 << int(sides.shape[0]).bit_length()
    cdef double[:, ::1] trees = np.full((2, 2 * leaves), -np.inf)
    cdef double *tree
    cdef int64_t[::1] moved = np.empty(n, np.int64)
    cdef int64_t patience = 50 + n // 10
    cdef int64_t node, other, edge, n_right = 0, n_moved = 0, n_kept = 0
    cdef double gain, fall = 0, best_fall = 0
    cdef bint side
    with nogil:
        for node in range(n):
            gain = 0
            for edge in range(starts[node], starts[node + 1]):
                gain += weights[edge] if sides[neighbours[edge]] != sides[node] else -weights[edge]
            set_gain(&trees[sides[node], 0], leaves + node, gain)
            n_right += sides[node]
        while n_moved - n_kept < patience:
            # A side may fall one below its least size on the way to a better cut.
            side = n - n_right < least_side or (
                n_right >= least_side and trees[1, 1] > trees[0, 1])
            if trees[side, 1] == -INFINITY:
                break
            fall += trees[side, 1]
            node = top_node(&trees[side, 0], leaves)
            set_gain(&trees[side, 0], leaves + node, -INFINITY)
            sides[node] = not side
            n_right += -1 if side else 1
            for edge in range(starts[node], starts[node + 1]):
                other = neighbours[edge]
                gain = 2 * weights[edge] if sides[other] == side else -2 * weights[edge]
                tree = &trees[sides[other], 0]
                set_gain(tree, leaves + other, tree[leaves + other] + gain)
            moved[n_moved] = node
            n_moved += 1
            if fall > best_fall + 1e-9 and least_side <= n_right <= n - least_side:
                best_fall, n_kept = fall, n_moved
        for node in range(n_kept, n_moved):
            sides[moved[node]] ^= 1
    return best_fall


def contract(double[:, ::1] weights, Py_ssize_t n, Py_ssize_t stop):
    """Stoer and Wagner's phases on a dense graph, from its first `n` nodes down to `stop`.

    Returns the least cut of a phase. The least down to one node is the graph's minimum cut.
    """
    cdef double[::1] pull = np.empty(n)
    cdef Py_ssize_t i, last, before, following
    cdef double cut = 0, least = INFINITY
    with nogil:
        while n > stop:
            pull[:n] = 0
            last = before = 0
            for _ in range(n - 1):
                pull[last] = -INFINITY
                cut, following = -1, 0
                for i in range(n):
                    pull[i] += weights[last, i]
                    if pull[i] > cut:
                        cut, following = pull[i], i
                before, last = last, following
            least = min(least, cut)
            for i in range(n):
                weights[before, i] += weights[last, i]
                weights[i, before] = weights[before, i]
            n -= 1
            for i in range(n):  # the highest node takes the freed place
                weights[last, i] = weights[n, i]
                weights[i, last] = weights[n, i]
    return least
