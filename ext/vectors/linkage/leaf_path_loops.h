/* The inner loops of leaf_order.pyx. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#include "core/lanes.h"

#define TF_STRIP 16 /* leaves k whose distances lie side by side */

/* A way from u to k, through some m: the path's length up to m, and the distance from m to k. */
typedef struct {
    const float *onward; /* the lengths from k to each w */
    float length;
    double gap;
} tf_approach;

#define TF_ANY_WIDTH
#define TF_LOOPS "vectors/linkage/leaf_path_loops.h"
#include "core/lanes.h"
#define tf_cross_strip(...) TF_PICK(cross_strip, __VA_ARGS__)
#define tf_cross_anywhere(...) TF_PICK(cross_anywhere, __VA_ARGS__)

#else

/* Lowers each of `count` lengths to the best of these approaches, rounded as SciPy rounds it. */
TF_PART void TF_NAME(go_on)(const tf_approach *ways, int n_ways, float *lengths, int64_t count) {
    for (int64_t w = 0; w < count; w += TF_STRIP) {
        double best[TF_STRIP];
        for (int l = 0; l < TF_STRIP; l++) best[l] = INFINITY;
        for (const tf_approach *way = ways; way < ways + n_ways; way++) {
            TF_AS_LOOP
            for (int l = 0; l < TF_STRIP; l++) {
                float both = way->length + way->onward[w + l];
                double whole = both + way->gap;
                best[l] = whole < best[l] ? whole : best[l];
            }
        }
        for (int l = 0; l < TF_STRIP && w + l < count; l++)
            lengths[w + l] = (float)best[l] < lengths[w + l] ? (float)best[l] : lengths[w + l];
    }
}

/* Lowers the `lengths` from one u to each w, by the paths through one strip of leaves k.
 *
 * Without rounding, the best m for each k would serve every w. With it, any m within `slack` of
 * that one may win, unless an earlier m is no worse in either of the two parts. */
TF_LOOP void TF_NAME(cross_strip)(const float *to_m, const double *gaps, int64_t n_m, double slack,
                                  const float *onward, int64_t stride, float *lengths, int64_t n_w) {
    enum { PARTS = TF_STRIP / TF_WIDTH, ROOM = 4 * TF_STRIP };
    lanes bounds[PARTS];
    double bound[TF_STRIP], last_length[TF_STRIP], last_gap[TF_STRIP];
    tf_approach ways[ROOM];
    int n_ways = 0;
    for (int p = 0; p < PARTS; p++) bounds[p] = v_all(INFINITY);
    for (int64_t m = 0; m < n_m; m++)
        for (int p = 0; p < PARTS; p++)
            bounds[p] = v_min(v_add(v_all(to_m[m]), v_load(gaps + m * TF_STRIP + p * TF_WIDTH)), bounds[p]);
    for (int p = 0; p < PARTS; p++) {
        bounds[p] = v_add(bounds[p], v_add(v_mul(v_abs(bounds[p]), v_all(0x1p-40)), v_all(slack)));
        v_store(bound + p * TF_WIDTH, bounds[p]);
    }
    for (int l = 0; l < TF_STRIP; l++) last_length[l] = last_gap[l] = INFINITY;

    for (int64_t m = 0; m < n_m; m++, gaps += TF_STRIP) {
        const double length = to_m[m];
        for (int p = 0; p < PARTS; p++) {
            const int first = p * TF_WIDTH;
            lanes gap = v_load(gaps + first), whole = v_add(v_all(length), gap);
            if (!v_any_less(whole, bounds[p])) continue;
            lanes gain = v_min(v_sub(v_all(length), v_load(last_length + first)),
                               v_sub(gap, v_load(last_gap + first)));
            if (!v_any_less(v_max(v_sub(whole, bounds[p]), gain), v_all(0))) continue;
            for (int l = first; l < first + TF_WIDTH; l++)
                if (length + gaps[l] < bound[l] && (length < last_length[l] || gaps[l] < last_gap[l])) {
                    last_length[l] = length, last_gap[l] = gaps[l];
                    ways[n_ways++] = (tf_approach){onward + l * stride, to_m[m], gaps[l]};
                }
        }
        if (n_ways > ROOM - TF_STRIP || m == n_m - 1) {
            TF_NAME(go_on)(ways, n_ways, lengths, n_w);
            n_ways = 0;
        }
    }
}

/* Sets the `length` from one u to one w, by trying every m with every k. */
TF_LOOP void TF_NAME(cross_anywhere)(const float *to_m, const double *gaps, int64_t n_m,
                                     const float *from_k, int64_t n_k, float *length) {
    double best[TF_STRIP], least = INFINITY;
    for (int l = 0; l < TF_STRIP; l++) best[l] = INFINITY;
    for (int64_t k = 0; k < n_k; k += TF_STRIP)
        for (int64_t m = 0; m < n_m; m++, gaps += TF_STRIP) {
            TF_AS_LOOP
            for (int l = 0; l < TF_STRIP; l++) {
                float both = to_m[m] + from_k[k + l];
                double whole = both + gaps[l];
                best[l] = whole < best[l] ? whole : best[l];
            }
        }
    for (int l = 0; l < TF_STRIP; l++) least = best[l] < least ? best[l] : least;
    *length = (float)least;
}

#endif
