/* A block of each cell, in the reference and in the moving image as a motion warps it. A gentle
 * motion shifts the block as one, and the reference's gradient makes up for the deformation. That
 * takes a fifth of the taps. */
#ifndef KS_CPU_REF_FLOW_BLOCK_H
#define KS_CPU_REF_FLOW_BLOCK_H

#include "cpu_ref/flow/nodes.h"

/* The inputs of the kernels that use these. */
enum {
    REFERENCE,
    MOVING,
    NODES,
    FOUND
};

enum {
    BLOCK = KS_FLOW_BLOCK,
    PIXELS = BLOCK * BLOCK
};

KS_INLINE void tap_weights(vf32 t, vf32 weights[4])
{
    const vf32 sides[] = {1 - t, t};
    UNROLLED for (int i = 0; i < 2; i++)
    {
        const vf32 s = sides[i];
        weights[3 * i] = s * vf32_fma(s * s, vf32_splat(1.0f / 6), vf32_splat(1.0f / 42));
        weights[2 - i] =
            vf32_fma(s, vf32_fma(s, 0.5f * s - 1, vf32_splat(1.0f / 14)), vf32_splat(13.0f / 21));
    }
}

KS_INLINE void tap_slopes(vf32 t, vf32 slopes[4])
{
    const vf32 s = 1 - t;
    slopes[0] = -0.5f * s * s - 1.0f / 42;
    slopes[1] = t * (1.5f * t - 2) + 1.0f / 14;
    slopes[2] = s * (2 - 1.5f * s) - 1.0f / 14;
    slopes[3] = 0.5f * t * t + 1.0f / 42;
}

KS_INLINE vf32 dot(const vf32 a[4], const vf32 b[4])
{
    return vf32_fma(a[0], b[0], a[1] * b[1]) + vf32_fma(a[2], b[2], a[3] * b[3]);
}

/* A block of the moving image, and its gradient. */
typedef struct block {
    vf32 values[PIXELS], slopes[2][PIXELS];
} block;

/* Interpolates a square of `side` pixels from (i, j) of each cell, all shifted as its middle is.
 * They go to the block from `first` on. */
KS_INLINE void shift_square(place at, const node *motion, int i, int j, int side, bool has_slopes,
                            block *warped, int first)
{
    const ks_image plane = at.job->inputs[MOVING];
    const float middle = 0.5f * (float)(side - at.cell);
    const node there = moved(*motion, (float)i + middle, (float)j + middle);
    vf32 weights[2][4];
    vf32 slopes[2][4];
    vi32 whole[2];
    UNROLLED for (int axis = 0; axis < 2; axis++)
    {
        const vf32 below = vf32_round_down(there.of[KS_NODE_U + axis]);
        tap_weights(there.of[KS_NODE_U + axis] - below, weights[axis]);
        tap_slopes(there.of[KS_NODE_U + axis] - below, slopes[axis]);
        whole[axis] = vf32_round(below);
    }
    int32_t index[LANES32];
    locate(&plane, whole[0] + (vi32_iota() + at.column) * at.cell + (i - 1),
           whole[1] + (at.row * at.cell + j - 1), index);
    vf32 columns[BLOCK][BLOCK + 3];
    vf32 column_slopes[BLOCK][BLOCK + 3];
    for (int y = 0; y < side + 3; y++) {
        vf32 taps[2 * BLOCK];
        UNROLLED for (int x = 0; x < side + 3; x += 4)
            vf32_gather_quads((const float *)ks_image_row(&plane, y) + x, index, taps + x);
        UNROLLED for (int x = 0; x < side; x++)
        {
            columns[x][y] = dot(taps + x, weights[0]);
            if (has_slopes)
                column_slopes[x][y] = dot(taps + x, slopes[0]);
        }
    }
    UNROLLED for (int k = 0; k < side * side; k++)
    {
        warped->values[first + k] = dot(columns[k % side] + k / side, weights[1]);
        if (has_slopes) {
            warped->slopes[0][first + k] = dot(column_slopes[k % side] + k / side, weights[1]);
            warped->slopes[1][first + k] = dot(columns[k % side] + k / side, slopes[1]);
        }
    }
}

/* Pixel (i, j) of each cell, which may lie in the next. Its gradient is in the following planes. */
KS_INLINE const float *reference_at(place at, int i, int j)
{
    const int cell = at.cell;
    const int across = (i >= cell) - (i < 0);
    const int down = (j >= cell) - (j < 0);
    return plane_of(&at.job->inputs[REFERENCE], ks_flow_reference_planes(at.params->grid),
                    at.row + down, 3 * ((j - down * cell) * cell + i - across * cell)) +
           at.column + across;
}

