/* The loops of the silhouettes. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

/* What a point's silhouette needs to know about a node of a tree. The node holds the points whose
 * place among the leaves is within `reach` of `middle`. */
typedef struct {
    double middle, reach, per_member, per_other_member, weight;
} tf_node;

#define TF_LOOPS "vectors/silhouette/sum_loops.h"
#include "core/lanes.h"
#define tf_add_across(...) TF_PICK(add_across, __VA_ARGS__)
#define tf_add_down(...) TF_PICK(add_down, __VA_ARGS__)
#define tf_add_runs(...) TF_PICK(add_runs, __VA_ARGS__)
#define tf_score_cuts(...) TF_PICK(score_cuts, __VA_ARGS__)
#define tf_squared_offset(...) TF_PICK(squared_offset, __VA_ARGS__)

#else

TF_PART int TF_NAME(across)(const void *const *pointers, int narrow, int sorted, int64_t start,
                            int64_t stop, const int64_t *labels, double *sums, int64_t stride) {
    const void *rows[8];
    lanes least = v_all(0), block[4], columns[2][4];
    int64_t j = start;
    int negative = 0;
    for (int r = 0; r < 8; r++) rows[r] = pointers[r];
    for (; j + 4 <= stop; j += 4) {
        const int64_t first = j;
        while (sorted && j + 8 <= stop && labels[j + 7] == labels[first]) j += 4;
        for (int half = 0; half < 2; half++) {
            for (int r = 0; r < 4; r++) block[r] = v_read(rows[4 * half + r], narrow, first);
            for (int64_t at = first + 4; at <= j; at += 4)
                for (int r = 0; r < 4; r++)
                    block[r] = v_add(block[r], v_read(rows[4 * half + r], narrow, at));
            least = v_min(least, v_min(v_min(block[0], block[1]), v_min(block[2], block[3])));
            v_transpose(block, columns[half]);
        }
        for (int c = 0; c < 4; c++) {
            double *to = sums + labels[j + c] * stride;
            v_store(to, v_add(v_load(to), columns[0][c]));
            v_store(to + 4, v_add(v_load(to + 4), columns[1][c]));
        }
    }
    for (; j < stop; j++)
        for (int r = 0; r < 8; r++) {
            sums[labels[j] * stride + r] += tf_value(rows[r], narrow, j);
            negative |= tf_value(rows[r], narrow, j) < 0;
        }
    return negative || v_any_less(least, v_all(0));
}

/* sums[labels[j]][r] += rows[r][j] for eight rows at once. Returns whether any was negative. */
TF_LOOP int TF_NAME(add_across)(const void *const *rows, int narrow, int64_t start, int64_t stop,
                                const int64_t *labels, double *sums, int64_t stride) {
    return narrow ? TF_NAME(across)(rows, 1, 0, start, stop, labels, sums, stride)
                  : TF_NAME(across)(rows, 0, 0, start, stop, labels, sums, stride);
}

/* The same for doubles, whose labels are sorted. Each run is added up before it is transposed. */
TF_LOOP void TF_NAME(add_runs)(const void *const *rows, int64_t count, const int64_t *labels,
                               double *sums, int64_t stride) {
    TF_NAME(across)(rows, 0, 1, 0, count, labels, sums, stride);
}

/* sums[j] += row[j]. Returns whether any was negative. */
TF_LOOP int TF_NAME(add_down)(const void *row, int narrow, int64_t count, double *sums) {
    lanes least = v_all(0);
    int64_t j = 0;
    int negative = 0;
    for (; j + 4 <= count; j += 4) {
        lanes values = v_read(row, narrow, j);
        least = v_min(least, values);
        v_store(sums + j, v_add(v_load(sums + j), values));
    }
    for (; j < count; j++) {
        sums[j] += tf_value(row, narrow, j);
        negative |= tf_value(row, narrow, j) < 0;
    }
    return negative || v_any_less(least, v_all(0));
}

/* Adds eight points' weighted silhouettes at every cut to totals[k - 1][0..4].
 *
 * sums[leaf][0..8] holds their distances, and has room for the other nodes. A split cannot raise
 * the least mean distance to another cluster, so from the root down that is a running minimum. */
TF_LOOP void TF_NAME(score_cuts)(const int64_t *children, const tf_node *nodes, int64_t n,
                                 const double *places, double *sums, double *totals) {
    lanes own[2], nearest[2], weight[2];
    for (int64_t step = 0; step < n - 1; step++)
        for (int h = 0; h < 8; h += 4)
            v_store(sums + 8 * (n + step) + h, v_add(v_load(sums + 8 * children[2 * step] + h),
                                                     v_load(sums + 8 * children[2 * step + 1] + h)));
    for (int h = 0; h < 2; h++) own[h] = weight[h] = v_all(0), nearest[h] = v_all(DBL_MAX);
    for (int64_t step = n - 2; step >= 0; step--) {
        double *total = totals + 4 * (n - 1 - step);
        for (int h = 0; h < 2; h++) {
            for (int side = 0; side < 2; side++) {
                const int64_t child = children[2 * step + side];
                const tf_node *node = nodes + child;
                lanes sum = v_load(sums + 8 * child + 4 * h), reach = v_all(node->reach);
                lanes away = v_abs(v_sub(v_load(places + 4 * h), v_all(node->middle)));
                lanes mean = v_mul(sum, v_all(node->per_member));
                if (v_any_less(away, reach)) {
                    lanes within = v_mul(sum, v_all(node->per_other_member));
                    own[h] = v_if_less(away, reach, within, own[h]);
                    weight[h] = v_if_less(away, reach, v_all(node->weight), weight[h]);
                    mean = v_if_less(away, reach, v_all(DBL_MAX), mean);
                }
                nearest[h] = v_min(mean, nearest[h]);
            }
            lanes larger = v_max(v_max(own[h], nearest[h]), v_all(DBL_MIN * DBL_EPSILON));
            lanes score = v_div(v_sub(nearest[h], own[h]), larger);
            v_store(total, v_add(v_load(total), v_mul(score, weight[h])));
        }
    }
}

/* |(x - anchor) - shift|^2 */
TF_LOOP double TF_NAME(squared_offset)(const double *x, const double *anchor, const double *shift,
                                       int64_t d) {
    lanes totals[2] = {v_all(0), v_all(0)};
    double parts[4], total = 0;
    int64_t f = 0;
    for (; f + 8 <= d; f += 8)
        for (int h = 0; h < 2; h++) {
            int64_t at = f + 4 * h;
            lanes gap = v_sub(v_sub(v_load(x + at), v_load(anchor + at)), v_load(shift + at));
            totals[h] = v_add(totals[h], v_mul(gap, gap));
        }
    for (; f < d; f++) total += (x[f] - anchor[f] - shift[f]) * (x[f] - anchor[f] - shift[f]);
    v_store(parts, v_add(totals[0], totals[1]));
    return total + ((parts[0] + parts[1]) + (parts[2] + parts[3]));
}

#endif
