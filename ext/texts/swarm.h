/* The hot loops of swarm.pyx. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#define SWARM_BLOCK 8
#define TF_LOOPS "texts/swarm.h"
#define TF_ANY_WIDTH
#include "core/lanes.h"
#define shift_share(...) TF_PICK(shift_share, __VA_ARGS__)
#define find_nearer(...) TF_PICK(find_nearer, __VA_ARGS__)

#else

TF_LOOP void TF_NAME(shift_share)(const float *TF_RESTRICT row, double weight, ptrdiff_t n,
                                  double *TF_RESTRICT source, double *TF_RESTRICT target) {
    for (ptrdiff_t i = 0; i < n; i++) {
        source[i] -= weight * row[i];
        target[i] += weight * row[i];
    }
}

/* For a block of sub-groups: puts in `near` any of `clusters`, but for each one's own, whose mean
 * similarity beats `best`. Says whether there was one. */
TF_LOOP int TF_NAME(find_nearer)(const double *totals, ptrdiff_t stride, const double *inverse_sizes,
                                 const int32_t *clusters, ptrdiff_t count, const int32_t *labels,
                                 double *best, int32_t *near) {
    double owners[SWARM_BLOCK], found[SWARM_BLOCK];
    int changed = 0;
    TF_AS_LOOP
    for (int l = 0; l < SWARM_BLOCK; l++) owners[l] = labels[l], found[l] = near[l];
    for (int at = 0; at < SWARM_BLOCK; at += TF_WIDTH) {
        lanes own = v_load(owners + at), nearest = v_load(found + at);
        lanes before = v_load(best + at), most = before;
        for (ptrdiff_t i = 0; i < count; i++) {
            lanes cluster = v_all(clusters[i]), sums = v_load(totals + clusters[i] * stride + at);
            lanes mean = v_if_less(v_abs(v_sub(own, cluster)), v_all(0.5), v_all(-INFINITY),
                                   v_mul(sums, v_all(inverse_sizes[clusters[i]])));
            nearest = v_if_less(most, mean, cluster, nearest);
            most = v_max(mean, most);
        }
        changed |= v_any_less(before, most);
        v_store(best + at, most);
        v_store(found + at, nearest);
    }
    TF_AS_LOOP
    for (int l = 0; l < SWARM_BLOCK; l++) near[l] = (int32_t)found[l];
    return changed;
}

#endif
