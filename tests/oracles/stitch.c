#include "tests/oracles/stitch.h"

#include "core/numbers.h"
#include "tests/oracles/samples.h"

#include <math.h>

static double tap(ks_interpolation interpolation, double distance)
{
    const double d = fabs(distance);
    if (interpolation == KS_INTERPOLATION_LINEAR)
        return fmax(1 - d, 0);
    return d < 1 ? 1.5 * d * d * d - 2.5 * d * d + 1 : -0.5 * d * d * d + 2.5 * d * d - 4 * d + 2;
}

static double clamped_sample(const ks_image *image, int x, int y, int channel)
{
    x = ks_clamp(x, 0, image->shape.width - 1);
    y = ks_clamp(y, 0, image->shape.height - 1);
    return isnan(grey_sample(image, x, y)) ? NAN : sample(image, x, y, channel);
}

static double resampled(const ks_image *image, ks_interpolation interpolation, double x, double y,
                        int channel)
{
    double sum = 0;
    for (int j = (int)floor(y) - 1; j <= floor(y) + 2; j++)
        for (int i = (int)floor(x) - 1; i <= floor(x) + 2; i++)
            sum += tap(interpolation, i - x) * tap(interpolation, j - y) *
                   clamped_sample(image, i, j, channel);
    if (isfinite(sum) && interpolation != KS_INTERPOLATION_NEAREST)
        return sum;
    return clamped_sample(image, (int)floor(x + 0.5), (int)floor(y + 0.5), channel);
}

/* Not positive outside the tile. */
static double distance_to_edge(double at, int length)
{
    const double pixel = floor(at + 0.5);
    return fmax(fmin(pixel + 0.5, length - pixel - 0.5), 0);
}

double mosaic_sample(const ks_tile tiles[], int count, ks_interpolation interpolation, int x, int y,
                     int channel)
{
    double sum = 0;
    double weights = 0;
    for (const ks_tile *tile = tiles; tile < tiles + count; tile++) {
        const double weight = distance_to_edge(x - tile->x, tile->image.shape.width) *
                              distance_to_edge(y - tile->y, tile->image.shape.height);
        const double value =
            weight > 0 ? resampled(&tile->image, interpolation, x - tile->x, y - tile->y, channel)
                       : NAN;
        if (isfinite(value)) {
            sum += weight * value;
            weights += weight;
        }
    }
    return weights > 0 ? sum / weights : NAN;
}
