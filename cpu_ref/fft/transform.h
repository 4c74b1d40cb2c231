/* The transforms of kasane/fft.h. Inputs: a float32 image, and the tables of the x and y axes. */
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

/* The same along y alone, complex to complex. */
KS_CPU_DECLARE(fft_columns);

#endif
