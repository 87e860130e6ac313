# Serves the row of distances from any cluster to all the others, while clusters merge.
#
# Reading a column of a matrix costs a cache miss an entry, and the textbook update reads two and
# writes one at every merge. Here a merge writes one row and no column. The distance between two
# clusters is then in the first of these places that has either of them:
#   1. the few "hot" rows, which were used last and are kept up to date;
#   2. the pool, where a merged cluster's row goes on cooling. Of two rows, the later one is right;
#   3. the source: the caller's matrix, or points.
# Without a pool, a cooling row overwrites the matrix, or else the points are moving centroids.
# A matrix that fits in the cache needs none of this: it is held as a `square`, the textbook way.
#
# A cluster is named by its "slot", its highest point. Rows are indexed by "place", which keeps
# the order of the slots but closes up as clusters go. Gone clusters are infinitely far away.

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from core.crew cimport Chunk, Crew, crew_size, share_out
from core.distance_matrix cimport value_at
from vectors.linkage.row_chunks cimport (IN_SOURCE, MOST_PARTS, N_HOT, NOWHERE, Entry, MoveJob,
                                         RowJob, Store, assemble_part, join_part, move_row,
                                         save_part, scan_part, set_stamp)
from vectors.linkage.row_loops cimport TF_MEDIAN, join_rows
from vectors.linkage.sharing_trials cimport Trials, count_step
from vectors.pairwise.least_loops cimport first_least
from vectors.pairwise.point_loops cimport point_at

cdef enum:
    FEWEST_READ_SHARED = 1536  # places of a stored row, below which handing over costs more
    FEWEST_CLOSED_UP = 16

cdef struct ClusterRows:
    Store store
    char gap[128]  # the helpers read what is above, and the leader writes what is below
    Crew *crew
    Trials trials
    void *poll
    int64_t steps, steps_a_poll
    double *square  # or NULL. Its rows are by place too, and `stride` apart
    int64_t n, alive, width, clock
    int64_t fewest_shared  # places whose assembly is worth sharing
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


cdef inline int take_step(ClusterRows *rows) except -1 nogil:
    """Now and then, reports the merges made so far, which lets Ctrl-C in."""
    if not rows.square:
        count_step(&rows.trials)
    rows.steps += 1
    if rows.steps == rows.steps_a_poll:
        rows.steps = 0
        with gil:
            (<object>rows.poll)(rows.n - rows.alive)
    return 0


cdef inline bint is_gone(ClusterRows *rows, int64_t slot) noexcept nogil:
    return rows.place_of[slot] < 0


cdef inline double *whole_row(ClusterRows *rows, int64_t slot) noexcept nogil:
    """The whole row, valid until the next merge, or until N_HOT other rows are asked for."""
    if rows.square:
        return rows.square + rows.place_of[slot] * rows.stride
    if rows.hot_index[slot] < 0:
        heat(rows, slot, False)
    rows.clock += 1
    rows.hot_times[rows.hot_index[slot]] = rows.clock
    return rows.hot_rows[rows.hot_index[slot]]


cdef inline double *passing_row(ClusterRows *rows, int64_t slot) noexcept nogil:
    """The whole row, valid until the next call of any kind."""
    if rows.square or rows.hot_index[slot] >= 0:
        return whole_row(rows, slot)
    assemble(rows, rows.place_of[slot], 0, rows.width, rows.spare, False)
    return rows.spare


cdef inline Entry nearest(ClusterRows *rows, int64_t slot) noexcept nogil:
    """The first least entry of the row, which it leaves hot. The place is -1 if none is finite."""
    if rows.square or rows.hot_index[slot] >= 0:
        return scan(rows, whole_row(rows, slot), 0)
    return heat(rows, slot, True)


cdef inline Entry nearest_later(ClusterRows *rows, int64_t slot) noexcept nogil:
    """The same among the later slots, without heating the row."""
    cdef int64_t place = rows.place_of[slot]
    if rows.square or rows.hot_index[slot] >= 0:
        return scan(rows, whole_row(rows, slot), place + 1)
    return assemble(rows, place, place + 1, rows.width, rows.spare, True)


cdef inline double between(ClusterRows *rows, int64_t x, int64_t y) noexcept nogil:
    """The distance between slots x < y."""
    cdef int64_t px = rows.place_of[x], py = rows.place_of[y]
    cdef Store *store = &rows.store
    if rows.square:
        return rows.square[px * rows.stride + py]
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
    assemble(rows, px, py, py + 1, rows.spare, False)
    return rows.spare[py]


