# The work on a row of cluster_rows.pxd, in chunks of places that any thread may take.

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from common.distance_matrix cimport Matrix, address_of, set_value, value_at
from common.simd cimport Simd, prefetch
from linkage.row_loops cimport copy_living, join_rows, weigh_for_ward
from pairwise.point_loops cimport point_row

cdef enum:
    LONGEST_CHUNK = 512
    AHEAD = 24

# A positive stamp is the time at which the cluster's row entered the pool.
cdef enum:
    NOWHERE = -1
    IN_SOURCE = 0

ctypedef struct Store:
    Matrix source, pool
    double *panels  # the source, if that is points
    int64_t d
    int metric, method
    Simd simd
    bint narrow, symmetric, ward_centroids
    # By place:
    int64_t *slots
    int64_t *stamps
    int64_t *offsets  # of the cluster's row, in the source or the pool
    double *sizes  # 0 once gone

# Places start..stop of the row of the cluster at `place`. `start` is a multiple of 32.
ctypedef struct RowJob:
    const Store *store
    double *row
    int64_t place, start, stop, chunk
    # For joins:
    const double *other
    double other_size, gap

ctypedef struct MoveJob:
    Matrix pool
    const int64_t *kept
    const int64_t *old_offsets
    int64_t first_level, stride, width


cdef inline void read_column(
    const Store *store, Matrix matrix, int64_t column, int64_t oldest, int64_t newest,
    int64_t start, int64_t stop, double *row,
) noexcept nogil:
    """Takes each entry from the other cluster's row, if that has a stamp in oldest..newest."""
    cdef const void *top = address_of(matrix.data, matrix.narrow, column)
    cdef const int64_t *offsets = store.offsets
    cdef const int64_t *stamps = store.stamps
    cdef int64_t k, count = 0
    cdef int64_t places[LONGEST_CHUNK]
    # Listing them first leaves no branch to mispredict among the cache misses.
    for k in range(start, stop):
        places[count] = k
        count += <size_t>(stamps[k] - oldest) <= <size_t>(newest - oldest)
    for k in range(min(<int64_t>AHEAD, count)):
        prefetch(address_of(top, matrix.narrow, offsets[places[k]]))
    for k in range(count):
        if k + AHEAD < count:
            prefetch(address_of(top, matrix.narrow, offsets[places[k + AHEAD]]))
        row[places[k]] = value_at(top, matrix.narrow, offsets[places[k]])


cdef inline void assemble_chunk(void *context, int64_t index) noexcept nogil:
    cdef RowJob job = (<RowJob *>context)[0]
    cdef const Store *store = job.store
    cdef int64_t k, middle, start = job.start + index * job.chunk
    cdef int64_t stop = min(start + job.chunk, job.stop), stamp = store.stamps[job.place]
    cdef const int64_t *slots = store.slots
    cdef bint narrow = store.source.narrow
    cdef const void *own = job.row
    if stamp > IN_SOURCE:
        own = address_of(store.pool.data, store.narrow, store.offsets[job.place])
    elif store.panels:
        point_row(
            store.simd, store.metric, store.panels, store.d, job.place, start, stop,
            job.row + start)
        if store.ward_centroids:
            weigh_for_ward(store.simd, job.row, store.sizes, store.sizes[job.place], start, stop)
    else:
        middle = start if store.symmetric else min(max(start, job.place + 1), stop)
        own = address_of(store.source.data, narrow, store.offsets[job.place])
        for k in range(middle, stop):
            prefetch(address_of(own, narrow, slots[k] + 128))
            job.row[k] = value_at(own, narrow, slots[k])
        read_column(
            store, store.source, slots[job.place], IN_SOURCE, IN_SOURCE, start,
            min(middle, job.place), job.row)
        own = job.row
    copy_living(
        store.simd, job.row, own, store.narrow and stamp > IN_SOURCE, store.sizes, start, stop)
    if store.pool.data:
        read_column(store, store.pool, job.place, stamp + 1, <int64_t>1 << 62, start, stop, job.row)


cdef inline void join_chunk(void *context, int64_t index) noexcept nogil:
    cdef RowJob *job = <RowJob *>context
    cdef const Store *store = job.store
    cdef int64_t start = index * job.chunk
    join_rows(
        store.simd, store.method, job.other + start, job.row + start, store.sizes + start,
        min(job.chunk, job.stop - start), job.other_size, store.sizes[job.place], job.gap,
        store.narrow)


cdef inline void save_chunk(void *context, int64_t index) noexcept nogil:
    """To the pool, or without one to the row and the column of the source."""
    cdef RowJob job = (<RowJob *>context)[0]
    cdef Store store = job.store[0]
    cdef int64_t k, count = 0, start = index * job.chunk, stop = min(start + job.chunk, job.stop)
    cdef int64_t own = store.offsets[job.place], slot = store.slots[job.place]
    cdef int64_t places[LONGEST_CHUNK]
    cdef void *data = store.source.data
    if store.pool.data:
        for k in range(start, stop):
            set_value(store.pool.data, store.narrow, own + k, job.row[k])
        return
    for k in range(start, min(stop, job.place)):
        places[count] = k
        count += store.stamps[k] == IN_SOURCE
    for k in range(count):
        if k + AHEAD < count:
            prefetch(address_of(data, store.narrow, store.offsets[places[k + AHEAD]] + slot))
        set_value(data, store.narrow, store.offsets[places[k]] + slot, job.row[places[k]])
    for k in range(max(start, job.place + 1), stop):
        set_value(data, store.narrow, own + store.slots[k], job.row[k])


cdef inline void move_row(void *context, int64_t index) noexcept nogil:
    """Moves a row down the pool, leaving out the places that are not kept."""
    cdef MoveJob job = (<MoveJob *>context)[0]
    cdef int64_t k, level = job.first_level + index
    cdef const void *old = address_of(job.pool.data, job.pool.narrow, job.old_offsets[level])
    cdef void *new = <void *>address_of(job.pool.data, job.pool.narrow, level * job.stride)
    for k in range(job.width):
        set_value(new, job.pool.narrow, k, value_at(old, job.pool.narrow, job.kept[k]))
