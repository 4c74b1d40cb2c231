/* A mosaic, one sample at a time. */
#ifndef TESTS_ORACLES_STITCH_H
#define TESTS_ORACLES_STITCH_H

#include <kasane/stitch.h>

/* The weighted mean of the tiles that cover (x, y); NaN if none does. */
double mosaic_sample(const ks_tile tiles[], int count, ks_interpolation interpolation, int x, int y,
                     int channel);

#endif
