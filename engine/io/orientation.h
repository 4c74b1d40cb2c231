/* The eight ways in which EXIF and TIFF say that a picture is stored turned or mirrored. */
#ifndef KS_IO_ORIENTATION_H
#define KS_IO_ORIENTATION_H

#include <kasane/image.h>

enum {
    KS_UPRIGHT = 1,
    KS_MIRRORED = 2,
    KS_TRANSPOSED = 5,
};

/* From a block that starts "Exif\0\0". Upright if it says nothing. */
int ks_exif_orientation(const uint8_t *exif, size_t size);

ks_shape ks_upright_shape(ks_shape stored, int orientation);

/* Replaces the image, and its mask, with an upright one. On failure it is untouched. */
ks_status ks_turn_upright(ks_context *context, int orientation, ks_image *image);

#endif
