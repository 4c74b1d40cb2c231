/* A sample of an image's values, from which a picture's scale is chosen. */
#include "cli/command.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLE_SIDE = 64,
    SAMPLE_VALUES = KS_MAX_CHANNELS * SAMPLE_SIDE * SAMPLE_SIDE
};

static int by_value(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The finite values of the visible bands on a grid, in rising order. Returns how many. */
static int sample_values(const ks_image *floats, float samples[SAMPLE_VALUES])
{
    const ks_shape shape = floats->shape;
    int count = 0;
    for (int j = 0; j < SAMPLE_SIDE; j++) {
        const float *row = ks_image_row(floats, (int)((j + 0.5) * shape.height / SAMPLE_SIDE));
        for (int i = 0; i < SAMPLE_SIDE; i++) {
            const float *pixel =
                row + (ptrdiff_t)((i + 0.5) * shape.width / SAMPLE_SIDE) * shape.channels;
            for (int channel = 0; channel < ks_shape_visible_bands(shape); channel++) {
                samples[count] = pixel[channel];
                count += isfinite(pixel[channel]);
            }
        }
    }
    qsort(samples, count, sizeof *samples, by_value);
    return count;
}

void find_bulk(const ks_image *floats, double share, float *low, float *high)
{
    float samples[SAMPLE_VALUES];
    const int count = sample_values(floats, samples);
    int outer = (int)(count * share);
    if (count && samples[outer] == samples[count - 1 - outer])
        outer = 0;
    *low = count ? samples[outer] : 0;
    *high = count ? samples[count - 1 - outer] : 0;
    if (*low == *high)
        *high += fmaxf(1, fabsf(*high));
}
