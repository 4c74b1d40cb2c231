/* Refines a match on blocks of the overlap: first in the overviews, and then on every voxel of a
 * few. While the result is not exact it takes more blocks, and then larger bins, which suit volumes
 * that are smooth and noisy. Each axis keeps its most exact answer. */
#include "ops/volume/fit.h"

#include <math.h>
#include <string.h>

#define EXACT 0.008      /* a standard error that no further work is spent on */
#define OFF_CENTRE 0.65  /* bins, beyond which the blocks are read again around the estimate */
#define PLAIN_MISFIT 0.2 /* bins of an overview; finer blocks would lose track of more */

enum {
    FEW_BLOCKS = 18,
    MANY_BLOCKS = 512,
    MOST_MOVES = 4,
    LEAST_BINNED_SIDE = 24,
    LEAST_BINNED_SLICES = 12,
};

/* A pair of stacks, and where the match's overviews lie in them. */
typedef struct pair {
    ks_volume volumes[2];
    const ks_volume_match *match;
    int corner[3], bins[3]; /* of the reference's overview, in voxels of its stack */
} pair;

/* Blocks that are spread evenly along one axis of the overlap. They form groups, of each of which
 * one block is used. */
typedef struct spread {
    int first, span; /* the first and the last start this far apart; both in voxels */
    int count, groups;
} spread;

typedef struct layout {
    int lag[3]; /* in voxels */
    spread spreads[3];
    ks_windows blocks[2];
    ks_align_params params;
} layout;

static int length_of(ks_volume volume, int axis)
{
    const ks_stack_shape shape = volume.stack->shape;
    return axis == 0 ? shape.width : axis == 1 ? shape.height : shape.slices;
}

static int overlap_along(const pair *both, int axis, int lag)
{
    return ks_min(length_of(both->volumes[0], axis), length_of(both->volumes[1], axis) - lag) -
           ks_max(0, -lag);
}

/* A short axis gets a shorter spline. Blocks are made small enough for some to be compared. */
static bool lay_out_axis(const pair *both, int axis, int bin, layout *plan)
{
    const int voxels = overlap_along(both, axis, plan->lag[axis]);
    const int length = voxels / bin;
    const int taps = ks_min(length < 6 ? length - 1 : length / 2 + 1, KS_SPLINE_TAPS);
    if (taps < 2)
        return false;
    const int stride = axis == 2 && length < 2 * KS_SPLINE_TAPS ? 1 : 2;
    const int samples = (length - taps) / stride + 1;
    const int most = axis == 2 ? KS_BLOCK_LAYERS : KS_BLOCK_SIDE;
    const int count = ks_max(ks_divide_up(samples, most), ks_min(axis == 2 ? 2 : 3, samples / 5));
    plan->params.taps[axis] = taps;
    plan->params.strides[axis] = stride;
    plan->params.samples[axis] = samples / count;
    const int size = (samples / count - 1) * stride + taps;
    plan->blocks[0].size[axis] = size;
    plan->blocks[0].bins[axis] = bin;
    plan->spreads[axis] = (spread){ks_max(0, -plan->lag[axis]), voxels - size * bin, count, count};
    return true;
}

static int form_groups(spread spreads[3], int most)
{
    while ((double)spreads[0].groups * spreads[1].groups * spreads[2].groups > most) {
        spread *longest = &spreads[2];
        for (int axis = 0; axis < 2; axis++)
            longest = spreads[axis].groups > longest->groups ? &spreads[axis] : longest;
        longest->groups--;
    }
    return spreads[0].groups * spreads[1].groups * spreads[2].groups;
}

static int start_of(const spread *along, int index)
{
    return along->first + (along->count == 1
                               ? along->span / 2
                               : (int)((int64_t)along->span * index / (along->count - 1)));
}

/* Of the middle of a block, where its samples lie. */
static double agreement_of(const pair *both, const layout *plan, const int corner[3])
{
    ks_box box;
    for (int axis = 0; axis < 3; axis++) {
        const int bin = plan->blocks[0].bins[axis];
        const int rim = (plan->params.taps[axis] - 1) / 2 * bin;
        const int first = corner[axis] - both->corner[axis];
        box.first[axis] = (first + rim) / both->bins[axis];
        box.end[axis] =
            ks_divide_up(first + plan->blocks[0].size[axis] * bin - rim, both->bins[axis]);
    }
    return ks_agreement(both->match, box);
}

/* The block of a group in which the overviews agree most. */
static void choose_block(const pair *both, const layout *plan, int group, int chosen[3])
{
    ks_box members;
    for (int axis = 0; axis < 3; axis++) {
        const spread *along = &plan->spreads[axis];
        members.first[axis] =
            (int)((int64_t)along->count * (group % along->groups) / along->groups);
        members.end[axis] =
            (int)((int64_t)along->count * (group % along->groups + 1) / along->groups);
        group /= along->groups;
    }
    double best = -INFINITY;
    for (int z = members.first[2]; z < members.end[2]; z++) {
        for (int y = members.first[1]; y < members.end[1]; y++) {
            for (int x = members.first[0]; x < members.end[0]; x++) {
                const int corner[] = {start_of(&plan->spreads[0], x),
                                      start_of(&plan->spreads[1], y),
                                      start_of(&plan->spreads[2], z)};
                const double agreement = agreement_of(both, plan, corner);
                if (agreement > best) {
                    best = agreement;
                    memcpy(chosen, corner, sizeof corner);
                }
            }
        }
    }
}

