/* Integer arithmetic beyond C's operators. */
#ifndef KS_CPU_REF_SIMD_INTEGER_H
#define KS_CPU_REF_SIMD_INTEGER_H

#include "cpu_ref/simd/vector.h"

KS_INLINE vu8 vu8_add_saturated(vu8 a, vu8 b)
{
#ifdef X86
    return (vu8)X86(adds_epu8)((x86_integers)a, (x86_integers)b);
#elif defined(KS_SIMD_NEON)
    return vqaddq_u8(a, b);
#else
    return a + vu8_min(b, ~a);
#endif
}

/* Hamming distances from one digit to a vector of digits, by way of a key that is made once. Where
 * there is a byte shuffle but no bit count, a digit is half a byte and its key is a table. */
#if (defined(KS_SIMD_AVX512) && defined(__AVX512BITALG__)) || !defined(X86)
#define HAMMING_BITS 8
#else
#define HAMMING_BITS 4
#endif

/* Of the digit at this bit of the word. */
KS_INLINE vu8 vu8_hamming_key(uint32_t word, int bit)
{
#if HAMMING_BITS == 8
    return vu8_splat((uint8_t)(word >> bit));
#else
#define BITS_OF(i) (((i)&1) + ((i) >> 1 & 1) + ((i) >> 2 & 1) + ((i) >> 3 & 1))
#define BITS_APART(i) BITS_OF((i) / 16 ^ (i) % 16)
    static const uint8_t keys[16 * 16] = {LANES_64(BITS_APART, 0), LANES_64(BITS_APART, 64),
                                          LANES_64(BITS_APART, 128), LANES_64(BITS_APART, 192)};
    const int turn = (bit + 28) % 32; /* a rotation takes one instruction, and spares the word */
    const uint32_t start = (word >> turn | word << (32 - turn) % 32) & 0xf0;
    const __m128i key = _mm_loadu_si128((const __m128i *)(keys + start));
#if defined(KS_SIMD_AVX512)
    return (vu8)_mm512_broadcast_i32x4(key);
#elif defined(KS_SIMD_AVX2)
    return (vu8)_mm256_broadcastsi128_si256(key);
#else
    return (vu8)key;
#endif
#endif
}

KS_INLINE vu8 vu8_hamming(vu8 key, vu8 digits)
{
#if defined(KS_SIMD_AVX512) && HAMMING_BITS == 8
    return (vu8)_mm512_popcnt_epi8((x86_integers)(key ^ digits));
#elif defined(X86)
    return (vu8)X86(shuffle_epi8)((x86_integers)key, (x86_integers)digits);
#elif defined(KS_SIMD_NEON)
    return vcntq_u8(key ^ digits);
#else
    vu16 bits = (vu16)(key ^ digits); /* not every processor shifts bytes */
    bits -= bits >> 1 & 0x5555;
    bits = (bits & 0x3333) + (bits >> 2 & 0x3333);
    return (vu8)((bits + (bits >> 4)) & 0x0f0f);
#endif
}

KS_INLINE vi32 vu32_count_bits(vu32 words)
{
#ifdef KS_SIMD_NEON
    return (vi32)vpaddlq_u16(vpaddlq_u8(vcntq_u8((vu8)words)));
#else
    vu32 bytes = {0};
    for (int shift = 0; shift < 8; shift += HAMMING_BITS)
        bytes += (vu32)vu8_hamming(vu8_hamming_key(0, 0),
                                   (vu8)(words >> shift) & ((1 << HAMMING_BITS) - 1));
    bytes += bytes >> 16;
    return (vi32)((bytes + (bytes >> 8)) & 0xff);
#endif
}

KS_INLINE vu8 vu8_distance(vu8 a, vu8 b)
{
#ifdef KS_SIMD_NEON
    return vabdq_u8(a, b);
#else
    return vu8_max(a, b) - vu8_min(a, b);
#endif
}

