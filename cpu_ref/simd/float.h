/* Floating-point arithmetic beyond C's operators. */
#ifndef KS_CPU_REF_SIMD_FLOAT_H
#define KS_CPU_REF_SIMD_FLOAT_H

#include "cpu_ref/simd/transpose.h"
#include "cpu_ref/simd/vector.h"

#include <math.h>

/* a * b + c, rounded once where the processor can. The compiler fuses nothing by itself. */
KS_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c)
{
#if defined(KS_SIMD_AVX512) || defined(KS_SIMD_AVX2)
    return X86(fmadd_ps)(a, b, c);
#elif defined(KS_SIMD_NEON)
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

KS_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c)
{
#if defined(KS_SIMD_AVX512) || defined(KS_SIMD_AVX2)
    return X86(fmadd_pd)(a, b, c);
#elif defined(KS_SIMD_NEON)
    return vfmaq_f64(c, a, b);
#else
    return a * b + c;
#endif
}

KS_INLINE vf32 vf32_abs(vf32 value)
{
    return (vf32)((vi32)value & INT32_MAX);
}

KS_INLINE vi32 vf32_is_finite(vf32 value)
{
#ifdef KS_SIMD_NEON
    return (vi32)vcaltq_f32(value, vf32_splat(INFINITY));
#else
    return vf32_abs(value) < INFINITY;
#endif
}

KS_INLINE vf32 vf32_unless_nan(vf32 value, vf32 otherwise)
{
#if defined(KS_SIMD_AVX512)
    return _mm512_mask_mov_ps(value, _mm512_cmp_ps_mask(value, value, _CMP_UNORD_Q), otherwise);
#else
    return vf32_select(value == value, value, otherwise); // NOLINT(misc-redundant-expression)
#endif
}

KS_INLINE vf32 vf32_sqrt(vf32 value)
{
#ifdef X86
    return X86(sqrt_ps)(value);
#elif defined(KS_SIMD_NEON)
    return vsqrtq_f32(value);
#else
    for (int i = 0; i < LANES32; i++)
        value[i] = sqrtf(value[i]);
    return value;
#endif
}

/* Of a positive, normal value, to within a few units in the last place. */
KS_INLINE vf32 vf32_inverse_sqrt(vf32 value)
{
#if defined(KS_SIMD_AVX512)
    const vf32 guess = _mm512_rsqrt14_ps(value);
#elif defined(X86)
    const vf32 guess = X86(rsqrt_ps)(value);
#elif defined(KS_SIMD_NEON)
    const vf32 rough = vrsqrteq_f32(value); /* has 8 bits */
    const vf32 guess = rough * vrsqrtsq_f32(value * rough, rough);
#else
    const vf32 guess = 1 / vf32_sqrt(value);
#endif
#ifdef KS_SIMD_NEON
    return guess * vrsqrtsq_f32(value * guess, guess);
#else
    return guess * vf32_fma(-0.5f * value * guess, guess, vf32_splat(1.5f));
#endif
}

KS_INLINE vf32 vf32_from_i32(vi32 value)
{
    return __builtin_convertvector(value, vf32);
}

/* Floats as doubles, half a vector at a time, and back. */
KS_INLINE vf64 vf64_from_low(vf32 value)
{
#if defined(KS_SIMD_AVX512)
    return _mm512_cvtps_pd(_mm512_castps512_ps256(value));
#elif defined(KS_SIMD_AVX2)
    return _mm256_cvtps_pd(_mm256_castps256_ps128(value));
#elif defined(KS_SIMD_NEON)
    return vcvt_f64_f32(vget_low_f32(value));
#else
    return (vf64){value[0], value[1]};
#endif
}

KS_INLINE vf64 vf64_from_high(vf32 value)
{
#if defined(KS_SIMD_AVX512)
    return _mm512_cvtps_pd(_mm512_extractf32x8_ps(value, 1));
#elif defined(KS_SIMD_AVX2)
    return _mm256_cvtps_pd(_mm256_extractf128_ps(value, 1));
#elif defined(KS_SIMD_NEON)
    return vcvt_high_f64_f32(value);
#else
    return (vf64){value[2], value[3]};
#endif
}

KS_INLINE vf32 vf32_from_f64(vf64 low, vf64 high)
{
#if defined(KS_SIMD_AVX512)
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high),
                              1);
#elif defined(KS_SIMD_AVX2)
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
#elif defined(X86)
    return _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high));
