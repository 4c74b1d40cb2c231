/* The vector types, and what all of them can do: load, store, splat, select, min and max. */
#ifndef KS_CPU_REF_SIMD_VECTOR_H
#define KS_CPU_REF_SIMD_VECTOR_H

#include <stdint.h>
#include <string.h>

/* X86(mul_ps) names that intrinsic at this width. It is undefined for other processors, and in the
 * portable build. */
#if defined(KS_SIMD_AVX512)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define X86(name) _mm512_##name
typedef __m512i x86_integers;
#elif defined(KS_SIMD_AVX2)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define X86(name) _mm256_##name
typedef __m256i x86_integers;
#elif defined(KS_SIMD_SSE42)
#include <nmmintrin.h>
#define VECTOR_BYTES 16
#define X86(name) _mm_##name
typedef __m128i x86_integers;
#elif defined(KS_SIMD_NEON)
#include <arm_neon.h>
#define VECTOR_BYTES 16
#else
#define VECTOR_BYTES 16
#endif

/* Lanes in a vector of 8-, 16-, 32- and 64-bit elements. */
#define LANES8 VECTOR_BYTES
#define LANES16 (VECTOR_BYTES / 2)
#define LANES32 (VECTOR_BYTES / 4)
#define LANES64 (VECTOR_BYTES / 8)

/* GCC 11, which Ubuntu 22.04 has, takes a shuffle's indices as a vector. */
#if !defined(__clang__) && __GNUC__ < 12
#define __builtin_shufflevector(a, b, ...) \
    __builtin_shuffle(                     \
        a, b, (__typeof__(((a) < (b))[0]) __attribute__((vector_size(sizeof(a))))){__VA_ARGS__})
#endif

/* For steps of an inner loop, and for bodies that are specialised by constant arguments. */
#define KS_INLINE static inline __attribute__((always_inline))

#ifdef KS_SIMD_AVX2
KS_INLINE __m256i words_within(int bytes)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(bytes),
                              _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}
#endif

/* Copies less than a vector without a call, which would cost the loop around it its registers. */
KS_INLINE void copy_elements(char *target, const char *source, int count, int size)
{
#pragma GCC unroll 6
    for (int piece = VECTOR_BYTES / 2; piece >= size; piece /= 2) {
        const int done = count * size & -2 * piece;
        if (count * size & piece)
            memcpy(target + done, source + done, piece);
    }
}

/* The first `count` elements of a vector, which are not all and may be none; the rest load as 0. */
KS_INLINE void load_vector_part(void *vector, const void *source, int count, int size)
{
#ifdef KS_SIMD_AVX512
    const __m512i bytes = _mm512_maskz_loadu_epi8(_bzhi_u64(~0ull, count * size), source);
    memcpy(vector, &bytes, VECTOR_BYTES);
#else
#ifdef KS_SIMD_AVX2
    if (size >= 4) {
        _mm256_storeu_si256(vector, _mm256_maskload_epi32(source, words_within(count * size)));
        return;
    }
#endif
    memset(vector, 0, VECTOR_BYTES);
    copy_elements(vector, source, count, size);
#endif
}

KS_INLINE void store_vector_part(void *target, const void *vector, int count, int size)
{
#ifdef KS_SIMD_AVX512
    _mm512_mask_storeu_epi8(target, _bzhi_u64(~0ull, count * size), _mm512_loadu_si512(vector));
#else
    copy_elements(target, vector, count, size);
#endif
}

