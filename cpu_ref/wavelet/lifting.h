/* A pair of outputs of the reversible 5/3, from vectors that hold the bits of int32 samples. */
#ifndef KS_CPU_REF_WAVELET_LIFTING_H
#define KS_CPU_REF_WAVELET_LIFTING_H

#include "cpu_ref/simd.h"

#include <stdbool.h>

enum {
    LIFTING_WINDOW = 5
};

/* The two steps. Their sums wrap, so any int32 image comes back
 * exactly. */
KS_INLINE vu32 prediction(vu32 before, vu32 after)
{
    return (vu32)((vi32)(before + after) >> 1);
}

KS_INLINE vu32 update(vu32 before, vu32 after)
{
    return (vu32)((vi32)(before + after + 2) >> 2);
}

KS_INLINE void lift_integers(const vf32 window[LIFTING_WINDOW], bool inverse, vf32 *even, vf32 *odd)
{
    vu32 w[LIFTING_WINDOW];
    for (int t = 0; t < LIFTING_WINDOW; t++)
        w[t] = (vu32)window[t];
    if (inverse) {
        const vu32 sample = w[1] - update(w[0], w[2]);
        *even = (vf32)sample;
        *odd = (vf32)(w[2] + prediction(sample, w[3] - update(w[2], w[4])));
    } else {
        const vu32 high = w[3] - prediction(w[2], w[4]);
        *even = (vf32)(w[2] + update(w[1] - prediction(w[0], w[2]), high));
        *odd = (vf32)high;
    }
}

#endif
