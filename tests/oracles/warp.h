/* An image between its pixels, as kasane/warp.h defines it. */
#ifndef TESTS_ORACLES_WARP_H
#define TESTS_ORACLES_WARP_H

#include <kasane/warp.h>

/* The edge is repeated. NaN if a pixel that contributes is masked or NaN. */
double interpolated(const ks_image *image, ks_interpolation kind, double x, double y, int channel);

#endif
