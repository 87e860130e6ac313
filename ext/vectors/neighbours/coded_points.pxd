# Points as the loops of byte_loops.h read them.

from libc.stdint cimport int32_t, int64_t, uint8_t

from core.simd cimport Simd
from vectors.neighbours.addresses cimport floats_at, int64s_at


cdef extern from "vectors/neighbours/byte_loops.h" nogil:
    ctypedef struct Coded "tf_coded":
        const uint8_t *codes
        int64_t width
        const int64_t *members
        const float *bases
        const float *steps
        const float *louds
        int64_t n_loud
        const float *halves
        const int32_t *tags
        bint simple

    float pair_bound "tf_pair_bound"(Simd simd, const Coded *points, int64_t i, int64_t j) noexcept


cdef inline Coded view_codes(coded, louds) except *:
    """With no halves or tags yet."""
    cdef const uint8_t[:, ::1] codes = coded.codes
    return Coded(
        &codes[0, 0], codes.shape[1], int64s_at(coded.rows), floats_at(coded.bases),
        floats_at(coded.steps), floats_at(louds.reshape(-1)), louds.shape[1], NULL, NULL, False)