/* `mask` is the type of a comparison's result. Loads and stores need no alignment. The _part
 * forms touch only the first `count` elements in memory: all of them if `count` is larger. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_VECTOR(vector, element, mask)                                                   \
    typedef element vector __attribute__((vector_size(VECTOR_BYTES)));                         \
    typedef element vector##_unaligned __attribute__((vector_size(VECTOR_BYTES), aligned(1))); \
    KS_INLINE vector vector##_load(const element *source)                                      \
    {                                                                                          \
        return *(const vector##_unaligned *)source;                                            \
    }                                                                                          \
    KS_INLINE void vector##_store(element *target, vector value)                               \
    {                                                                                          \
        *(vector##_unaligned *)target = value;                                                 \
    }                                                                                          \
    KS_INLINE vector vector##_load_part(const element *source, int count)                      \
    {                                                                                          \
        if (count >= (int)(VECTOR_BYTES / sizeof(element)))                                    \
            return vector##_load(source);                                                      \
        vector value;                                                                          \
        load_vector_part(&value, source, count, sizeof(element));                              \
        return value;                                                                          \
    }                                                                                          \
    KS_INLINE void vector##_store_part(element *target, vector value, int count)               \
    {                                                                                          \
        if (count >= (int)(VECTOR_BYTES / sizeof(element)))                                    \
            vector##_store(target, value);                                                     \
        else                                                                                   \
            store_vector_part(target, &(vector[]){value}, count, sizeof(element));             \
    }                                                                                          \
    KS_INLINE vector vector##_splat(element value)                                             \
    {                                                                                          \
        return value - (vector){0};                                                            \
    }                                                                                          \
    /* 0, 1, 2 ... */                                                                          \
    KS_INLINE vector vector##_iota(void)                                                       \
    {                                                                                          \
        return (vector){EACH_LANE_##mask(LANE_INDEX)};                                         \
    }                                                                                          \
    KS_INLINE vector vector##_select(mask condition, vector chosen, vector otherwise)          \
    {                                                                                          \
        return (vector)(((mask)chosen & condition) | ((mask)otherwise & ~condition));          \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* EACH_LANE_vi32(f) is f(0), f(1) ... for every lane: the index list of a shuffle. */
#define LANE_INDEX(i) (i)
#define LANES_2(f, i) f((i)), f((i) + 1)
#define LANES_4(f, i) LANES_2(f, i), LANES_2(f, (i) + 2)
#define LANES_8(f, i) LANES_4(f, i), LANES_4(f, (i) + 4)
#define LANES_16(f, i) LANES_8(f, i), LANES_8(f, (i) + 8)
#define LANES_32(f, i) LANES_16(f, i), LANES_16(f, (i) + 16)
#define LANES_64(f, i) LANES_32(f, i), LANES_32(f, (i) + 32)
#if VECTOR_BYTES == 64
#define EACH_LANE_vi8(f) LANES_64(f, 0)
#define EACH_LANE_vi16(f) LANES_32(f, 0)
#define EACH_LANE_vi32(f) LANES_16(f, 0)
#define EACH_LANE_vi64(f) LANES_8(f, 0)
#elif VECTOR_BYTES == 32
#define EACH_LANE_vi8(f) LANES_32(f, 0)
#define EACH_LANE_vi16(f) LANES_16(f, 0)
#define EACH_LANE_vi32(f) LANES_8(f, 0)
#define EACH_LANE_vi64(f) LANES_4(f, 0)
#else
#define EACH_LANE_vi8(f) LANES_16(f, 0)
#define EACH_LANE_vi16(f) LANES_8(f, 0)
#define EACH_LANE_vi32(f) LANES_4(f, 0)
#define EACH_LANE_vi64(f) LANES_2(f, 0)
#endif

DEFINE_VECTOR(vi8, int8_t, vi8)
DEFINE_VECTOR(vu8, uint8_t, vi8)
DEFINE_VECTOR(vi16, int16_t, vi16)
DEFINE_VECTOR(vu16, uint16_t, vi16)
DEFINE_VECTOR(vi32, int32_t, vi32)
DEFINE_VECTOR(vu32, uint32_t, vi32)
DEFINE_VECTOR(vf32, float, vi32)
DEFINE_VECTOR(vi64, int64_t, vi64)
DEFINE_VECTOR(vu64, uint64_t, vi64)
DEFINE_VECTOR(vf64, double, vi64)

#define DEFINE_EXTREME(vector, name, result)             \
    KS_INLINE vector vector##_##name(vector a, vector b) \
    {                                                    \
        return (vector)(result);                         \
    }

/* With floats, a NaN in either argument gives `b`, which NEON's own instructions do not. */
#ifdef X86
#define INTEGER_EXTREME(vector, name, compare, x86, arm) \
    DEFINE_EXTREME(vector, name, X86(name##_##x86)((x86_integers)a, (x86_integers)b))
#define FLOAT_EXTREME(vector, name, compare, x86) \
    DEFINE_EXTREME(vector, name, X86(name##_##x86)(a, b))
#else
#define FLOAT_EXTREME(vector, name, compare, x86) \
    DEFINE_EXTREME(vector, name, vector##_select(a compare b, a, b))
#ifdef KS_SIMD_NEON
#define INTEGER_EXTREME(vector, name, compare, x86, arm) \
    DEFINE_EXTREME(vector, name, v##name##q_##arm(a, b))
#else
/* A compiler turns this loop into its processor's instruction, but not a selection by a mask. */
#define INTEGER_EXTREME(vector, name, compare, x86, arm)    \
    KS_INLINE vector vector##_##name(vector a, vector b)    \
    {                                                       \
        vector result;                                      \
        for (size_t i = 0; i < sizeof a / sizeof a[0]; i++) \
            result[i] = a[i] compare b[i] ? a[i] : b[i];    \
        return result;                                      \
    }
#endif
#endif
#define DEFINE_MIN_MAX(kind, vector, ...) \
    kind##_EXTREME(vector, min, <, __VA_ARGS__) kind##_EXTREME(vector, max, >, __VA_ARGS__)

DEFINE_MIN_MAX(INTEGER, vi8, epi8, s8)
DEFINE_MIN_MAX(INTEGER, vu8, epu8, u8)
DEFINE_MIN_MAX(INTEGER, vi16, epi16, s16)
DEFINE_MIN_MAX(INTEGER, vu16, epu16, u16)
DEFINE_MIN_MAX(INTEGER, vi32, epi32, s32)
DEFINE_MIN_MAX(INTEGER, vu32, epu32, u32)
DEFINE_MIN_MAX(FLOAT, vf32, ps)
DEFINE_MIN_MAX(FLOAT, vf64, pd)

#endif
