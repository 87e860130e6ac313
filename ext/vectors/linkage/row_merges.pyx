"""Every method of linkage that works a row of distances at a time."""

from libc.math cimport isfinite
from libc.stdint cimport int64_t

from core.scratch cimport scratch
from vectors.linkage.closest_first cimport merge_closest_first
from vectors.linkage.cluster_rows cimport ClusterRows
from vectors.linkage.merge_lists cimport Merge, rename_merges, sort_by_height
from vectors.linkage.neighbour_chain cimport follow_chain
from vectors.linkage.place_sets cimport prepare_sets
from vectors.linkage.point_tree cimport grow_tree
from vectors.linkage.row_loops cimport TF_CENTROID, TF_MEDIAN, TF_SINGLE
from vectors.linkage.row_sources cimport open_rows, open_square

prepare_sets()


def link(source, double[:, ::1] merges, int64_t steps_a_poll, crew, poll):
    """Fills `merges` with (a point of one cluster, a point of the other, distance, _), as found.

    If the source asks for `runners_up`, the last column has the next distance from either cluster.
    Returns -1, or a point whose cluster has no finite distance left.
    """
    cdef list owned = []
    cdef ClusterRows *rows = open_rows(source, crew, owned)
    cdef const int64_t[::1] neighbours = source.neighbours
    cdef const int64_t *known = NULL
    if neighbours is not None:
        known = &neighbours[0]
    rows.steps_a_poll, rows.poll = steps_a_poll, <void *>poll
    return run_method(rows, <Merge *>&merges[0, 0], known, source.runners_up, owned)


def link_few(const double[::1] condensed, method, double[:, ::1] tree):
    """Fills a whole linkage matrix, from distances that fit in the cache.

    Returns False if a distance is negative or not finite, before or after a merge.
    """
    cdef list owned = []
    cdef int64_t step, n_merges = tree.shape[0]
    cdef ClusterRows *rows = open_square(&condensed[0], n_merges + 1, method, owned)
    if rows == NULL:
        return False
    cdef Merge *out = <Merge *>&tree[0, 0]
    cdef Merge *merges = out if inverts(rows) else <Merge *>scratch(owned, n_merges, sizeof(Merge))
    if run_method(rows, merges, NULL, False, owned) >= 0:
        return False
    for step in range(n_merges):
        if not isfinite(merges[step].height):
            return False
    if merges != out:
        sort_by_height(merges, out, n_merges, owned)
    rename_merges(out, n_merges, owned)
    return True


cdef inline bint inverts(const ClusterRows *rows) noexcept:
    return rows.store.method == TF_CENTROID or rows.store.method == TF_MEDIAN


cdef int64_t run_method(
    ClusterRows *rows, Merge *merges, const int64_t *known, bint runners_up, list owned,
) except -2:
    if rows.store.method == TF_SINGLE:
        return grow_tree(rows, merges)
    if inverts(rows):
        return merge_closest_first(rows, merges, known, owned)
    return follow_chain(rows, merges, runners_up, owned)
