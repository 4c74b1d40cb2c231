/* The pass that lays tiles over each other. */
#ifndef KS_OPS_STITCH_BLEND_H
#define KS_OPS_STITCH_BLEND_H

#include "cpu_ref/stitch/blend.h"
#include "graph/recipe.h"

#include <kasane/warp.h>

/* The first pixel that a tile covers when its corner lies at `place`. */
int ks_layer_start(double place);

/* For an image that is the whole tile. */
ks_layer_axis ks_place_layer(double place, int length, ks_interpolation interpolation);

/* Returns the result, and in `blend` what a further pass needs. `earlier` may be none. */
ks_resource ks_stage_blend(ks_graph *graph, const ks_resource layers[], ks_resource earlier,
                           const ks_blend_params *params, ks_resource *blend);

#endif
