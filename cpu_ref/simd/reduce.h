/* Operations that gather the lanes of a vector into one value. */
#ifndef KS_CPU_REF_SIMD_REDUCE_H
#define KS_CPU_REF_SIMD_REDUCE_H

#include "cpu_ref/simd/vector.h"

/* Bit i is set where lane i of a comparison holds. */
KS_INLINE uint64_t vi8_bits(vi8 condition)
{
#if defined(KS_SIMD_AVX512)
    return _mm512_movepi8_mask((x86_integers)condition);
#elif defined(X86)
    return (uint32_t)X86(movemask_epi8)((x86_integers)condition);
#elif defined(KS_SIMD_NEON)
    const vu8 weighed = (vu8)condition & (vu8)vu64_splat(0x8040201008040201);
    return vaddvq_u16((vu16)vzip1q_u8(weighed, vextq_u8(weighed, weighed, 8)));
#else
    /* The product adds up the bytes of a word in its highest. */
    const vu64 weighed = (vu64)condition & 0x8040201008040201;
    return weighed[0] * 0x0101010101010101 >> 56 | weighed[1] * 0x0101010101010101 >> 56 << 8;
#endif
}

KS_INLINE unsigned vi32_bits(vi32 condition)
{
#if defined(KS_SIMD_AVX512)
    return _mm512_movepi32_mask((x86_integers)condition);
#elif defined(X86)
    return X86(movemask_ps)((vf32)condition);
#elif defined(KS_SIMD_NEON)
    return vaddvq_u32((vu32)condition & (vu32){1, 2, 4, 8});
#else
    const vu64 weighed = (vu64)(condition & (vi32){1, 2, 4, 8});
    const uint64_t halves = weighed[0] | weighed[1];
    return (unsigned)(halves | halves >> 32);
#endif
}

/* The smallest lane, in every lane. */
KS_INLINE vu8 vu8_least(vu8 value)
{
#ifdef X86
#if defined(KS_SIMD_AVX512)
    const __m256i half = _mm256_min_epu8(_mm512_castsi512_si256((__m512i)value),
                                         _mm512_extracti64x4_epi64((__m512i)value, 1));
#elif defined(KS_SIMD_AVX2)
    const __m256i half = (__m256i)value;
#endif
#if VECTOR_BYTES > 16
    const __m128i bytes =
        _mm_min_epu8(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
#else
    const __m128i bytes = (__m128i)value;
#endif
    const __m128i least = _mm_minpos_epu16(_mm_min_epu8(bytes, _mm_srli_epi16(bytes, 8)));
#if VECTOR_BYTES > 16
    return (vu8)X86(broadcastb_epi8)(least);
#else
    return (vu8)_mm_shuffle_epi8(least, _mm_setzero_si128());
#endif
#elif defined(KS_SIMD_NEON)
    return vdupq_n_u8(vminvq_u8(value));
#else
    value = vu8_min(value, (vu8)__builtin_shufflevector((vu32)value, (vu32)value, 2, 3, 0, 1));
    value = vu8_min(value, (vu8)__builtin_shufflevector((vu32)value, (vu32)value, 1, 0, 3, 2));
    value = vu8_min(value, (vu8)((vu32)value << 16 | (vu32)value >> 16));
    return vu8_min(value, (vu8)((vu16)value << 8 | (vu16)value >> 8));
#endif
}

#endif
