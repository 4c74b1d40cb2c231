/* What a few of an image's rows and columns tell about how it was stored. */
#ifndef KS_OPS_REGISTER_PROBE_H
#define KS_OPS_REGISTER_PROBE_H

#include <kasane/image.h>

/* The value that fills a border or stripes without data, although no mask says so; or NaN. */
float ks_probe_fill(const ks_image *image);

/* Where JPEG's blocks start along an axis, from 0 to 7; or -1 if they do not show. */
int ks_probe_blocks(const ks_image *image, int axis);

enum {
    KS_JPEG_BLOCK = 8
};

#endif
