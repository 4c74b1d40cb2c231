/* Resampling the moving image through a placement. A matrix does where it can. A projection, and an
 * image that must be averaged down first, go through a map of positions instead. */
#ifndef KS_OPS_REGISTER_GROUND_RESAMPLING_H
#define KS_OPS_REGISTER_GROUND_RESAMPLING_H

#include "ops/image/warp.h"
#include "ops/register/ground/placement.h"

enum {
    KS_CURVE_TERMS = 12
};

/* Plain bytes, so that another process can compute a tile without the files' tags, or GDAL. */
typedef struct ks_resampling {
    float matrix[9];
    bool curved;
    int halvings; /* of the source */
    /* If it is curved: a Chebyshev series of the position in the source. Outside the domain, which
     * is in pixels of the result, there is no source. */
    ks_bounds domain;
    ks_xy terms[KS_CURVE_TERMS][KS_CURVE_TERMS];
} ks_resampling;

/* How often the source of an affine map is halved, before it is interpolated. */
int ks_halvings_for(ks_mapping to_source);

/* For the box of the result in which there is a source. Unless the source is `averaged`, it is only
 * sampled, however much it shrinks. */
ks_status ks_resampling_plan(ks_context *context, const ks_placement *placement, ks_bounds box,
                             bool averaged, ks_resampling *how);

/* The parts of an operation whose `found` is a ks_resampling, and which applies it to its leading
 * input. If it is curved, a new one needs a new graph. */
ks_status ks_resampling_footprint(ks_task *task, ks_footprint *tile);
ks_resource ks_graph_resampling(ks_graph *graph, ks_task *task, ks_resource source,
                                const ks_warp_options *options);

/* Fills a float32 image from a plane, of which it reads only what it needs, a tile at a time. */
ks_status ks_resample_plane(ks_stack *source, int plane, const ks_resampling *how,
                            const ks_image *target);

#endif
