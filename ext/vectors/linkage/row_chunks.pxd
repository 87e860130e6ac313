# The work on a row of cluster_rows.pxd, in parts that any thread may take.
#
# A row is cut into blocks of places, which are dealt out to the parts in turn. That evens out the
# dear and the cheap stretches of a row. And a thread mostly takes the same part, so it finds its
# blocks of the hot rows in its own cache.

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t

from core.distance_matrix cimport Matrix, address_of, set_value, set_values, value_at
from core.simd cimport Simd, prefetch
from vectors.linkage.place_sets cimport list_members, set_member
from vectors.linkage.row_loops cimport TF_SINGLE, copy_living, fill_far, join_rows, weigh_for_ward
from vectors.pairwise.least_loops cimport first_least, least_of
from vectors.pairwise.point_loops cimport point_row

cdef enum:
    N_HOT = 16
    MOST_PARTS = 8
    LONGEST_BLOCK = 256
    AHEAD = 64

# A positive stamp is the time at which the cluster's row entered the pool.
cdef enum:
    NOWHERE = -1
    IN_SOURCE = 0

ctypedef struct Entry:
    int64_t place
    double value

ctypedef struct Store:
    Matrix source, pool
    double *panels  # the source, if that is points
    int64_t d
    int metric, method
    Simd simd
    bint narrow, symmetric, ward_centroids
    int64_t block  # a multiple of 32
    # By part, in cache lines of their own:
    int32_t *lists[MOST_PARTS]
    Entry *nearest[MOST_PARTS]
    # By place:
    int64_t *slots
    int64_t *stamps
    uint8_t *in_source  # these two are sets of places, and follow from the stamps
    uint8_t *in_pool
    int64_t *offsets  # of the cluster's row, in the source or the pool
    double *sizes  # 0 once gone

# Places start..stop of the row of the cluster at `place`.
ctypedef struct RowJob:
    const Store *store
    double *row
    int64_t place, start, stop, n_parts
    bint scans  # for the first least entry
    # For joins:
    const double *other
    double other_size, gap
    # For assembly: the entries that only hot rows have right.
    int64_t n_patches
    const Entry *patches

ctypedef struct MoveJob:
    Matrix pool
    const int64_t *kept
    const int64_t *old_offsets
    int64_t first_level, stride, width


cdef inline void set_stamp(Store *store, int64_t place, int64_t stamp) noexcept nogil:
    store.stamps[place] = stamp
    set_member(store.in_source, place, stamp == IN_SOURCE)
    set_member(store.in_pool, place, stamp > IN_SOURCE)


cdef inline int64_t first_block(const RowJob *job, int64_t part) noexcept nogil:
    """Where it starts. It may lie wholly before `start`, or past `stop`."""
    return job.start - job.start % (job.n_parts * job.store.block) + part * job.store.block


cdef inline int64_t list_places(
    const RowJob *job, int64_t part, const uint8_t *members, int64_t start, int64_t stop,
) noexcept nogil:
    """A list leaves no branch to mispredict among the cache misses of reading its entries."""
    cdef const Store *store = job.store
    cdef int64_t count = 0, left = first_block(job, part)
    if job.n_parts == 1:
        return list_members(store.simd, members, start, stop, store.lists[0])
    while left < stop:
        count += list_members(
            store.simd, members, max(left, start), min(left + store.block, stop),
            store.lists[part] + count)
        left += job.n_parts * store.block
    return count


cdef inline int64_t keep_later(
    int32_t *places, int64_t count, const int64_t *stamps, int64_t stamp,
) noexcept nogil:
    cdef int64_t k, place, n_kept = 0
    for k in range(count):
        place = places[k]
        places[n_kept] = place
        n_kept += stamps[place] > stamp
    return n_kept


cdef inline void gather(
    const int32_t *places, int64_t count, Matrix matrix, int64_t origin, const int64_t *offsets,
    double *row,
) noexcept nogil:
    if matrix.narrow:
        gather_from(<const float *>matrix.data + origin, places, count, offsets, row)
    else:
        gather_from(<const double *>matrix.data + origin, places, count, offsets, row)


cdef inline void gather_from(
    const floating *data, const int32_t *places, int64_t count, const int64_t *offsets, double *row,
) noexcept nogil:
    cdef int64_t k, lead = min(<int64_t>AHEAD, count)
    for k in range(lead):
        prefetch(data + offsets[places[k]])
    for k in range(count - lead):
        prefetch(data + offsets[places[k + AHEAD]])
        row[places[k]] = data[offsets[places[k]]]
    for k in range(count - lead, count):
        row[places[k]] = data[offsets[places[k]]]


