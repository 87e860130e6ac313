/* The operations of lanes.h on 64-bit Arm, where four lanes are two registers. */
#ifndef TEXTFLOCK_LANES_NEON_H
#define TEXTFLOCK_LANES_NEON_H

typedef struct { float64x2_t at[2]; } lanes_neon;

#define TF_HALFWISE(name, parameters, value)             \
    TF_INLINE lanes_neon name##_neon parameters {        \
        lanes_neon out;                                  \
        for (int h = 0; h < 2; h++) out.at[h] = (value); \
        return out;                                      \
    }
#define TF_OF_TWO(name, value) TF_HALFWISE(name, (lanes_neon a, lanes_neon b), value)
#define TF_AS_BITS vreinterpretq_u64_f64

TF_HALFWISE(v_all, (double value), vdupq_n_f64(value))
TF_HALFWISE(v_load, (const double *from), vld1q_f64(from + 2 * h))
TF_HALFWISE(v_read, (const void *data, int narrow, int64_t at),
            narrow ? vcvt_f64_f32(vld1_f32((const float *)data + at + 2 * h))
                   : vld1q_f64((const double *)data + at + 2 * h))
TF_HALFWISE(v_gather, (const double *data, const int32_t *at),
            vcombine_f64(vld1_f64(data + at[2 * h]), vld1_f64(data + at[2 * h + 1])))
TF_HALFWISE(v_whole, (const int32_t *from), vcvtq_f64_s64(vmovl_s32(vld1_s32(from + 2 * h))))
TF_HALFWISE(v_sqrt, (lanes_neon a), vsqrtq_f64(a.at[h]))
TF_HALFWISE(v_abs, (lanes_neon a), vabsq_f64(a.at[h]))
TF_HALFWISE(v_mantissa, (lanes_neon a), vbslq_f64(vdupq_n_u64(TF_MANTISSA), a.at[h], vdupq_n_f64(1)))
TF_HALFWISE(v_exponent, (lanes_neon a),
            vsubq_f64(vcvtq_f64_u64(vshrq_n_u64(TF_AS_BITS(a.at[h]), 52)), vdupq_n_f64(1023)))
TF_OF_TWO(v_add, vaddq_f64(a.at[h], b.at[h]))
TF_OF_TWO(v_sub, vsubq_f64(a.at[h], b.at[h]))
TF_OF_TWO(v_mul, vmulq_f64(a.at[h], b.at[h]))
TF_OF_TWO(v_div, vdivq_f64(a.at[h], b.at[h]))
TF_HALFWISE(v_add_exact_product, (lanes_neon a, lanes_neon b, lanes_neon c),
            vfmaq_f64(c.at[h], a.at[h], b.at[h]))
TF_HALFWISE(v_if_less, (lanes_neon a, lanes_neon b, lanes_neon yes, lanes_neon no),
            vbslq_f64(vcltq_f64(a.at[h], b.at[h]), yes.at[h], no.at[h]))

/* Not the processor's own minimum and maximum, which treat NaN and -0 in another way. */
TF_INLINE lanes_neon v_min_neon(lanes_neon a, lanes_neon b) { return v_if_less_neon(a, b, a, b); }
TF_INLINE lanes_neon v_max_neon(lanes_neon a, lanes_neon b) { return v_if_less_neon(b, a, a, b); }

TF_INLINE void v_store_neon(double *to, lanes_neon a) {
    for (int h = 0; h < 2; h++) vst1q_f64(to + 2 * h, a.at[h]);
}

/* Bit l is set if lane l of `mask` is all ones. */
TF_INLINE int tf_mask_bits(uint32x4_t mask) {
    static const uint32_t bits[4] = {1, 2, 4, 8};
    return (int)vaddvq_u32(vandq_u32(mask, vld1q_u32(bits)));
}

#define TF_WHERE(test, a, b) \
    tf_mask_bits(vcombine_u32(vmovn_u64(test(a.at[0], b.at[0])), vmovn_u64(test(a.at[1], b.at[1]))))
TF_INLINE int v_where_less_neon(lanes_neon a, lanes_neon b) { return TF_WHERE(vcltq_f64, a, b); }
TF_INLINE int v_where_equal_neon(lanes_neon a, lanes_neon b) { return TF_WHERE(vceqq_f64, a, b); }

TF_INLINE double v_least_neon(lanes_neon a) {
    lanes_baseline apart;
    v_store_neon(apart.at, a);
    return v_least_baseline(apart);
}

TF_INLINE void v_transpose_neon(const lanes_neon *rows, lanes_neon *columns) {
    for (int c = 0; c < 2; c++)
        for (int h = 0; h < 2; h++) {
            columns[2 * c].at[h] = vzip1q_f64(rows[2 * h].at[c], rows[2 * h + 1].at[c]);
            columns[2 * c + 1].at[h] = vzip2q_f64(rows[2 * h].at[c], rows[2 * h + 1].at[c]);
        }
}

#endif
