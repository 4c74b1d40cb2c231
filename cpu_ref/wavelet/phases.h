/* Between a run of pixels and its two phases: the even pixels, and the odd ones. The phases are
 * scratch rows, which have KS_ROW_SLACK. */
#ifndef KS_CPU_REF_WAVELET_PHASES_H
#define KS_CPU_REF_WAVELET_PHASES_H

#include "cpu_ref/simd.h"

/* Calls function(..., channels) with `channels` a constant, which the shuffles need. */
#define FOR_CONSTANT_CHANNELS(channels, function, ...) \
    ((channels) == 1   ? function(__VA_ARGS__, 1)      \
     : (channels) == 2 ? function(__VA_ARGS__, 2)      \
     : (channels) == 3 ? function(__VA_ARGS__, 3)      \
                       : function(__VA_ARGS__, 4))

/* These two read nothing beyond their `samples`. */
KS_INLINE void copy_samples(const float *source, int samples, float *phase)
{
    for (int x = 0; x < samples; x += LANES32)
        vf32_store(phase + x, vf32_load_part(source + x, samples - x));
}

KS_INLINE void unzip_vectors(vf32 first, vf32 second, int channels, float *even, float *odd)
{
    vf32_store(even, vf32_evens_of_pixels(first, second, channels));
    vf32_store(odd, vf32_odds_of_pixels(first, second, channels));
}

KS_INLINE void unzip_pixels(const float *run, int samples, int channels, float *even, float *odd)
{
    int x = 0;
    for (; 2 * (x + LANES32) <= samples; x += PIXEL_LANES32(channels))
        unzip_vectors(vf32_load_once(run + 2 * x), vf32_load_once(run + 2 * x + LANES32), channels,
                      even + x, odd + x);
    for (; 2 * x < samples; x += PIXEL_LANES32(channels)) {
        const int left = samples - 2 * x;
        const vf32 second =
            left > LANES32 ? vf32_load_part(run + 2 * x + LANES32, left - LANES32) : (vf32){0};
        unzip_vectors(vf32_load_part(run + 2 * x, left), second, channels, even + x, odd + x);
    }
}

/* Into a scratch row. */
KS_INLINE void zip_pixels(const float *even, const float *odd, int pixels, float *run, int channels)
{
    for (int x = 0; 2 * x < pixels * channels; x += PIXEL_LANES32(channels)) {
        const vf32 evens = vf32_load_once(even + x);
        const vf32 odds = vf32_load_once(odd + x);
        vf32_store(run + 2 * x, vf32_zip_low_of_pixels(evens, odds, channels));
        vf32_store(run + 2 * x + LANES32, vf32_zip_high_of_pixels(evens, odds, channels));
    }
}

#endif
