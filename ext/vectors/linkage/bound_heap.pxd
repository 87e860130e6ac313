# A binary heap of the keys 0..count-1 by value. Among equal values, the key on top depends on the
# whole history of moves, so these are the textbook moves, which SciPy makes too.

from libc.stdint cimport int64_t

ctypedef struct Heap:
    double *values
    int64_t *keys
    int64_t *index_of
    int64_t count


cdef inline void heap_put(Heap *heap, int64_t index, int64_t key, double value) noexcept nogil:
    heap.values[index], heap.keys[index], heap.index_of[key] = value, key, index


cdef inline void heap_sink(Heap *heap, int64_t index, int64_t key, double value) noexcept nogil:
    cdef int64_t child = 2 * index + 1
    while child < heap.count:
        child += child + 1 < heap.count and heap.values[child + 1] < heap.values[child]
        if not heap.values[child] < value:
            break
        heap_put(heap, index, heap.keys[child], heap.values[child])
        index, child = child, 2 * child + 1
    heap_put(heap, index, key, value)


cdef inline void heap_arrange(Heap *heap) noexcept nogil:
    cdef int64_t index
    for index in range(heap.count // 2 - 1, -1, -1):
        heap_sink(heap, index, heap.keys[index], heap.values[index])


cdef inline void heap_pop(Heap *heap) noexcept nogil:
    heap.count -= 1
    heap_sink(heap, 0, heap.keys[heap.count], heap.values[heap.count])


cdef inline void heap_change(Heap *heap, int64_t key, double value) noexcept nogil:
    if value < heap.values[heap.index_of[key]]:
        heap_lower(heap, key, value)
    else:
        heap_sink(heap, heap.index_of[key], key, value)


cdef inline void heap_lower(Heap *heap, int64_t key, double value) noexcept nogil:
    cdef int64_t parent, index = heap.index_of[key]
    while index > 0 and value < heap.values[(index - 1) >> 1]:
        parent = (index - 1) >> 1
        heap_put(heap, index, heap.keys[parent], heap.values[parent])
        index = parent
    heap_put(heap, index, key, value)
