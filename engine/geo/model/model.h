/* Putting the finished tiles together, a block at a time. model.c has the order. */
#ifndef KS_GEO_MODEL_MODEL_H
#define KS_GEO_MODEL_MODEL_H

#include "geo/store.h"

#include <kasane/io.h>

enum {
    KS_BLOCK = 256 /* cells along a side, in memory and in the GeoTIFFs */
};

typedef struct ks_model_tiles {
    ks_dem_job *job;
    ks_tile_record *records; /* those of rejected tiles have no cells */
    ks_bounds measured;      /* the cells that the tiles hold */
    ks_point shift;          /* by which the model is moved, in cells */
    double lift;             /* and in metres */
    ks_box cells;            /* of the whole model, once it is moved */
} ks_model_tiles;

/* NaN where no height was measured. */
typedef struct ks_model_cell {
    float height, confidence;
    float count;  /* of the pairs that agree on the height */
    float spread; /* from the lowest height of any pair to the highest */
} ks_model_cell;

/* tiles.c */

/* Also fills in the report's counts of tiles, and its pointing error. */
ks_status ks_model_tiles_open(ks_dem_job *job, ks_model_tiles *tiles, ks_dem_report *report);
void ks_move_model(ks_model_tiles *tiles, ks_point shift, double lift);

/* One pair's mean heights over a box, before the model is moved. `sums` has a spare row. */
ks_status ks_read_pair(const ks_model_tiles *tiles, const ks_dem_pair *pair, ks_box box,
                       ks_cell_sums sums[]);

/* fuse.c: all pairs' heights as one surface, row by row. */
ks_status ks_read_model(const ks_model_tiles *tiles, ks_box box, ks_model_cell cells[]);

/* align.c: moves the model and the cameras onto the job's reference. */
ks_status ks_align_model(ks_model_tiles *tiles, ks_dem_report *report);

/* fill.c: the heights of the middle of a box, with holes filled, as rows of KS_BLOCK. The box
 * reaches `halo` cells further each way, which is more than the widest hole. */
enum {
    KS_FILL_REACH = 6 /* of the slopes beside a hole */
};

ks_status ks_fill_block(const ks_dem_job *job, ks_box box, const ks_model_cell cells[], int halo,
                        float *filled);

/* geotiff.c */

typedef struct ks_geotiff {
    ks_context *context;
    const char *path;
    ks_output *output;
    GDALDatasetH dataset;
    ks_box cells;
    OGRSpatialReferenceH system;
    void *converted;
} ks_geotiff;

typedef struct ks_geotiff_layout {
    int bands;
    GDALDataType type;
    double nodata;
    OGRSpatialReferenceH system;
} ks_geotiff_layout;

ks_status ks_geotiff_open(const ks_model_tiles *tiles, const char *path,
                          const ks_geotiff_layout *layout, ks_geotiff *file);

/* One band of the block at `box`, from KS_BLOCK rows of KS_BLOCK values. Bands count from 1. */
ks_status ks_geotiff_write(const ks_geotiff *file, ks_box box, int band, const float *values);

/* Writes all that GDAL holds back. The file is put in place by ks_geotiff_close(). */
ks_status ks_geotiff_complete(ks_geotiff *file);
ks_status ks_geotiff_close(ks_geotiff *file, ks_status status); /* accepts a zeroed one */

/* ortho.c */

typedef struct ks_ortho {
    ks_dem_job *job;
    ks_geotiff file;
    ks_source *bands; /* one for each of the first image's */
    int band_count;
    float nodata;
} ks_ortho;

ks_status ks_ortho_open(const ks_model_tiles *tiles, ks_ortho *ortho);
ks_status ks_ortho_write(ks_ortho *ortho, ks_box box, const float *heights);
ks_status ks_ortho_close(ks_ortho *ortho, ks_status status); /* accepts a zeroed one */

/* preview.c */

typedef struct ks_preview {
    ks_box cells;
    int factor; /* cells along the side of a pixel */
    ks_image heights;
} ks_preview;

ks_status ks_preview_open(const ks_model_tiles *tiles, ks_preview *preview);
void ks_preview_add(const ks_preview *preview, ks_box box, const float *heights);
ks_status ks_preview_write(const ks_dem_job *job, const ks_preview *preview);

/* cloud.c */
ks_status ks_write_cloud(const ks_model_tiles *tiles);

#endif
