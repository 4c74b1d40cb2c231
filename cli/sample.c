/* A sample of an image's values, from which a picture's scale is chosen. */
#include "cli/command.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

int sample_values(const ks_image *floats, float samples[SAMPLE_VALUES])
{
    const ks_shape shape = floats->shape;
    int count = 0;
    for (int j = 0; j < SAMPLE_SIDE; j++) {
        const float *row = ks_image_row(floats, (int)((j + 0.5) * shape.height / SAMPLE_SIDE));
        for (int i = 0; i < SAMPLE_SIDE; i++) {
            const float *pixel =
                row + (ptrdiff_t)((i + 0.5) * shape.width / SAMPLE_SIDE) * shape.channels;
            for (int channel = 0; channel < (shape.channels < 3 ? 1 : 3); channel++) {
                samples[count] = pixel[channel];
                count += isfinite(pixel[channel]);
            }
        }
    }
    qsort(samples, count, sizeof *samples, by_value);
    return count;
}