/* What makes the moving image's gradient of the reference's: the motion's inverse, transposed. */
KS_INLINE void find_turn(const node *motion, vf32 turn[2][2])
{
    const vf32 *of = motion->of;
    const vf32 area = (1 + of[KS_NODE_UX]) * (1 + of[KS_NODE_VY]) - of[KS_NODE_UY] * of[KS_NODE_VX];
    const vf32 scale = 1 / at_least(area, 0.25f);
    turn[0][0] = scale * (1 + of[KS_NODE_VY]);
    turn[0][1] = -scale * of[KS_NODE_VX];
    turn[1][0] = -scale * of[KS_NODE_UY];
    turn[1][1] = scale * (1 + of[KS_NODE_UX]);
}

/* A block of both images, from pixel (i, j) of each cell. */
typedef struct pair {
    block moving;
    vf32 turn[2][2];
    vf32 rest[2][2]; /* the deformation that is left to the reference's gradient */
} pair;

KS_INLINE void warp_block(place at, const node *motion, int i, int j, bool has_slopes, pair *both)
{
    vf32 steepest = {0};
    UNROLLED for (int k = KS_NODE_UX; k <= KS_NODE_VY; k++) steepest =
        vf32_max(steepest, vf32_abs(motion->of[k]));
    const vi32 is_steep = steepest > KS_FLOW_GENTLE;
    shift_square(at, motion, i, j, BLOCK, has_slopes, &both->moving, 0);
    for (int k = 0; k < PIXELS && vi32_bits(is_steep); k++) {
        block exact;
        shift_square(at, motion, i + k % BLOCK, j + k / BLOCK, 1, has_slopes, &exact, 0);
        both->moving.values[k] = vf32_select(is_steep, exact.values[0], both->moving.values[k]);
        for (int axis = 0; has_slopes && axis < 2; axis++)
            both->moving.slopes[axis][k] =
                vf32_select(is_steep, exact.slopes[axis][0], both->moving.slopes[axis][k]);
    }
    find_turn(motion, both->turn);
    UNROLLED for (int k = 0; k < 4; k++) both->rest[k / 2][k % 2] =
        only_if(~is_steep, motion->of[KS_NODE_UX + k]);
}

/* Of the block's pixel k, where the reference has these planes: M, and g in the moving image. */
KS_INLINE vf32 compare(const pair *both, int k, const float *reference, ptrdiff_t pitch, vf32 g[2])
{
    const vf32 own[] = {vf32_load(reference + pitch), vf32_load(reference + 2 * pitch)};
    const float x = (float)(k % BLOCK) - 1.5f;
    const float y = (float)(k >> 2) - 1.5f;
    vf32 moving = both->moving.values[k];
    UNROLLED for (int axis = 0; axis < 2; axis++)
    {
        g[axis] = vf32_fma(both->turn[axis][0], own[0], both->turn[axis][1] * own[1]);
        moving = vf32_fma(
            g[axis], vf32_fma(both->rest[axis][0], vf32_splat(x), both->rest[axis][1] * y), moving);
    }
    return moving;
}

/* The blocks at the cell's four corners, side by side. Both are 0 where the reference is missing.
 */
typedef struct corners {
    vf32 reference[2 * BLOCK][2 * BLOCK], moving[2 * BLOCK][2 * BLOCK];
} corners;

static inline void warp_corners(place at, const node *motion, corners *result)
{
    const ptrdiff_t pitch = at.job->inputs[REFERENCE].shape.width;
    for (int corner = 0; corner < 4; corner++) {
        const int i = corner % 2 * at.cell - BLOCK / 2;
        const int j = corner / 2 * at.cell - BLOCK / 2;
        pair both;
        warp_block(at, motion, i, j, false, &both);
        for (int y = 0; y < BLOCK; y++) {
            vf32 *reference = result->reference[corner / 2 * BLOCK + y] + corner % 2 * BLOCK;
            vf32 *moving = result->moving[corner / 2 * BLOCK + y] + corner % 2 * BLOCK;
            const bool exists = has_row(at, (j + y >= at.cell) - (j + y < 0));
            UNROLLED for (int x = 0; x < BLOCK; x++)
            {
                const float *pixel = reference_at(at, i + x, exists ? j + y : 0);
                vf32 g[2];
                reference[x] = exists ? vf32_load(pixel) : (vf32){0};
                moving[x] =
                    only_if(reference[x] != 0, compare(&both, y * BLOCK + x, pixel, pitch, g));
            }
        }
    }
}

#endif
