# Sets up the `ClusterRows` of cluster_rows.pxd. They last as long as `owned` and their input do.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from core.crew cimport view_crew
from core.distance_matrix cimport Matrix, first_value, view_matrix
from core.scratch cimport integers, reals, scratch, zeros
from core.simd cimport chosen_simd
from vectors.linkage.cluster_rows cimport FEWEST_READ_SHARED, ClusterRows, chunks_of, row_stride
from vectors.linkage.row_chunks cimport (IN_SOURCE, LONGEST_BLOCK, MOST_PARTS, N_HOT, Entry, Store,
                                         set_stamp)
from vectors.linkage.row_loops cimport TF_WARD, all_distances, method_named, mirror_upper
from vectors.pairwise.point_loops cimport metric_named


cdef inline ClusterRows *new_rows(int64_t n, method, list owned) except NULL:
    cdef ClusterRows *rows = <ClusterRows *>zeros(owned, 1, sizeof(ClusterRows))
    cdef Store *store = &rows.store
    cdef int64_t i, padded = row_stride(n + 32)
    rows.n = rows.alive = rows.width = n
    rows.stride, store.method, store.simd = row_stride(n), method_named(method), chosen_simd()
    store.slots, store.sizes = <int64_t *>scratch(owned, 3 * n, 8), reals(owned, padded, 0)
    rows.place_of, rows.kept = store.slots + n, store.slots + 2 * n
    rows.bounds = reals(owned, padded, INFINITY)
    for i in range(n):
        rows.place_of[i], rows.kept[i], store.slots[i], store.sizes[i] = i, i, i, 1
    return rows


cdef inline ClusterRows *open_rows(source, crew, list owned) except NULL:
    """Over the `Source` of _vectors/linkage/merging.py."""
    cdef ClusterRows *rows = new_rows(source.n, source.method, owned)
    cdef Store *store = &rows.store
    cdef int64_t i, n = rows.n, padded = row_stride(n + 32)
    cdef double *hot = <double *>zeros(owned, N_HOT * padded, sizeof(double))
    cdef double[:, :, ::1] panels = source.panels
    cdef const double[::1] sizes = source.sizes
    rows.crew, store.block, rows.spare = view_crew(crew), LONGEST_BLOCK, reals(owned, padded, 0)
    store.stamps, store.offsets = integers(owned, n, 0), integers(owned, n, 0)
    store.in_source = <uint8_t *>zeros(owned, chunks_of(n, 8), 1)
    store.in_pool = <uint8_t *>zeros(owned, chunks_of(n, 8), 1)
    for i in range(n):
        set_stamp(store, i, IN_SOURCE)
    rows.hot_index = integers(owned, n, -1)
    rows.level_owners, rows.vacant_levels = integers(owned, n, 0), integers(owned, n, 0)
    if sizes is not None:
        memcpy(store.sizes, &sizes[0], n * sizeof(double))
    for i in range(MOST_PARTS):
        store.lists[i] = <int32_t *>scratch(owned, n + 8, sizeof(int32_t))
        store.nearest[i] = <Entry *>scratch(owned, 8, sizeof(Entry))
    for i in range(N_HOT):
        rows.hot_rows[i], rows.hot_slots[i] = hot + i * padded, -1
    if source.pool is not None:
        store.pool = Matrix(first_value(source.pool.view("u1")), NULL, source.pool.itemsize == 4)
    if panels is None:
        store.source = view_matrix(source.matrix.values, source.matrix.offsets)
        store.symmetric, rows.fewest_shared = source.symmetric, FEWEST_READ_SHARED
        memcpy(store.offsets, store.source.offsets, n * sizeof(int64_t))
    else:
        store.panels, store.d = &panels[0, 0, 0], panels.shape[1] - 1
        store.metric = metric_named(source.metric)
        store.ward_centroids = store.method == TF_WARD and not store.pool.data
        store.block = min(store.block, 32 * chunks_of(256, store.d + 1))
        # Fetching a stored distance takes about as long as measuring 32 features.
        rows.fewest_shared = max(
            2 * store.block, 32 * FEWEST_READ_SHARED // (store.d + (6 if store.pool.data else 2)))
    store.narrow = store.pool.narrow if store.pool.data else store.source.narrow
    return rows


cdef inline ClusterRows *open_square(
    const double *condensed, int64_t n, method, list owned,
) except? NULL:
    """NULL if a distance is negative, or not finite."""
    cdef ClusterRows *rows = new_rows(n, method, owned)
    cdef int64_t i, j, stride = rows.stride
    cdef double *square = <double *>scratch(owned, stride * stride, sizeof(double))
    rows.square, rows.width = square, 8 * chunks_of(n, 8)  # whole vectors, padded as if gone
    with nogil:
        if not all_distances(rows.store.simd, condensed, n * (n - 1) // 2):
            return NULL
        for i in range(n):
            memcpy(square + i * stride + i + 1, condensed, (n - i - 1) * sizeof(double))
            condensed += n - i - 1
            square[i * stride + i] = INFINITY
            for j in range(n, rows.width):
                square[i * stride + j] = INFINITY
        mirror_upper(rows.store.simd, square, n, stride)
    return rows
