/* The reference and its gradient, in the order in which cells read them: see flow.h. The central
 * difference is close to the slope of the interpolating kernel. */
#include "cpu_ref/flow/nodes.h"

enum {
    BLOCK = KS_FLOW_BLOCK
};

KS_INLINE vf32 blurred(vf32 before, vf32 middle, vf32 after)
{
    return (4.0f / 21) * (before + after) + (13.0f / 21) * middle;
}

/* The margin's first pixels stand in for a block beyond the plane. */
KS_INLINE void describe_block(place at, int left, int top)
{
    const ks_image plane = at.job->inputs[0];
    int32_t index[LANES32];
    locate(&plane, (vi32_iota() + at.column) * at.cell + left - 1,
           vi32_splat(at.row * at.cell + top - 1), index);
    vf32 values[BLOCK + 2][BLOCK];
    vf32 slopes[BLOCK + 2][BLOCK];
    for (int j = 0; j < BLOCK + 2; j++) {
        vf32 row[2 * BLOCK];
        vf32_gather_quads(ks_image_row(&plane, j), index, row);
        vf32_gather_quads((const float *)ks_image_row(&plane, j) + BLOCK, index, row + BLOCK);
        UNROLLED for (int i = 0; i < BLOCK; i++)
        {
            values[j][i] = blurred(row[i], row[i + 1], row[i + 2]);
            slopes[j][i] = 0.5f * (row[i + 2] - row[i]);
        }
    }
    for (int j = 0; j < BLOCK; j++) {
        UNROLLED for (int i = 0; i < BLOCK; i++)
        {
            const vf32 pixel[] = {blurred(values[j][i], values[j + 1][i], values[j + 2][i]),
                                  blurred(slopes[j][i], slopes[j + 1][i], slopes[j + 2][i]),
                                  0.5f * (values[j + 2][i] - values[j][i])};
            UNROLLED for (int k = 0; k < 3; k++)
                store_plane(at, 3 * at.cell * at.cell, 3 * ((top + j) * at.cell + left + i) + k,
                            only_if(vf32_is_finite(pixel[0]), pixel[k]));
        }
    }
}

static void describe(place at)
{
    for (int top = 0; top < at.cell; top += BLOCK)
        for (int left = 0; left < at.cell; left += BLOCK)
            describe_block(at, left, top);
}

KS_CPU_KERNEL(flow_describe)
{
    for_each_vector(job, describe, 10);
}
