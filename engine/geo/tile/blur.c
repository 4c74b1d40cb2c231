/* A Gaussian blur that is long enough to remove a strong pattern, and is only sampled. */
#include "geo/tile/tile.h"

#define SIGMA_PER_PERIOD 0.8 /* leaves a few millionths of the pattern */
#define REACH 4.2            /* sigmas; cutting it shorter lets the pattern through */

ks_status ks_blur(ks_context *context, const ks_image *image, double period, int step,
                  ks_image *blurred)
{
    const double sigma = SIGMA_PER_PERIOD * period;
    const int width = image->shape.width;
    const int radius = (int)(REACH * sigma);
    const ks_shape shape = {ks_divide_up(width, step), ks_divide_up(image->shape.height, step), 1,
                            KS_F32};
    if (!blurred->data)
        KS_TRY(ks_image_create(context, shape, blurred));
    float *column_sums = ks_alloc(context, (size_t)width + 2 * radius + 1, sizeof(float));
    if (!column_sums)
        return KS_ERROR_MEMORY;
    float *weights = column_sums + width + radius;
    for (int i = -radius; i <= radius; i++)
        weights[i] = (float)(exp(-0.5 * i * i / (sigma * sigma)) / (sigma * sqrt(2 * M_PI)));

    for (int y = 0; y < shape.height; y++) {
        const bool fits = y * step >= radius && y * step + radius < image->shape.height;
        for (int x = 0; x < width; x++)
            column_sums[x] = fits ? 0 : NAN;
        for (int j = -radius; fits && j <= radius; j++) {
            const float *row = ks_image_row(image, y * step + j);
            const float weight = weights[j];
            for (int x = 0; x < width; x++)
                column_sums[x] += weight * row[x];
        }
        float *result = ks_image_row(blurred, y);
        for (int x = 0; x < shape.width; x++) {
            float sum = x * step >= radius && x * step + radius < width ? 0 : NAN;
            for (int i = -radius; !isnan(sum) && i <= radius; i++)
                sum += weights[i] * column_sums[x * step + i];
            result[x] = sum;
        }
    }
    ks_free(column_sums);
    return KS_OK;
}

ks_status ks_blur_pair(const ks_tile_work *work, ks_image blurred[2], int *step)
{
    const double period = work->pattern.period;
    *step = ks_max((int)(SIGMA_PER_PERIOD * period / 2), 1);
    for (int side = KS_FIRST; side <= KS_SECOND; side++)
        KS_TRY(
            ks_blur(work->context, &work->rectified.images[side], period, *step, &blurred[side]));
    return KS_OK;
}