/* `chosen` in the lanes where `test` is 0. */
KS_INLINE vu8 vu8_where_zero(vu8 test, vu8 chosen, vu8 otherwise)
{
#ifdef KS_SIMD_AVX512
    const __mmask64 zero = _mm512_testn_epi8_mask((__m512i)test, (__m512i)test);
    return (vu8)_mm512_mask_mov_epi8((__m512i)otherwise, zero, (__m512i)chosen);
#elif defined(X86)
    return (vu8)X86(blendv_epi8)((x86_integers)otherwise, (x86_integers)chosen,
                                 (x86_integers)(test == 0));
#else
    return vu8_select((vi8)(test == 0), chosen, otherwise);
#endif
}

/* (a * b) >> 16 */
KS_INLINE vu16 vu16_multiply_high(vu16 a, vu16 b)
{
#ifdef X86
    return (vu16)X86(mulhi_epu16)((x86_integers)a, (x86_integers)b);
#elif defined(KS_SIMD_NEON)
    return vuzp2q_u16((vu16)vmull_u16(vget_low_u16(a), vget_low_u16(b)),
                      (vu16)vmull_high_u16(a, b));
#else
    for (int i = 0; i < LANES16; i++)
        a[i] = (uint16_t)((uint32_t)a[i] * b[i] >> 16);
    return a;
#endif
}

/* Loads LANES32 unsigned elements of one or two bytes. GCC widens them poorly by itself. */
KS_INLINE vi32 vi32_load_unsigned(const void *source, int size)
{
#ifdef X86
    union {
        __m128i bytes;
#ifdef KS_SIMD_AVX512
        __m256i words;
#else
        __m128i words;
#endif
    } narrow;
    if (size * LANES32 == 4)
        narrow.bytes = _mm_loadu_si32(source);
    else if (size * LANES32 == 8)
        narrow.bytes = _mm_loadl_epi64(source);
    else
        memcpy(&narrow, source, size * LANES32);
    return (vi32)(size == 1 ? X86(cvtepu8_epi32)(narrow.bytes) : X86(cvtepu16_epi32)(narrow.words));
#elif defined(KS_SIMD_NEON)
    if (size == 2)
        return (vi32)vmovl_u16(vld1_u16(source));
    uint32_t bytes;
    memcpy(&bytes, source, sizeof bytes);
    return (vi32)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes))));
#else
    vi32 value;
    for (int i = 0; i < LANES32; i++)
        value[i] = size == 1 ? ((const uint8_t *)source)[i] : ((const uint16_t *)source)[i];
    return value;
#endif
}

/* Stores LANES32 words. Each lane lies in 0..65535. */
KS_INLINE void vi32_store_words(uint16_t *target, vi32 value)
{
#if defined(KS_SIMD_AVX512)
    _mm256_storeu_si256((__m256i *)target, _mm512_cvtepi32_epi16((__m512i)value));
#elif defined(KS_SIMD_AVX2)
    _mm_storeu_si128((__m128i *)target,
                     _mm_packus_epi32(_mm256_castsi256_si128((__m256i)value),
                                      _mm256_extracti128_si256((__m256i)value, 1)));
#elif defined(X86)
    _mm_storel_epi64((__m128i *)target, _mm_packus_epi32((__m128i)value, (__m128i)value));
#elif defined(KS_SIMD_NEON)
    vst1_u16(target, vmovn_u32((vu32)value));
#else
    for (int i = 0; i < LANES32; i++)
        target[i] = (uint16_t)value[i];
#endif
}

/* Stores LANES32 bytes. Each lane lies in 0..255. */
KS_INLINE void vi32_store_bytes(uint8_t *target, vi32 value)
{
#if defined(KS_SIMD_AVX512)
    _mm_storeu_si128((__m128i *)target, _mm512_cvtepi32_epi8((__m512i)value));
#elif defined(KS_SIMD_AVX2)
    const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)value),
                                          _mm256_extracti128_si256((__m256i)value, 1));
    _mm_storel_epi64((__m128i *)target, _mm_packus_epi16(words, words));
