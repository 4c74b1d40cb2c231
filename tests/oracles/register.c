#include "tests/oracles/register.h"

#include "tests/oracles/fft.h"
#include "tests/oracles/warp.h"
#include "tests/support/support.h"

#include <math.h>

static ks_image doubles(int width, int height, int channels)
{
    return test_image((ks_shape){width, height, channels, KS_F64});
}

static double at(const ks_image *image, int x, int y, double outside)
{
    const bool inside = x >= 0 && x < image->shape.width && y >= 0 && y < image->shape.height;
    return inside ? sample(image, x, y, 0) : outside;
}

/* Of those that are not NaN; NaN if all are. */
static double mean(const double values[], int count)
{
    double sum = 0;
    double valid = 0;
    for (int i = 0; i < count; i++) {
        sum += isnan(values[i]) ? 0 : values[i];
        valid += !isnan(values[i]);
    }
    return sum / valid;
}

static double binned(const ks_image *part, const int bin[2], int x, int y)
{
    double values[64];
    for (int i = 0; i < bin[0] * bin[1]; i++) {
        const int column = x * bin[0] + i % bin[0];
        const int row = y * bin[1] + i / bin[0];
        const bool inside = column < part->shape.width && row < part->shape.height;
        values[i] = inside ? grey_sample(part, column, row) : NAN;
    }
    return mean(values, bin[0] * bin[1]);
}

static double between(const ks_image *image, int x, int y, int dx, int dy)
{
    return (at(image, x - dx, y - dy, NAN) + at(image, x + dx, y + dy, NAN)) / 2;
}

/* With zeros outside. */
static void convolve(const ks_image *plane, const double *middle_tap, int radius,
                     const ks_image *result)
{
    EACH_PIXEL (plane, x, y) {
        double sum = 0;
        for (int j = -radius; j <= radius; j++)
            for (int i = -radius; i <= radius; i++)
                sum += middle_tap[i] * middle_tap[j] * at(plane, x + i, y + j, 0);
        set_sample(result, x, y, 0, sum);
    }
}

static void detail_of(const ks_image *part, const int bin[2], const ks_image *detail)
{
    ks_image first = doubles(detail->shape.width, detail->shape.height, 1);
    ks_image second = doubles(detail->shape.width, detail->shape.height, 1);
    EACH_PIXEL (detail, x, y)
        set_sample(&first, x, y, 0, binned(part, bin, x, y));
    EACH_PIXEL (detail, x, y) {
        const double grey = sample(&first, x, y, 0);
        const double bridges[2] = {between(&first, x, y, 1, 0), between(&first, x, y, 0, 1)};
        set_sample(&second, x, y, 0, isnan(grey) ? mean(bridges, 2) : grey);
    }
    EACH_PIXEL (detail, x, y) {
        const double across = 2 * (sample(&second, x, y, 0) - between(&second, x, y, 1, 0));
        const double down = 2 * (sample(&second, x, y, 0) - between(&second, x, y, 0, 1));
        set_sample(&first, x, y, 0, (isnan(across) ? 0 : across) + (isnan(down) ? 0 : down));
    }
    const double binomial[] = {1 / 16.0, 4 / 16.0, 6 / 16.0, 4 / 16.0, 1 / 16.0};
    convolve(&first, binomial + 2, 2, detail);
    ks_image_destroy(&first);
    ks_image_destroy(&second);
}

void expect_detail(const ks_image *source, const ks_detail_params *params, const ks_image *expected)
{
    for (int i = 0; i < params->planes.count; i++) {
        const ks_image patch = ks_plane(source, params->patches, i);
        const ks_image part = ks_image_crop(&patch, params->origin[0], params->origin[1],
                                            params->size[0], params->size[1]);
        const ks_image plane = ks_plane(expected, params->planes, i);
        detail_of(&part, params->bin, &plane);
    }
}

static double smooth_step(double distance, double taper)
{
    const double rise = fmin(fmax(distance / taper, 0), 1);
    return rise * rise * (3 - 2 * rise);
}

/* Complex, and scaled to a mean power of 1. */
static ks_image spectrum_of(const ks_image *grid, const ks_spectrum_params *params, int index)
{
    const ks_image plane = ks_plane(grid, params->planes, index);
    ks_image spectrum = doubles(params->axes[0].length, params->axes[1].length, 2);
    double energy = 0;
    EACH_PIXEL (&plane, x, y) {
        double value = sample(&plane, x, y, 0);
        value = params->compress ? copysign(sqrt(fabs(value)), value) : value;
        value *= smooth_step(ks_min(x, plane.shape.width - 1 - x) + 0.5, params->taper[0]) *
                 smooth_step(ks_min(y, plane.shape.height - 1 - y) + 0.5, params->taper[1]);
        set_sample(&spectrum, x, y, 0, value);
        energy += value * value;
    }
    EACH_PIXEL (&plane, x, y)
        set_sample(&spectrum, x, y, 0, sample(&spectrum, x, y, 0) / sqrt(energy));
    dft_2d(spectrum.data, spectrum.shape.width, spectrum.shape.height, -1);
    return spectrum;
}

