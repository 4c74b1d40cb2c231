/* What all tiles of a model share. It follows from the files' headers and the options alone. */
#ifndef KS_GEO_JOB_H
#define KS_GEO_JOB_H

#include "geo/camera.h"
#include "geo/grid.h"
#include "geo/source.h"

enum {
    KS_FIRST,
    KS_SECOND
};

/* A square of the job's frame. */
typedef struct ks_dem_tile {
    int column, row;
    ks_bounds owned;  /* it measures the pixels from the low bounds up to but not at the high */
    ks_bounds imaged; /* the part of that where the first image has pixels */
    ks_span heights;  /* those at which the second image may show it */
} ks_dem_tile;

typedef struct ks_dem_worker ks_dem_worker;

struct ks_dem_job {
    ks_context *context;
    ks_dem_options options; /* with the resolution and the tile size settled */
    ks_device device;       /* never KS_DEVICE_AUTO */
    const char *output;
    char folder[PATH_MAX];
    uint64_t fingerprint; /* of all that a tile's result depends on */
    int resumed_tiles;

    ks_source sources[2];
    ks_rpc_camera cameras[2];
    ks_map_grid grid;
    ks_frame frame; /* in the first image, turned so that u follows the parallax */
    ks_parallax parallax;
    double pixel_size;      /* of the first image, in metres */
    ks_span likely_heights; /* searched first */
    ks_span possible_heights;

    ks_dem_tile *tiles;
    int tile_count;
    size_t tile_budget; /* 0: no limit */
    ks_dem_worker *workers;
    int worker_count;
};

static inline ks_point ks_job_transfer(const ks_dem_job *job, ks_point pixel, double height)
{
    return ks_transfer(&job->cameras[KS_FIRST], &job->cameras[KS_SECOND], pixel, height);
}

/* layout.c: checks that the images are a stereo pair, and sets the frame, the heights, the grid,
 * the device and the tiles. */
ks_status ks_lay_out(ks_dem_job *job);

/* budget.c: settles the device, the tile size, and what a tile may take of the memory. */
ks_status ks_share_budget(ks_dem_job *job);

/* workers.c */
void ks_dismiss_workers(ks_dem_job *job);

#endif
