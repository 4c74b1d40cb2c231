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

/* GDAL's. */
bool ks_tiff_get_nodata(TIFF *tiff, double *nodata);
bool ks_tiff_set_nodata(TIFF *tiff, double nodata);

#endif
