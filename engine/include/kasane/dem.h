/* An elevation model from two or more satellite images with RPC camera models. This is the library
 * kasane-geo, which needs GDAL; <kasane/kasane.h> leaves it out.
 *
 * The first image of each pair is cut into tiles. Each is a job of its own, whose result depends
 * only on the images and the options and is kept in the work folder until the model has been
 * written. */
#ifndef KASANE_DEM_H
#define KASANE_DEM_H

#include <kasane/stereo.h>

#define KS_DEM_MOST_IMAGES 64

typedef enum ks_heights {
    KS_HEIGHTS_ELLIPSOID, /* above the WGS 84 ellipsoid */
    KS_HEIGHTS_EGM96,     /* above the geoid: about sea level */
} ks_heights;

/* ks_dem_option_table has each field's range, default and meaning. */
typedef struct ks_dem_options {
    double resolution;
    ks_heights heights;
    const char *crs;
    const char *region;
    bool confidence, fill;
    int largest_hole;
    const char *preview_out, *ortho_out, *cloud_out;
    ks_stereo_method method;
    ks_stereo_cost cost;
    ks_stereo_shader shader;
    double min_height, max_height;
    int max_pointing_error;
    int band;
    double nodata;
    int tile_size;
    const char *work_folder;
    const char *align_to;
    const char *rpc_out;
} ks_dem_options;

KS_API const ks_option_table ks_dem_option_table;
KS_API ks_dem_options ks_dem_defaults(void);

typedef struct ks_dem_report {
    bool ok; /* without it no tile matched, and nothing was written */
    int width, height;
    double resolution;       /* metres */
    char crs[128];           /* "EPSG:32740", or a name */
    double lowest, highest;  /* heights, in metres */
    double coverage;         /* the share of the cells that have a measured height */
    double filled;           /* and the share that were filled in */
    double height_per_pixel; /* metres, for a pixel of parallax in the best pair */
    double pointing_error;   /* pixels of the second image across the epipolar line; the median */
    int tiles;
    int empty_tiles;   /* no match: cloud, water, or ground that only one image shows */
    int resumed_tiles; /* that were in the work folder when the job was opened */
    ks_device device;
    int images, pairs;   /* that were used */
    double disagreement; /* metres between the pairs: the median spread; NaN for one pair */
    /* With `align_to`, else NaN: the metres by which the model was moved, east, north and up; the
     * share of the common ground that has not changed; and the NMAD that is left there. */
    double dx, dy, dz, stable, residual;
} ks_dem_report;

/* Writes the GeoTIFF `output`, and resumes where a run with the same inputs and options stopped.
 * Finding no match is not a failure: the call succeeds and `ok` is false. `options` and `report`
 * may be NULL. */
KS_API ks_status ks_dem(ks_context *context, const char *first, const char *second,
                        const char *output, const ks_dem_options *options, ks_dem_report *report);
KS_API ks_status ks_dem_views(ks_context *context, const char *const images[], int count,
                              const char *output, const ks_dem_options *options,
                              ks_dem_report *report);

/* The same in steps, so that several processes can share the tiles. Each opens the job with the
 * same arguments, device and memory limit, and matches some tiles; one of them then finishes. The
 * strings are borrowed until the job is closed. With more than two images, the first job to be
 * opened adjusts the cameras, so open one before the others. */
typedef struct ks_dem_job ks_dem_job;

KS_API ks_status ks_dem_open(ks_context *context, const char *first, const char *second,
                             const char *output, const ks_dem_options *options, ks_dem_job **job);
KS_API ks_status ks_dem_open_views(ks_context *context, const char *const images[], int count,
                                   const char *output, const ks_dem_options *options,
                                   ks_dem_job **job);
KS_API int ks_dem_tile_count(const ks_dem_job *job);
KS_API bool ks_dem_tile_is_done(const ks_dem_job *job, int tile);

/* Those of the tiles from `first` on that are not done, several at once on the context's threads.
 * Only tiles that run on the calling thread reach the `graph_ran` callback. */
KS_API ks_status ks_dem_match_tiles(ks_dem_job *job, int first, int count);

/* Writes the outputs and, unless another job is using them, removes the tiles. Every tile must be
 * done. */
KS_API ks_status ks_dem_finish(ks_dem_job *job, ks_dem_report *report);
KS_API void ks_dem_close(ks_dem_job *job); /* accepts NULL */

/* A job loads the GDAL that KASANE_GDAL_LIBRARY names, or else the system's. Call this before to
 * load another file, or with NULL to learn whether that one is there. The first to load stays. */
KS_API bool ks_dem_load_gdal(const char *path);

#endif
