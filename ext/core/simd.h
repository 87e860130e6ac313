/* The one choice of instruction set, made at run time. lanes.h says how to write a loop for it. */
#ifndef TEXTFLOCK_SIMD_H
#define TEXTFLOCK_SIMD_H

#include <stdlib.h>
#include <string.h>

#if defined(__GNUC__)
#define TF_INLINE static inline __attribute__((always_inline))
#define TF_RESTRICT __restrict__
#define TF_PREFETCH(address) __builtin_prefetch(address)
#define TF_AS_LOOP _Pragma("GCC unroll 1") /* a short loop vectorises best if left rolled up */
#else
#define TF_INLINE static __forceinline
#define TF_RESTRICT __restrict
#define TF_PREFETCH(address) ((void)0)
#define TF_AS_LOOP
#endif

typedef enum { TF_BASELINE, TF_AVX2, TF_AVX512, TF_NEON = 1 } tf_simd; /* within a family */

/* Each family of processors says which set is its best, and how to call a loop on a given set. */
#if defined(__GNUC__) && defined(__x86_64__)
#include <immintrin.h>
#define TF_X86 1
#define TF_ARM 0
#define TF_SIMD_NAMES "baseline", "avx2", "avx512"
#define TF_BEST (!__builtin_cpu_supports("fma") ? TF_BASELINE     \
                 : __builtin_cpu_supports("avx512vl") ? TF_AVX512 \
                 : __builtin_cpu_supports("avx2") ? TF_AVX2 : TF_BASELINE)
#define TF_HAS_BYTE_PRODUCTS(simd) ((simd) == TF_AVX512 && __builtin_cpu_supports("avx512vnni"))
#define TF_PICK(name, simd, ...) \
    ((simd) == TF_AVX512 ? name##_avx512 : (simd) == TF_AVX2 ? name##_avx2 : name##_baseline)(__VA_ARGS__)
#elif defined(__GNUC__) && defined(__aarch64__)
#include <arm_neon.h>
#define TF_X86 0
#define TF_ARM 1
#define TF_SIMD_NAMES "baseline", "neon"
#define TF_BEST TF_NEON /* which every such processor has */
#if defined(__ARM_FEATURE_DOTPROD)
#define TF_HAS_BYTE_PRODUCTS(simd) 1
#elif defined(__linux__)
#include <sys/auxv.h>
#define TF_HAS_BYTE_PRODUCTS(simd) (getauxval(AT_HWCAP) >> 20 & 1) /* HWCAP_ASIMDDP */
#else
#define TF_HAS_BYTE_PRODUCTS(simd) 0
#endif
#define TF_PICK(name, simd, ...) ((simd) == TF_NEON ? name##_neon : name##_baseline)(__VA_ARGS__)
#else
#define TF_X86 0
#define TF_ARM 0
#define TF_SIMD_NAMES "baseline"
#define TF_BEST TF_BASELINE
#define TF_PICK(name, simd, ...) name##_baseline(__VA_ARGS__)
#endif

static inline const char *tf_simd_name(tf_simd simd) {
    static const char *const names[] = {TF_SIMD_NAMES};
    return names[simd];
}

#ifdef __MINGW32__ /* whose C runtime is not Python's, and keeps a stale copy of the environment */
__declspec(dllimport) unsigned long __stdcall GetEnvironmentVariableA(const char *, char *, unsigned long);
#endif

/* The best set, or a lower one that TEXTFLOCK_SIMD names. The GIL guards the environment. */
static inline tf_simd tf_chosen_simd(void) {
#ifdef __MINGW32__
    char value[16] = "", *named = value;
    if (GetEnvironmentVariableA("TEXTFLOCK_SIMD", value, sizeof value) >= sizeof value) named = NULL;
#else
    const char *named = getenv("TEXTFLOCK_SIMD");
#endif
    for (tf_simd simd = TF_BASELINE; named && simd < TF_BEST; simd++)
        if (strcmp(named, tf_simd_name(simd)) == 0) return simd;
    return TF_BEST;
}

#endif
