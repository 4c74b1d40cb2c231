/* Denoising by its formulas: the image, less the mean of what thresholding removes from each spin.
 */
#include "ops/wavelet/families.h"
#include "tests/oracles/wavelet.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

static double axis_weight(const ks_image *image, int plane, int channel)
{
    static const double axes[3][3] = {{1, 1, 1}, {1, 0, -1}, {1, -2, 1}};
    static const double squared_lengths[3] = {3, 2, 6};
    if (!ks_shape_is_colour(image->shape) || plane == 3 || channel == 3)
        return plane == channel;
    return axes[plane][channel] / sqrt(squared_lengths[plane]);
}

static double plane_sample(const ks_image *image, int plane, int x, int y)
{
    const ks_shape shape = image->shape;
    if ((image->mask && !image->mask[y * image->mask_stride + x]) ||
        (ks_shape_has_alpha(shape) && sample(image, x, y, shape.channels - 1) == 0))
        return NAN;
    if (!ks_shape_is_colour(shape) || plane == 3)
        return sample(image, x, y, plane);
    double value = 0;
    for (int channel = 0; channel < 3; channel++)
        value += axis_weight(image, plane, channel) * sample(image, x, y, channel);
    return value;
}

double noise_oracle(const ks_image *image, int plane, int step)
{
    const double filter[] = {1 / sqrt(6), -2 / sqrt(6), 1 / sqrt(6)};
    const int taps_x = image->shape.width >= 3 ? 3 : 1;
    const int taps_y = image->shape.height >= 3 ? 3 : 1;
    double *magnitudes = calloc((size_t)ks_shape_pixels(image->shape), sizeof(double));
    size_t count = 0;
    size_t flat_count = 0;
    for (int y = 0; y + taps_y <= image->shape.height; y += step)
        for (int x = 0; x + taps_x <= image->shape.width; x += step) {
            double response = 0;
            bool flat = true;
            for (int i = 0; i < taps_x * taps_y; i++) {
                const double value = plane_sample(image, plane, x + i % taps_x, y + i / taps_x);
                response += value * (taps_x > 1 ? filter[i % taps_x] : 1) *
                            (taps_y > 1 ? filter[i / taps_x] : 1);
                flat = flat && value == plane_sample(image, plane, x, y);
            }
            flat_count += flat;
            if (!flat && !isnan(response))
                magnitudes[count++] = fabs(response);
        }
    const double median = flat_count > count ? 0 : rank_oracle(magnitudes, count, 0.5);
    free(magnitudes);
    return median / 0.674489750196082;
}

static double filled_sample(const ks_image *image, int plane, int x, int y)
{
    for (int distance = 0; distance <= 16; distance = ks_max(2 * distance, 1)) {
        double sum = 0;
        int known = 0;
        for (int i = 0; i < (distance ? 9 : 1); i++) {
            const double value = plane_sample(
                image, plane, ks_clamp(x + (i % 3 - 1) * distance, 0, image->shape.width - 1),
                ks_clamp(y + (i / 3 - 1) * distance, 0, image->shape.height - 1));
            sum += isnan(value) ? 0 : value;
            known += !isnan(value);
        }
        if (known)
            return sum / known;
    }
    return 0;
}

static double mean_square(const ks_image *band, int left, int top, int width, int height)
{
    double sum = 0;
    for (int y = top; y < top + height; y++)
        for (int x = left; x < left + width; x++) {
            const double value = sample(band, ks_clamp(x, 0, band->shape.width - 1),
                                        ks_clamp(y, 0, band->shape.height - 1), 0);
            sum += value * value;
        }
    return sum / width / height;
}

typedef struct spinning {
    const ks_image *image;
    const ks_denoise_options *options;
    ks_dwt_options transform;
    int shifts;
    ks_image window, coefficients, removed;
    double sigma;
    double variances[KS_MAX_BANDS]; /* of the first spin */
} spinning;

