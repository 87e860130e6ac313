# A binary heap of edges, which moves them as Python's heapq does.
#
# They are ranked by length, and then by their two numbers unless it goes `by_length` alone.

from libc.stdint cimport int64_t


cdef struct Edge:
    double length
    int64_t first, second

cdef struct Heap:
    Edge *edges
    int64_t size
    bint by_length


cdef inline bint precedes(const Heap *heap, const Edge *a, const Edge *b) noexcept nogil:
    if heap.by_length or a.length != b.length:
        return a.length < b.length
    return a.first < b.first if a.first != b.first else a.second < b.second


cdef inline void rise(Heap *heap, int64_t top, int64_t at, Edge edge) noexcept nogil:
    while at > top and precedes(heap, &edge, heap.edges + ((at - 1) >> 1)):
        heap.edges[at] = heap.edges[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap.edges[at] = edge


cdef inline void sink(Heap *heap, int64_t top, Edge edge) noexcept nogil:
    """All the way down, to the right on a tie, and then back up."""
    cdef int64_t at = top, child = 2 * top + 1, size = heap.size
    while child < size:
        if child + 1 < size:
            child += not precedes(heap, heap.edges + child, heap.edges + child + 1)
        heap.edges[at] = heap.edges[child]
        at, child = child, 2 * child + 1
    rise(heap, top, at, edge)


cdef inline void push(Heap *heap, Edge edge) noexcept nogil:
    heap.size += 1
    rise(heap, 0, heap.size - 1, edge)


cdef inline Edge pop(Heap *heap) noexcept nogil:
    cdef Edge best = heap.edges[0]
    heap.size -= 1
    if heap.size:
        sink(heap, 0, heap.edges[heap.size])
    return best
