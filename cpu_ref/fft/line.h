/* One-dimensional transforms, a separate one in each lane. */
#ifndef KS_CPU_REF_FFT_LINE_H
#define KS_CPU_REF_FFT_LINE_H

#include "cpu_ref/fft/butterfly.h"
#include "cpu_ref/job.h"

#define ks_fft_line KS_VARIANT(ks_fft_line)

/* out(k) = sum over n of in(n) exp(-2 pi i n k / length). The inverse is the same between
 * conjugates. A convolution needs 2 * padded elements of `spare`. No two arrays overlap. */
void ks_fft_line(const ks_fft_axis *axis, const ks_complex *table, const vcomplex *in,
                 vcomplex *out, vcomplex *spare);

#endif
