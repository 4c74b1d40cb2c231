#include "tests/oracles/register.h"
#include "tests/support/support.h"

#include <complex.h>
#include <math.h>

static void add_spot(const ks_image *sums, double complex middle, double sigma, double height)
{
    const int reach = (int)(5 * sigma) + 2;
    const int right = ks_min((int)creal(middle) + reach, sums->shape.width - 1);
    const int bottom = ks_min((int)cimag(middle) + reach, sums->shape.height - 1);
    for (int y = ks_max((int)cimag(middle) - reach, 0); y <= bottom; y++) {
        double *row = ks_image_row(sums, y);
        for (int x = ks_max((int)creal(middle) - reach, 0); x <= right; x++) {
            const double square = pow(x - creal(middle), 2) + pow(y - cimag(middle), 2);
            row[x] += height * exp(-square / (2 * sigma * sigma));
        }
    }
}

void draw_scene(const scene *spots, motion moved, const ks_image *image)
{
    const double complex centre = (spots->width - 1 + I * (spots->height - 1)) / 2;
    const double complex z = moved.scale * cexp(I * moved.angle * M_PI / 180);
    const double side = 3 * ks_max(spots->width, spots->height) + 20 * spots->spot;
    ks_image sums = test_image(ks_shape_as(image->shape, 1, KS_F64));
    uint32_t state = spots->seed;
    for (int i = 0; i < side * side / (30 * spots->spot * spots->spot); i++) {
        const double x = side * (next_random(&state) - 0.5);
        const double y = side * (next_random(&state) - 0.5);
        const double sigma = spots->spot * (1 + next_random(&state));
        add_spot(&sums, centre + z * (x + I * y) + (moved.dx + I * moved.dy), sigma * moved.scale,
                 80 * (next_random(&state) - 0.5));
    }
    for (int y = 0; y < image->shape.height; y++) {
        for (int x = 0; x < image->shape.width; x++)
            for (int channel = 0; channel < image->shape.channels; channel++)
                set_sample(image, x, y, channel, 100 + sample(&sums, x, y, 0));
    }
    ks_image_destroy(&sums);
}
