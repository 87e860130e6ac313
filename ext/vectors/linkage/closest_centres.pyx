"""Centroid and median linkage of wide rows. Each step merges the two closest centres.

A cluster never changes: a merge ends two and makes a new one. Each lists the few nearest among
those that were alive when it last scanned them, with a bound on the rest, so every living pair is
covered by one of its two. A scan reads 16-bit codes, and measures only what could be nearest.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int16_t, int64_t
from libc.string cimport memcpy, memmove, memset

from core.crew cimport Crew, share_out, view_crew
from core.distance_matrix cimport address_of, first_value
from core.scratch cimport integers, reals, scratch, zeros
from core.simd cimport Simd, chosen_simd
from vectors.linkage.bound_heap cimport Heap, heap_arrange, heap_change, heap_put
from vectors.pairwise.gap_loops cimport Centre, dense_gap, move_centre, place_centre


cdef extern from "vectors/linkage/short_loops.h" nogil:
    enum:
        TF_SHORT_RUN, TF_SHORT_BLOCK

    ctypedef struct Shorts "tf_shorts":
        int16_t *codes
        int64_t width
        double *steps
        double *squares
        double *errors

    void code_shorts "tf_code_shorts"(
        Simd simd, const Shorts *coded, int64_t i, const double *row) noexcept
    void short_bounds "tf_short_bounds"(
        Simd simd, const Shorts *coded, int64_t i, int64_t start, int64_t count,
        double *out) noexcept

cpdef enum:
    LISTED = 12  # the last entry of a list is its bound

cdef enum:
    BOUND = -1

ctypedef struct Near:
    double value
    int64_t node  # or BOUND
    bint exact

# A cluster has the slot of one of its points, a node as in SciPy, and a place among the codes.
ctypedef struct Forest:
    Simd simd
    Crew *crew
    bint narrow
    int64_t d, alive, scanning, n_gaps
    Centre *centres
    Near *lists
    int64_t *nodes
    int64_t *slot_of  # each node, or -1 once it has merged
    int64_t *places
    int64_t *slots  # by place
    Shorts coded
    double *lows
    Heap heap


cdef inline double gap_of(Forest *forest, int64_t a, int64_t b) noexcept nogil:
    forest.n_gaps += 1
    return sqrt(
        dense_gap(forest.simd, forest.narrow, forest.centres[a], forest.centres[b], forest.d))


cdef inline void insert(Near *entries, Near entry) noexcept nogil:
    """The last entry drops out, and the one before it becomes the bound."""
    cdef int64_t at = LISTED - 1
    while at and entry.value < entries[at - 1].value:
        entries[at] = entries[at - 1]
        at -= 1
    entries[at] = entry


cdef void bound_block(void *context, int64_t index) noexcept nogil:
    cdef Forest *forest = <Forest *>context
    cdef int64_t start = index * TF_SHORT_BLOCK
    short_bounds(
        forest.simd, &forest.coded, forest.scanning, start,
        min(<int64_t>TF_SHORT_BLOCK, forest.alive - start), forest.lows + start)


cdef void scan(Forest *forest, int64_t slot) noexcept nogil:
    """Leaves an exact entry first."""
    cdef Near *entries = forest.lists + slot * LISTED
    cdef const double *lows = forest.lows
    cdef double most = INFINITY, least = INFINITY
    cdef int64_t place
    cdef Near entry
    forest.scanning = forest.places[slot]
    share_out(forest.crew, bound_block, forest, (forest.alive - 1) // TF_SHORT_BLOCK + 1)
    forest.lows[forest.scanning] = INFINITY
    for place in range(LISTED):
        entries[place] = Near(INFINITY, BOUND, True)
    for place in range(forest.alive):
        if lows[place] < most:
            entry = Near(lows[place], forest.nodes[forest.slots[place]], lows[place] <= least)
            if entry.exact:
                entry.value = gap_of(forest, slot, forest.slots[place])
                least = min(least, entry.value)
            if entry.value < most:
                insert(entries, entry)
                most = entries[LISTED - 1].value
    entries[LISTED - 1].node = BOUND


cdef bint is_settled(Forest *forest, int64_t slot) noexcept nogil:
    """Whether its first entry is a living cluster's distance. If not, it takes a step to that."""
    cdef Near *entries = forest.lists + slot * LISTED
    cdef Near first = entries[0]
    cdef int64_t at = 0
    if first.node == BOUND:
        scan(forest, slot)
    elif forest.slot_of[first.node] < 0:
        memmove(entries, entries + 1, (LISTED - 1) * sizeof(Near))
    elif first.exact:
        return True
    else:
        first = Near(gap_of(forest, slot, forest.slot_of[first.node]), first.node, True)
        while entries[at].node != BOUND and entries[at + 1].value < first.value:
            entries[at] = entries[at + 1]
            at += 1
        if entries[at].node != BOUND:
            entries[at] = first
    heap_change(&forest.heap, slot, entries[0].value)
    return False


cdef double runner_up(Forest *forest, int64_t a, int64_t b, double near) noexcept nogil:
    """At most the least distance of any other pair. Those of a and b are out of the heap."""
    cdef Near *entries = forest.lists + b * LISTED
    cdef int64_t at = 0
    while entries[at].node != BOUND:
        at += 1
    if entries[at].value <= near:  # a bound that may be the pair's own distance
        scan(forest, b)
    at = entries[0].node == forest.nodes[a]
    return min(forest.heap.values[0], forest.lists[a * LISTED + 1].value, entries[at].value)


