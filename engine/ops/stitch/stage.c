/* Nominal places from a stage, whose axes may be flipped, swapped or turned against the camera's.
 */
#include "ops/stitch/alignment.h"

static ks_status take_positions(ks_alignment *alignment)
{
    const ks_tile *tiles = alignment->mosaic->tiles;
    for (int i = 0; i < alignment->count; i++) {
        alignment->nominal[i] = tiles[i].x - tiles[0].x + I * (tiles[i].y - tiles[0].y);
        if (!(cabs(alignment->nominal[i]) < KS_MAX_SIDE))
            return ks_fail(alignment->mosaic->context, KS_ERROR_LIMIT,
                           "%s at (%g, %g) is not within %d pixels of the first tile",
                           ks_tile_name(&tiles[i]), tiles[i].x, tiles[i].y, KS_MAX_SIDE);
    }
    return KS_OK;
}

ks_status ks_lay_out_positions(ks_alignment *alignment)
{
    ks_pair_sample sample[2];
    KS_TRY(take_positions(alignment));
    KS_TRY(ks_sample_layout(alignment, false, sample));
    const ks_offset square[2] = {alignment->axes[0], alignment->axes[1]};
    for (int axis = 0; axis < 2; axis++) {
        const ks_offset nominal = sample[axis].step - sample[axis].error;
        if (sample[axis].known)
            alignment->axes[axis] = (sample[axis].step - ks_along(nominal, !axis) * square[!axis]) /
                                    ks_along(nominal, axis);
    }
    for (int i = 0; i < alignment->count; i++)
        alignment->nominal[i] = ks_mapped(alignment->nominal[i], alignment->axes);
    return KS_OK;
}
