/* The gap between two dense centres. See lanes.h for how this file is compiled. */
#ifndef TF_NAME
#ifndef TEXTFLOCK_GAP_LOOPS_H
#define TEXTFLOCK_GAP_LOOPS_H

#include "core/lanes.h"

/* A centre is `scale` times a row of the input, plus a shift. Kept apart from its row, the shift
 * loses no digits however far the row is from the origin. A lone point has no shift. */
typedef struct {
    const void *row;
    double scale;
    double *shift;
} tf_centre;

#define TF_LOOPS "vectors/pairwise/gap_loops.h"
#include "core/lanes.h"
#define tf_centre_gap(...) TF_PICK(centre_gap, __VA_ARGS__)
#define tf_point_gaps(...) TF_PICK(point_gaps, __VA_ARGS__)
#define tf_row_product(...) TF_PICK(row_product, __VA_ARGS__)
#define tf_finish_products(...) TF_PICK(finish_products, __VA_ARGS__)
#define tf_place_centre(...) TF_PICK(place_centre, __VA_ARGS__)
#define tf_move_centre(...) TF_PICK(move_centre, __VA_ARGS__)

#endif
#else

TF_PART double TF_NAME(difference)(int narrow, int shifts, tf_centre a, tf_centre b, int64_t f) {
    double rows = tf_value(a.row, narrow, f) * a.scale - tf_value(b.row, narrow, f) * b.scale;
    return shifts == 0 ? rows : shifts == 1 ? rows + a.shift[f] : rows + (a.shift[f] - b.shift[f]);
}

/* With `shifts` below 0, it is the product of the rows as they are stored. */
TF_PART double TF_NAME(term)(int narrow, int shifts, tf_centre a, tf_centre b, int64_t f) {
    if (shifts < 0) return tf_value(a.row, narrow, f) * tf_value(b.row, narrow, f);
    const double gap = TF_NAME(difference)(narrow, shifts, a, b, f);
    return gap * gap;
}

/* Sixteen running sums fill the vectors of any instruction set in the same order. */
TF_PART double TF_NAME(sum_terms)(int narrow, int shifts, tf_centre a, tf_centre b, int64_t d) {
    double sums[16] = {0}, total = 0;
    int64_t f = 0;
    for (; f + 16 <= d; f += 16) {
        TF_AS_LOOP
        for (int l = 0; l < 16; l++) sums[l] += TF_NAME(term)(narrow, shifts, a, b, f + l);
    }
    for (; f < d; f++) total += TF_NAME(term)(narrow, shifts, a, b, f);
    for (int l = 0; l < 4; l++) total += (sums[l] + sums[l + 8]) + (sums[l + 4] + sums[l + 12]);
    return total;
}

TF_LOOP double TF_NAME(row_product)(int narrow, tf_centre a, tf_centre b, int64_t d) {
    return narrow ? TF_NAME(sum_terms)(1, -1, a, b, d) : TF_NAME(sum_terms)(0, -1, a, b, d);
}

/* The squared distance, with the same bits in either order. */
TF_LOOP double TF_NAME(centre_gap)(int narrow, tf_centre a, tf_centre b, int64_t d) {
#define TF_CALL(shifts, a, b) \
    (narrow ? TF_NAME(sum_terms)(1, shifts, a, b, d) : TF_NAME(sum_terms)(0, shifts, a, b, d))
    if (a.shift && b.shift) return TF_CALL(2, a, b);
    if (!a.shift && !b.shift) return TF_CALL(0, a, b);
    return TF_CALL(1, a.shift ? a : b, a.shift ? b : a);
#undef TF_CALL
}

/* The same from one lone point to `count` others, or else their `products`. */
TF_LOOP void TF_NAME(point_gaps)(int narrow, int products, const tf_centre *own, const tf_centre *others,
                                 int64_t count, int64_t d, double *out, int64_t stride) {
#define TF_CALL(shifts) \
    (narrow ? TF_NAME(sum_terms)(1, shifts, *own, others[j], d) : TF_NAME(sum_terms)(0, shifts, *own, others[j], d))
    for (int64_t j = 0; j < count; j++) out[j * stride] = products ? TF_CALL(-1) : TF_CALL(0);
#undef TF_CALL
}

/* Turns the dot products of `own` with `count` others into distances, or into their squares. Where
 * that would lose over two digits, it measures the points as they are stored. */
TF_LOOP void TF_NAME(finish_products)(int narrow, tf_centre own, double square,
                                      const tf_centre *others, const double *squares, int64_t count,
                                      int64_t d, int root, double *row) {
    const double cancels = 0x1p-7;
    for (int64_t j = 0; j < count;) {
        for (; j + 4 <= count; j += 4) {
            lanes both = v_add(v_all(square), v_load(squares + j)), dot = v_load(row + j);
            lanes value = v_sub(both, v_add(dot, dot));
            if (v_any_less(value, v_mul(both, v_all(cancels)))) break;
            v_store(row + j, root ? v_sqrt(value) : value);
        }
        for (int64_t stop = j + 4 < count ? j + 4 : count; j < stop; j++) {
            double both = square + squares[j], value = both - (row[j] + row[j]);
            if (value < both * cancels)
                value = narrow ? TF_NAME(sum_terms)(1, 0, own, others[j], d)
                               : TF_NAME(sum_terms)(0, 0, own, others[j], d);
            row[j] = root ? sqrt(value) : value;
        }
    }
}

/* The centre less an origin, clipped so that its square fits float32. That lengthens no gap. */
TF_LOOP void TF_NAME(place_centre)(int narrow, tf_centre centre, const double *TF_RESTRICT origin,
                                   int64_t d, double *TF_RESTRICT out) {
    if (narrow) for (int64_t f = 0; f < d; f++) out[f] = tf_value(centre.row, 1, f) * centre.scale - origin[f];
    else for (int64_t f = 0; f < d; f++) out[f] = tf_value(centre.row, 0, f) * centre.scale - origin[f];
    for (int64_t f = 0; centre.shift && f < d; f++) out[f] += centre.shift[f];
    for (int64_t f = 0; f < d; f++) out[f] = out[f] > 0x1p50 ? 0x1p50 : out[f] < -0x1p50 ? -0x1p50 : out[f];
}

/* Moves a, which has a shift, this share of the way to b. */
TF_LOOP void TF_NAME(move_centre)(int narrow, tf_centre a, tf_centre b, int64_t d, double share) {
    for (int64_t f = 0; f < d; f++)
        a.shift[f] -= share * TF_NAME(difference)(narrow, b.shift ? 2 : 1, a, b, f);
}

#endif