cdef void encode(Forest *forest, int64_t slot, const double *origin, double *row) noexcept nogil:
    place_centre(forest.simd, forest.narrow, forest.centres[slot], origin, forest.d, row)
    code_shorts(forest.simd, &forest.coded, forest.places[slot], row)


cdef void vacate(Forest *forest, int64_t place) noexcept nogil:
    cdef Shorts *coded = &forest.coded
    cdef int64_t last = forest.alive - 1
    forest.alive = last
    if place == last:
        return
    memcpy(coded.codes + place * coded.width, coded.codes + last * coded.width, 2 * coded.width)
    coded.steps[place], coded.squares[place] = coded.steps[last], coded.squares[last]
    coded.errors[place], forest.slots[place] = coded.errors[last], forest.slots[last]
    forest.places[forest.slots[place]] = place


def link(
    rows, const int64_t[::1] distinct, const double[::1] origin, double[::1] weights,
    bint median, const double[:, ::1] values, const int64_t[:, ::1] nearest, double closeness,
    double[:, ::1] merges, crew, poll,
):
    """Fills `merges` with (slot, slot, distance, runner-up). Slot i starts as point `distinct[i]`.

    `rows` is a `ProductRows`, and `values` and `nearest` are each slot's first list. `poll` gets
    the numbers of merges and of measured distances. It stops at a runner-up within `closeness`.
    """
    cdef list owned = []
    cdef Forest forest
    cdef int64_t a, b, at, n = distinct.shape[0], d = origin.shape[0], done = 0, work = 0
    cdef int64_t width = (d + TF_SHORT_RUN - 1) // TF_SHORT_RUN * TF_SHORT_RUN
    cdef const double[::1] scales = rows.scales
    cdef const void *points = first_value(rows.points.reshape(-1).view("u1"))
    cdef double *row = reals(owned, width, 0)
    cdef double *shifts = <double *>scratch(owned, n // 2 * d, sizeof(double))
    cdef double gap, second
    forest.simd, forest.crew = chosen_simd(), view_crew(crew)
    forest.narrow, forest.d, forest.alive, forest.n_gaps = rows.points.itemsize == 4, d, n, 0
    forest.centres = <Centre *>scratch(owned, n, sizeof(Centre))
    forest.lists = <Near *>scratch(owned, n * LISTED, sizeof(Near))
    forest.nodes, forest.slot_of = integers(owned, n, 0), integers(owned, 2 * n, -1)
    forest.places, forest.slots = integers(owned, n, 0), integers(owned, n, 0)
    forest.coded = Shorts(
        <int16_t *>zeros(owned, (n + 4) * width, 2), width, reals(owned, n, 0), reals(owned, n, 0),
        reals(owned, n, 0))
    forest.lows = reals(owned, n, 0)
    forest.heap = Heap(reals(owned, n, 0), integers(owned, n, 0), integers(owned, n, 0), n)
    with nogil:
        for a in range(n):
            forest.nodes[a] = forest.slot_of[a] = forest.places[a] = forest.slots[a] = a
            forest.centres[a] = Centre(
                address_of(points, forest.narrow, distinct[a] * d), scales[distinct[a]], NULL)
            encode(&forest, a, &origin[0], row)
            for at in range(LISTED):
                forest.lists[a * LISTED + at] = Near(
                    values[a, at], nearest[a, at] if at < LISTED - 1 else BOUND, True)
            heap_put(&forest.heap, a, a, values[a, 0])
        heap_arrange(&forest.heap)
        while done < n - 1:
            work += forest.alive * width
            if work > 1 << 28:
                work = 0
                with gil:
                    poll(done, forest.n_gaps)
            a = forest.heap.keys[0]
            if not is_settled(&forest, a):
                continue
            gap, b = forest.lists[a * LISTED].value, forest.slot_of[forest.lists[a * LISTED].node]
            heap_change(&forest.heap, a, INFINITY)
            heap_change(&forest.heap, b, INFINITY)
            second = runner_up(&forest, a, b, gap * (1 + closeness)) if closeness else INFINITY
            merges[done, 0], merges[done, 1], merges[done, 2], merges[done, 3] = a, b, gap, second
            if second <= gap * (1 + closeness):
                break
            if forest.centres[a].shift == NULL and forest.centres[b].shift != NULL:
                a, b = b, a
            if forest.centres[a].shift == NULL:
                forest.centres[a].shift = <double *>memset(shifts, 0, d * sizeof(double))
                shifts += d
            move_centre(
                forest.simd, forest.narrow, forest.centres[a], forest.centres[b], d,
                0.5 if median else weights[b] / (weights[a] + weights[b]), forest.centres[a].shift)
            weights[a] += weights[b]
            forest.slot_of[forest.nodes[a]] = forest.slot_of[forest.nodes[b]] = -1
            forest.nodes[a], forest.slot_of[n + done] = n + done, a
            vacate(&forest, forest.places[b])
            encode(&forest, a, &origin[0], row)
            scan(&forest, a)
            heap_change(&forest.heap, a, forest.lists[a * LISTED].value)
            done += 1
