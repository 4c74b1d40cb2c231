/* Chooses radices, and computes the tables in double precision. */
#include "ops/fft/plan.h"

#include <kasane/fft.h>

#include <complex.h>
#include <math.h>
#include <string.h>

static int smallest_radix(int length)
{
    for (int radix = 2; radix <= 7; radix++) {
        if (length % radix == 0)
            return radix;
    }
    return 0;
}

static bool is_fast(int length)
{
    for (int radix = smallest_radix(length); radix; radix = smallest_radix(length))
        length /= radix;
    return length == 1;
}

int ks_fft_fast_size(int size)
{
    size = ks_max(size, 1);
    while (size < INT_MAX && !is_fast(size))
        size++;
    return size;
}

/* The largest first, since the first stage needs no twiddle factors; but 4 * 4 before 8 * 2. */
static int next_radix(int length)
{
    if (length % 8 == 0 && length % 32 != 16)
        return 8;
    int radix = 7;
    while (radix == 6 || length % radix != 0)
        radix--;
    return radix;
}

ks_fft_axis ks_fft_plan_axis(int length)
{
    /* A multiple of 8 is hardly longer, and spares a stage or two. */
    const int padded = is_fast(length) ? length : 8 * ks_fft_fast_size(ks_divide_up(length, 4));
    ks_fft_axis axis = {.length = length, .padded = padded};
    for (int rest = padded; rest > 1; axis.stages++) {
        axis.radices[axis.stages] = next_radix(rest);
        rest /= axis.radices[axis.stages];
    }
    return axis;
}

/* exp(-2 pi i numerator / denominator) */
static double complex root(int64_t numerator, int64_t denominator)
{
    return cexp(-2 * M_PI * I * ((double)(numerator % denominator) / (double)denominator));
}

static double complex chirp(const ks_fft_axis *axis, int64_t n)
{
    return root(n * n, 2 * (int64_t)axis->length);
}

static ks_complex rounded(double complex value)
{
    return (ks_complex){(float)creal(value), (float)cimag(value)};
}

ks_complex ks_fft_root(int numerator, int denominator)
{
    return rounded(root(numerator, denominator));
}

/* Transforms every `step`th sample of the convolution's filter, from `first` on. */
static void transform_filter(const ks_fft_axis *axis, const ks_complex *roots, int first, int step,
                             ks_complex *out)
{
    const int length = axis->padded / step;
    if (length == 1) {
        const int distance = ks_min(first, axis->padded - first);
        *out = rounded(distance < axis->length ? conj(chirp(axis, distance)) / axis->padded : 0);
        return;
    }
    const int radix = next_radix(length);
    const int span = length / radix;
    for (int r = 0; r < radix; r++)
        transform_filter(axis, roots, first + r * step, step * radix, out + r * span);
    for (int j = 0; j < span; j++) {
        double complex sums[8] = {0};
        for (int k = 0; k < radix; k++) {
            for (int r = 0; r < radix; r++) {
                const ks_complex part = out[j + r * span];
                const ks_complex turn = roots[r * (j + k * span) % length * step];
                sums[k] += (part.re + I * part.im) * (turn.re + I * turn.im);
            }
        }
        for (int k = 0; k < radix; k++)
            out[j + k * span] = rounded(sums[k]);
    }
}

static void fill_table(const ks_image *table, const void *length)
{
    const ks_fft_axis axis = ks_fft_plan_axis(*(const int *)length);
    ks_complex *values = table->data;
    memset(values, 0, ks_shape_bytes(table->shape));
    for (int n = 0; n < axis.padded; n++)
        values[n] = ks_fft_root(n, axis.padded);
    if (!ks_fft_is_convolution(&axis))
        return;
    for (int n = 0; n < axis.length; n++)
        values[axis.padded + n] = rounded(chirp(&axis, n));
    transform_filter(&axis, values, 0, 1, values + axis.padded + axis.length);
}

ks_table ks_fft_table(const int *length)
{
    const ks_fft_axis axis = ks_fft_plan_axis(*length);
    const int count = axis.padded + (ks_fft_is_convolution(&axis) ? axis.length + axis.padded : 0);
    return (ks_table){
        .name = "FFT table",
        .shape = {axis.length, ks_divide_up(count, axis.length), 2, KS_F32},
        .buffer = true,
        .fill = fill_table,
        .key = length,
        .key_size = sizeof *length,
    };
}
