# Serves the row of distances from any cluster to all the others, while clusters merge.
#
# Reading a column of a matrix costs a cache miss an entry, and the textbook update reads two and
# writes one at every merge. Here a merge writes one row and no column. The distance between two
# clusters is then in the first of these places that has either of them:
#   1. the few "hot" rows, which were used last and are kept up to date;
#   2. the pool, where a merged cluster's row goes on cooling. Of two rows, the later one is right;
#   3. the source: the caller's matrix, or points.
# Without a pool, a cooling row overwrites the matrix, or else the points are moving centroids.
#
# A cluster is named by its "slot", its highest point. Rows are indexed by "place", which keeps
# the order of the slots but closes up as clusters go. Gone clusters are infinitely far away.

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from common.crew cimport Chunk, Crew, share_out, view_crew
from common.distance_matrix cimport Matrix, first_value, value_at, view_matrix
from common.scratch cimport integers, reals, zeros
from common.simd cimport chosen_simd
from linkage.row_chunks cimport (IN_SOURCE, LONGEST_CHUNK, NOWHERE, MoveJob, RowJob, Store,
                                 assemble_chunk, join_chunk, move_row, save_chunk)
from linkage.row_loops cimport TF_CENTROID, TF_MEDIAN, TF_WARD, method_named
from pairwise.point_loops cimport metric_named, point_at

cdef enum:
    N_HOT = 16

cdef struct ClusterRows:
    Store store
    Crew *crew
    int64_t n, alive, width, clock, chunk
    int64_t *place_of  # by slot; -1 once gone
    double *bounds  # by place, for the caller's use
    double *spare
    int64_t *kept
    # The pool's rows are at levels 0..pool_height, `stride` apart.
    int64_t *level_owners
    int64_t *vacant_levels
    int64_t n_vacant, pool_height, stride
    int64_t *hot_index  # by slot
    double *hot_rows[N_HOT]
    int64_t hot_slots[N_HOT]
    int64_t hot_times[N_HOT]
    bint hot_unsaved[N_HOT]


cdef inline int64_t chunks_of(int64_t count, int64_t size) noexcept nogil:
    return (count + size - 1) // size


cdef inline int64_t row_stride(int64_t width) noexcept nogil:
    """An odd number of cache lines, so that a column spreads over the whole cache."""
    return (chunks_of(width, 8) | 1) * 8


cdef inline ClusterRows *open_rows(source, crew, list owned) except NULL:
    """Rows over the `Source` of _linkage/merging.py, valid while the caller holds all three."""
    cdef ClusterRows *rows = <ClusterRows *>zeros(owned, 1, sizeof(ClusterRows))
    cdef Store *store = &rows.store
    cdef int64_t i, n = source.n, padded = row_stride(n + 32)
    cdef double *hot = <double *>zeros(owned, N_HOT * padded, sizeof(double))
    cdef double[:, :, ::1] panels = source.panels
    cdef const double[::1] sizes = source.sizes
    rows.n = rows.alive = rows.width = n
    rows.crew, rows.chunk, rows.stride = view_crew(crew), LONGEST_CHUNK, row_stride(n)
    store.method, store.simd = method_named(source.method), chosen_simd()
    store.slots, store.stamps = integers(owned, n, 0), integers(owned, n, IN_SOURCE)
    store.offsets, store.sizes = integers(owned, n, 0), reals(owned, padded, 0)
    rows.place_of, rows.hot_index = integers(owned, n, 0), integers(owned, n, -1)
    rows.level_owners, rows.vacant_levels = integers(owned, n, 0), integers(owned, n, 0)
    rows.bounds, rows.spare = reals(owned, padded, INFINITY), reals(owned, padded, 0)
    rows.kept = integers(owned, n, 0)
    for i in range(n):
        rows.place_of[i], store.slots[i], store.sizes[i] = i, i, 1 if sizes is None else sizes[i]
    for i in range(N_HOT):
        rows.hot_rows[i], rows.hot_slots[i] = hot + i * padded, -1
    if source.pool is not None:
        store.pool = Matrix(first_value(source.pool.view("u1")), NULL, source.pool.itemsize == 4)
    if panels is None:
        store.source = view_matrix(source.matrix.values, source.matrix.offsets)
        store.symmetric = source.symmetric
        for i in range(n):
            store.offsets[i] = store.source.offsets[i]
    else:
        store.panels, store.d = &panels[0, 0, 0], panels.shape[1] - 1
        store.metric = metric_named(source.metric)
        store.ward_centroids = store.method == TF_WARD and not store.pool.data
        rows.chunk = min(rows.chunk, 32 * chunks_of(1024, store.d + 1))
    store.narrow = store.pool.narrow if store.pool.data else store.source.narrow
    return rows


