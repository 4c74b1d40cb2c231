/* The blend of cpu_ref/stitch/blend.h, for tiles on whole pixels whose type float32 would round. It
 * works on the host in doubles, so a value that one tile has, or that all agree on, stays exact. */
#ifndef KS_OPS_STITCH_EXACT_H
#define KS_OPS_STITCH_EXACT_H

#include "core/image.h"

typedef struct ks_exact_blend {
    ks_image means, weights; /* float64, of the block's size and channels */
    int threads;
} ks_exact_blend;

void ks_exact_blend_clear(const ks_exact_blend *blend);

/* The tile's corner lies at (x, y) of the block. */
void ks_exact_blend_add(const ks_exact_blend *blend, const ks_image *tile, int x, int y);

ks_status ks_exact_blend_store(ks_context *context, const ks_exact_blend *blend, double fill,
                               const ks_image *block);

#endif
