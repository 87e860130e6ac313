"""Cuts and label moves on undirected weighted graphs, given in CSR form unless said otherwise."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t

import numpy as np

cdef enum:
    N_TRIES = 4

TRIES = N_TRIES


def follow_majority(
    const int64_t[::1] starts, const int64_t[::1] neighbours, const double[::1] weights,
    const int64_t[::1] order, int64_t[::1] labels, int64_t[::1] sizes, int64_t spare,
    uint8_t[::1] stirred,
):
    """One MajorClust sweep that empties at most `spare` clusters. Returns the number of moves.

    Only `stirred` nodes can move: those around which a label has changed since their last turn.
    """
    cdef double[::1] attraction = np.zeros(sizes.shape[0])
    cdef int64_t turn, node, edge, own, best, moves = 0
    with nogil:
        for turn in range(order.shape[0]):
            node = order[turn]
            if not stirred[node] or (not spare and sizes[labels[node]] == 1):
                continue
            own = best = labels[node]
            for edge in range(starts[node], starts[node + 1]):
                attraction[labels[neighbours[edge]]] += weights[edge]
            for edge in range(starts[node], starts[node + 1]):
                if attraction[labels[neighbours[edge]]] > attraction[best] * (1 + 1e-12):
                    best = labels[neighbours[edge]]
            for edge in range(starts[node], starts[node + 1]):
                attraction[labels[neighbours[edge]]] = 0
                stirred[neighbours[edge]] |= best != own
            stirred[node] = False
            labels[node] = best
            sizes[own] -= 1
            sizes[best] += 1
            spare -= sizes[own] == 0
            moves += best != own
    return moves


def strongest_pulls(
    const int64_t[::1] starts, const int64_t[::1] neighbours, const double[::1] weights,
    const int64_t[::1] labels, const int64_t[::1] nodes, double[::1] shares, int64_t[::1] hosts,
):
    """For each cluster whose `nodes` are given in one run: the other cluster that has the greatest
    share of its edges' weight, and that share. Of equals, it is the first.
    """
    cdef double[::1] attraction = np.zeros(shares.shape[0])
    cdef int64_t[::1] met = np.empty(shares.shape[0] + 1, np.int64)
    cdef int64_t place = 0, own, other, edge, n_met, i
    cdef double total, most
    with nogil:
        while place < nodes.shape[0]:
            own, n_met, total, most = labels[nodes[place]], 0, 0, 0
            while place < nodes.shape[0] and labels[nodes[place]] == own:
                for edge in range(starts[nodes[place]], starts[nodes[place] + 1]):
                    other = met[n_met] = labels[neighbours[edge]]
                    n_met += attraction[other] == 0 and weights[edge] > 0
                    attraction[other] += weights[edge]
                    total += weights[edge]
                place += 1
            for i in range(n_met):
                other = met[i]
                if other != own and (
                    attraction[other] > most or (attraction[other] == most and other < hosts[own])
                ):
                    most, hosts[own] = attraction[other], other
                attraction[other] = 0
            shares[own] = most / total if most else 0


def diffuse(
    const int64_t[::1] starts, const int64_t[::1] neighbours, const double[::1] weights,
    double[:, ::1] values, int n_steps,
):
    """Averages each value with its neighbours', so that steps remain only across weak cuts.

    `values` has a column for each of TRIES tries, which share one walk over the edges.
    """
    cdef int64_t node, edge, i
    cdef double totals[N_TRIES]
    cdef double degree
    cdef const double *around
    with nogil:
        for _ in range(n_steps):
            for node in range(values.shape[0]):
                degree = 0
                for i in range(N_TRIES):
                    totals[i] = 0
                for edge in range(starts[node], starts[node + 1]):
                    around = &values[neighbours[edge], 0]
                    for i in range(N_TRIES):
                        totals[i] += weights[edge] * around[i]
                    degree += weights[edge]
                if degree > 0:
                    for i in range(N_TRIES):
                        values[node, i] = 0.25 * values[node, i] + 0.75 * totals[i] / degree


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