static ks_status read_and_fit(const pair *both, layout *plan, ks_volume_shift *fraction)
{
    for (int i = 0; i < plan->blocks[0].count; i++) {
        choose_block(both, plan, i, plan->blocks[0].corners[i]);
        for (int axis = 0; axis < 3; axis++)
            plan->blocks[1].corners[i][axis] = plan->blocks[0].corners[i][axis] + plan->lag[axis];
    }
    double scales[2];
    for (int side = 0; side < 2; side++) {
        KS_TRY(ks_read_windows(both->volumes[side], &plan->blocks[side]));
        plan->params.blocks[side] = &plan->blocks[side];
        scales[side] = both->match->overviews[side]->scale;
    }
    return ks_fit_blocks(both->volumes[0].stack->context, plan->params, scales, fraction);
}

/* The blocks take at most half of the memory that is left. */
static ks_status fit_layout(const pair *both, layout *plan, int most_blocks,
                            ks_volume_shift *fraction)
{
    ks_context *context = both->volumes[0].stack->context;
    const size_t block = ks_voxel_count(plan->blocks[0].size);
    const double affordable =
        (double)ks_memory_available(context) / (double)(4 * block * sizeof(float));
    const int count = form_groups(plan->spreads, (int)fmax(fmin(affordable, most_blocks), 4));
    const size_t floats = 2 * block * count + KS_BLOCK_SLACK;
    float *voxels = ks_alloc(context, floats + (size_t)6 * count, sizeof *voxels);
    if (!voxels)
        return KS_ERROR_MEMORY;
    memset(voxels + floats - KS_BLOCK_SLACK, 0, KS_BLOCK_SLACK * sizeof *voxels);
    plan->blocks[0].count = count;
    plan->blocks[1] = plan->blocks[0];
    for (int side = 0; side < 2; side++) {
        plan->blocks[side].voxels = voxels + side * block * count;
        plan->blocks[side].corners = (int(*)[3])(voxels + floats) + side * count;
    }
    const ks_status status = read_and_fit(both, plan, fraction);
    ks_free(voxels);
    return status;
}

/* The nearest, unless that leaves too few slices. */
static int whole_lag(const pair *both, int axis, double shift)
{
    const int nearest = (int)lround(shift);
    return overlap_along(both, axis, nearest) < KS_VOLUME_LEAST_SLICES ? (int)shift : nearest;
}

/* Goes on from `found->shift`. The variances are infinite if the blocks say nothing. */
static ks_status fit_level(const pair *both, const int bins[3], int most_blocks,
                           ks_volume_shift *found)
{
    bool is_centred = false;
    for (int move = 0; move < MOST_MOVES && !is_centred; move++) {
        layout plan = {0};
        ks_volume_shift fraction = {.variances = {INFINITY, INFINITY, INFINITY}};
        bool fits = true;
        for (int axis = 0; axis < 3; axis++) {
            plan.lag[axis] = whole_lag(both, axis, found->shift[axis]);
            fraction.shift[axis] = (found->shift[axis] - plan.lag[axis]) / bins[axis];
            fits &= lay_out_axis(both, axis, bins[axis], &plan);
        }
        if (fits)
            KS_TRY(fit_layout(both, &plan, most_blocks, &fraction));
        else if (move > 0)
            break;
        is_centred = true;
        for (int axis = 0; axis < 3; axis++) {
            found->shift[axis] = plan.lag[axis] + fraction.shift[axis] * bins[axis];
            found->variances[axis] = fraction.variances[axis] * bins[axis] * bins[axis];
            is_centred &=
                fabs(fraction.shift[axis]) <= OFF_CENTRE || isinf(fraction.variances[axis]);
        }
        found->noise = fraction.noise * bins[0] * bins[1];
        found->residual = fraction.residual * sqrt(bins[0] * bins[1]);
    }
    return KS_OK;
}

static ks_status wrap_overview(ks_context *context, const ks_overview *overview, ks_stack **stack)
{
    const int *size = overview->binning.size;
    const ptrdiff_t row = size[0] * (ptrdiff_t)sizeof(float);
    const ks_samples samples = {overview->voxels, {0, row * size[1], 0, row, sizeof(float)}};
    return ks_stack_wrap(context, (ks_stack_shape){size[0], size[1], 1, size[2], 1, KS_F32},
                         &samples, stack);
}

