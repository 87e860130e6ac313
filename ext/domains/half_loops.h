/* The hot loops of halves.pyx. See lanes.h for how this file is compiled.
 *
 * A segment's step waits for the one before it, so the lanes are splits that go side by side. A
 * table has a row for each word, and `second` one for each segment, both `width` wide. */
#ifndef TF_NAME

#include "core/lanes.h"

enum { TF_FEW_SPLITS = 8, TF_MANY_SPLITS = 24, TF_AXES = 16 };

#define TF_PRIOR_USES 0.3 /* of each word, shared between the halves as all words are */
#define TF_SIZE_WEIGHT 0.4 /* of the halves' own odds; in full, the larger would take all */
#define TF_CAUTION 0.2 /* a split was fitted to this very evidence, so its gain trusts only part of it */

typedef struct {
    int64_t n;
    const int64_t *starts;
    const int32_t *words;
    const double *holders; /* how many segments have each word */
} tf_bags;

/* What the second half of each split holds. */
typedef struct {
    double *uses;
    double words[TF_MANY_SPLITS], segments[TF_MANY_SPLITS];
} tf_tally;

/* These two are good to eight digits. Unlike the C library's, they vectorise. */
TF_INLINE double tf_rough_log(double x) {
    const uint64_t exponent = (tf_bits(x) + TF_ONE - 0x3FE6A09E667F3BCDULL) >> 52; /* of x times root 2 */
    const double near_one = tf_double(tf_bits(x) + TF_ONE - (exponent << 52));
    const double z = (near_one - 1) / (near_one + 1), s = z * z;
    return (tf_double(exponent | TF_TWO_TO_52) - (0x1p52 + 1023)) * 0.6931471805599453 +
           z * ((2 + s * (2.0 / 3)) + s * s * ((2.0 / 5 + s * (2.0 / 7)) + s * s * (2.0 / 9)));
}

TF_INLINE double tf_rough_exp(double x) {
    x = x < -600 ? -600 : x > 600 ? 600 : x;
    const double shifted = x * 1.4426950408889634 + 0x1.8p52; /* whose last bits count the doublings */
    const double r = x - (shifted - 0x1.8p52) * 0.6931471805599453, s = r * r;
    const double high = (1.0 / 24 + r * (1.0 / 120)) + s * (1.0 / 720 + r * (1.0 / 5040));
    const double near_one = ((1 + r) + s * (0.5 + r * (1.0 / 6))) + s * s * high;
    return tf_double(tf_bits(near_one) + (tf_bits(shifted) << 52));
}

#define TF_ANY_WIDTH
#define TF_LOOPS "domains/half_loops.h"
#include "core/lanes.h"
#define tf_count_halves(...) TF_PICK(count_halves, __VA_ARGS__)
#define tf_sweep(...) TF_PICK(sweep, __VA_ARGS__)
#define tf_add_losses(...) TF_PICK(add_losses, __VA_ARGS__)
#define tf_spread(...) TF_PICK(spread, __VA_ARGS__)
#define tf_orthonormalise(...) TF_PICK(orthonormalise, __VA_ARGS__)

#else

#define TF_EACH_VECTOR(v) for (int v = 0; v < width / TF_WIDTH; v++)
#define TF_EACH_LANE(k) TF_AS_LOOP for (int k = 0; k < width; k++)
#define TF_AT_WIDTH(part, ...) \
    (width == TF_FEW_SPLITS ? TF_NAME(part)(TF_FEW_SPLITS, __VA_ARGS__) : TF_NAME(part)(TF_MANY_SPLITS, __VA_ARGS__))

TF_PART void TF_NAME(add_to_words)(int width, tf_bags bags, int64_t s, const double *amounts, double *table) {
    lanes held[TF_MANY_SPLITS / 4];
    TF_EACH_VECTOR(v) held[v] = v_load(amounts + v * TF_WIDTH);
    for (int64_t e = bags.starts[s], stop = bags.starts[s + 1]; e < stop; e++) {
        double *row = table + (int64_t)bags.words[e] * width;
        TF_EACH_VECTOR(v) v_store(row + v * TF_WIDTH, v_add(v_load(row + v * TF_WIDTH), held[v]));
    }
}

