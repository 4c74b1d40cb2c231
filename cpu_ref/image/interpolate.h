/* Interpolation in a plane of floats, at a vector of positions. `taps` counts along each axis. */
#ifndef KS_CPU_REF_IMAGE_INTERPOLATE_H
#define KS_CPU_REF_IMAGE_INTERPOLATE_H

#include "cpu_ref/job.h"
#include "cpu_ref/simd.h"

enum {
    KS_MOST_TAPS = 4
};

/* Along one axis: how far from `origin` each lane's first tap lies. */
KS_INLINE vf32 ks_first_tap(int taps, vf32 whole, vf32 fraction, int origin)
{
    if (taps == 1)
        whole = vf32_select(fraction >= 0.5f, whole + 1, whole);
    return whole - (float)(origin + (taps == KS_MOST_TAPS));
}

KS_INLINE void ks_tap_weights(int taps, vf32 fraction, vf32 weights[KS_MOST_TAPS])
{
    const vf32 rest = 1 - fraction;
    if (taps < KS_MOST_TAPS) {
        weights[0] = taps == 1 ? vf32_splat(1) : rest;
        weights[1] = fraction;
        return;
    }
    const vf32 bend = -0.5f * (fraction * rest);
    weights[0] = bend * rest;
    weights[3] = bend * fraction;
    weights[1] = vf32_fma(weights[0], vf32_splat(-2), rest + weights[3]);
    weights[2] = vf32_fma(weights[3], vf32_splat(-2), fraction + weights[0]);
}

/* Where `guarded`, a tap with no weight does not pass on a NaN. */
KS_INLINE vf32 ks_weighted_sum(int taps, const vf32 values[], const vf32 weights[], bool guarded)
{
    vf32 sum;
#pragma GCC unroll 4
    for (int i = 0; i < taps; i++) {
        const vf32 value = guarded ? (vf32)((vi32)values[i] & (weights[i] != 0)) : values[i];
        sum = i ? vf32_fma(value, weights[i], sum) : value * weights[i];
    }
    return sum;
}

/* Where `index` has the place of each lane's first tap. It reads up to four floats from each row.
 * If the places are `adjacent`, whole vectors are loaded. */
KS_INLINE vf32 ks_interpolate(int taps, const float *plane, ptrdiff_t pitch, const int32_t index[],
                              bool adjacent, const vf32 across[], const vf32 down[], bool guarded)
{
    vf32 rows[KS_MOST_TAPS];
#pragma GCC unroll 4
    for (int j = 0; j < taps; j++, plane += pitch) {
        vf32 values[KS_MOST_TAPS];
        for (int i = 0; adjacent && i < taps; i++)
            values[i] = vf32_load(plane + index[0] + i);
        if (!adjacent)
            vf32_gather_quads(plane, index, values);
        rows[j] = ks_weighted_sum(taps, values, across, guarded);
    }
    return ks_weighted_sum(taps, rows, down, guarded);
}

#endif
