#include "ops/stitch/exact.h"

#include "core/numbers.h"

#include <math.h>
#include <string.h>

void ks_exact_blend_clear(const ks_exact_blend *blend)
{
    const ks_shape shape = blend->weights.shape;
    for (int y = 0; y < shape.height; y++)
        memset(ks_image_row(&blend->weights, y), 0, ks_shape_row_bytes(shape));
}

static double sample_of(const void *row, ks_type type, int index)
{
    if (type == KS_F64)
        return ((const double *)row)[index];
    return type == KS_U32 ? (double)((const uint32_t *)row)[index] : ((const int32_t *)row)[index];
}

static double distance_to_edge(int at, int length)
{
    return ks_min(at, length - 1 - at) + 0.5;
}

static void add_sample(double *mean, double *total, double sample, double weight)
{
    if (!isfinite(sample))
        return;
    *total += weight;
    *mean = *total == weight ? sample : *mean + (sample - *mean) * (weight / *total);
}

/* Row `y` of the block, from a row of a tile that starts at column `x`. */
static inline void add_row(int channels, const ks_exact_blend *blend, int y, const void *samples,
                           ks_shape tile, int x, double height)
{
    double *means = ks_image_row(&blend->means, y);
    double *totals = ks_image_row(&blend->weights, y);
    const int right = ks_min(x + tile.width, blend->means.shape.width);
    for (int column = ks_max(x, 0); column < right; column++) {
        const double weight = height * distance_to_edge(column - x, tile.width);
        for (int c = 0, i = column * channels; c < channels; c++, i++)
            add_sample(&means[i], &totals[i], sample_of(samples, tile.type, i - x * channels),
                       weight);
    }
}

void ks_exact_blend_add(const ks_exact_blend *blend, const ks_image *tile, int x, int y)
{
    const ks_shape shape = tile->shape;
    const int bottom = ks_min(y + shape.height, blend->means.shape.height);
#pragma omp parallel for num_threads(blend->threads)
    for (int row = ks_max(y, 0); row < bottom; row++) {
        const void *samples = ks_image_row(tile, row - y);
        const double height = distance_to_edge(row - y, shape.height);
        if (shape.channels == 1)
            add_row(1, blend, row, samples, shape, x, height);
        else
            add_row(shape.channels, blend, row, samples, shape, x, height);
    }
}

ks_status ks_exact_blend_store(ks_context *context, const ks_exact_blend *blend, double fill,
                               const ks_image *block)
{
    const ks_shape shape = block->shape;
    for (int y = 0; y < shape.height; y++) {
        double *means = ks_image_row(&blend->means, y);
        const double *totals = ks_image_row(&blend->weights, y);
        for (int i = 0; i < shape.width * shape.channels; i++)
            means[i] = totals[i] > 0 ? means[i] : fill;
    }
    const ks_image samples = {shape, block->data, block->stride};
    return ks_image_convert(context, &blend->means, &samples);
}
