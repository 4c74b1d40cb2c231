/* An input image, as float32 grey with NaN where there is no data.
 *
 * Tiles read an image many times over and in any direction, which compressed strips and JPEG 2000
 * cannot serve. So each part is decoded once, when first needed, into a scratch file that has no
 * name. The scratch also holds a reduced copy. Several threads may read at once. */
#ifndef KS_GEO_SOURCE_H
#define KS_GEO_SOURCE_H

#include "geo/plane.h"

#include <kasane/extend.h>
#include <kasane/graph.h>

#include <gdal.h>

#include <pthread.h>

typedef struct ks_source {
    const char *path, *scratch_folder;
    GDALDatasetH dataset;
    ks_box box;
    int band; /* KS_AUTO: the mean of all but alpha */
    double nodata;

    pthread_mutex_t lock; /* of the dataset and the fields below */
    FILE *scratch;
    int chunk_width, chunk_height, chunks_across;
    bool *decoded;
} ks_source;

/* The fields up to `nodata` come filled in, apart from the dataset and its box. */
ks_status ks_source_open(ks_context *context, ks_source *source);
void ks_source_close(ks_source *source); /* accepts a zeroed one */

ks_status ks_open_raster(ks_context *context, const char *path, GDALDatasetH *dataset);
bool ks_is_alpha(GDALRasterBandH band);

/* result(x, y) = the image at origin + map(x, y), where a pixel of the result spans about
 * `spacing` of the image's; it is averaged first if that is two or more. The map, of two float32
 * channels, is overwritten. */
ks_status ks_source_resample(ks_context *context, ks_source *source, ks_point origin,
                             const ks_image *map, double spacing, const ks_image *result);

/* source_decode.c */

enum {
    KS_SCRATCH_REDUCTION = 8
};

/* Makes sure that the scratch holds these pixels. */
ks_status ks_source_decode(ks_context *context, ks_source *source, ks_box box);

/* The place in the scratch of a pixel of the image (`reduction` 1) or of its reduced copy. */
off_t ks_scratch_offset(const ks_source *source, int reduction, int x, int y);

/* Adds the sums of `factor` neighbours to each of `count` totals. */
void ks_add_reduced(const float *row, int factor, int count, float *totals);

#endif