static double complex *bin_at(const ks_image *spectrum, int u, int v)
{
    const ks_shape shape = spectrum->shape;
    double complex *row = ks_image_row(spectrum, (v % shape.height + shape.height) % shape.height);
    return row + (u % shape.width + shape.width) % shape.width;
}

static double floored_power(double complex bin, const ks_spectrum_params *params)
{
    return creal(bin * conj(bin)) + params->floor;
}

void expect_amplitude(const ks_image *source, const ks_spectrum_params *params,
                      const ks_image *expected)
{
    for (int i = 0; i < params->planes.count; i++) {
        const ks_image plane =
            ks_plane(expected, ks_amplitude_planes(params->axes, params->planes), i);
        ks_image spectrum = spectrum_of(source, params, i);
        EACH_PIXEL (&plane, v, row) {
            const double complex bin = *bin_at(&spectrum, row - spectrum.shape.width / 2, v);
            set_sample(&plane, v, row, 0, log2(floored_power(bin, params)));
        }
        ks_image_destroy(&spectrum);
    }
}

/* In units of its RMS. */
static ks_image correlation_surface(const ks_image planes[2], const ks_spectrum_params *params,
                                    int index)
{
    ks_image reference = spectrum_of(&planes[0], params, index);
    ks_image surface = spectrum_of(&planes[1], params, index);
    const ks_shape shape = surface.shape;
    double energy = 0;
    EACH_PIXEL (&surface, u, v) {
        const double complex f = *bin_at(&reference, u, v);
        double complex *g = bin_at(&surface, u, v);
        const double weight = pow(cos(M_PI * u / shape.width) * cos(M_PI * v / shape.height), 8);
        const bool kept = ks_min(v, shape.height - v) < ks_spectrum_rows(&params->axes[1]);
        *g *= kept * weight * conj(f) / sqrt(floored_power(f, params) * floored_power(*g, params));
        energy += creal(*g * conj(*g));
    }
    EACH_PIXEL (&surface, u, v)
        *bin_at(&surface, u, v) /= sqrt(energy);
    dft_2d(surface.data, shape.width, shape.height, 1);
    ks_image_destroy(&reference);
    return surface;
}

static double peak_offset(const ks_image *surface, int x, int y, int dx, int dy)
{
    const double before = creal(*bin_at(surface, x - dx, y - dy));
    const double peak = creal(*bin_at(surface, x, y));
    const double after = creal(*bin_at(surface, x + dx, y + dy));
    return peak * (after - before) / (2 * (peak * peak - after * before));
}

/* The highest local maximum below `ceiling`: x, y and height. */
static void find_peak(const ks_image *surface, ks_shift_range range, double ceiling, double peak[3])
{
    EACH_PIXEL (surface, across, down) {
        const int x = range.least[0] + across;
        const int y = range.least[1] + down;
        const double height = creal(*bin_at(surface, x, y));
        bool best =
            x <= range.most[0] && y <= range.most[1] && height < ceiling && height > peak[2];
        for (int i = 0; best && i < 9; i++)
            best = creal(*bin_at(surface, x + i % 3 - 1, y + i / 3 - 1)) <= height;
        if (best) {
            peak[0] = x + peak_offset(surface, x, y, 1, 0);
            peak[1] = y + peak_offset(surface, x, y, 0, 1);
            peak[2] = height;
        }
    }
}

static double deepest_trough(const ks_image *surface, ks_shift_range range)
{
    double depth = 0;
    for (int y = range.least[1]; y <= range.most[1]; y++) {
        for (int x = range.least[0]; x <= range.most[0]; x++)
            depth = fmax(depth, -creal(*bin_at(surface, x, y)));
    }
    return depth;
}

void expect_peaks(const ks_image planes[2], const ks_spectrum_params *params, ks_shift_range range,
                  const ks_image *expected)
{
    for (int i = 0; i < params->planes.count; i++) {
        ks_image surface = correlation_surface(planes, params, i);
        double *peak = ks_image_row(expected, i);
        for (int rank = 0; rank < KS_PEAKS; rank++, peak += 4)
            find_peak(&surface, range, rank == 0 ? INFINITY : peak[2 - 4], peak);
        set_sample(expected, 3, i, 0, deepest_trough(&surface, range));
        ks_image_destroy(&surface);
    }
}

void expect_polar(const ks_image *amplitude, const ks_polar_params *params,
                  const ks_image *expected)
{
    EACH_PIXEL (expected, i, j) {
        const double radius = params->least_radius * exp((double)params->growth * i);
        double values[2];
        for (int step = 0; step < 2; step++) {
            const double angle = M_PI * (j + step) / expected->shape.height;
            values[step] = interpolated(amplitude, KS_INTERPOLATION_LINEAR,
                                        params->size[1] * radius * sin(angle),
                                        params->size[0] * (radius * cos(angle) + 0.5), 0);
        }
        set_sample(expected, i, j, 0, values[1] - values[0]);
    }
}