static void shrink_band(spinning *s, int index, double sigma, bool first_spin)
{
    const ks_image band = oracle_band(&s->coefficients, index, s->transform.levels);
    const ks_image removed = oracle_band(&s->removed, index, s->transform.levels);
    if (first_spin)
        s->variances[index] = mean_square(&band, 0, 0, band.shape.width, band.shape.height);
    for (int y = 0; y < band.shape.height; y++)
        for (int x = 0; x < band.shape.width; x++) {
            double signal = s->variances[index] - sigma * sigma;
            if (s->options->method == KS_DENOISE_ADAPTIVE)
                signal =
                    (mean_square(&band, x - 3, y - 3, 7, 7) - 1.3 * sigma * sigma) / (0.8 * 0.8);
            double threshold = sigma * sigma / sqrt(fmax(signal, 1e-300));
            if (s->options->method == KS_DENOISE_VISU)
                threshold = sigma * sqrt(2 * log(ks_shape_pixels(s->image->shape)));
            const double value = sample(&band, x, y, 0);
            const double above = s->options->threshold == KS_DENOISE_HARD
                                     ? value
                                     : value - copysign(threshold, value);
            set_sample(&removed, x, y, 0, value - (fabs(value) > threshold ? above : 0));
        }
}

static void add_spin(spinning *s, int plane, int spin, const ks_image *result)
{
    const ks_shape shape = s->image->shape;
    const int levels = s->transform.levels;
    const int left = shape.width > 2 ? 7 + s->shifts - 5 * spin % s->shifts : 0;
    const int top = shape.height > 2 ? 7 + s->shifts - 3 * (spin ^ spin >> 1) % s->shifts : 0;
    for (int y = 0; y < s->window.shape.height; y++)
        for (int x = 0; x < s->window.shape.width; x++)
            set_sample(&s->window, x, y, 0,
                       filled_sample(s->image, plane, reflected(x - left, shape.width),
                                     reflected(y - top, shape.height)));
    float gains[KS_MAX_BANDS];
    ks_band_norms(s->transform.wavelet, false, s->window.shape, levels, gains);
    dwt_oracle(&s->window, &s->transform, &s->coefficients);
    for (int index = 0; index <= 3 * levels; index++)
        shrink_band(s, index, index < 3 * levels ? s->sigma * gains[index] : 0, spin == 0);
    idwt_oracle(&s->removed, &s->transform, &s->window);
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            for (int channel = 0; channel < ks_shape_bands(shape); channel++) {
                if (isnan(plane_sample(s->image, plane, x, y)))
                    continue;
                const double share = axis_weight(s->image, plane, channel) / s->options->spins;
                set_sample(result, x, y, channel,
                           sample(result, x, y, channel) -
                               share * sample(&s->window, left + x, top + y, 0));
            }
}

void denoise_oracle(const ks_image *image, const ks_denoise_options *options,
                    const ks_image *result)
{
    const ks_shape shape = image->shape;
    const int most_shift = ks_max(1 << (int)ceil(log2(options->spins)), 8) - 1;
    const ks_shape window = {
        shape.width > 2 ? (int)ks_round_up(shape.width + 16 + most_shift, 32) : shape.width,
        shape.height > 2 ? (int)ks_round_up(shape.height + 16 + most_shift, 32) : shape.height, 1,
        KS_F64};
    const bool lopsided =
        (options->wavelet >= KS_WAVELET_DB5 && options->wavelet <= KS_WAVELET_DB10) ||
        options->wavelet >= KS_WAVELET_COIF4;
    spinning s = {image,
                  options,
                  {options->wavelet, options->levels,
                   lopsided ? KS_DWT_BORDER_PERIODIC : KS_DWT_BORDER_MIRROR},
                  most_shift + 1,
                  test_image(window),
                  test_image(window),
                  test_image(window)};
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            for (int channel = 0; channel < shape.channels; channel++)
                set_sample(result, x, y, channel, sample(image, x, y, channel));
    for (int plane = 0; plane < ks_shape_bands(shape); plane++) {
        s.sigma = isnan(options->sigma) ? noise_oracle(image, plane, 1) : options->sigma;
        for (int spin = 0; spin < options->spins; spin++)
            add_spin(&s, plane, spin, result);
    }
    ks_image_destroy(&s.window);
    ks_image_destroy(&s.coefficients);
    ks_image_destroy(&s.removed);
}
