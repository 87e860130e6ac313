/* The loops around a matrix product of points. See lanes.h for how this file is compiled. */
#ifndef TF_NAME

#include "core/lanes.h"

/* Below this share of |x|^2 + |y|^2, taking 2 x.y away has lost over two digits. */
#define TF_CANCELS 0x1p-7

/* Point i is the d values at data + i * stride, times scales[i]. */
typedef struct {
    const char *data;
    const double *scales;
    int64_t stride, d;
    int narrow;
} tf_scaled_points;

#define TF_LOOPS "vectors/pairwise/point_product_loops.h"
#include "core/lanes.h"
#define tf_centre_point(...) TF_PICK(centre_point, __VA_ARGS__)
#define tf_finish_products(...) TF_PICK(finish_products, __VA_ARGS__)

#else

/* |x * x_scale - y * y_scale|^2. The difference itself goes to `out`, if there is one. */
TF_PART double TF_NAME(scaled_gap)(const void *x, int x_narrow, double x_scale, const void *y,
                                   int y_narrow, double y_scale, int64_t d, double *out) {
    lanes totals[4] = {v_all(0), v_all(0), v_all(0), v_all(0)};
    double parts[4], total = 0;
    int64_t f = 0;
    for (; f + 16 <= d; f += 16)
        for (int h = 0; h < 4; h++) {
            lanes gap = v_sub(v_mul(v_read(x, x_narrow, f + 4 * h), v_all(x_scale)),
                              v_mul(v_read(y, y_narrow, f + 4 * h), v_all(y_scale)));
            if (out) v_store(out + f + 4 * h, gap);
            totals[h] = v_add(totals[h], v_mul(gap, gap));
        }
    for (; f < d; f++) {
        double gap = tf_value(x, x_narrow, f) * x_scale - tf_value(y, y_narrow, f) * y_scale;
        if (out) out[f] = gap;
        total += gap * gap;
    }
    v_store(parts, v_add(v_add(totals[0], totals[1]), v_add(totals[2], totals[3])));
    return total + ((parts[0] + parts[1]) + (parts[2] + parts[3]));
}

/* Sets `out` to point i less `origin`, and returns its squared length. */
TF_LOOP double TF_NAME(centre_point)(const tf_scaled_points *points, int64_t i,
                                     const double *origin, double *out) {
    const void *x = points->data + i * points->stride;
    const double scale = points->scales[i];
    return points->narrow ? TF_NAME(scaled_gap)(x, 1, scale, origin, 0, 1, points->d, out)
                          : TF_NAME(scaled_gap)(x, 0, scale, origin, 0, 1, points->d, out);
}

/* From the points as they are stored, since moving the origin has rounded the copies. */
TF_LOOP double TF_NAME(direct_square)(const tf_scaled_points *points, int64_t i, int64_t j) {
    const void *x = points->data + i * points->stride, *y = points->data + j * points->stride;
    const double *scales = points->scales;
    return points->narrow ? TF_NAME(scaled_gap)(x, 1, scales[i], y, 1, scales[j], points->d, NULL)
                          : TF_NAME(scaled_gap)(x, 0, scales[i], y, 0, scales[j], points->d, NULL);
}

/* Turns the dot products of point i with `count` others into distances, or into their squares. */
TF_LOOP void TF_NAME(finish_products)(const tf_scaled_points *points, int64_t i, double square,
                                      const int64_t *others, const double *squares, int64_t count,
                                      int root, double *row) {
    for (int64_t j = 0; j < count;) {
        for (; j + 4 <= count; j += 4) {
            lanes both = v_add(v_all(square), v_load(squares + j)), dot = v_load(row + j);
            lanes value = v_sub(both, v_add(dot, dot));
            if (v_any_less(value, v_mul(both, v_all(TF_CANCELS)))) break;
            v_store(row + j, root ? v_sqrt(value) : value);
        }
        for (int64_t stop = j + 4 < count ? j + 4 : count; j < stop; j++) {
            double both = square + squares[j], value = both - (row[j] + row[j]);
            if (value < both * TF_CANCELS) value = TF_NAME(direct_square)(points, i, others[j]);
            row[j] = root ? sqrt(value) : value;
        }
    }
}

#endif
