#include "ops/wavelet/families.h"
#include "tests/oracles/wavelet.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

ks_image oracle_band(const ks_image *coefficients, int index, int levels)
{
    if (index == 3 * levels)
        return ks_dwt_band(coefficients, levels, KS_BAND_LL);
    return ks_dwt_band(coefficients, index / 3 + 1, KS_BAND_HL + index % 3);
}

typedef struct totals {
    double squares, known, unknown, lowest, highest;
} totals;

static totals band_totals(const ks_image *band, int first_channel, int channels)
{
    totals sum = {.lowest = INFINITY, .highest = -INFINITY};
    for (int y = 0; y < band->shape.height; y++)
        for (int i = 0; i < band->shape.width * channels; i++) {
            const double value = sample(band, i / channels, y, first_channel + i % channels);
            sum.unknown += !isfinite(value);
            if (!isfinite(value))
                continue;
            sum.known++;
            sum.squares += value * value;
            sum.lowest = fmin(sum.lowest, value);
            sum.highest = fmax(sum.highest, value);
        }
    return sum;
}

void band_statistics_oracle(const ks_image *coefficients, int levels, const ks_image *table)
{
    for (int index = 0; index <= 3 * levels; index++)
        for (int channel = 0; channel < coefficients->shape.channels; channel++) {
            const ks_image band = oracle_band(coefficients, index, levels);
            const totals sum = band_totals(&band, channel, 1);
            set_sample(table, KS_BAND_SUM_OF_SQUARES, index, channel, sum.squares);
            set_sample(table, KS_BAND_UNKNOWN, index, channel, sum.unknown);
            set_sample(table, KS_BAND_LOWEST, index, channel, sum.lowest);
            set_sample(table, KS_BAND_HIGHEST, index, channel, sum.highest);
        }
}

void band_picture_oracle(const ks_image *coefficients, int levels, double gain,
                         const ks_image *picture)
{
    const int colours = picture->shape.channels;
    const int visible = ks_shape_visible_bands(coefficients->shape);
    const ks_image low_band = oracle_band(coefficients, 3 * levels, levels);
    const totals low = band_totals(&low_band, 0, visible);
    const double least = low.known ? 1e-4 * fmax(low.highest, -low.lowest) : 0;
    for (int index = 0; index <= 3 * levels; index++) {
        const ks_image band = oracle_band(coefficients, index, levels);
        const ks_image greys = oracle_band(picture, index, levels);
        const totals own = band_totals(&band, 0, visible);
        const bool is_low = index == 3 * levels;
        const bool left_line = !is_low && index % 3 != 1 && band.shape.width >= 8;
        const bool top_line = !is_low && index % 3 != 0 && band.shape.height >= 8;
        for (int y = 0; y < band.shape.height; y++)
            for (int i = 0; i < band.shape.width * visible; i++) {
                const int x = i / visible;
                const int channel = i % visible;
                const double value = sample(&band, x, y, channel);
                const double reach = fmax(2.5 * sqrt(own.squares / own.known), least) / gain;
                double shade = fabs(value) / (reach + fabs(value));
                if (is_low)
                    shade = 0.5 + (value - (low.lowest + low.highest) / 2) /
                                      fmax(low.highest - low.lowest, least);
                const bool lined = (left_line && x == 0) || (top_line && y == 0);
                const double grey = isfinite(value) ? 255 * shade : 128;
                for (int c = 0; c < colours; c++)
                    if (channel == 3)
                        set_sample(&greys, x, y, c,
                                   lined ? 160 : fmax(grey, sample(&greys, x, y, c)));
                    else if (channel == c % visible)
                        set_sample(&greys, x, y, c, lined ? 160 : grey);
            }
    }
}

static int descending(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

double rank_oracle(double magnitudes[], size_t count, double fraction)
{
    if (count == 0)
        return 0;
    qsort(magnitudes, count, sizeof(double), descending);
    return magnitudes[(size_t)fmax(floor(fraction * (double)count + 0.5), 1) - 1];
}

void keep_oracle(const ks_image *coefficients, double fraction, const ks_dwt_options *options,
                 const ks_image *kept)
{
    const ks_shape shape = coefficients->shape;
    const int levels = ks_dwt_levels(shape, options);
    float norms[KS_MAX_BANDS];
    ks_band_norms(options->wavelet, true, shape, levels, norms);
    double *magnitudes = calloc((size_t)ks_shape_pixels(shape) * shape.channels, sizeof(double));
    size_t count = 0;
    double least = 0;
    for (int sweep = 0; sweep < 2; sweep++) {
        for (int index = 0; index <= 3 * levels; index++) {
            const ks_image band = oracle_band(coefficients, index, levels);
            const ks_image result = oracle_band(kept, index, levels);
            for (int y = 0; y < band.shape.height; y++)
                for (int i = 0; i < band.shape.width * shape.channels; i++) {
                    const double value = sample(&band, i / shape.channels, y, i % shape.channels);
                    /* In float, so that ties fall as they do in the kernels. */
                    const float magnitude = fabsf((float)value) * norms[index];
                    if (sweep == 0 && isfinite(value))
                        magnitudes[count++] = magnitude;
                    set_sample(&result, i / shape.channels, y, i % shape.channels,
                               magnitude < least ? 0 : value);
                }
        }
        least = rank_oracle(magnitudes, count, fraction);
    }
    free(magnitudes);
}