cdef inline bint is_gone(ClusterRows *rows, int64_t slot) noexcept nogil:
    return rows.place_of[slot] < 0


cdef inline double *whole_row(ClusterRows *rows, int64_t slot) noexcept nogil:
    """The whole row, valid until the next merge, or until N_HOT other rows are asked for."""
    cdef int64_t h = rows.hot_index[slot]
    if h < 0:
        h = heat(rows, slot)
    rows.clock += 1
    rows.hot_times[h] = rows.clock
    return rows.hot_rows[h]


cdef inline double *passing_row(ClusterRows *rows, int64_t slot, int64_t start) noexcept nogil:
    """The row from place `start` on, valid until the next call of any kind."""
    if rows.hot_index[slot] >= 0:
        return rows.hot_rows[rows.hot_index[slot]]
    assemble(rows, rows.place_of[slot], start, rows.width, rows.spare)
    return rows.spare


cdef inline double between(ClusterRows *rows, int64_t x, int64_t y) noexcept nogil:
    """The distance between slots x < y."""
    cdef int64_t px = rows.place_of[x], py = rows.place_of[y]
    cdef Store *store = &rows.store
    if rows.hot_index[x] >= 0:
        return rows.hot_rows[rows.hot_index[x]][py]
    if rows.hot_index[y] >= 0:
        return rows.hot_rows[rows.hot_index[y]][px]
    if store.stamps[py] > store.stamps[px]:
        px, py = py, px
    if store.stamps[px] > IN_SOURCE:
        return value_at(store.pool.data, store.narrow, store.offsets[px] + py)
    if not store.panels:
        return value_at(store.source.data, store.source.narrow, store.offsets[px] + y)
    assemble(rows, px, py, py + 1, rows.spare)
    return rows.spare[py]


cdef inline void merge(ClusterRows *rows, int64_t x, int64_t y, double gap) noexcept nogil:
    """Joins x to y, where x < y."""
    cdef int64_t h, px = rows.place_of[x], py = rows.place_of[y]
    cdef double nx = rows.store.sizes[px], ny = rows.store.sizes[py]
    cdef int method = rows.store.method
    cdef RowJob job = RowJob(&rows.store, NULL, py, 0, rows.width, rows.width, NULL, nx, gap)
    if rows.store.panels and not rows.store.pool.data:
        move_centroid(rows, px, py, 0.5 if method == TF_MEDIAN else nx / (nx + ny))
        rows.store.sizes[py] = nx + ny
        drop_hot_row(rows, y)
        job.row = whole_row(rows, y)
    else:
        job.other = whole_row(rows, x)
        job.row = whole_row(rows, y)
        if method == TF_WARD or method == TF_CENTROID or method == TF_MEDIAN:
            job.chunk = rows.chunk  # only square roots are slow enough to share out
        run(rows, join_chunk, &job)
        rows.store.sizes[py] = nx + ny
        rows.hot_unsaved[rows.hot_index[y]] = True
        unstamp(rows, py)
    job.row[py] = INFINITY
    for h in range(N_HOT):
        if rows.hot_slots[h] >= 0:
            rows.hot_rows[h][py] = job.row[rows.place_of[rows.hot_slots[h]]]
    remove(rows, x)


cdef inline void remove(ClusterRows *rows, int64_t slot) noexcept nogil:
    cdef int64_t h, place = rows.place_of[slot]
    drop_hot_row(rows, slot)
    unstamp(rows, place)
    for h in range(N_HOT):
        if rows.hot_slots[h] >= 0:
            rows.hot_rows[h][place] = INFINITY
    rows.store.sizes[place], rows.bounds[place], rows.place_of[slot] = 0, INFINITY, -1
    rows.alive -= 1
    if 4 * rows.alive <= 3 * rows.width:
        close_up(rows)


cdef inline void run(ClusterRows *rows, Chunk chunk, RowJob *job) noexcept nogil:
    share_out(rows.crew, chunk, job, chunks_of(job.stop - job.start, job.chunk))


cdef inline void move_centroid(ClusterRows *rows, int64_t px, int64_t py,
                               double share) noexcept nogil:
    cdef const double *x = point_at(rows.store.panels, rows.store.d, px)
    cdef double *y = point_at(rows.store.panels, rows.store.d, py)
    cdef int64_t f
    for f in range(rows.store.d):
        y[8 * f] += share * (x[8 * f] - y[8 * f])


