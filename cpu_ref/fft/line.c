/* Mixed-radix decimation in time. A stage of radix R joins R transforms of length `span`:
 *
 *     X(j + k span) = sum over r of Y_r(j) exp(-2 pi i r j / (R span)) exp(-2 pi i r k / R)
 *
 * The first stage reads the input in order and scatters its results to digit-reversed places, so
 * the others work in place and the output is in order. Lanes never mix: there are no shuffles, and
 * a twiddle factor is one broadcast. */
#include "cpu_ref/fft/line.h"

/* Counts through the places that the first stage's butterflies go to. */
typedef struct odometer {
    int digits[KS_FFT_MAX_STAGES];
    int steps[KS_FFT_MAX_STAGES];
    int place;
} odometer;

KS_INLINE void advance(odometer *counter, const ks_fft_axis *axis)
{
    for (int stage = axis->stages - 1; stage > 0; stage--) {
        counter->place += counter->steps[stage];
        if (++counter->digits[stage] < axis->radices[stage])
            return;
        counter->digits[stage] = 0;
        counter->place -= counter->steps[stage] * axis->radices[stage];
    }
}

KS_INLINE void first_stage(int radix, const ks_complex roots[], const ks_fft_axis *axis,
                           const vcomplex *in, vcomplex *out)
{
    odometer counter = {.steps = {1}};
    for (int stage = 1; stage < axis->stages; stage++)
        counter.steps[stage] = counter.steps[stage - 1] * axis->radices[stage - 1];
    const ptrdiff_t count = axis->padded / radix;
    for (int j = 0; j < count; j++) {
        vcomplex x[LARGEST_RADIX];
#pragma GCC unroll 8
        for (int r = 0; r < radix; r++)
            x[r] = (vcomplex){in[j + r * count].re, in[j + r * count].im};
        butterfly(radix, roots, x);
#pragma GCC unroll 8
        for (int k = 0; k < radix; k++)
            out[counter.place + k] = x[k];
        advance(&counter, axis);
    }
}

KS_INLINE void later_stage(int radix, const ks_complex roots[], const ks_complex *table, int length,
                           ptrdiff_t span, vcomplex *data)
{
    const ptrdiff_t blocks = length / (radix * span);
    for (vcomplex *block = data; block < data + length; block += radix * span) {
        for (ptrdiff_t j = 0; j < span; j++) {
            vcomplex x[LARGEST_RADIX];
            x[0] = (vcomplex){block[j].re, block[j].im};
#pragma GCC unroll 8
            for (int r = 1; r < radix; r++)
                x[r] = vc_multiply(block[j + r * span], vc_splat(table[r * j * blocks]));
            butterfly(radix, roots, x);
#pragma GCC unroll 8
            for (int k = 0; k < radix; k++)
                block[j + k * span] = x[k];
        }
    }
}

KS_INLINE void run_stage(int radix, const ks_fft_axis *axis, const ks_complex *table, int span,
                         const vcomplex *in, vcomplex *out)
{
    ks_complex roots[LARGEST_RADIX];
#pragma GCC unroll 8
    for (int n = 0; n < radix; n++)
        roots[n] = table[n * (axis->padded / radix)];
    if (span == 1)
        first_stage(radix, roots, axis, in, out);
    else
        later_stage(radix, roots, table, axis->padded, span, out);
}

static void transform_padded(const ks_fft_axis *axis, const ks_complex *table, const vcomplex *in,
                             vcomplex *out)
{
    if (axis->stages == 0)
        out[0] = in[0];
    int span = 1;
    for (int stage = 0; stage < axis->stages; stage++) {
        const int radix = axis->radices[stage];
        if (radix == 8)
            run_stage(8, axis, table, span, in, out);
        else if (radix == 7)
            run_stage(7, axis, table, span, in, out);
        else if (radix == 5)
            run_stage(5, axis, table, span, in, out);
        else if (radix == 4)
            run_stage(4, axis, table, span, in, out);
        else if (radix == 3)
            run_stage(3, axis, table, span, in, out);
        else
            run_stage(2, axis, table, span, in, out);
        span *= radix;
    }
}

static void convolve(const ks_fft_axis *axis, const ks_complex *table, const vcomplex *in,
                     vcomplex *out, vcomplex *spare)
{
    const ks_complex *chirp = table + axis->padded;
    const ks_complex *filter = chirp + axis->length;
    vcomplex *before = spare;
    vcomplex *after = spare + axis->padded;
    for (int n = 0; n < axis->length; n++)
        before[n] = vc_multiply(in[n], vc_splat(chirp[n]));
    memset(before + axis->length, 0, (axis->padded - axis->length) * sizeof *before);
    transform_padded(axis, table, before, after);
    for (int k = 0; k < axis->padded; k++)
        before[k] = vc_conjugate(vc_multiply(after[k], vc_splat(filter[k])));
    transform_padded(axis, table, before, after);
    for (int k = 0; k < axis->length; k++)
        out[k] = vc_multiply(vc_conjugate(after[k]), vc_splat(chirp[k]));
}

void ks_fft_line(const ks_fft_axis *axis, const ks_complex *table, const vcomplex *in,
                 vcomplex *out, vcomplex *spare)
{
    if (ks_fft_is_convolution(axis))
        convolve(axis, table, in, out, spare);
    else
        transform_padded(axis, table, in, out);
}
