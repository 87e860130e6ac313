"""HDBSCAN's condensed tree (Campello, Moulavi and Sander, 2013)."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from core.scratch cimport integers, reals


def condense(
    const double[:, ::1] tree, int64_t fewest, int64_t[::1] homes, double[::1] exits,
    int64_t[::1] parents, double[::1] births, int64_t[::1] sizes,
):
    """From the root down, a cluster splits only where both sides have the `fewest` points or more.
    Elsewhere it loses the smaller side's points, at a density of 1 / height.

    Fills in each point's last cluster and the density at which it left, and each cluster's parent,
    density at birth and size. Clusters are numbered breadth first. Returns their count.
    """
    cdef list owned = []
    cdef int64_t n = homes.shape[0], at, side, node, child, n_queued = 1, count = 1
    cdef int64_t *queue = integers(owned, 2 * n, 2 * n - 2)
    cdef int64_t *clusters = integers(owned, 2 * n, 0)
    cdef double *left_at = reals(owned, 2 * n, -1)  # or -1 while a node is still a cluster
    cdef int64_t counts[2]
    cdef double density
    parents[0], births[0], sizes[0] = 0, 0, n
    with nogil:
        for at in range(2 * n - 1):
            node = queue[at]
            if node < n:
                homes[node], exits[node] = clusters[node], left_at[node]
                continue
            density = 1 / tree[node - n, 2] if tree[node - n, 2] > 0 else INFINITY
            for side in range(2):
                child = <int64_t>tree[node - n, side]
                counts[side] = 1 if child < n else <int64_t>tree[child - n, 3]
            for side in range(2):
                child = queue[n_queued + side] = <int64_t>tree[node - n, side]
                clusters[child], left_at[child] = clusters[node], left_at[node]
                if left_at[node] < 0 and counts[side] < fewest:
                    left_at[child] = density
                elif left_at[node] < 0 and counts[1 - side] >= fewest:
                    parents[count], births[count] = clusters[node], density
                    sizes[count], clusters[child] = counts[side], count
                    count += 1
            n_queued += 2
    return count