cdef inline int64_t heat(ClusterRows *rows, int64_t slot) noexcept nogil:
    """Puts the slot's row in a free hot row, or else in place of the one unused for longest."""
    cdef int64_t k, h = 0
    for k in range(N_HOT):
        if rows.hot_times[k] < rows.hot_times[h]:
            h = k
    if rows.hot_slots[h] >= 0:
        if rows.hot_unsaved[h]:
            save(rows, rows.hot_slots[h], rows.hot_rows[h])
        drop_hot_row(rows, rows.hot_slots[h])
    assemble(rows, rows.place_of[slot], 0, rows.width, rows.hot_rows[h])
    rows.hot_index[slot], rows.hot_slots[h] = h, slot
    return h


cdef inline void drop_hot_row(ClusterRows *rows, int64_t slot) noexcept nogil:
    cdef int64_t h = rows.hot_index[slot]
    if h >= 0:
        rows.hot_index[slot] = rows.hot_slots[h] = -1
        # The row freed last is the likeliest to be in the cache still, and is taken first.
        rows.hot_times[h], rows.hot_unsaved[h] = -rows.clock, False


cdef inline void assemble(ClusterRows *rows, int64_t place, int64_t start, int64_t end,
                          double *row) noexcept nogil:
    cdef RowJob job = RowJob(&rows.store, row, place, start & ~31, end, rows.chunk, NULL, 0, 0)
    cdef int64_t h
    run(rows, assemble_chunk, &job)
    for h in range(N_HOT):
        if rows.hot_unsaved[h]:
            row[rows.place_of[rows.hot_slots[h]]] = rows.hot_rows[h][place]
    row[place] = INFINITY


cdef inline void save(ClusterRows *rows, int64_t slot, double *row) noexcept nogil:
    cdef int64_t level, place = rows.place_of[slot]
    cdef RowJob job = RowJob(&rows.store, row, place, 0, rows.width, rows.chunk, NULL, 0, 0)
    rows.store.stamps[place] = IN_SOURCE
    if rows.store.pool.data:
        if rows.n_vacant:
            rows.n_vacant -= 1
            level = rows.vacant_levels[rows.n_vacant]
        else:
            level = rows.pool_height
            rows.pool_height += 1
        rows.clock += 1
        rows.level_owners[level] = slot
        rows.store.offsets[place], rows.store.stamps[place] = level * rows.stride, rows.clock
    run(rows, save_chunk, &job)


cdef inline void unstamp(ClusterRows *rows, int64_t place) noexcept nogil:
    cdef int64_t level
    if rows.store.stamps[place] > IN_SOURCE:
        level = rows.store.offsets[place] // rows.stride
        rows.level_owners[level], rows.vacant_levels[rows.n_vacant] = -1, level
        rows.n_vacant += 1
    rows.store.stamps[place] = NOWHERE


cdef inline void close_up(ClusterRows *rows) noexcept nogil:
    """Gives the living clusters consecutive places."""
    cdef Store store = rows.store
    cdef int64_t h, k, f, count = 0
    cdef int64_t *kept = rows.kept
    for k in range(rows.width):
        kept[count] = k
        count += store.sizes[k] > 0
    for k in range(count):
        store.slots[k], store.stamps[k] = store.slots[kept[k]], store.stamps[kept[k]]
        store.sizes[k], store.offsets[k] = store.sizes[kept[k]], store.offsets[kept[k]]
        rows.bounds[k], rows.place_of[store.slots[k]] = rows.bounds[kept[k]], k
    for k in range(count, rows.width):
        store.sizes[k] = 0
    for h in range(N_HOT):
        if rows.hot_slots[h] >= 0:
            for k in range(count):
                rows.hot_rows[h][k] = rows.hot_rows[h][kept[k]]
    if store.panels:
        for k in range(count):
            for f in range(store.d + 1):
                point_at(store.panels, store.d, k)[8 * f] = (
                    point_at(store.panels, store.d, kept[k])[8 * f])
    rows.width = count
    close_up_pool(rows)


cdef inline void close_up_pool(ClusterRows *rows) noexcept nogil:
    cdef int64_t *old_offsets = rows.vacant_levels  # no level will be vacant
    cdef int64_t level, place, count, height = 0, stride = row_stride(rows.width)
    cdef MoveJob job = MoveJob(rows.store.pool, rows.kept, old_offsets, 0, stride, rows.width)
    for level in range(rows.pool_height):
        if rows.level_owners[level] >= 0:
            place = rows.place_of[rows.level_owners[level]]
            rows.level_owners[height] = rows.level_owners[level]
            old_offsets[height] = rows.store.offsets[place]
            rows.store.offsets[place] = height * stride
            height += 1
    rows.pool_height, rows.stride, rows.n_vacant = height, stride, 0
    while job.first_level < height:
        # Rows can move side by side if all of them land below the first one's old place.
        count = max(1, min(height, old_offsets[job.first_level] // stride) - job.first_level)
        share_out(rows.crew, move_row, &job, count)
        job.first_level += count
