# Loads centres for fine_loops.h.

from libc.math cimport sqrt
from libc.stdint cimport int64_t

from core.scratch cimport reals, scratch, zeros
from core.simd cimport Simd
from vectors.neighbours.point_clusters cimport Clusters, place_slot, square_of


cdef extern from "vectors/neighbours/fine_loops.h" nogil:
    enum:
        TF_TILE, TF_PANEL

    ctypedef struct FineTile "tf_fine_tile":
        int64_t d
        float *rows
        float *columns
        float errors[TF_PANEL]

    void fine_bounds "tf_fine_bounds"(
        Simd simd, const FineTile *tile, float (*bounds)[TF_PANEL]) noexcept

ctypedef struct Fine:
    FineTile tile
    double *zeros
    double *origin
    double *row


cdef inline Fine *new_fine(list owned, int64_t d) except NULL:
    cdef Fine *fine = <Fine *>scratch(owned, 1, sizeof(Fine))
    fine.tile.d, fine.tile.rows = d, <float *>zeros(owned, TF_TILE * d, sizeof(float))
    fine.tile.columns = <float *>scratch(owned, TF_PANEL * d, sizeof(float))
    fine.zeros = reals(owned, 3 * d, 0)
    fine.origin, fine.row = fine.zeros + d, fine.zeros + 2 * d
    return fine


cdef inline void load_columns(
    Fine *fine, const Clusters *clusters, const int64_t *slots, int64_t count,
) noexcept nogil:
    cdef int64_t c, f
    place_slot(clusters, slots[0], fine.zeros, fine.origin)
    for c in range(TF_PANEL):
        place_slot(clusters, slots[min(c, count - 1)], fine.origin, fine.row)
        fine.tile.errors[c] = 6.1e-8 * sqrt(square_of(clusters, fine.row))
        for f in range(clusters.d):
            fine.tile.columns[f * TF_PANEL + c] = fine.row[f]


cdef inline void bound_rows(
    Fine *fine, const Clusters *clusters, const int64_t *slots, const int64_t *places, int count,
    float (*bounds)[TF_PANEL],
) noexcept nogil:
    """On the squared distances between the centres at these places and the columns."""
    cdef int64_t r, f, d = clusters.d
    for r in range(count):
        place_slot(clusters, slots[places[r]], fine.origin, fine.row)
        for f in range(d):
            fine.tile.rows[r * d + f] = fine.row[f]
    fine_bounds(clusters.simd, &fine.tile, bounds)
