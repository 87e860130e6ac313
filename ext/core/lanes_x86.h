/* The operations of lanes.h with AVX2 and with AVX-512. */
#ifndef TEXTFLOCK_LANES_X86_H
#define TEXTFLOCK_LANES_X86_H

#define TF_FOR_AVX2 __attribute__((target("avx2,fma")))
typedef __m256d lanes_avx2;
#define v_all_avx2 _mm256_set1_pd
#define v_load_avx2 _mm256_loadu_pd
#define v_whole_avx2(from) _mm256_cvtepi32_pd(_mm_loadu_si128((const __m128i *)(from)))
#define v_sqrt_avx2 _mm256_sqrt_pd
#define v_abs_avx2(a) _mm256_andnot_pd(_mm256_set1_pd(-0.0), a)
#define v_mantissa_avx2(a) ((__m256d)(((__m256i)(a) & TF_MANTISSA) | TF_ONE))
#define v_exponent_avx2(a) \
    ((__m256d)(_mm256_srli_epi64((__m256i)(a), 52) | TF_TWO_TO_52) - (0x1p52 + 1023))
#define v_add_avx2 _mm256_add_pd
#define v_sub_avx2 _mm256_sub_pd
#define v_mul_avx2 _mm256_mul_pd
#define v_add_exact_product_avx2 _mm256_fmadd_pd
#define v_div_avx2 _mm256_div_pd
#define v_min_avx2 _mm256_min_pd
#define v_max_avx2 _mm256_max_pd
#define v_if_less_avx2(a, b, yes, no) _mm256_blendv_pd(no, yes, _mm256_cmp_pd(a, b, _CMP_LT_OQ))
#define v_store_avx2 _mm256_storeu_pd
#define v_where_less_avx2(a, b) _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ))
#define v_where_equal_avx2(a, b) _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_EQ_OQ))

TF_INLINE TF_FOR_AVX2 double v_least_avx2(__m256d a) {
    __m128d half = _mm_min_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1));
    return _mm_cvtsd_f64(_mm_min_sd(half, _mm_unpackhi_pd(half, half)));
}

TF_INLINE TF_FOR_AVX2 __m256d v_read_avx2(const void *data, int narrow, int64_t at) {
    return narrow ? _mm256_cvtps_pd(_mm_loadu_ps((const float *)data + at))
                  : _mm256_loadu_pd((const double *)data + at);
}

/* Four plain loads: hardware gathers are slower on AMD and on microcode-patched Intel. */
TF_INLINE TF_FOR_AVX2 __m256d v_gather_avx2(const double *data, const int32_t *at) {
    uint64_t low, high;
    memcpy(&low, at, 8);
    memcpy(&high, at + 2, 8);
    return _mm256_set_pd(data[high >> 32], data[(uint32_t)high], data[low >> 32], data[(uint32_t)low]);
}

TF_INLINE TF_FOR_AVX2 void v_transpose_avx2(const __m256d *rows, __m256d *columns) {
    for (int c = 0; c < 2; c++) {
        __m256d top = c ? _mm256_unpackhi_pd(rows[0], rows[1]) : _mm256_unpacklo_pd(rows[0], rows[1]);
        __m256d end = c ? _mm256_unpackhi_pd(rows[2], rows[3]) : _mm256_unpacklo_pd(rows[2], rows[3]);
        columns[c] = _mm256_insertf128_pd(top, _mm256_castpd256_pd128(end), 1);
        columns[c + 2] = _mm256_permute2f128_pd(top, end, 0x31);
    }
}

/* Eight lanes, with the operations that TF_ANY_WIDTH loops use. */
#define TF_FOR_AVX512 __attribute__((target("avx512vl,fma")))
typedef __m512d lanes_avx512;
#define v_all_avx512 _mm512_set1_pd
#define v_load_avx512 _mm512_loadu_pd
#define v_store_avx512 _mm512_storeu_pd
#define v_sqrt_avx512 _mm512_sqrt_pd
#define v_abs_avx512 _mm512_abs_pd
#define v_add_avx512 _mm512_add_pd
#define v_sub_avx512 _mm512_sub_pd
#define v_mul_avx512 _mm512_mul_pd
#define v_add_exact_product_avx512 _mm512_fmadd_pd
#define v_div_avx512 _mm512_div_pd
#define v_min_avx512 _mm512_min_pd
#define v_max_avx512 _mm512_max_pd
#define v_if_less_avx512(a, b, yes, no) _mm512_mask_blend_pd(v_where_less_avx512(a, b), no, yes)
#define v_where_less_avx512(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ)
#define v_where_equal_avx512(a, b) _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ)
#define v_least_avx512 _mm512_reduce_min_pd

#endif
