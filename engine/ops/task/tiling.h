/* Cutting a window of an image into a grid of tiles that overlap. */
#ifndef KS_OPS_TASK_TILING_H
#define KS_OPS_TASK_TILING_H

#include <kasane/image.h>

typedef struct ks_tiled_axis {
    int start, length; /* of the window */
    int limit;         /* the length of the image */
    int halo;
    int core; /* of a tile: the part that is kept */
} ks_tiled_axis;

typedef struct ks_tiling {
    ks_tiled_axis axes[2];
    int alignment;
    bool uniform; /* tiles at the border move inward, so that all have one size */
    bool square;  /* even without a halo, a long tile costs more */
} ks_tiling;

int ks_tiling_count(const ks_tiling *tiling);

/* The core of a tile, counted in rows from the top left, and that with its halo. */
ks_region ks_tiling_core(const ks_tiling *tiling, int index);
ks_region ks_tiling_area(const ks_tiling *tiling, int index);

/* Makes the tiles about a third smaller along the axis that wastes less, or along y if `lower` asks
 * for that and they can be. False when tiles would be mostly halo. */
bool ks_tiling_shrink(ks_tiling *tiling, bool lower);

#endif