cdef inline void merge(ClusterRows *rows, int64_t x, int64_t y, double gap) noexcept nogil:
    """Joins x to y, where x < y."""
    cdef int64_t h, px = rows.place_of[x], py = rows.place_of[y]
    if rows.square:
        merge_in_square(rows, px, py, gap)
        return
    cdef double nx = rows.store.sizes[px], ny = rows.store.sizes[py]
    cdef int method = rows.store.method
    cdef RowJob job = job_on(rows, NULL, py, 0, rows.width)
    if rows.store.panels and not rows.store.pool.data:
        move_centroid(rows, px, py, 0.5 if method == TF_MEDIAN else nx / (nx + ny))
        rows.store.sizes[py] = nx + ny
        drop_hot_row(rows, y)
        job.row = whole_row(rows, y)
    else:
        job.other, job.other_size, job.gap = whole_row(rows, x), nx, gap
        job.row = whole_row(rows, y)
        run(rows, join_part, &job, False)
        rows.store.sizes[py] = nx + ny
        rows.hot_unsaved[rows.hot_index[y]] = True
        unstamp(rows, py)
    job.row[py] = INFINITY
    for h in range(N_HOT):
        if rows.hot_slots[h] >= 0:
            rows.hot_rows[h][py] = job.row[rows.place_of[rows.hot_slots[h]]]
    remove(rows, x)


cdef inline void merge_in_square(ClusterRows *rows, int64_t x, int64_t y,
                                 double gap) noexcept nogil:
    """Here x and y are places."""
    cdef int64_t k, other, count = 0, stride = rows.stride
    cdef int64_t *living = rows.kept
    cdef double *square = rows.square
    cdef double *row = square + y * stride
    cdef double *sizes = rows.store.sizes
    join_rows(
        rows.store.simd, rows.store.method, square + x * stride, row, sizes, rows.width, sizes[x],
        sizes[y], gap, False)
    row[y], sizes[y] = INFINITY, sizes[x] + sizes[y]
    for k in range(rows.alive):
        other = living[count] = living[k]
        square[other * stride + x], square[other * stride + y] = INFINITY, row[other]
        count += other != x
    remove(rows, rows.store.slots[x])
    if 2 * count <= rows.width and count >= FEWEST_CLOSED_UP:
        close_up_square(rows)


cdef inline void close_up_square(ClusterRows *rows) noexcept nogil:
    cdef int64_t i, k, count = rows.alive, width = 8 * chunks_of(count, 8)
    cdef int64_t *living = rows.kept
    cdef const double *old
    cdef double *new
    for i in range(count):
        old, new = rows.square + living[i] * rows.stride, rows.square + i * rows.stride
        for k in range(count):
            new[k] = old[living[k]]
        for k in range(count, width):
            new[k] = INFINITY
    for i in range(count):
        move_place(rows, living[i], i)
        living[i] = i
    for i in range(count, width):
        rows.store.sizes[i] = 0
    rows.width = width


cdef inline void move_place(ClusterRows *rows, int64_t old, int64_t new) noexcept nogil:
    rows.store.slots[new], rows.store.sizes[new] = rows.store.slots[old], rows.store.sizes[old]
    rows.bounds[new], rows.place_of[rows.store.slots[new]] = rows.bounds[old], new


cdef inline void remove(ClusterRows *rows, int64_t slot) noexcept nogil:
    """Unless it has merged, the cluster's column of a square is left as it was."""
    cdef int64_t h, place = rows.place_of[slot]
    rows.store.sizes[place], rows.bounds[place], rows.place_of[slot] = 0, INFINITY, -1
    rows.alive -= 1
    if rows.square:
        return
    drop_hot_row(rows, slot)
    unstamp(rows, place)
    for h in range(N_HOT):
        if rows.hot_slots[h] >= 0:
            rows.hot_rows[h][place] = INFINITY
    if 4 * rows.alive <= 3 * rows.width:
        close_up(rows)


cdef inline RowJob job_on(ClusterRows *rows, double *row, int64_t place, int64_t start,
                          int64_t stop) noexcept nogil:
    return RowJob(&rows.store, row, place, start, stop, 1, False, NULL, 0, 0, 0, NULL)


cdef inline Entry run(ClusterRows *rows, Chunk part, RowJob *job, bint scans) noexcept nogil:
    """Returns the row's first least entry, if the job `scans` for it."""
    cdef Entry found, best = Entry(-1, INFINITY)
    cdef int64_t k, fewest = rows.fewest_shared, n_threads = crew_size(rows.crew)
    if part != assemble_part:
        fewest = max(fewest, <int64_t>FEWEST_READ_SHARED)
    if job.stop - job.start >= (8 * fewest if rows.trials.sparing else fewest) and n_threads > 1:
        job.n_parts = min(n_threads, <int64_t>MOST_PARTS)
        if rows.store.panels and job.stop - job.start >= 8 * fewest:
            job.n_parts = MOST_PARTS  # the row is so dear that a slow core should take less of it
    job.scans = scans
    share_out(rows.crew, part, job, job.n_parts)
    for k in range(job.n_parts if scans else 0):
        found = rows.store.nearest[k][0]
        if found.value < best.value or (found.value == best.value and found.place < best.place):
            best = found
    return best


