/* CLUDIPSO's hot loops. Labels are floats here, so that the loops vectorise.
 * See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#include "core/lanes.h"

/* Velocities that decay below this become 0: subnormal numbers are slow on many processors. */
#define TF_LEAST_SPEED 1e-30f
#define TF_TILE 256
#define TF_LANES 8

/* A clustering that differs from a stored one by an exchange between two clusters. */
typedef struct {
    ptrdiff_t n, k, first, second;
    /* Stored: k x n total distances from clusters to documents, infinite for a document's own
     * cluster; then, for each document, that own total and its cluster's size. */
    const double *sums, *own_sums;
    const float *own_sizes;
    /* After the exchange: each document's label, and 1/size for each cluster. */
    const float *labels;
    const double *inverse_sizes;
    /* The distance rows of the documents that `first` gives and gets, and its loss of size. */
    const double *leaving, *arriving;
    float shrinkage;
    int by_cluster;
} tf_exchange;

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

/* The sum of all silhouettes, each divided by its cluster's size if `by_cluster`. */
TF_LOOP double TF_NAME(silhouette_after)(const tf_exchange *e) {
    const ptrdiff_t n = e->n, first = e->first, second = e->second;
    const float first_label = (float)first, second_label = (float)second, shrinkage = e->shrinkage;
    const double by_cluster = e->by_cluster, *inverse = e->inverse_sizes;
    double parts[TF_LANES] = {0}, total = 0, change[TF_TILE], b[TF_TILE];
    for (ptrdiff_t start = 0; start < n; start += TF_TILE) {
        const ptrdiff_t count = n - start < TF_TILE ? n - start : TF_TILE;
        const double *sums = e->sums + start, *own_sums = e->own_sums + start;
        const double *leaving = e->leaving + start, *arriving = e->arriving + start;
        const float *labels = e->labels + start, *own_sizes = e->own_sizes + start;
        for (ptrdiff_t i = 0; i < count; i++) {
            change[i] = arriving[i] - leaving[i];
            b[i] = least((sums[first * n + i] + change[i]) * inverse[first],
                         (sums[second * n + i] - change[i]) * inverse[second]);
        }
        for (ptrdiff_t c = 0; c < e->k; c++)
            if (c != first && c != second)
                for (ptrdiff_t i = 0; i < count; i++)
                    b[i] = least(sums[c * n + i] * inverse[c], b[i]);
        for (ptrdiff_t i = 0; i < count; i++) {
            const float side = side_of(labels[i], first_label, second_label);
            /* a and b, both times the number of companions, so that one division is enough */
            const double companions = own_sizes[i] - side * shrinkage - 1;
            const double own = own_sums[i] + side * change[i], other = b[i] * companions;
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

/* Makes the exchange part of the stored clustering. */
TF_LOOP void TF_NAME(commit_exchange)(const tf_exchange *e, double *TF_RESTRICT first_sums,
                                      double *TF_RESTRICT second_sums, double *TF_RESTRICT own_sums,
                                      float *TF_RESTRICT own_sizes) {
    const tf_exchange x = *e;
    for (ptrdiff_t i = 0; i < x.n; i++) {
        const double change = x.arriving[i] - x.leaving[i];
        const float side = side_of(x.labels[i], (float)x.first, (float)x.second);
        first_sums[i] += change;
        second_sums[i] -= change;
        own_sums[i] += side * change;
        own_sizes[i] -= side * x.shrinkage;
    }
}

#endif
