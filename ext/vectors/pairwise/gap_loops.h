/* The gap between two dense centres. See lanes.h for how this file is compiled. */
#ifndef TF_NAME
#ifndef TEXTFLOCK_GAP_LOOPS_H
#define TEXTFLOCK_GAP_LOOPS_H

#include "core/stored.h"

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

TF_PART double TF_NAME(difference)(int kind, int shifts, tf_centre a, tf_centre b, int64_t f) {
    double rows = tf_stored(a.row, kind, f) * a.scale - tf_stored(b.row, kind, f) * b.scale;
    return shifts == 0 ? rows : shifts == 1 ? rows + a.shift[f] : rows + (a.shift[f] - b.shift[f]);
}

/* With `shifts` below 0, it is the product of the rows as they are stored. */
TF_PART double TF_NAME(term)(int kind, int shifts, tf_centre a, tf_centre b, int64_t f) {
    if (shifts < 0) return tf_stored(a.row, kind, f) * tf_stored(b.row, kind, f);
    const double gap = TF_NAME(difference)(kind, shifts, a, b, f);
    return gap * gap;
}

/* Sixteen running sums fill the vectors of any instruction set in the same order. */
TF_PART double TF_NAME(sum_terms)(int kind, int shifts, tf_centre a, tf_centre b, int64_t d) {
    double sums[16] = {0}, total = 0;
    int64_t f = 0;
    for (; f + 16 <= d; f += 16) {
        TF_AS_LOOP
        for (int l = 0; l < 16; l++) sums[l] += TF_NAME(term)(kind, shifts, a, b, f + l);
    }
    for (; f < d; f++) total += TF_NAME(term)(kind, shifts, a, b, f);
    for (int l = 0; l < 4; l++) total += (sums[l] + sums[l + 8]) + (sums[l + 4] + sums[l + 12]);
    return total;
}

TF_LOOP double TF_NAME(row_product)(int kind, tf_centre a, tf_centre b, int64_t d) {
#define TF_CALL(kind) TF_NAME(sum_terms)(kind, -1, a, b, d)
    return TF_BY_KIND(kind, TF_CALL);
#undef TF_CALL
}

/* The squared distance, with the same bits in either order. */
TF_LOOP double TF_NAME(centre_gap)(int kind, tf_centre a, tf_centre b, int64_t d) {
#define TF_CALL(kind)                                               \
    (a.shift && b.shift     ? TF_NAME(sum_terms)(kind, 2, a, b, d)  \
     : !a.shift && !b.shift ? TF_NAME(sum_terms)(kind, 0, a, b, d)  \
                            : TF_NAME(sum_terms)(kind, 1, a.shift ? a : b, a.shift ? b : a, d))
    return TF_BY_KIND(kind, TF_CALL);
#undef TF_CALL
}

/* The same from one lone point to `count` others, or else their `products`. */
TF_LOOP void TF_NAME(point_gaps)(int kind, int products, const tf_centre *own, const tf_centre *others,
                                 int64_t count, int64_t d, double *out, int64_t stride) {
#define TF_CALL(kind) \
    (products ? TF_NAME(sum_terms)(kind, -1, *own, others[j], d) : TF_NAME(sum_terms)(kind, 0, *own, others[j], d))
    for (int64_t j = 0; j < count; j++) out[j * stride] = TF_BY_KIND(kind, TF_CALL);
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

TF_PART void TF_NAME(place_row)(int kind, tf_centre centre, const double *TF_RESTRICT origin,
                                int64_t d, double *TF_RESTRICT out) {
    for (int64_t f = 0; f < d; f++) out[f] = tf_stored(centre.row, kind, f) * centre.scale - origin[f];
}

/* The centre less an origin, clipped so that its square fits float32. That lengthens no gap. */
TF_LOOP void TF_NAME(place_centre)(int kind, tf_centre centre, const double *TF_RESTRICT origin,
                                   int64_t d, double *TF_RESTRICT out) {
#define TF_CALL(kind) TF_NAME(place_row)(kind, centre, origin, d, out)
    TF_BY_KIND(kind, TF_CALL);
#undef TF_CALL
    for (int64_t f = 0; centre.shift && f < d; f++) out[f] += centre.shift[f];
    for (int64_t f = 0; f < d; f++) out[f] = out[f] > 0x1p50 ? 0x1p50 : out[f] < -0x1p50 ? -0x1p50 : out[f];
}

TF_PART void TF_NAME(move_shift)(int kind, int shifts, tf_centre a, tf_centre b, int64_t d, double share,
                                 double *out) {
    for (int64_t f = 0; f < d; f++)
        out[f] = (shifts ? a.shift[f] : 0) - share * TF_NAME(difference)(kind, shifts, a, b, f);
}

/* Moves a this share of the way to b. Its shift goes to `out`, which may be where it was.
 * If b has a shift, so must a. */
TF_LOOP void TF_NAME(move_centre)(int kind, tf_centre a, tf_centre b, int64_t d, double share, double *out) {
#define TF_CALL(kind)                                               \
    (b.shift   ? TF_NAME(move_shift)(kind, 2, a, b, d, share, out)  \
     : a.shift ? TF_NAME(move_shift)(kind, 1, a, b, d, share, out)  \
               : TF_NAME(move_shift)(kind, 0, a, b, d, share, out))
    TF_BY_KIND(kind, TF_CALL);
#undef TF_CALL
}

#endif
