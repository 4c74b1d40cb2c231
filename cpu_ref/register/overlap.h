/* Where the blocks of a refinement lie, as in shaders/register/overlap.glsl. */
#ifndef KS_CPU_REF_REGISTER_OVERLAP_H
#define KS_CPU_REF_REGISTER_OVERLAP_H

#include "cpu_ref/register/refine.h"

#include <math.h>

/* The box around what the moving image shows of the reference, along one axis, and its blocks. */
typedef struct overlap {
    int first, length;
    int blocks, extent; /* no blocks if it is too thin */
} overlap;

static inline overlap overlap_along(const ks_refine_params *params, const ks_estimate *z, int axis)
{
    const int thinnest = 4;
    const int shared_pixels = 8; /* by neighbouring blocks, whose windows fade there */
    const int reference[2] = {params->reference.width, params->reference.height};
    const int moving[2] = {params->moving.width, params->moving.height};
    const float norm = z->a * z->a + z->b * z->b;
    const float inverse[2] = {(axis ? -z->b : z->a) / norm, (axis ? z->a : z->b) / norm};
    const float middle = 0.5f * (reference[axis] - 1) +
                         inverse[0] * (0.5f * (moving[0] - reference[0]) - z->dx) +
                         inverse[1] * (0.5f * (moving[1] - reference[1]) - z->dy);
    const float reach =
        0.5f * (fabsf(inverse[0]) * (moving[0] - 1) + fabsf(inverse[1]) * (moving[1] - 1));
    overlap along = {(int)rintf(fminf(fmaxf(middle - reach, 0), reference[axis]))};
    along.length =
        (int)rintf(fminf(fmaxf(middle + reach, -1), reference[axis] - 1)) + 1 - along.first;
    if (params->unknowns == 2)
        along.length = ks_min(along.length, moving[axis]);
    if (along.length < thinnest)
        return along;
    const int side = params->axes[axis].length;
    const int fewest = params->unknowns == 2 ? 1 : 3;
    along.blocks = ks_clamp(ks_divide_up(along.length, side), fewest, params->grid[axis]);
    along.extent = ks_min(ks_divide_up(along.length, along.blocks) + shared_pixels,
                          ks_min(side, along.length));
    return along;
}

static inline int block_start(overlap along, int block)
{
    return along.first + (along.length - along.extent) * block / ks_max(along.blocks - 1, 1);
}

static inline float overlap_middle(overlap along)
{
    return along.first + 0.5f * (along.length - 1);
}

/* The RMS distance of the box's points from its middle. */
static inline float overlap_radius(const overlap box[2])
{
    return fmaxf(hypotf(box[0].length, box[1].length) / sqrtf(12), 1);
}

static inline bool is_skipped(const ks_refine_params *params, const ks_estimate *estimate)
{
    return estimate->correction * (1 - estimate->correlation) < params->settled;
}

#endif
