#ifndef KS_OPS_IMAGE_MASK_H
#define KS_OPS_IMAGE_MASK_H

#include <kasane/image.h>

#define KS_ANY_STEPS INT32_MAX

/* ks_image_fill_missing() for the pixels within this many steps of data, in an image that has a
 * mask. `distances` is a buffer with a number for each pixel. */
void ks_fill_missing_within(const ks_image *image, int steps, uint32_t *distances);

#endif
