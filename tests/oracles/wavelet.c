/* The CDF wavelets by the lifting steps of JPEG 2000 (ITU-T T.800, annex F), and the orthogonal
 * ones as the matrix that their filter defines. Only the latter's constants are the engine's. */
#include "tests/oracles/wavelet.h"

#include "ops/wavelet/families.h"
#include "tests/oracles/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Samples, or interleaved coefficients: low, high, low ... */
typedef struct line {
    double *at;
    int length;
    bool periodic;
} line;

int reflected(int position, int length)
{
    const int period = length > 1 ? 2 * length - 2 : 1;
    const int phase = abs(position) % period;
    return phase < length ? phase : period - phase;
}

static double beyond_border(line l, int i)
{
    return l.at[l.periodic ? (i % l.length + l.length) % l.length : reflected(i, l.length)];
}

static void lift(line l, ks_wavelet wavelet, int step, double sign)
{
    static const double weights_97[] = {-1.586134342059924, -0.052980118572961, 0.882911075530934,
                                        0.443506852043971};
    for (int i = 1 - step % 2; i < l.length; i += 2) {
        const double sum = beyond_border(l, i - 1) + beyond_border(l, i + 1);
        if (wavelet == KS_WAVELET_CDF97)
            l.at[i] += sign * weights_97[step] * sum;
        else if (wavelet == KS_WAVELET_CDF53)
            l.at[i] += sign * (step == 0 ? -sum / 2 : sum / 4);
        else
            l.at[i] += sign * (step == 0 ? -floor(sum / 2) : floor((sum + 2) / 4));
    }
}

static void cdf(line l, ks_wavelet wavelet, bool inverse)
{
    const int steps = wavelet == KS_WAVELET_CDF97 ? 4 : 2;
    const double scale = wavelet == KS_WAVELET_CDF97 ? 1.230174104914001 : 1;
    for (int step = 0; step < steps && !inverse; step++)
        lift(l, wavelet, step, 1);
    for (int i = 0; i < l.length; i++)
        l.at[i] *= i % 2 != inverse ? scale : 1 / scale;
    for (int step = steps - 1; step >= 0 && inverse; step--)
        lift(l, wavelet, step, -1);
}

/* The weight of a sample in a coefficient, both on an endless line. */
static double weight(const ks_wavelet_family *family, int coefficient, int position)
{
    const int band = abs(coefficient) % 2;
    const int j = coefficient - band + family->length / 2 - position;
    if (j < 0 || j >= family->length)
        return 0;
    return band ? (j % 2 ? 1 : -1) * family->low_pass[family->length - 1 - j] : family->low_pass[j];
}

/* The inverse of an orthogonal matrix is its transpose. */
static void orthogonal(line l, ks_wavelet wavelet, bool inverse, double *sums)
{
    const ks_wavelet_family *family = &ks_wavelet_families[wavelet];
    const int reach = family->length / 2 + 1;
    for (int i = 0; i < l.length; i++) {
        sums[i] = 0;
        for (int k = i - reach; k <= i + reach; k++) {
            const double factor = inverse ? weight(family, k, i) : weight(family, i, k);
            sums[i] += factor != 0 ? factor * beyond_border(l, k) : 0;
        }
    }
    memcpy(l.at, sums, l.length * sizeof(double));
}

static void transform_line(double *at, int length, const ks_dwt_options *options, bool inverse)
{
    const bool is_cdf = options->wavelet <= KS_WAVELET_INT53;
    line l = {at, length,
              options->border == KS_DWT_BORDER_PERIODIC ||
                  (options->border == KS_DWT_BORDER_AUTO && !is_cdf)};
    if (l.periodic && length % 2) {
        l.length--;
        at[l.length] *= is_cdf ? 1 : inverse ? M_SQRT1_2 : M_SQRT2;
    }
    if (is_cdf)
        cdf(l, options->wavelet, inverse);
    else
        orthogonal(l, options->wavelet, inverse, at + length);
}

static double *element(const ks_image *image, bool down, int along, int across, int channel)
{
    double *row = ks_image_row(image, down ? along : across);
    return &row[(down ? across : along) * image->shape.channels + channel];
}

static void transform_axis(const ks_image *image, int level, bool down,
                           const ks_dwt_options *options, bool inverse)
{
    const int width = (int)ceil(ldexp(image->shape.width, -level));
    const int height = (int)ceil(ldexp(image->shape.height, -level));
    const int length = down ? height : width;
    if (length == 1)
        return;
    double *at = calloc(2 * (size_t)length, sizeof(double));
    for (int across = 0; across < (down ? width : height); across++)
        for (int channel = 0; channel < image->shape.channels; channel++) {
            for (int i = 0; i < length; i++) {
                const int in_bands = i / 2 + (i % 2 ? (length + 1) / 2 : 0);
                at[i] = *element(image, down, inverse ? in_bands : i, across, channel);
            }
            transform_line(at, length, options, inverse);
            for (int i = 0; i < length; i++) {
                const int in_bands = i / 2 + (i % 2 ? (length + 1) / 2 : 0);
                *element(image, down, inverse ? i : in_bands, across, channel) = at[i];
            }
        }
    free(at);
}

static void copy_samples(const ks_image *source, const ks_image *target)
{
    for (int y = 0; y < source->shape.height; y++)
        for (int x = 0; x < source->shape.width; x++)
            for (int channel = 0; channel < source->shape.channels; channel++)
                set_sample(target, x, y, channel, sample(source, x, y, channel));
}

void dwt_oracle(const ks_image *image, const ks_dwt_options *options, const ks_image *coefficients)
{
    copy_samples(image, coefficients);
    for (int level = 0; level < ks_dwt_levels(image->shape, options); level++) {
        transform_axis(coefficients, level, true, options, false);
        transform_axis(coefficients, level, false, options, false);
    }
}

void idwt_oracle(const ks_image *coefficients, const ks_dwt_options *options, const ks_image *image)
{
    copy_samples(coefficients, image);
    for (int level = ks_dwt_levels(image->shape, options) - 1; level >= 0; level--) {
        transform_axis(image, level, false, options, true);
        transform_axis(image, level, true, options, true);
    }
}