TF_PART void TF_NAME(move)(int width, tf_bags bags, tf_tally *TF_RESTRICT tally, int64_t s, const double *amounts) {
    const double length = (double)(bags.starts[s + 1] - bags.starts[s]);
    TF_NAME(add_to_words)(width, bags, s, amounts, tally->uses);
    TF_EACH_LANE(k) tally->words[k] += amounts[k] * length, tally->segments[k] += amounts[k];
}

/* A segment's log odds of the second half. Its words are far from independent, so n of them count
 * as the root of n. */
TF_PART void TF_NAME(evidence)(int width, tf_bags bags, const tf_tally *tally, int64_t s, const double *own,
                               double *TF_RESTRICT out) {
    const int64_t stop = bags.starts[s + 1], length = stop - bags.starts[s];
    TF_EACH_LANE(k) out[k] = 0;
    if (!length) return;
    const double a_word = 1 / (double)bags.starts[bags.n], weight = 1 / sqrt((double)length);
    double odds[TF_MANY_SPLITS];
    lanes prior[TF_MANY_SPLITS / 4], against[TF_MANY_SPLITS / 4], above[TF_MANY_SPLITS / 4], below[TF_MANY_SPLITS / 4];
    TF_EACH_VECTOR(v) {
        const lanes share = v_min(v_max(v_mul(v_load(tally->words + v * TF_WIDTH), v_all(a_word)), v_all(0.02)), v_all(0.98));
        prior[v] = v_sub(v_mul(v_all(TF_PRIOR_USES), share), v_load(own + v * TF_WIDTH));
        against[v] = v_div(v_sub(v_all(1), share), share);
    }
    for (int64_t e = bags.starts[s]; e < stop;) {
        TF_EACH_VECTOR(v) above[v] = below[v] = v_all(1);
        for (const int64_t end = e + 24 < stop ? e + 24 : stop; e < end; e++) { /* more could overflow */
            const double *row = tally->uses + (int64_t)bags.words[e] * width;
            const lanes others = v_all(bags.holders[bags.words[e]] + (TF_PRIOR_USES - 1));
            TF_EACH_VECTOR(v) {
                const lanes uses = v_add(v_load(row + v * TF_WIDTH), prior[v]);
                above[v] = v_mul(above[v], v_mul(uses, against[v]));
                below[v] = v_mul(below[v], v_sub(others, uses));
            }
        }
        TF_EACH_VECTOR(v) v_store(odds + v * TF_WIDTH, v_div(above[v], below[v]));
        TF_EACH_LANE(k) out[k] += weight * tf_rough_log(odds[k]);
    }
}

TF_PART void TF_NAME(count_all)(int width, tf_bags bags, tf_tally *tally, const double *second) {
    for (int64_t s = 0; s < bags.n; s++) TF_NAME(move)(width, bags, tally, s, second + s * width);
}

TF_PART void TF_NAME(sweep_all)(int width, tf_bags bags, tf_tally *tally, double *TF_RESTRICT second, double temperature) {
    double by_size[TF_MANY_SPLITS], moves[TF_MANY_SPLITS];
    TF_EACH_LANE(k) {
        const double share = tally->segments[k] / (double)bags.n;
        by_size[k] = TF_SIZE_WEIGHT * tf_rough_log((share + 0.01) / (1.01 - share));
    }
    for (int64_t s = 0; s < bags.n; s++, second += width) {
        TF_NAME(evidence)(width, bags, tally, s, second, moves);
        TF_EACH_LANE(k) {
            const double share = 1 / (1 + tf_rough_exp(-temperature * moves[k] - by_size[k]));
            moves[k] = share - second[k], second[k] = share;
        }
        TF_NAME(move)(width, bags, tally, s, moves);
    }
}

TF_PART void TF_NAME(judge_all)(int width, tf_bags bags, const tf_tally *tally, const double *second,
                                double *TF_RESTRICT sums) {
    double odds[TF_MANY_SPLITS];
    for (int64_t s = 0; s < bags.n; s++, second += width) {
        if (bags.starts[s] == bags.starts[s + 1]) continue;
        TF_NAME(evidence)(width, bags, tally, s, second, odds);
        TF_EACH_LANE(k) {
            const double loss = tf_rough_log(1 + tf_rough_exp(TF_CAUTION * (1 - 2 * second[k]) * odds[k]));
            sums[k] += (1 - second[k]) * loss, sums[width + k] += second[k] * loss;
            sums[2 * width + k] += 1 - second[k], sums[3 * width + k] += second[k];
        }
    }
}

