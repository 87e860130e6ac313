"""Centres as one byte a feature, with a proven bound on the distances between them.

Let z be a centre, y = step q its coded form, and e = |z - y|. By the triangle inequality
|y_i - y_j| <= g + e_i + e_j, where g is the true distance. For any t > 0, squaring gives

    |y_i - y_j|^2 <= (1 + t) g^2 + 2 (1 + 1/t) (e_i^2 + e_j^2),

so g^2 >= base_i + base_j - 2 y_i . y_j / (1 + t), with base = |y|^2 / (1 + t) - 2 e^2 / t.
Each e is measured, not estimated, and the product of two rows of codes is an exact integer.
"""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t, uint8_t

from core.distance_matrix cimport value_at
from core.scratch cimport reals
from vectors.pairwise.gap_loops cimport Centre
from vectors.screening.point_clusters cimport Clusters, centre_of, view_clusters


cdef extern from "vectors/screening/byte_products.h":
    enum:
        TF_RUN

# The t above. The bound is tightest where it is (e_i + e_j) / g.
cdef double SPLIT = 1.0 / 40
# Scans work in float32. Their five roundings are each under 6e-8 of the terms, or else underflow.
cdef double ROUNDING = 2e-6, UNDERFLOW = 1e-30


def encode(
    source, const int64_t[::1] slots, const double[::1] origin, uint8_t[:, ::1] codes,
    float[::1] bases, float[::1] steps,
):
    """A base includes the cluster's spread, and a step the factor of the product."""
    cdef list owned = []
    cdef Clusters clusters = view_clusters(source)
    cdef int64_t at, f, slot, width = codes.shape[1]
    cdef double *centred = reals(owned, width, 0)
    cdef double step, inverse, error, gain, loss
    cdef int64_t squares
    cdef int code
    cdef Centre centre
    with nogil:
        for at in range(slots.shape[0]):
            slot = slots[at]
            centre = centre_of(&clusters, slot)
            for f in range(clusters.d):
                centred[f] = value_at(centre.row, clusters.narrow, f) * centre.scale - origin[f]
            if centre.shift != NULL:
                for f in range(clusters.d):
                    centred[f] += centre.shift[f]
            step = max(_least_step(centred, width), 1e-18)
            inverse, error, squares = 1 / step, 0, 0
            for f in range(width):
                code = <int>(centred[f] * inverse + 128.5) - 128
                codes[slot, f] = code + 128
                error += (centred[f] - step * code) * (centred[f] - step * code)
                squares += code * code
            gain = squares * step * step / (1 + SPLIT) + clusters.spreads[slot]
            loss = 2 * error / SPLIT
            bases[slot] = gain - loss - ROUNDING * (gain + loss) - UNDERFLOW
            steps[slot] = step * sqrt(2 / (1 + SPLIT))


cdef double _least_step(const double *values, int64_t width) noexcept nogil:
    """Keeps the codes within the limits of byte_products.h, with room for their rounding."""
    cdef int64_t f, start = 0
    cdef double front, back, widest = 0, longest = 0
    while start < width:
        front, back, f = 0, 0, start
        start = min(start + 4 * TF_RUN, width)
        while f < start:
            front += values[f] * values[f] + values[f + 1] * values[f + 1]
            back += values[f + 2] * values[f + 2] + values[f + 3] * values[f + 3]
            widest = max(widest, max(
                fabs(values[f]) + fabs(values[f + 1]), fabs(values[f + 2]) + fabs(values[f + 3])))
            f += 4
        longest = max(longest, front, back)
    return max(widest / 127, sqrt(longest) / (181 - 0.5 * sqrt(2 * TF_RUN)))