#elif defined(X86)
    const __m128i words = _mm_packs_epi32((__m128i)value, (__m128i)value);
    const int bytes = _mm_cvtsi128_si32(_mm_packus_epi16(words, words));
    memcpy(target, &bytes, sizeof bytes);
#elif defined(KS_SIMD_NEON)
    const uint32_t bytes = ((vu32)vqtbl1q_u8((vu8)value, vu8_iota() * 4))[0];
    memcpy(target, &bytes, sizeof bytes);
#else
    for (int i = 0; i < LANES32; i++)
        target[i] = (uint8_t)value[i];
#endif
}

/* Interleaves the halves of 16 bytes. Done twice, it transposes them as a square. Without a byte
 * shuffle, a compiler would move them one by one. */
#if !defined(X86) && !defined(KS_SIMD_NEON)
KS_INLINE vu8 zip_bytes(vu8 bytes)
{
#define ZIP_LOW_LANE8(i) ((i) / 2 + (i) % 2 * LANES8)
    const vu8 high = (vu8)__builtin_shufflevector((vu64)bytes, (vu64)bytes, 1, 1);
    return __builtin_shufflevector(bytes, high, EACH_LANE_vi8(ZIP_LOW_LANE8));
}
#endif

/* The lanes of four vectors in order. Each lies in 0..255. */
KS_INLINE vu8 vu8_from_words(const vi32 words[4])
{
#ifdef X86
#define QUARTER_IN_ORDER(i) ((i) % (LANES32 / 4) * 4 + (i) / (LANES32 / 4))
    const vi32 mixed =
        (vi32)X86(packus_epi16)(X86(packs_epi32)((x86_integers)words[0], (x86_integers)words[1]),
                                X86(packs_epi32)((x86_integers)words[2], (x86_integers)words[3]));
    return (vu8)__builtin_shufflevector(mixed, mixed, EACH_LANE_vi32(QUARTER_IN_ORDER));
#elif defined(KS_SIMD_NEON)
    return vuzp1q_u8((vu8)vuzp1q_u16((vu16)words[0], (vu16)words[1]),
                     (vu8)vuzp1q_u16((vu16)words[2], (vu16)words[3]));
#else
    return zip_bytes(zip_bytes((vu8)(words[0] | words[1] << 8 | words[2] << 16 | words[3] << 24)));
#endif
}

/* The lowest byte of each word, then the second of each, and so on. */
KS_INLINE vu8 vu32_byte_planes(vu32 words)
{
#define PLANAR_BYTE(i) ((i) % LANES32 * 4 + (i) / LANES32)
#if defined(KS_SIMD_AVX2) || (defined(KS_SIMD_AVX512) && !defined(__AVX512VBMI__))
#define PLANAR_IN_QUAD(i) ((i) / 16 * 16 + (i) % 4 * 4 + (i) % 16 / 4)
#define PLANAR_WORD(i) ((i) % (LANES32 / 4) * 4 + (i) / (LANES32 / 4))
    const vu32 quads =
        (vu32)__builtin_shufflevector((vu8)words, (vu8)words, EACH_LANE_vi8(PLANAR_IN_QUAD));
    return (vu8)__builtin_shufflevector(quads, quads, EACH_LANE_vi32(PLANAR_WORD));
#elif defined(X86) || defined(KS_SIMD_NEON)
    return __builtin_shufflevector((vu8)words, (vu8)words, EACH_LANE_vi8(PLANAR_BYTE));
#else
    return zip_bytes(zip_bytes((vu8)words));
#endif
}