static ks_status fit_overviews(ks_context *context, const ks_volume_match *match,
                               ks_volume_shift *found)
{
    pair both = {.match = match, .bins = {1, 1, 1}};
    ks_volume_shift binned = {{match->lag[0], match->lag[1], match->lag[2]}};
    ks_status status = KS_OK;
    for (int side = 0; side < 2 && status == KS_OK; side++)
        status = wrap_overview(context, match->overviews[side], &both.volumes[side].stack);
    if (status == KS_OK)
        status = fit_level(&both, both.bins, FEW_BLOCKS, &binned);
    for (int side = 0; side < 2; side++)
        ks_stack_close(both.volumes[side].stack, status);
    const int *bins = match->overviews[0]->binning.bins;
    /* The bins alias, and an error along one axis spreads to the others: so none is exact. */
    for (int axis = 0; axis < 3 && status == KS_OK && isfinite(binned.variances[axis]); axis++) {
        found->shift[axis] += (binned.shift[axis] - match->lag[axis]) * bins[axis];
        found->variances[axis] =
            binned.variances[axis] * bins[axis] * bins[axis] + EXACT * EXACT * 4;
    }
    found->residual =
        binned.residual > PLAIN_MISFIT ? binned.residual * sqrt(bins[0] * bins[1]) : 0;
    return status;
}

static double total_of(const double variances[3])
{
    return variances[0] + variances[1] + variances[2];
}

/* What the levels have found so far. */
typedef struct estimates {
    ks_volume_shift best;
    double least_total;   /* of one level's variances */
    double noise, misfit; /* that level's, and its residual */
    double disagreement;  /* the square of what noise does not explain of their differences */
} estimates;

static ks_status try_level(const pair *both, const int bins[3], int most_blocks, estimates *all,
                           bool *helped)
{
    ks_volume_shift found = all->best;
    KS_TRY(fit_level(both, bins, most_blocks, &found));
    *helped = total_of(found.variances) < all->least_total;
    if (*helped) {
        all->least_total = total_of(found.variances);
        all->noise = found.noise;
        all->misfit = found.residual;
    }
    for (int axis = 0; axis < 3; axis++) {
        const double explained = 16 * (found.variances[axis] + all->best.variances[axis]);
        all->disagreement =
            fmax(all->disagreement, pow(found.shift[axis] - all->best.shift[axis], 2) - explained);
        if (found.variances[axis] < all->best.variances[axis]) {
            all->best.variances[axis] = found.variances[axis];
            all->best.shift[axis] = found.shift[axis];
        }
    }
    return KS_OK;
}

static bool is_exact(const estimates *all)
{
    return total_of(all->best.variances) < 3 * EXACT * EXACT;
}

/* For an exact result, going by what the first few gave. */
static int blocks_needed(const estimates *all)
{
    return (int)fmin(FEW_BLOCKS * fmax(all->noise / (2 * EXACT * EXACT), 1), MANY_BLOCKS);
}

static double count_blocks(const pair *both, const double shift[3])
{
    layout plan = {0};
    double count = 1;
    for (int axis = 0; axis < 3; axis++) {
        plan.lag[axis] = whole_lag(both, axis, shift[axis]);
        count *= lay_out_axis(both, axis, 1, &plan) ? plan.spreads[axis].count : 0;
    }
    return count;
}

/* Doubles the bins along the axes that are not exact, and long enough. False if there is none. */
static bool coarsen(const pair *both, const estimates *all, int bins[3])
{
    bool has_grown = false;
    for (int axis = 0; axis < 3; axis++) {
        const int length =
            overlap_along(both, axis, (int)lround(all->best.shift[axis])) / bins[axis];
        if (length >= 2 * (axis == 2 ? LEAST_BINNED_SLICES : LEAST_BINNED_SIDE) &&
            bins[axis] < KS_WIDEST_BIN && all->best.variances[axis] > EXACT * EXACT) {
            bins[axis] *= 2;
            has_grown = true;
        }
    }
    return has_grown;
}

ks_status ks_refine_volumes(const ks_volume volumes[2], const ks_volume_match *match,
                            ks_volume_shift *found)
{
    const ks_binning *binning = &match->overviews[0]->binning;
    pair both = {{volumes[0], volumes[1]}, match};
    memcpy(both.corner, binning->corner, sizeof both.corner);
    memcpy(both.bins, binning->bins, sizeof both.bins);
    estimates all = {ks_shift_of_match(match), .least_total = INFINITY, .noise = INFINITY};
    if (ks_voxel_count(both.bins) > 1)
        KS_TRY(fit_overviews(volumes[0].stack->context, match, &all.best));

    int bins[] = {1, 1, 1};
    bool helped;
    KS_TRY(try_level(&both, bins, FEW_BLOCKS, &all, &helped));
    const int blocks = blocks_needed(&all);
    if (blocks > 2 * FEW_BLOCKS && count_blocks(&both, all.best.shift) > FEW_BLOCKS)
        KS_TRY(try_level(&both, bins, blocks, &all, &helped));
    for (helped = true;
         !is_exact(&all) && (helped || isinf(all.least_total)) && coarsen(&both, &all, bins);)
        KS_TRY(try_level(&both, bins, blocks, &all, &helped));
    *found = all.best;
    found->residual = fmax(all.best.residual, sqrt(all.misfit * all.misfit + all.disagreement));
    return KS_OK;
}