/* Fills a tally that starts as zeros. */
TF_LOOP void TF_NAME(count_halves)(int width, tf_bags bags, tf_tally *tally, const double *second) {
    TF_AT_WIDTH(count_all, bags, tally, second);
}

/* A sweep of EM, in which a segment sees the moves of those before it. */
TF_LOOP void TF_NAME(sweep)(int width, tf_bags bags, tf_tally *tally, double *second, double temperature) {
    TF_AT_WIDTH(sweep_all, bags, tally, second, temperature);
}

/* For shares of 0 and 1. The four rows of `sums` are each half's losses, and its segments with words. */
TF_LOOP void TF_NAME(add_losses)(int width, tf_bags bags, const tf_tally *tally, const double *second, double *sums) {
    TF_AT_WIDTH(judge_all, bags, tally, second, sums);
}

/* Sets `out` to A A' times `basis`, where an entry of A is its segment's factor times the root of
 * its word's weight. The table starts as zeros. */
TF_LOOP void TF_NAME(spread)(tf_bags bags, const double *factors, const double *weights, const double *basis,
                             double *table, double *out) {
    const int width = TF_AXES;
    double amounts[TF_AXES];
    for (int64_t s = 0; s < bags.n; s++) {
        TF_EACH_LANE(k) amounts[k] = factors[s] * basis[s * width + k];
        TF_NAME(add_to_words)(width, bags, s, amounts, table);
    }
    for (int64_t s = 0; s < bags.n; s++) {
        lanes sums[TF_AXES / 4];
        TF_EACH_VECTOR(v) sums[v] = v_all(0);
        for (int64_t e = bags.starts[s]; e < bags.starts[s + 1]; e++) {
            const int64_t word = bags.words[e];
            TF_EACH_VECTOR(v) sums[v] = v_add(sums[v], v_mul(v_all(weights[word]), v_load(table + word * width + v * TF_WIDTH)));
        }
        TF_EACH_VECTOR(v) v_store(out + s * width + v * TF_WIDTH, v_mul(v_all(factors[s]), sums[v]));
    }
}

/* Gram and Schmidt's, of n rows. A column that follows from those before it becomes zeros. */
TF_LOOP void TF_NAME(orthonormalise)(double *basis, int64_t n) {
    const int width = TF_AXES;
    double products[TF_AXES], shares[TF_AXES], lengths[TF_AXES], faintest = 0;
    lanes held[TF_AXES / 4];
    for (int c = 0; c < width; c++) {
        TF_EACH_VECTOR(v) held[v] = v_all(0);
        for (const double *row = basis; row < basis + n * width; row += width)
            TF_EACH_VECTOR(v) held[v] = v_add(held[v], v_mul(v_all(row[c]), v_load(row + v * TF_WIDTH)));
        TF_EACH_VECTOR(v) v_store(products + v * TF_WIDTH, held[v]);
        if (c == 0) faintest = 1e-24 * products[0];
        lengths[c] = products[c] > faintest ? sqrt(products[c]) : INFINITY;
        TF_EACH_LANE(k) shares[k] = k > c ? products[k] / (lengths[c] * lengths[c]) : 0;
        TF_EACH_VECTOR(v) held[v] = v_load(shares + v * TF_WIDTH);
        for (double *row = basis; row < basis + n * width; row += width) {
            const lanes own = v_all(row[c]);
            TF_EACH_VECTOR(v) v_store(row + v * TF_WIDTH, v_sub(v_load(row + v * TF_WIDTH), v_mul(own, held[v])));
        }
    }
    for (double *row = basis; row < basis + n * width; row += width) TF_EACH_LANE(k) row[k] /= lengths[k];
}

#undef TF_EACH_VECTOR
#undef TF_EACH_LANE
#undef TF_AT_WIDTH
#endif
