"""Centres as one byte a feature, with a proven bound on the distances between them.

Let z be a centre, y its coded form, and e = |z - y|. By the triangle inequality
|y_i - y_j| <= g + e_i + e_j, where g is the true distance. For any t > 0, squaring gives

    |y_i - y_j|^2 <= (1 + t) g^2 + 2 (1 + 1/t) (e_i^2 + e_j^2),

so g^2 >= |y_i - y_j|^2 / (1 + t) - 2 (e_i^2 + e_j^2) / t.

With y = step q for whole numbers q, that is
base_i + base_j - 2 step_i step_j q_i . q_j / (1 + t), where base = |y|^2 / (1 + t) - 2 e^2 / t.
Each e is measured, not estimated, and the product of two rows of codes is an exact integer.

Any part of a centre along a few loud axes is first taken out, and kept as float32 coordinates. A
scan adds the squares of their differences.

A head codes only the projection of the rest on some axes. A projection lengthens no distance, so
the same bound holds.
"""

from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from core.scratch cimport reals, scratch
from core.simd cimport Simd, chosen_simd
from vectors.neighbours.point_clusters cimport Clusters, place_slot, square_of, view_clusters


cdef extern from "vectors/neighbours/code_loops.h" nogil:
    enum:
        TF_RUN_FEATURES

    ctypedef struct Coding "tf_coding":
        double step, error, squares

    double take_axis "tf_take_axis"(Simd simd, const double *axis, int64_t d, double *row) noexcept
    Coding code_row "tf_code_row"(
        Simd simd, const double *row, int64_t width, uint8_t *codes) noexcept

ctypedef fused real:
    float
    double

# The t above. The bound is tightest where it is (e_i + e_j) / g.
cdef double SPLIT = 1.0 / 40
# Scans work in float32. Their roundings are each under 6e-8 of the terms, or else underflow.
cdef double ROUNDING = 4e-6, UNDERFLOW = 1e-30
cdef double LOUD_FACTOR = 1 - ROUNDING

ctypedef struct Coder:
    Simd simd
    int64_t width
    double *row
    uint8_t *codes


cdef Coder _new_coder(list owned, int64_t width) except *:
    cdef int64_t room = width + TF_RUN_FEATURES
    return Coder(chosen_simd(), width, reals(owned, room, 0), <uint8_t *>scratch(owned, room, 1))


def encode(
    source, const int64_t[::1] slots, const double[::1] origin, const double[:, ::1] axes,
    const int64_t[::1] rows, uint8_t[:, ::1] codes, float[::1] bases, float[::1] steps,
    float[:, ::1] louds,
):
    """A base includes the cluster's spread, and a step the factor of the product. `rows` has each
    slot's row of `codes`."""
    cdef list owned = []
    cdef Clusters clusters = view_clusters(source, owned)
    cdef Coder coder = _new_coder(owned, codes.shape[1])
    cdef double *along = reals(owned, axes.shape[0] + 1, 0)
    cdef int64_t at, f, slot
    cdef double error
    with nogil:
        for at in range(slots.shape[0]):
            slot = slots[at]
            error = _place(&clusters, slot, origin, axes, coder.row, along)
            for f in range(axes.shape[0]):
                louds[slot, f] = along[f] * LOUD_FACTOR
            _code(
                &coder, error, clusters.spreads[slot], &codes[rows[slot], 0], &bases[slot],
                &steps[slot])


def quiet_parts(
    source, const int64_t[::1] slots, const double[::1] origin, const double[:, ::1] axes,
    real[:, ::1] out, double[::1] lengths, double[::1] errors,
):
    """What `encode` would round to bytes, its length, and the error of the loud coordinates."""
    cdef list owned = []
    cdef Clusters clusters = view_clusters(source, owned)
    cdef double *row = reals(owned, clusters.d, 0)
    cdef double *along = reals(owned, axes.shape[0] + 1, 0)
    cdef int64_t at, f
    with nogil:
        for at in range(slots.shape[0]):
            errors[at] = _place(&clusters, slots[at], origin, axes, row, along)
            lengths[at] = sqrt(square_of(&clusters, row))
            for f in range(clusters.d):
                out[at, f] = row[f]


def encode_rows(
    const float[:, ::1] rows, const double[::1] errors, const double[::1] spreads,
    uint8_t[:, ::1] codes, float[::1] bases, float[::1] steps,
):
    """For rows that are already off by these `errors`."""
    cdef list owned = []
    cdef Coder coder = _new_coder(owned, codes.shape[1])
    cdef int64_t at, f
    with nogil:
        for at in range(rows.shape[0]):
            for f in range(rows.shape[1]):
                coder.row[f] = rows[at, f]
            _code(&coder, errors[at], spreads[at], &codes[at, 0], &bases[at], &steps[at])


cdef double _place(
    const Clusters *clusters, int64_t slot, const double[::1] origin, const double[:, ::1] axes,
    double *row, double *along,
) noexcept nogil:
    """Splits a centre into coordinates `along` the axes, and the rest. Returns their error."""
    cdef int64_t f
    cdef double squares = 0
    place_slot(clusters, slot, &origin[0], row)
    for f in range(axes.shape[0]):
        along[f] = take_axis(clusters.simd, &axes[f, 0], clusters.d, row)
        squares += along[f] * along[f]
    return 1e-10 * sqrt(squares)


cdef inline void _code(
    const Coder *coder, double error, double spread, uint8_t *codes, float *base, float *step,
) noexcept nogil:
    cdef Coding coding = code_row(coder.simd, coder.row, coder.width, coder.codes)
    cdef double gain = coding.squares * coding.step * coding.step / (1 + SPLIT) + min(spread, 1e35)
    cdef double e = sqrt(coding.error) + error, loss = 2 * e * e / SPLIT
    memcpy(codes, coder.codes, coder.width)
    base[0] = gain - loss - ROUNDING * (gain + loss) - UNDERFLOW
    step[0] = coding.step * sqrt(2 / (1 + SPLIT))
