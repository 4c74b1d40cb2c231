/* Pixels as they lie in memory, several samples to a 32-bit word. */
#ifndef KS_CPU_REF_SIMD_PACKED_H
#define KS_CPU_REF_SIMD_PACKED_H

#include "cpu_ref/simd.h"

/* Elements of `size` bytes: zipped[0] and zipped[1] are a[0], b[0], a[1], b[1] ... */
KS_INLINE void vu8_zip(vu8 a, vu8 b, int size, vu8 zipped[2])
{
#define ZIP_FIRST8(i) ((i) / 2 + (i) % 2 * LANES8)
#define ZIP_SECOND8(i) (ZIP_FIRST8(i) + LANES8 / 2)
#define ZIP_FIRST16(i) ((i) / 2 + (i) % 2 * LANES16)
#define ZIP_SECOND16(i) (ZIP_FIRST16(i) + LANES16 / 2)
    if (size == 1) {
        zipped[0] = __builtin_shufflevector(a, b, EACH_LANE_vi8(ZIP_FIRST8));
        zipped[1] = __builtin_shufflevector(a, b, EACH_LANE_vi8(ZIP_SECOND8));
    } else if (size == 2) {
        zipped[0] = (vu8)__builtin_shufflevector((vu16)a, (vu16)b, EACH_LANE_vi16(ZIP_FIRST16));
        zipped[1] = (vu8)__builtin_shufflevector((vu16)a, (vu16)b, EACH_LANE_vi16(ZIP_SECOND16));
    } else {
        zipped[0] = (vu8)vf32_zip_low((vf32)a, (vf32)b);
        zipped[1] = (vu8)vf32_zip_high((vf32)a, (vf32)b);
    }
}

/* Byte k of each word. */
KS_INLINE vu32 vu32_byte(vu32 words, int k)
{
#if defined(X86) || defined(KS_SIMD_NEON)
    const vu32 order = (vu32_iota() % 4 * 4 + k) | 0x80808000;
#endif
#ifdef X86
    return (vu32)X86(shuffle_epi8)((x86_integers)words, (x86_integers)order);
#elif defined(KS_SIMD_NEON)
    return (vu32)vqtbl1q_u8((vu8)words, (vu8)order);
#else
    return words >> 8 * k & 0xff;
#endif
}

/* To each word, adds the products of the two lanes of `a` and `b` that lie in it. */
KS_INLINE vu32 vu32_add_dot(vu32 words, vi16 a, vi16 b)
{
#if defined(KS_SIMD_AVX512) && defined(__AVX512VNNI__)
    return (vu32)_mm512_dpwssd_epi32((__m512i)words, (__m512i)a, (__m512i)b);
#elif defined(X86)
    return words + (vu32)X86(madd_epi16)((x86_integers)a, (x86_integers)b);
#elif defined(KS_SIMD_NEON)
    return words +
           (vu32)vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
#else
    const vi32 low = ((vi32)((vu32)a << 16) >> 16) * ((vi32)((vu32)b << 16) >> 16);
    return words + (vu32)low + (vu32)(((vi32)a >> 16) * ((vi32)b >> 16));
#endif
}

KS_INLINE uint32_t load_word(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* A load for each lane, which is faster than the instructions that gather. Wide vectors blend
 * broadcasts, in a short chain for each group of four lanes. */
KS_INLINE vu32 gather_word(const uint8_t *base, const int32_t offsets[])
{
#define WORD_AT(i) load_word(base + offsets[i])
#if defined(KS_SIMD_AVX512)
    __m512i words;
#pragma GCC unroll 4
    for (int quad = 0; quad < LANES32; quad += 4) {
        __m512i some = (__m512i)vu32_splat(WORD_AT(quad));
#pragma GCC unroll 3
        for (int i = 1; i < 4; i++)
            some = _mm512_mask_set1_epi32(some, 0x1111 << i, (int)WORD_AT(quad + i));
        words = quad ? _mm512_mask_mov_epi32(words, 0xf << quad, some) : some;
    }
    return (vu32)words;
#elif defined(KS_SIMD_AVX2)
#define BLEND(a, b, lanes) (vu32) _mm256_blend_epi32((__m256i)(a), (__m256i)(b), lanes)
#define TWO_AT(i) BLEND(vu32_splat(WORD_AT(i)), vu32_splat(WORD_AT((i) + 1)), 0xaa)
    return BLEND(BLEND(TWO_AT(0), TWO_AT(2), 0xcc), BLEND(TWO_AT(4), TWO_AT(6), 0xcc), 0xf0);
#else
    return (vu32){EACH_LANE_vi32(WORD_AT)};
#endif
}

/* Lane i of words[k] is the kth word from base + offsets[i], which needs no alignment. Where three
 * words remain, four are read and set. */
KS_INLINE void vu32_gather_words(const uint8_t *base, const int32_t offsets[], int count,
                                 vu32 words[])
{
    int k = 0;
#pragma GCC unroll 2
    for (; count - k > 2; k += 4) {
        vf32 quad[4];
        gather_quads(base + 4 * k, 1, offsets, quad);
        for (int j = 0; j < 4; j++)
            words[k + j] = (vu32)quad[j];
    }
    if (count - k == 1) {
        words[k] = gather_word(base + 4 * k, offsets);
    } else if (count - k == 2) {
#define PAIR_AT(i) load_pair(base + 4 * k + offsets[i])
#define FIRST_PAIR_OF_QUAD(i) PAIR_AT((i) / 2 * 4 + (i) % 2)
#define SECOND_PAIR_OF_QUAD(i) PAIR_AT((i) / 2 * 4 + (i) % 2 + 2)
        const vf32 first = (vf32)(vf64){EACH_LANE_vi64(FIRST_PAIR_OF_QUAD)};
        const vf32 second = (vf32)(vf64){EACH_LANE_vi64(SECOND_PAIR_OF_QUAD)};
        words[k] = (vu32)SHUFFLED(first, second, QUAD_EVENS);
        words[k + 1] = (vu32)SHUFFLED(first, second, QUAD_ODDS);
    }
}

/* Stores the `size` lowest bytes of the first `count` lanes. The bytes above them are 0. */
KS_INLINE void vu32_store_packed(uint8_t *target, vu32 words, int size, int count)
{
#define THREE_OF_FOUR(i) ((i) / 3 * 4 + (i) % 3)
#define PACKED_BYTE(i) ((i) / 16 * 16 + THREE_OF_FOUR((i) % 16) % 16)
#define PACKED_WORD(i) (THREE_OF_FOUR(i) % LANES32)
    _Alignas(VECTOR_BYTES) uint8_t spare[LANES8];
    uint8_t *whole = count >= LANES32 ? target : spare;
    if (size == 1) {
        vi32_store_bytes(whole, (vi32)words);
    } else if (size == 2) {
        vi32_store_words((uint16_t *)whole, (vi32)words);
    } else if (size == 3) {
        words = (vu32)__builtin_shufflevector((vu8)words, (vu8)words, EACH_LANE_vi8(PACKED_BYTE));
        vu8_store_part(whole, (vu8)SHUFFLED(words, words, PACKED_WORD), 3 * LANES32);
    } else {
        vu8_store(whole, (vu8)words);
    }
    if (count < LANES32)
        copy_elements((char *)target, (const char *)spare, count * size, 1);
}

#endif