cdef inline Entry scan(ClusterRows *rows, double *row, int64_t start) noexcept nogil:
    cdef int64_t place
    cdef RowJob job
    if rows.square:
        place = first_least(rows.store.simd, row, start, rows.width)
        return Entry(place, row[max(place, 0)])
    job = job_on(rows, row, 0, start, rows.width)
    return run(rows, scan_part, &job, True)


cdef inline void move_centroid(ClusterRows *rows, int64_t px, int64_t py,
                               double share) noexcept nogil:
    cdef const double *x = point_at(rows.store.panels, rows.store.d, px)
    cdef double *y = point_at(rows.store.panels, rows.store.d, py)
    cdef int64_t f
    for f in range(rows.store.d):
        y[8 * f] += share * (x[8 * f] - y[8 * f])


cdef inline Entry heat(ClusterRows *rows, int64_t slot, bint scans) noexcept nogil:
    """Puts the slot's row in a free hot row, or else in place of the one unused for longest."""
    cdef int64_t k, h = 0
    for k in range(N_HOT):
        if rows.hot_times[k] < rows.hot_times[h]:
            h = k
    if rows.hot_slots[h] >= 0:
        if rows.hot_unsaved[h]:
            save(rows, rows.hot_slots[h], rows.hot_rows[h])
        drop_hot_row(rows, rows.hot_slots[h])
    rows.clock += 1
    rows.hot_index[slot], rows.hot_slots[h], rows.hot_times[h] = h, slot, rows.clock
    return assemble(rows, rows.place_of[slot], 0, rows.width, rows.hot_rows[h], scans)


cdef inline void drop_hot_row(ClusterRows *rows, int64_t slot) noexcept nogil:
    cdef int64_t h = rows.hot_index[slot]
    if h >= 0:
        rows.hot_index[slot] = rows.hot_slots[h] = -1
        # The row freed last is the likeliest to be in the cache still, and is taken first.
        rows.hot_times[h], rows.hot_unsaved[h] = -rows.clock, False


cdef inline Entry assemble(ClusterRows *rows, int64_t place, int64_t start, int64_t stop,
                           double *row, bint scans) noexcept nogil:
    cdef RowJob job = job_on(rows, row, place, start, stop)
    cdef Entry patches[N_HOT + 1]
    cdef int64_t h
    job.patches, job.n_patches, patches[0] = patches, 1, Entry(place, INFINITY)
    for h in range(N_HOT):
        if rows.hot_unsaved[h]:
            patches[job.n_patches] = Entry(
                rows.place_of[rows.hot_slots[h]], rows.hot_rows[h][place])
            job.n_patches += 1
    return run(rows, assemble_part, &job, scans)


cdef inline void save(ClusterRows *rows, int64_t slot, double *row) noexcept nogil:
    cdef int64_t level, place = rows.place_of[slot]
    cdef RowJob job = job_on(rows, row, place, 0, rows.width)
    if rows.store.pool.data:
        if rows.n_vacant:
            rows.n_vacant -= 1
            level = rows.vacant_levels[rows.n_vacant]
        else:
            level = rows.pool_height
            rows.pool_height += 1
        rows.clock += 1
        rows.level_owners[level] = slot
        rows.store.offsets[place] = level * rows.stride
    set_stamp(&rows.store, place, rows.clock if rows.store.pool.data else IN_SOURCE)
    run(rows, save_part, &job, False)


cdef inline void unstamp(ClusterRows *rows, int64_t place) noexcept nogil:
    cdef int64_t level
    if rows.store.stamps[place] > IN_SOURCE:
        level = rows.store.offsets[place] // rows.stride
        rows.level_owners[level], rows.vacant_levels[rows.n_vacant] = -1, level
        rows.n_vacant += 1
    set_stamp(&rows.store, place, NOWHERE)


cdef inline void close_up(ClusterRows *rows) noexcept nogil:
    """Gives the living clusters consecutive places."""
    cdef Store store = rows.store
    cdef int64_t h, k, f, count = 0
    cdef int64_t *kept = rows.kept
    for k in range(rows.width):
        kept[count] = k
        count += store.sizes[k] > 0
    for k in range(count):
        set_stamp(&store, k, store.stamps[kept[k]])
        store.offsets[k] = store.offsets[kept[k]]
        move_place(rows, kept[k], k)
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
