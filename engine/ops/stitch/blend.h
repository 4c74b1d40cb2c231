/* The passes that correct tiles, and lay them over each other. */
#ifndef KS_OPS_STITCH_BLEND_H
#define KS_OPS_STITCH_BLEND_H

#include "cpu_ref/stitch/blend.h"
#include "cpu_ref/stitch/correct.h"
#include "graph/recipe.h"

#include <kasane/warp.h>

/* The first pixel that a tile covers when its corner lies at `place`. */
int ks_layer_start(double place);

/* For an image that is the whole tile. */
ks_layer_axis ks_place_layer(double place, int length, ks_interpolation interpolation);

/* Returns the result, and in `blend` what a further pass needs. `earlier` may be none. */
ks_resource ks_stage_blend(ks_graph *graph, const ks_resource layers[], ks_resource earlier,
                           const ks_blend_params *params, ks_resource *blend);

/* The gains and the darks may be none. */
ks_resource ks_stage_unshade(ks_graph *graph, ks_resource tile, ks_resource gains,
                             ks_resource darks, const ks_unshade_params *params, ks_type type);
ks_resource ks_stage_lens_map(ks_graph *graph, ks_shape size, const ks_lens_params *lens);

#endif
