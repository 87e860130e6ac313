/* The silhouette swarm's hot loop. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#define TF_LOOPS "texts/swarm.h"
#include "core/lanes.h"
#define transfer(...) TF_PICK(transfer, __VA_ARGS__)

#else

/* Takes a sub-group's weighted similarities from one cluster's totals and adds them to another's. */
TF_LOOP void TF_NAME(transfer)(double *TF_RESTRICT source, double *TF_RESTRICT target,
                               const float *TF_RESTRICT similarities, double weight, ptrdiff_t m) {
    for (ptrdiff_t i = 0; i < m; i++) {
        const double share = weight * similarities[i];
        source[i] -= share;
        target[i] += share;
    }
}

#endif
