/* What all tiles of a model share. It follows from the files and the options alone. */
#ifndef KS_GEO_JOB_H
#define KS_GEO_JOB_H

#include "geo/camera.h"
#include "geo/grid.h"
#include "geo/reference.h"
#include "geo/source.h"

enum {
    KS_FIRST,
    KS_SECOND
};

typedef struct ks_dem_view {
    ks_source source;
    ks_rpc_camera camera;
    double pixel_size; /* in metres */
    double lean;       /* the tangent of its angle from straight down */
    bool tied;         /* its camera agrees with the others, so it may be in a pair */
} ks_dem_view;

typedef struct ks_dem_pair {
    ks_dem_view *views[2];
    ks_frame frame; /* in the first image, turned so that u follows the parallax */
    ks_parallax parallax;
    ks_span likely_heights; /* searched first */
    ks_span possible_heights;
    double cost; /* the lower, the better its heights should be; infinite if it can give none */
} ks_dem_pair;

/* A square of a pair's frame. */
typedef struct ks_dem_tile {
    const ks_dem_pair *pair;
    int column, row;
    ks_bounds owned;  /* it measures the pixels from the low bounds up to but not at the high */
    ks_bounds imaged; /* the part of that where the first image has pixels */
    ks_span heights;  /* those at which the second image may show it */
    bool verified;    /* this process has written its file, or checked all of it */
} ks_dem_tile;

typedef struct ks_dem_worker ks_dem_worker;

struct ks_dem_job {
    ks_context *context;
    ks_dem_options options; /* with the resolution and the tile size settled */
    ks_device device;       /* never KS_DEVICE_AUTO */
    const char *output;
    char folder[PATH_MAX];
    int lease;            /* a descriptor that keeps the tiles in the folder, or -1 */
    uint64_t fingerprint; /* of all that a tile's result depends on */
    int resumed_tiles;

    ks_dem_view *views;
    int view_count;
    ks_dem_pair *pairs; /* the best first */
    int pair_count;
    ks_map_grid grid;
    ks_dem_reference reference; /* zeroed without align-to */

    ks_dem_tile *tiles; /* pair by pair */
    int tile_count;
    size_t tile_budget; /* 0: no limit */
    ks_dem_worker *workers;
    int worker_count;
};

static inline const ks_rpc_camera *ks_pair_camera(const ks_dem_pair *pair, int side)
{
    return &pair->views[side]->camera;
}

static inline ks_point ks_pair_transfer(const ks_dem_pair *pair, ks_point pixel, double height)
{
    return ks_transfer(ks_pair_camera(pair, KS_FIRST), ks_pair_camera(pair, KS_SECOND), pixel,
                       height);
}

/* Heights of neighbouring cells that differ by more lie on two surfaces: it is well above the
 * noise, and steeper than any slope that can be matched. */
static inline float ks_least_step(const ks_dem_job *job, const ks_dem_pair *pair)
{
    return (float)fmax(1 / pair->parallax.pixels_per_metre, 3 * job->options.resolution);
}

/* pairs.c */

/* Of two views. It sets no message: a pair that is of no use has an infinite cost. */
ks_dem_pair ks_measure_pair(const ks_dem_job *job, ks_dem_view *first, ks_dem_view *second);

/* The heights at which the second image shows anything within `radius` of a pixel of the first. */
ks_span ks_heights_in_view(const ks_dem_job *job, const ks_dem_pair *pair, ks_point pixel,
                           double radius);

/* Lists every pair of use, the best first. Fails with the cause if there is none. */
ks_status ks_list_pairs(ks_dem_job *job);

/* Keeps those that are to be matched, of the tied views. */
void ks_choose_pairs(ks_dem_job *job);

/* adjust.c: corrects the cameras until their pairs agree, and marks the views that are tied. */
ks_status ks_adjust_cameras(ks_dem_job *job);

/* layout.c */

/* Sets the resolution, the grid, the device and the tile size. */
ks_status ks_lay_out_cells(ks_dem_job *job);
ks_status ks_list_tiles(ks_dem_job *job);

/* The square with this corner in the pair's frame. Its heights are empty if it has no match. */
ks_dem_tile ks_tile_at(const ks_dem_job *job, const ks_dem_pair *pair, ks_point corner, int size);

/* fingerprint.c */
uint64_t ks_fingerprint_job(const ks_dem_job *job);

/* budget.c: settles the device, the tile size, and what a tile may take of the memory. */
ks_status ks_share_budget(ks_dem_job *job);

/* workers.c */

/* A context to match tiles in, which the caller destroys. */
ks_status ks_create_tile_context(const ks_dem_job *job, int threads, ks_context **context);
void ks_dismiss_workers(ks_dem_job *job);

#endif