void expect_turned(const ks_image *plane, motion guess, const int border[2],
                   const ks_image *expected)
{
    const double complex centre = (plane->shape.width - 1 + I * (plane->shape.height - 1)) / 2;
    const double complex z = guess.scale * cexp(I * guess.angle * M_PI / 180);
    EACH_PIXEL (expected, x, y) {
        const double complex arm = ((x - border[0] + I * (y - border[1])) - centre) / z;
        const double fade = smooth_step(creal(centre) - fabs(creal(arm)), 6) *
                            smooth_step(cimag(centre) - fabs(cimag(arm)), 6);
        const double value = interpolated(plane, KS_INTERPOLATION_LINEAR, creal(centre + arm),
                                          cimag(centre + arm), 0);
        set_sample(expected, x, y, 0, fade * value);
    }
}

/* The taps are the inverse transform of (1 - 2 t (1 - cos k))^radius. */
void expect_softened(const ks_image *plane, double variance, const ks_image *expected)
{
    enum {
        RADIUS = KS_SOFTEN_RADIUS,
        TAPS = 2 * RADIUS + 1
    };
    double taps[TAPS] = {0};
    for (int i = 0; i < TAPS; i++) {
        for (int n = 0; n < TAPS; n++) {
            const double k = 2 * M_PI * n / TAPS;
            taps[i] +=
                pow(1 - variance / RADIUS * (1 - cos(k)), RADIUS) * cos(k * (i - RADIUS)) / TAPS;
        }
    }
    convolve(plane, taps + RADIUS, RADIUS, expected);
}

static double complex in_moving(const ks_estimate *z, const ks_compare_params *params, int x, int y)
{
    const double complex origin = params->origin[0] + I * params->origin[1];
    const double complex u = params->enlargement[0] * (x + I * y) + origin;
    const double complex moved =
        (z->a + I * z->b) * u + (z->stretch[0] + I * z->stretch[1]) * conj(u) + (z->dx + I * z->dy);
    return (moved / (1 + z->tilt[0] * creal(u) + z->tilt[1] * cimag(u)) - origin) /
           params->enlargement[0];
}

void expect_followed(const ks_image *plane, const ks_estimate *z, const ks_compare_params *params,
                     const ks_image *expected)
{
    const double middle[2] = {0.5 * (plane->shape.width - 1), 0.5 * (plane->shape.height - 1)};
    EACH_PIXEL (expected, x, y) {
        const double complex to = in_moving(z, params, x, y);
        const double fade = smooth_step(middle[0] - fabs(creal(to) - middle[0]), 6) *
                            smooth_step(middle[1] - fabs(cimag(to) - middle[1]), 6);
        set_sample(expected, x, y, 0,
                   fade * interpolated(plane, KS_INTERPOLATION_LINEAR, creal(to), cimag(to), 0));
    }
}

static bool lies_within(double complex at, const ks_image *plane, int inset)
{
    return fmin(creal(at), cimag(at)) >= inset && creal(at) < plane->shape.width - 1 - inset &&
           cimag(at) < plane->shape.height - 1 - inset;
}

void expect_compared(const ks_image planes[2], const ks_estimate *z,
                     const ks_compare_params *params, const ks_image *expected)
{
    EACH_PIXEL (planes, x, y) {
        bool seen = y % params->row_step == 0 && lies_within(x + I * y, planes, params->inset);
        double a[3] = {0}; /* the mean, and the gradient */
        double b[3] = {0};
        for (int i = 0; seen && i < 4; i++) {
            const double complex to = in_moving(z, params, x + i % 2, y + i / 2);
            const double weights[3] = {0.25, i % 2 - 0.5, (int)(i / 2) - 0.5};
            seen = lies_within(to, &planes[1], params->inset);
            for (int k = 0; k < 3; k++) {
                a[k] += weights[k] * sample(planes, x + i % 2, y + i / 2, 0);
                b[k] += weights[k] *
                        interpolated(&planes[1], KS_INTERPOLATION_LINEAR, creal(to), cimag(to), 0);
            }
        }
        const double terms[] = {1,
                                a[0] * a[0],
                                b[0] * b[0],
                                a[0] * b[0],
                                a[1] * b[1],
                                (a[1] * b[2] + a[2] * b[1]) / 2,
                                a[2] * b[2],
                                (b[1] * a[0] - a[1] * b[0]) / 2,
                                (b[2] * a[0] - a[2] * b[0]) / 2};
        const int cell = y / params->cell[1] * params->cells[0] + x / params->cell[0];
        for (int i = 0; seen && i < KS_COUNT(terms); i++)
            ((double *)expected->data)[cell * KS_COUNT(terms) + i] += terms[i];
    }
}
