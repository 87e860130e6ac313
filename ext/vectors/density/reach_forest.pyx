"""A minimum spanning forest from some known edges. An edge is a list's entry, from its stamp."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t

from core.scratch cimport integers, reals, scratch
from vectors.neighbours.near_lists cimport Near


cdef inline int32_t _root(int32_t *parents, int32_t point) noexcept nogil:
    while parents[point] != point:
        parents[point] = parents[parents[point]]
        point = parents[point]
    return point


cdef inline bint _unite(int32_t *parents, int32_t a, int32_t b) noexcept nogil:
    a, b = _root(parents, a), _root(parents, b)
    parents[max(a, b)] = min(a, b)
    return a != b


def list_edges(
    const int64_t[::1] points, const int64_t[:, ::1] others, const double[:, ::1] values,
    const double[::1] floors, uint8_t[::1] edges,
):
    """Those from each point to its nearest, at least as long as the floors of their ends."""
    cdef Near *out = <Near *>&edges[0]
    cdef int64_t row, at, other
    with nogil:
        for row in range(points.shape[0]):
            for at in range(others.shape[1]):
                other = others[row, at]
                out[0] = Near(
                    max(values[row, at], floors[points[row]], floors[other]), other, points[row])
                out += 1


def join_parts(
    uint8_t[::1] known, const double[::1] bounds, int32_t[::1] parts, double[::1] least,
    uint8_t[::1] chosen,
):
    """One of Boruvka's rounds. A part is named by its first point, and no edge from a point that
    is not `known` is under that point's bound.

    Each part joins along its `least` known edge, if no bound in it is lower. Returns how many edges
    are left at the front of `known`, and how many were `chosen`.
    """
    cdef list owned = []
    cdef int64_t at, n = parts.shape[0], n_left = 0, n_chosen = 0
    cdef Near *edges = <Near *>&known[0] if known.shape[0] else NULL
    cdef Near *out = <Near *>&chosen[0]
    cdef int64_t *exits = integers(owned, n, -1)
    cdef double *lows = reals(owned, n, INFINITY)
    cdef int32_t a, b
    cdef Near edge
    with nogil:
        for at in range(n):
            least[at], lows[parts[at]] = INFINITY, min(lows[parts[at]], bounds[at])
        for at in range(known.shape[0] // <int64_t>sizeof(Near)):
            edge = edges[n_left] = edges[at]
            a, b = parts[edge.stamp], parts[edge.slot]
            if (a != b) & (edge.value < max(least[a], least[b])):
                if edge.value < least[a]:
                    least[a], exits[a] = edge.value, n_left
                if edge.value < least[b]:
                    least[b], exits[b] = edge.value, n_left
            n_left += a != b
        for at in range(n):
            if exits[at] >= 0 and least[at] <= lows[at]:
                out[n_chosen] = edges[exits[at]]
                n_chosen += _unite(&parts[0], out[n_chosen].stamp, out[n_chosen].slot)
        for at in range(n):
            parts[at] = parts[parts[at]]
    return n_left, n_chosen


def list_ties(
    const int64_t[:, ::1] tree, const double[::1] lengths, const int64_t[::1] rising,
    const int64_t[::1] points, const int64_t[:, ::1] others, const double[::1] floors,
    int64_t[:, ::1] ties,
):
    """A point is as far as its own floor from all its `others` that have no higher floor.

    Prim's algorithm can tell apart only those that no shorter edges join, and of each such group
    it would take the lowest. This lists those edges, and returns their count. The spanning `tree`
    goes from short to long, and `rising` has the points' places in order of their floors.
    """
    cdef list owned = []
    cdef int64_t step, at, row, point, other, first, joined = 0, count = 0, n = floors.shape[0]
    cdef int32_t *parents = <int32_t *>scratch(owned, n, 4)
    cdef int64_t *places = integers(owned, n, -1)  # of each group's last edge in `ties`
    cdef int32_t group
    with nogil:
        for at in range(n):
            parents[at] = at
        for step in range(rising.shape[0]):
            row, first = rising[step], count
            point = points[row]
            while joined < lengths.shape[0] and lengths[joined] < floors[point]:
                _unite(parents, tree[joined, 0], tree[joined, 1])
                joined += 1
            for at in range(others.shape[1]):
                other = others[row, at]
                if floors[other] > floors[point]:
                    continue
                group = _root(parents, other)
                if places[group] >= first:
                    ties[places[group], 1] = min(ties[places[group], 1], other)
                else:
                    ties[count, 0], ties[count, 1], places[group] = point, other, count
                    count += 1
    return count