#elif defined(KS_SIMD_NEON)
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
#else
    vf32 rounded = {(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
    __asm__("" : "+m"(rounded)); /* or GCC 12 skips the rounding, if they are widened again */
    return rounded;
#endif
}

/* To nearest, ties to even. The value fits an int32_t. */
KS_INLINE vi32 vf32_round(vf32 value)
{
#ifdef X86
    return (vi32)X86(cvtps_epi32)(value);
#elif defined(KS_SIMD_NEON)
    return vcvtnq_s32_f32(value);
#else
    /* Adding 2^23, with the value's sign, leaves no fraction. A larger value has none. */
    const vf32 rounder = (vf32)(((vi32)value & INT32_MIN) | (vi32)vf32_splat(0x1p23f));
    const vf32 needed = (vf32)((vi32)rounder & (vf32_abs(value) < 0x1p23f));
    return __builtin_convertvector(value + needed - needed, vi32);
#endif
}

KS_INLINE vf32 vf32_round_down(vf32 value)
{
#ifdef X86
    return X86(floor_ps)(value);
#elif defined(KS_SIMD_NEON)
    return vrndmq_f32(value);
#else
    for (int i = 0; i < LANES32; i++)
        value[i] = floorf(value[i]);
    return value;
#endif
}

/* The value fits an int32_t. */
KS_INLINE vi32 vf32_floor(vf32 value)
{
#if defined(KS_SIMD_NEON)
    return vcvtmq_s32_f32(value);
#elif defined(X86)
    return __builtin_convertvector(vf32_round_down(value), vi32);
#else
    const vi32 truncated = __builtin_convertvector(value, vi32);
    return truncated + (vf32_from_i32(truncated) > value);
#endif
}

/* NaN gives `low`. */
KS_INLINE vf32 vf32_clamp(vf32 value, float low, float high)
{
#ifdef KS_SIMD_NEON
    /* These would pass a signalling NaN on, so the product makes it a quiet one. */
    return vminq_f32(vmaxnmq_f32(vmulxq_f32(value, vf32_splat(1)), vf32_splat(low)),
                     vf32_splat(high));
#else
    return vf32_min(vf32_max(value, vf32_splat(low)), vf32_splat(high));
#endif
}

/* Of a positive, normal value, to within 2e-6. */
KS_INLINE vf32 vf32_log2(vf32 value)
{
    const int32_t root_of_half = 0x3f3504f3;
    const vi32 exponent = ((vi32)value - root_of_half) >> 23;
    const vf32 mantissa = (vf32)((vu32)value - ((vu32)exponent << 23));
    const vf32 ratio = (mantissa - 1) / (mantissa + 1);
    const vf32 square = ratio * ratio;
    const vf32 artanh = ratio * (1 + square * (1.0f / 3 + square * (1.0f / 5 + square / 7)));
    return vf32_from_i32(exponent) + (float)(2 * M_LOG2E) * artanh;
}

KS_INLINE float vf32_sum(vf32 value)
{
#define EIGHT_APART(i) (((i) ^ 8) % LANES32)
#define FOUR_APART(i) (((i) ^ 4) % LANES32)
    if (LANES32 > 8)
        value += SHUFFLED(value, value, EIGHT_APART);
    if (LANES32 > 4)
        value += SHUFFLED(value, value, FOUR_APART);
    return (value[0] + value[2]) + (value[1] + value[3]);
}

#define FIRST_OF_PAIR(i) (2 * (i))
#define SECOND_OF_PAIR(i) (2 * (i) + 1)

KS_INLINE double load_pair(const void *values)
{
    double bits;
    memcpy(&bits, values, sizeof bits);
    return bits;
}

/* pair[0] = values[index] and pair[1] = values[index + 1], with one load for each lane. */
KS_INLINE void vf32_gather_pairs(const float *values, vi32 index, vf32 pair[2])
{
#define PAIR_OF_LOW_LANE(i) load_pair(values + index[i])
#define PAIR_OF_HIGH_LANE(i) load_pair(values + index[LANES64 + (i)])
    const vf64 halves[2] = {{EACH_LANE_vi64(PAIR_OF_LOW_LANE)},
                            {EACH_LANE_vi64(PAIR_OF_HIGH_LANE)}};
    pair[0] = SHUFFLED((vf32)halves[0], (vf32)halves[1], FIRST_OF_PAIR);
    pair[1] = SHUFFLED((vf32)halves[0], (vf32)halves[1], SECOND_OF_PAIR);
}

/* Lane i of quad[k] is the kth float from base + scale * index[i], which needs no alignment. */
KS_INLINE void gather_quads(const void *base, ptrdiff_t scale, const int32_t index[], vf32 quad[4])
{
#define QUAD_AT(i) (const void *)((const char *)base + scale * index[i])
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
#if defined(KS_SIMD_AVX512)
        const __m512 low = _mm512_castps256_ps512(_mm256_loadu2_m128(QUAD_AT(k + 4), QUAD_AT(k)));
        quad[k] = _mm512_insertf32x4(_mm512_insertf32x4(low, _mm_loadu_ps(QUAD_AT(k + 8)), 2),
                                     _mm_loadu_ps(QUAD_AT(k + 12)), 3);
#elif defined(KS_SIMD_AVX2)
        quad[k] = _mm256_loadu2_m128(QUAD_AT(k + 4), QUAD_AT(k));
#else
        quad[k] = vf32_load(QUAD_AT(k));
#endif
    }
    transpose_quads(quad);
}

/* Lane i of quad[k] is values[index[i] + k], with one load for each lane. */
KS_INLINE void vf32_gather_quads(const float *values, const int32_t index[], vf32 quad[4])
{
    gather_quads(values, sizeof *values, index, quad);
}

/* values[i * step + k] = lane i of quad[k], for one lane after another. It changes `quad`. */
KS_INLINE void vf32_scatter_quads(float *values, ptrdiff_t step, vf32 quad[4])
{
    transpose_quads(quad);
#pragma GCC unroll 16
    for (int i = 0; i < LANES32; i++)
        memcpy(values + i * step, (const float *)&quad[i % 4] + i / 4 * 4, sizeof(float[4]));
}

#endif