/* Words with these low and high bytes: half of them, or the other half, in no useful order. */
KS_INLINE vu16 vu16_join_half(vu8 low, vu8 high, int half)
{
#ifdef X86
    return (vu16)(half ? X86(unpackhi_epi8)((x86_integers)low, (x86_integers)high)
                       : X86(unpacklo_epi8)((x86_integers)low, (x86_integers)high));
#elif defined(KS_SIMD_NEON)
    return (vu16)(half ? vzip2q_u8(low, high) : vzip1q_u8(low, high));
#else
    return half ? (vu16)low >> 8 | ((vu16)high & 0xff00) : ((vu16)low & 0xff) | (vu16)high << 8;
#endif
}

/* For a sequence that spans vectors: the lane before each of `value`, and the lane after each. */
#define LANE_BEFORE8(i) (LANES8 - 1 + (i))
#define LANE_AFTER8(i) (1 + (i))
#define LOADS_BEAT_SHIFTS (VECTOR_BYTES == 32) /* AVX2 takes two instructions for one of these */

KS_INLINE vu8 vu8_lanes_before(vu8 previous, vu8 value)
{
#if defined(KS_SIMD_AVX512) && !defined(__AVX512VBMI__)
    const __m512i between = _mm512_alignr_epi64((__m512i)value, (__m512i)previous, 6);
    return (vu8)_mm512_alignr_epi8((__m512i)value, between, 15);
#elif defined(KS_SIMD_AVX2)
    const __m256i between = _mm256_permute2x128_si256((__m256i)previous, (__m256i)value, 0x21);
    return (vu8)_mm256_alignr_epi8((__m256i)value, between, 15);
#elif defined(X86) || defined(KS_SIMD_NEON)
    return __builtin_shufflevector(previous, value, EACH_LANE_vi8(LANE_BEFORE8));
#else
    return (vu8)((vu64)value << 8 |
                 __builtin_shufflevector((vu64)previous, (vu64)value, 1, 2) >> 56);
#endif
}

KS_INLINE vu8 vu8_lanes_after(vu8 value, vu8 next)
{
#if defined(KS_SIMD_AVX512) && !defined(__AVX512VBMI__)
    const __m512i between = _mm512_alignr_epi64((__m512i)next, (__m512i)value, 2);
    return (vu8)_mm512_alignr_epi8(between, (__m512i)value, 1);
#elif defined(KS_SIMD_AVX2)
    const __m256i between = _mm256_permute2x128_si256((__m256i)value, (__m256i)next, 0x21);
    return (vu8)_mm256_alignr_epi8(between, (__m256i)value, 1);
#elif defined(X86) || defined(KS_SIMD_NEON)
    return __builtin_shufflevector(value, next, EACH_LANE_vi8(LANE_AFTER8));
#else
    return (vu8)((vu64)value >> 8 | __builtin_shufflevector((vu64)value, (vu64)next, 1, 2) << 56);
#endif
}

/* The four bytes at each offset, which needs no alignment. */
KS_INLINE vu32 vu32_gather_bytes(const uint8_t *base, vi32 offsets)
{
#ifdef KS_SIMD_AVX512
    return (vu32)_mm512_i32gather_epi32((__m512i)offsets, base, 1);
#else
    vu32 words;
    for (int i = 0; i < LANES32; i++) {
        uint32_t word;
        memcpy(&word, base + offsets[i], sizeof word);
        words[i] = word;
    }
    return words;
#endif
}

/* Lane i takes lane from[i]. */
KS_INLINE vf32 vf32_permute(vf32 value, vi32 from)
{
#if defined(KS_SIMD_AVX512)
    return _mm512_permutexvar_ps((__m512i)from, value);
#elif defined(KS_SIMD_AVX2)
    return _mm256_permutevar8x32_ps(value, (__m256i)from);
#elif defined(X86)
    return (vf32)_mm_shuffle_epi8((__m128i)value, (__m128i)(from * 0x04040404 + 0x03020100));
#elif defined(KS_SIMD_NEON)
    return (vf32)vqtbl1q_u8((vu8)value, (vu8)(from * 0x04040404 + 0x03020100));
#else
    return (vf32){value[from[0]], value[from[1]], value[from[2]], value[from[3]]};
#endif
}

#endif
