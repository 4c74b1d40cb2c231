/* The wavelet transform and its inverse.
 *
 * Write the coefficients of an axis as one sequence: low, high, low, high ... Then analysis and
 * synthesis are the same operation with different weights: each pair of outputs is two dot
 * products with one window of the input,
 *
 *     out[2k]     = sum of even[t] * in[2k + first + t]   for 0 <= t < even_end
 *     out[2k + 1] = sum of  odd[t] * in[2k + first + t]   for odd_start <= t < taps */
#ifndef KS_CPU_REF_WAVELET_TRANSFORM_H
#define KS_CPU_REF_WAVELET_TRANSFORM_H

#include "cpu_ref/job.h"
#include "cpu_ref/wavelet/layout.h"

enum {
    KS_MAX_TAPS = 32
};

typedef struct ks_filter_pair {
    int first, taps;
    int even_end, odd_start;
    float even[KS_MAX_TAPS], odd[KS_MAX_TAPS];
} ks_filter_pair;

typedef struct ks_transform {
    ks_wavelet wavelet;
    ks_dwt_shader shader;
    int levels;
    bool inverse;
    bool periodic;
    bool integer;           /* the reversible 5/3: int32 samples, and floors instead of weights */
    ks_filter_pair filters; /* for this direction */
    float leftover_gain;    /* on the last sample of an odd periodic axis, in this direction */
    bool transposed; /* on the CPU: the image is, so its axes are filtered in the other order */
    int origin_x, origin_y; /* forward, on the CPU: where the pixels start in the source */
} ks_transform;

/* The gain on the sample that an axis of this length leaves over. */
static inline float ks_leftover_gain(const ks_transform *transform, int length)
{
    return length > 1 ? transform->leftover_gain : 1;
}

/* A rough time on one core. */
static inline double ks_transform_nanoseconds(const ks_transform *transform, ks_shape shape)
{
    return ks_shape_pixels(shape) * shape.channels * (0.15 + 0.025 * transform->filters.taps);
}

KS_CPU_DECLARE(wavelet_transform);

#endif
