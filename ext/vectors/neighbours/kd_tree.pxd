# A k-d tree over points that kd_order.pyx has put in order. A point's place in that is its slot.
#
# Each LEAF slots make a leaf, stored as a panel: a row for each coordinate, a row of tags, and any
# rows that the user adds. Node 1 is the root, node i has children 2i and 2i + 1, and the nodes from
# `first_leaf` on are the leaves. A node's box is its lowest corner, its highest corner and a tag.
# kd_loops.h says what tags mean. Empty slots and boxes lie so far off that distances are infinite.

from libc.stdint cimport int64_t

from core.scratch cimport scratch
from core.simd cimport Simd


cdef extern from "vectors/neighbours/kd_loops.h" nogil:
    enum:
        LEAF "TF_KD_LEAF"
    const double FAR "TF_KD_FAR"

    ctypedef struct KdTree "tf_kd_tree":
        double *panels
        double *boxes
        int64_t d, panel_size, n_leaves, first_leaf

    ctypedef struct Found "tf_kd_found":
        double best[LEAF]
        double second[LEAF]
        double slot[LEAF]

    ctypedef struct Taker "tf_kd_taker":
        int (*take)(void *context, int64_t leaf, const double *costs, const int *reached) except -1
        void *context

    int64_t list_leaf "tf_kd_list"(
        Simd simd, const KdTree *tree, int64_t home, Found *found, Taker taker) except -1
    double widened "tf_kd_widened"(double cost) noexcept
    int64_t search_leaf "tf_kd_search"(
        Simd simd, bint ward, const KdTree *tree, int64_t home, Found *found) noexcept

cdef enum:
    WORK_A_POLL = 1 << 20


cdef inline KdTree new_tree(list owner, int64_t n, int64_t d, int64_t added_rows) except *:
    """With its panels, and the boxes of its leaves, still to be filled."""
    cdef KdTree tree
    cdef int64_t leaf
    tree.d, tree.panel_size = d, (d + 1 + added_rows) * LEAF
    tree.n_leaves, tree.first_leaf = (n + LEAF - 1) // LEAF, 1
    while tree.first_leaf < tree.n_leaves:
        tree.first_leaf *= 2
    tree.panels = <double *>scratch(owner, tree.n_leaves * tree.panel_size, sizeof(double))
    tree.boxes = <double *>scratch(owner, 2 * tree.first_leaf * (2 * d + 1), sizeof(double))
    for leaf in range(tree.n_leaves, tree.first_leaf):
        empty_box(&tree, tree.first_leaf + leaf)
    return tree


cdef inline double *point_at(const KdTree *tree, int64_t slot) noexcept nogil:
    """Its next coordinate, and at last its tag, is each time LEAF further on."""
    return tree.panels + <size_t>slot // LEAF * tree.panel_size + <size_t>slot % LEAF


cdef inline double *box_at(const KdTree *tree, int64_t node) noexcept nogil:
    return tree.boxes + node * (2 * tree.d + 1)


cdef inline void empty_slot(const KdTree *tree, int64_t slot) noexcept nogil:
    cdef double *point = point_at(tree, slot)
    cdef int64_t row
    for row in range(tree.panel_size // LEAF):
        point[row * LEAF] = FAR if row < tree.d else row == tree.d


cdef inline double *empty_box(const KdTree *tree, int64_t node) noexcept nogil:
    cdef double *box = box_at(tree, node)
    cdef int64_t f
    for f in range(tree.d):
        box[f], box[tree.d + f] = FAR, -FAR
    box[2 * tree.d] = 0
    return box


cdef inline void join_boxes(const KdTree *tree, int64_t node) noexcept nogil:
    """Fits a node to its children, and gives it the greater of their tags."""
    cdef double *box = box_at(tree, node)
    cdef const double *left = box_at(tree, 2 * node)
    cdef const double *right = box_at(tree, 2 * node + 1)
    cdef int64_t f
    for f in range(tree.d):
        box[f] = min(left[f], right[f])
    for f in range(tree.d, 2 * tree.d + 1):
        box[f] = max(left[f], right[f])


cdef inline void tag_branches(const KdTree *tree) noexcept nogil:
    """From the leaves up, a node's tag is that of all its points, or -1 if they have several."""
    cdef int64_t node, at = 2 * tree.d
    cdef double left, right
    for node in range(tree.first_leaf - 1, 0, -1):
        left, right = box_at(tree, 2 * node)[at], box_at(tree, 2 * node + 1)[at]
        box_at(tree, node)[at] = left if left == right else -1


cdef inline int64_t polled(int64_t work, poll) except -1 nogil:
    """Lets Ctrl-C in if enough work has piled up, and returns what is piled up then."""
    if work < WORK_A_POLL:
        return work
    with gil:
        poll()
    return 0