cdef inline void assemble_part(void *context, int64_t part) noexcept nogil:
    cdef RowJob job = (<RowJob *>context)[0]
    cdef const Store *store = job.store
    cdef const int32_t *places = store.lists[part]
    cdef int64_t stamp = store.stamps[job.place]
    cdef int64_t k, middle, count, left = first_block(&job, part)
    for k in range(0, job.n_patches, 4):
        prefetch(job.patches + k)
    while left < job.stop:
        if left + store.block > job.start:
            start_block(&job, max(left, job.start & ~31), min(left + store.block, job.stop))
        left += job.n_parts * store.block
    if stamp <= IN_SOURCE and not store.panels:
        middle = -1 if store.symmetric else job.place
        count = list_places(&job, part, store.in_source, job.start, min(middle, job.stop))
        gather(places, count, store.source, store.slots[job.place], store.offsets, job.row)
        count = list_places(&job, part, store.in_source, max(middle + 1, job.start), job.stop)
        gather(places, count, store.source, store.offsets[job.place], store.slots, job.row)
    if store.pool.data:
        count = list_places(&job, part, store.in_pool, job.start, job.stop)
        if stamp > IN_SOURCE:
            count = keep_later(store.lists[part], count, store.stamps, stamp)
        gather(places, count, store.pool, job.place, store.offsets, job.row)
    for k in range(job.n_patches):
        if job.n_parts == 1 or job.patches[k].place // store.block % job.n_parts == part:
            job.row[job.patches[k].place] = job.patches[k].value
    if job.scans:
        scan_part(&job, part)


cdef inline void start_block(const RowJob *job, int64_t start, int64_t stop) noexcept nogil:
    """Fills in what needs no list of places, and infinity for the rest."""
    cdef const Store *store = job.store
    cdef const void *own
    cdef int64_t k, ahead = job.n_parts * store.block
    if store.stamps[job.place] > IN_SOURCE:
        own = address_of(store.pool.data, store.narrow, store.offsets[job.place])
        for k in range(start + ahead, min(stop + ahead, job.stop), 8):
            prefetch(address_of(own, store.narrow, k))
        copy_living(store.simd, job.row, own, store.narrow, store.sizes, start, stop)
    elif store.panels:
        point_row(
            store.simd, store.metric, store.panels, store.d, job.place, start, stop,
            job.row + start)
        if store.ward_centroids:
            weigh_for_ward(store.simd, job.row, store.sizes, store.sizes[job.place], start, stop)
        if store.method != TF_SINGLE:  # which passes over the gone by itself
            copy_living(store.simd, job.row, job.row, False, store.sizes, start, stop)
    else:
        fill_far(store.simd, job.row + start, stop - start)


cdef inline void scan_part(void *context, int64_t part) noexcept nogil:
    cdef const RowJob *job = <RowJob *>context
    cdef const Store *store = job.store
    cdef int64_t best = -1, left = first_block(job, part)
    cdef double low, least = INFINITY
    while left < job.stop:
        low = least_of(store.simd, job.row, max(left, job.start), min(left + store.block, job.stop))
        if low < least:
            best, least = left, low
        left += job.n_parts * store.block
    if best >= 0:
        best = first_least(
            store.simd, job.row, max(best, job.start), min(best + store.block, job.stop))
    store.nearest[part][0] = Entry(best, least)


cdef inline void join_part(void *context, int64_t part) noexcept nogil:
    cdef RowJob job = (<RowJob *>context)[0]
    cdef const Store *store = job.store
    cdef int64_t left = first_block(&job, part)
    while left < job.stop:
        join_rows(
            store.simd, store.method, job.other + left, job.row + left, store.sizes + left,
            min(store.block, job.stop - left), job.other_size, store.sizes[job.place], job.gap,
            store.narrow)
        left += job.n_parts * store.block


cdef inline void save_part(void *context, int64_t part) noexcept nogil:
    """To the pool, or without one to the row and the column of the source."""
    cdef RowJob job = (<RowJob *>context)[0]
    cdef const Store *store = job.store
    cdef const int32_t *places = store.lists[part]
    cdef int64_t count, own = store.offsets[job.place], left = first_block(&job, part)
    if not store.pool.data:
        count = list_places(&job, part, store.in_source, 0, job.place)
        scatter(places, count, store.source, store.slots[job.place], store.offsets, job.row)
        count = list_places(&job, part, store.in_source, job.place + 1, job.stop)
        scatter(places, count, store.source, own, store.slots, job.row)
        return
    while left < job.stop:
        set_values(
            store.pool.data, store.narrow, own + left, job.row + left,
            min(store.block, job.stop - left))
        left += job.n_parts * store.block


cdef inline void scatter(
    const int32_t *places, int64_t count, Matrix matrix, int64_t origin, const int64_t *offsets,
    const double *row,
) noexcept nogil:
    cdef int64_t k
    for k in range(count):
        if k + AHEAD < count:
            prefetch(address_of(matrix.data, matrix.narrow, origin + offsets[places[k + AHEAD]]))
        set_value(matrix.data, matrix.narrow, origin + offsets[places[k]], row[places[k]])


cdef inline void move_row(void *context, int64_t index) noexcept nogil:
    """Moves a row down the pool, leaving out the places that are not kept."""
    cdef MoveJob job = (<MoveJob *>context)[0]
    cdef int64_t k, level = job.first_level + index
    cdef const void *old = address_of(job.pool.data, job.pool.narrow, job.old_offsets[level])
    cdef void *new = <void *>address_of(job.pool.data, job.pool.narrow, level * job.stride)
    for k in range(job.width):
        set_value(new, job.pool.narrow, k, value_at(old, job.pool.narrow, job.kept[k]))
