/* Operations that move lanes. */
#ifndef KS_CPU_REF_SIMD_SHUFFLE_H
#define KS_CPU_REF_SIMD_SHUFFLE_H

#include "cpu_ref/simd/vector.h"

/* A load that stays in a register. GCC otherwise repeats it in each instruction that uses it. */
KS_INLINE vf32 vf32_load_once(const float *source)
{
    vf32 value = vf32_load(source);
#ifdef X86
    __asm__("" : "+v"(value));
#endif
    return value;
}

#define EVEN_LANE(i) (2 * (i))
#define ODD_LANE(i) (2 * (i) + 1)
#define ZIP_LOW_LANE32(i) ((i) / 2 + (i) % 2 * LANES32)
#define ZIP_HIGH_LANE32(i) (ZIP_LOW_LANE32(i) + LANES32 / 2)

/* The even, or the odd, lanes of `a` and then of `b`. */
KS_INLINE vf32 vf32_evens(vf32 a, vf32 b)
{
#ifdef KS_SIMD_AVX2
    return (vf32)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(a, b, 0x88), 0xd8);
#else
    return __builtin_shufflevector(a, b, EACH_LANE_vi32(EVEN_LANE));
#endif
}

KS_INLINE vf32 vf32_odds(vf32 a, vf32 b)
{
#ifdef KS_SIMD_AVX2
    return (vf32)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(a, b, 0xdd), 0xd8);
#else
    return __builtin_shufflevector(a, b, EACH_LANE_vi32(ODD_LANE));
#endif
}

/* The first, or the second, half of a[0], b[0], a[1], b[1] ... */
KS_INLINE vf32 vf32_zip_low(vf32 a, vf32 b)
{
    return __builtin_shufflevector(a, b, EACH_LANE_vi32(ZIP_LOW_LANE32));
}

KS_INLINE vf32 vf32_zip_high(vf32 a, vf32 b)
{
    return __builtin_shufflevector(a, b, EACH_LANE_vi32(ZIP_HIGH_LANE32));
}

/* The same for pixels of 1 to 4 interleaved channels. A vector holds as many whole pixels as fit,
 * in its first PIXEL_LANES32(channels) lanes. */
#define PIXEL_LANES32(channels) (LANES32 / (channels) * (channels))

/* Lane i of the even (0) or odd (1) pixels, in a run of pixels that fills two vectors. */
#define UNZIPPED_LANE(i, channels, parity) \
    ((2 * (i) - (i) % (channels) + (parity) * (channels)) % (2 * LANES32))
/* Lane i of that run, in the vector of even pixels followed by that of odd ones. */
#define ZIPPED_LANE(i, channels)                                                                 \
    (((i) / (2 * (channels)) * (channels) + (i) % (channels) + (i) / (channels) % 2 * LANES32) % \
     (2 * LANES32))

#define EVEN_PIXELS_2(i) UNZIPPED_LANE(i, 2, 0)
#define EVEN_PIXELS_3(i) UNZIPPED_LANE(i, 3, 0)
#define EVEN_PIXELS_4(i) UNZIPPED_LANE(i, 4, 0)
#define ODD_PIXELS_2(i) UNZIPPED_LANE(i, 2, 1)
#define ODD_PIXELS_3(i) UNZIPPED_LANE(i, 3, 1)
#define ODD_PIXELS_4(i) UNZIPPED_LANE(i, 4, 1)
#define ZIP_LOW_PIXELS_2(i) ZIPPED_LANE(i, 2)
#define ZIP_LOW_PIXELS_3(i) ZIPPED_LANE(i, 3)
#define ZIP_LOW_PIXELS_4(i) ZIPPED_LANE(i, 4)
#define ZIP_HIGH_PIXELS_2(i) ZIPPED_LANE((i) + LANES32, 2)
#define ZIP_HIGH_PIXELS_3(i) ZIPPED_LANE((i) + LANES32, 3)
#define ZIP_HIGH_PIXELS_4(i) ZIPPED_LANE((i) + LANES32, 4)

#define DEFINE_PIXEL_SHUFFLE(name, lanes)                                    \
    KS_INLINE vf32 vf32_##name##_of_pixels(vf32 a, vf32 b, int channels)     \
    {                                                                        \
        if (channels == 2)                                                   \
            return __builtin_shufflevector(a, b, EACH_LANE_vi32(lanes##_2)); \
        if (channels == 3)                                                   \
            return __builtin_shufflevector(a, b, EACH_LANE_vi32(lanes##_3)); \
        if (channels == 4)                                                   \
            return __builtin_shufflevector(a, b, EACH_LANE_vi32(lanes##_4)); \
        return vf32_##name(a, b);                                            \
    }

DEFINE_PIXEL_SHUFFLE(evens, EVEN_PIXELS)
DEFINE_PIXEL_SHUFFLE(odds, ODD_PIXELS)
DEFINE_PIXEL_SHUFFLE(zip_low, ZIP_LOW_PIXELS)
DEFINE_PIXEL_SHUFFLE(zip_high, ZIP_HIGH_PIXELS)

#endif
