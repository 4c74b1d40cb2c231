/* The tags of a TIFF directory that say nothing of its layout. */
#ifndef KS_IO_TIFF_TAGS_H
#define KS_IO_TIFF_TAGS_H

#include "io/tags.h"

#include <tiffio.h>

ks_status ks_tiff_get_tags(TIFF *tiff, ks_tags *tags);
bool ks_tiff_set_tags(TIFF *tiff, const ks_tags *tags);
bool ks_tiff_set_extra_samples(TIFF *tiff, ks_shape shape, bool premultiplied);

/* An EXTRASAMPLE_ constant: unspecified, unless the last sample is alpha. */
int ks_tiff_last_sample(TIFF *tiff);

/* See io/tiff/imagej.h for one that is no palette. */
bool ks_tiff_set_lut(TIFF *tiff, const uint8_t lut[3 * KS_LUT_SIZE], bool as_palette);

/* GDAL's. */
bool ks_tiff_get_nodata(TIFF *tiff, double *nodata);
bool ks_tiff_set_nodata(TIFF *tiff, double nodata);

#endif
