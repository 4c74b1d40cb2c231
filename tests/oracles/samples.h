/* How the oracles read and write images of any type: one sample at a time, as a double. */
#ifndef TESTS_ORACLES_SAMPLES_H
#define TESTS_ORACLES_SAMPLES_H

#include <kasane/image.h>

// NOLINTBEGIN(bugprone-macro-parentheses): x and y are declared here
#define EACH_PIXEL(image, x, y)                     \
    for (int y = 0; y < (image)->shape.height; y++) \
        for (int x = 0; x < (image)->shape.width; x++)
// NOLINTEND(bugprone-macro-parentheses)

double sample(const ks_image *image, int x, int y, int channel);

/* Integer types round to nearest, clamp, and store NaN as 0. */
double held_as(ks_type type, double value);
void set_sample(const ks_image *image, int x, int y, int channel, double value);

/* Rec. 601 luma; NaN where the pixel is masked, transparent or not finite. */
double grey_sample(const ks_image *image, int x, int y);

#endif
