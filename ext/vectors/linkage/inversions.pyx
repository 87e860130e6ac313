"""Mends a tree in which a missed neighbour has left a merge lower than one that it rests on.

Say A and B merged, and then took in C at a lower value. Under Ward and average linkage, C must then
be nearer still to one of them. So those two merge first instead. Each such turn lowers the lesser
of the two merges, so the turns come to an end, and every value stays that of its own two clusters.
"""

from libc.stdint cimport int64_t

from core.scratch cimport reals, scratch
from vectors.neighbours.point_clusters cimport WARD, Clusters, point_of, view_clusters
from vectors.pairwise.gap_loops cimport Centre, dense_gap, move_centre

cdef double ROUNDING = 1e-12

ctypedef struct Tree:
    Clusters clusters
    int64_t n
    const int64_t *slots  # of the leaves
    double *merges  # SciPy's rows, with values for heights
    int64_t *pending  # two stacks
    int64_t *unseen
    double *shifts
    double highest  # of the merges that have turned
    int64_t n_added

ctypedef struct Part:
    int64_t node
    Centre centre
    double weight
    double spread


def mend(source, const int64_t[::1] slots, double[:, ::1] merges, poll):
    """In place, so a row may come to rest on later ones. Returns the highest value that moved."""
    cdef list owned = []
    cdef Tree tree
    cdef int64_t step
    tree.clusters, tree.n, tree.slots = view_clusters(source, owned), slots.shape[0], &slots[0]
    tree.merges, tree.shifts = &merges[0, 0], reals(owned, 3 * tree.clusters.d, 0)
    tree.pending, tree.highest, tree.n_added = <int64_t *>scratch(owned, 2 * tree.n, 8), 0, 0
    tree.unseen = tree.pending + tree.n
    with nogil:
        for step in range(tree.n - 1):
            _settle(&tree, tree.n + step, <void *>poll)
    return tree.highest


def name_by_points(double[:, ::1] merges, const int64_t[::1] order, const int64_t[::1] slots):
    """Undoes `name_clusters`. In that `order`, each row follows those that it rests on."""
    cdef int64_t step, side, node, n = slots.shape[0]
    with nogil:
        for step in range(n - 1):
            for side in range(2):
                node = <int64_t>merges[order[step], side]
                merges[order[step], side] = slots[node] if node < n else merges[node - n, 0]


cdef inline double *_row(const Tree *tree, int64_t node) noexcept nogil:
    return tree.merges + 4 * (node - tree.n)


cdef inline double _value(const Tree *tree, double node) noexcept nogil:
    return 0 if node < tree.n else _row(tree, <int64_t>node)[2]


cdef inline double _count(const Tree *tree, int64_t node) noexcept nogil:
    return 1 if node < tree.n else _row(tree, node)[3]


cdef int _settle(Tree *tree, int64_t top, void *poll) except -1 nogil:
    """All that lies below its two children is in order."""
    cdef int64_t depth = 1, side
    cdef double *row
    cdef double below
    tree.pending[0] = top
    while depth:
        row = _row(tree, tree.pending[depth - 1])
        side = _value(tree, row[1]) > _value(tree, row[0])
        below = _value(tree, row[side])
        if row[2] < below * (1 - ROUNDING) and _turn(tree, row, side):
            tree.pending[depth], depth = <int64_t>row[side], depth + 1
        else:
            row[2], depth = max(row[2], below), depth - 1
        if tree.n_added * tree.clusters.d > 100_000_000:
            tree.n_added = 0
            with gil:
                (<object>poll)()
    return 0


cdef bint _turn(Tree *tree, double *upper, int64_t side) noexcept nogil:
    """Returns False if it finds that only rounding was amiss."""
    cdef double *lower = _row(tree, <int64_t>upper[side])
    cdef Part a = _part(tree, <int64_t>lower[0], 0), b = _part(tree, <int64_t>lower[1], 1)
    cdef Part c = _part(tree, <int64_t>upper[1 - side], 2)
    cdef double near = _between(tree, &a, &c), far = _between(tree, &b, &c), third
    if far < near:
        a, b, near, far = b, a, far, near
    if near >= lower[2] * (1 - ROUNDING):
        return False
    third = b.weight if tree.clusters.cost == WARD else 0  # in Lance and Williams' update
    upper[1 - side] = b.node
    upper[2] = near + (
        ((a.weight + third) * (lower[2] - near) + (c.weight + third) * (far - near))
        / (a.weight + c.weight + third))
    tree.highest = max(tree.highest, upper[2], lower[2])
    lower[0], lower[1], lower[2] = a.node, c.node, near
    lower[3] = _count(tree, a.node) + _count(tree, c.node)
    return True


cdef double _between(const Tree *tree, const Part *a, const Part *b) noexcept nogil:
    cdef double gap = dense_gap(
        tree.clusters.simd, tree.clusters.kind, a.centre, b.centre, tree.clusters.d)
    if tree.clusters.cost == WARD:
        return gap / (0.5 / a.weight + 0.5 / b.weight)
    return gap + (a.spread + b.spread)


cdef Part _part(Tree *tree, int64_t node, int room) noexcept nogil:
    """Takes in its points one by one."""
    cdef const Clusters *clusters = &tree.clusters
    cdef double *shift = tree.shifts + room * clusters.d
    cdef Part part
    cdef Centre point
    cdef int64_t depth = 1
    cdef double weight, share, gap
    part.node, part.weight, part.spread, tree.unseen[0] = node, 0, 0, node
    while depth:
        node = tree.unseen[depth - 1]
        if node >= tree.n:
            tree.unseen[depth - 1] = <int64_t>_row(tree, node)[1]
            tree.unseen[depth], depth = <int64_t>_row(tree, node)[0], depth + 1
            continue
        point, depth = point_of(clusters, tree.slots[node], 0), depth - 1
        weight, tree.n_added = clusters.point_weights[tree.slots[node]], tree.n_added + 1
        share, part.weight = weight / (part.weight + weight), part.weight + weight
        if share == 1:
            part.centre, part.spread = point, 0
            continue
        if clusters.cost != WARD:
            gap = dense_gap(clusters.simd, clusters.kind, part.centre, point, clusters.d)
            part.spread = (1 - share) * (part.spread + share * gap)
        move_centre(clusters.simd, clusters.kind, part.centre, point, clusters.d, share, shift)
        part.centre.shift = shift
    return part
