/* The hot loop of map_forces.pyx. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#define TF_LOOPS "texts/repulsion.h"
#include "core/lanes.h"
#define repel(...) TF_PICK(repel, __VA_ARGS__)

#else

/* Adds the push of the point (from_x, from_y) to every point, and its nearness to each. */
TF_LOOP void TF_NAME(repel)(float from_x, float from_y, const float *TF_RESTRICT x,
                            const float *TF_RESTRICT y, ptrdiff_t n, float *TF_RESTRICT push_x,
                            float *TF_RESTRICT push_y, float *TF_RESTRICT nearness) {
    for (ptrdiff_t i = 0; i < n; i++) {
        float across = x[i] - from_x, up = y[i] - from_y;
        float near = 1 / (1 + across * across + up * up);
        nearness[i] += near;
        push_x[i] += near * near * across;
        push_y[i] += near * near * up;
    }
}

#endif
