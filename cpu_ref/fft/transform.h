/* The transforms of kasane/fft.h. Inputs: an image, which for a real inverse is float32, and the
 * tables of the x and y axes. On the CPU, the image may be several slices, one below the other. */
#ifndef KS_CPU_REF_FFT_TRANSFORM_H
#define KS_CPU_REF_FFT_TRANSFORM_H

#include "cpu_ref/fft/axis.h"
#include "cpu_ref/job.h"

typedef struct ks_fft_params {
    ks_fft_axis axes[2];
    bool real, inverse;
} ks_fft_params;

/* On one core, for real samples. */
static inline double ks_fft_nanoseconds(const ks_fft_axis axes[2])
{
    return 0.7 * axes[0].padded * axes[1].padded;
}

KS_CPU_DECLARE(fft);

/* The same along y alone, complex to complex. On the CPU, without a source, it transforms
 * what the result holds. */
KS_CPU_DECLARE(fft_columns);

#endif
