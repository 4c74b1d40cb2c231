/* What is done to a tile before it is blended.
 *
 * unshade: tile, optional gains, optional darks -> result, of the tile's size and channels
 *
 *     result = (tile - darks - offset) gains exposure + offset
 *
 * lens_map: -> map for ks_graph_remap(). With u = turn (origin + pixel) as complex numbers,
 *
 *     map = centre + u (1 + distortion |u|^2) */
#ifndef KS_CPU_REF_STITCH_CORRECT_H
#define KS_CPU_REF_STITCH_CORRECT_H

#include "cpu_ref/job.h"

typedef struct ks_unshade_params {
    float offset[KS_MAX_CHANNELS], exposure[KS_MAX_CHANNELS];
} ks_unshade_params;

typedef struct ks_lens_params {
    float origin[2], turn[2], centre[2];
    float distortion;
} ks_lens_params;

static inline double ks_unshade_nanoseconds(ks_shape tile)
{
    return 0.3 * ks_shape_pixels(tile) * tile.channels;
}

KS_CPU_DECLARE(unshade);
KS_CPU_DECLARE(lens_map);

#endif
