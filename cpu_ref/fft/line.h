/* One-dimensional transforms, a separate one in each lane. */
#ifndef KS_CPU_REF_FFT_LINE_H
#define KS_CPU_REF_FFT_LINE_H

#include "cpu_ref/fft/butterfly.h"
#include "cpu_ref/job.h"

#define ks_fft_line KS_VARIANT(ks_fft_line)

/* Elements that lie `stride` bytes apart, such as in the rows of an image. They need no alignment.
 * With a `sign`, real and imaginary parts alternate, and the latter are multiplied by it. */
typedef struct ks_fft_source {
    const char *first;
    ptrdiff_t stride;
    float sign;
} ks_fft_source;

static inline ks_fft_source ks_fft_array(const vcomplex *elements)
{
    return (ks_fft_source){(const char *)elements, sizeof *elements};
}

/* Runs of memory, `stride` bytes apart. */
typedef struct ks_fft_region {
    const void *first;
    ptrdiff_t stride, bytes;
    int runs;
} ks_fft_region;

/* What the caller will touch next. All stages but the first work within the cache, so they have
 * the time to fetch it. */
typedef struct ks_fft_ahead {
    ks_fft_region read, written;
} ks_fft_ahead;

/* out(k) = sum over n of in(n) exp(-2 pi i n k / length). The inverse is the same between
 * conjugates. A convolution needs 2 * padded elements of `spare`. No two arrays overlap. `ahead`
 * may be NULL. */
void ks_fft_line(const ks_fft_axis *axis, const ks_complex *table, ks_fft_source in, vcomplex *out,
                 vcomplex *spare, const ks_fft_ahead *ahead);

#endif
