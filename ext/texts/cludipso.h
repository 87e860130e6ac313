/* CLUDIPSO's hot loops. Labels are floats here, so that the loops vectorise.
 * See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#include "core/lanes.h"

/* Velocities that decay below this become 0: subnormal numbers are slow on many processors. */
#define TF_LEAST_SPEED 1e-30f
#define TF_TILE 256
#define TF_LANES 8

TF_INLINE double least(double x, double y) { return x < y ? x : y; }

TF_INLINE float side_of(float label, float first, float second) {
    return (label == first ? 1.0f : 0.0f) - (label == second ? 1.0f : 0.0f);
}

#define TF_LOOPS "texts/cludipso.h"
#include "core/lanes.h"
#define accelerate(...) TF_PICK(accelerate, __VA_ARGS__)
#define silhouette_after(...) TF_PICK(silhouette_after, __VA_ARGS__)
#define commit_exchange(...) TF_PICK(commit_exchange, __VA_ARGS__)

#else

/* Eq. 1 for a particle that stands on its pbest. Returns the greatest |v|. */
TF_LOOP float TF_NAME(accelerate)(float *TF_RESTRICT velocity, const float *TF_RESTRICT position,
                                  const float *TF_RESTRICT gbest, ptrdiff_t n, float inertia,
                                  float social) {
    int32_t top = 0; /* non-negative floats sort as their bits do */
    float speed;
    for (ptrdiff_t d = 0; d < n; d++) {
        float v = inertia * (velocity[d] + social * (gbest[d] - position[d]));
        int32_t bits;
        v = fabsf(v) < TF_LEAST_SPEED ? 0.0f : v;
        velocity[d] = v;
        memcpy(&bits, &v, sizeof bits);
        bits &= 0x7fffffff;
        top = bits > top ? bits : top;
    }
    memcpy(&speed, &top, sizeof speed);
    return speed;
}

/* The sum of all silhouettes, each divided by its cluster's size if `by_cluster`, once cluster
 * `first` has given `second` a document and got one back. `leaving` and `arriving` are their rows
 * of distances, or zeros for none, and `first` loses `shrinkage` of its size.
 *
 * `labels` are from after the exchange, and these from before it: k x n total distances from
 * clusters to documents, infinite for a document's own; that own total; and the clusters' sizes. */
TF_LOOP double TF_NAME(silhouette_after)(const float *labels, const double *sums,
                                         const double *own_sums, const float *own_sizes,
                                         const double *sizes, ptrdiff_t n, ptrdiff_t k,
                                         ptrdiff_t first, ptrdiff_t second, const double *leaving,
                                         const double *arriving, float shrinkage, double by_cluster) {
    const double by_first = 1 / (sizes[first] - shrinkage);
    const double by_second = 1 / (sizes[second] + shrinkage);
    double parts[TF_LANES] = {0}, total = 0, change[TF_TILE], b[TF_TILE];
    for (ptrdiff_t start = 0; start < n; start += TF_TILE) {
        const ptrdiff_t count = n - start < TF_TILE ? n - start : TF_TILE;
        for (ptrdiff_t i = 0; i < count; i++) {
            change[i] = arriving[start + i] - leaving[start + i];
            b[i] = least((sums[first * n + start + i] + change[i]) * by_first,
                         (sums[second * n + start + i] - change[i]) * by_second);
        }
        for (ptrdiff_t c = 0; c < k; c++)
            if (c != first && c != second)
                for (ptrdiff_t i = 0; i < count; i++)
                    b[i] = least(sums[c * n + start + i] * (1 / sizes[c]), b[i]);
        for (ptrdiff_t i = 0; i < count; i++) {
            const float side = side_of(labels[start + i], (float)first, (float)second);
            /* a and b, both times the number of companions, so that one division is enough */
            const double companions = own_sizes[start + i] - side * shrinkage - 1;
            const double own = own_sums[start + i] + side * change[i], other = b[i] * companions;
            const double larger = (own > other ? own : other) * (1 + by_cluster * companions);
            b[i] = (other - own) / (larger > DBL_MIN ? larger : DBL_MIN);
        }
        for (ptrdiff_t i = count; i % TF_LANES; i++) b[i] = 0;
        for (ptrdiff_t i = 0; i < count; i += TF_LANES)
            for (int lane = 0; lane < TF_LANES; lane++) parts[lane] += b[i + lane];
    }
    for (int lane = 0; lane < TF_LANES; lane++) total += parts[lane];
    return total;
}

/* Makes that exchange part of the totals. */
TF_LOOP void TF_NAME(commit_exchange)(const float *labels, double *TF_RESTRICT sums,
                                      double *TF_RESTRICT own_sums, float *TF_RESTRICT own_sizes,
                                      ptrdiff_t n, ptrdiff_t first, ptrdiff_t second,
                                      const double *leaving, const double *arriving, float shrinkage) {
    for (ptrdiff_t i = 0; i < n; i++) {
        const double change = arriving[i] - leaving[i];
        const float side = side_of(labels[i], (float)first, (float)second);
        sums[first * n + i] += change;
        sums[second * n + i] -= change;
        own_sums[i] += side * change;
        own_sizes[i] -= side * shrinkage;
    }
}

#endif
