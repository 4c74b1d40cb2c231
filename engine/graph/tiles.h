/* The one tile driver, for operations whose result at a pixel depends on the input nearby. It runs
 * the whole image as one graph if that can be planned, and otherwise in overlapping tiles, as large
 * as the memory budget and the GPU's limits allow. */
#ifndef KS_GRAPH_TILES_H
#define KS_GRAPH_TILES_H

#include "gl/shader.h"
#include "graph/recipe.h"

enum {
    KS_TILE_OUTPUTS = 4
};

typedef struct ks_tiled_job {
    const char *task; /* for progress */
    int width, height;
    int halo[2];   /* columns, and rows, that a tile needs on each side of the part that is kept */
    int alignment; /* a tile with its halo starts at a multiple of this */
    const ks_image *outputs[KS_TILE_OUTPUTS]; /* of the whole size; NULL where not wanted */
    /* Adds the passes for an area of the image, and gives results of that area's size. */
    void (*recipe)(ks_graph *graph, ks_region area, const void *user, ks_resource results[]);
    const void *user;
} ks_tiled_job;

/* `tiles` receives how many it took. */
ks_status ks_run_tiled(ks_context *context, const ks_tiled_job *job, int *tiles);

#endif
