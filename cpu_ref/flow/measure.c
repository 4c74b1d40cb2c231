/* The normal equations of each cell: see flow.h. */
#include "cpu_ref/flow/block.h"

KS_INLINE void add_block(place at, const node *motion, int i, int j, int planes, vf32 sums[])
{
    const ptrdiff_t pitch = at.job->inputs[REFERENCE].shape.width;
    const float *corner = reference_at(at, i, j);
    pair both;
    warp_block(at, motion, i, j, planes > KS_CELL_PLANES, &both);
    for (int k = 0; k < PIXELS; k++) {
        const float *pixel = corner + 3 * (k / BLOCK * at.cell + k % BLOCK) * pitch;
        vf32 g[2];
        const vf32 moving = compare(&both, k, pixel, pitch, g);
        const vi32 known = vf32_is_finite(moving) & (vf32_load(pixel) != 0);
        const vf32 gx = only_if(known, g[0]);
        const vf32 gy = only_if(known, g[1]);
        const vf32 m = only_if(known, moving);
        const vf32 reference = only_if(known, vf32_load(pixel));
        const vf32 r = m - reference;
        add_to(&sums[KS_CELL_HXX], gx, gx);
        add_to(&sums[KS_CELL_HXY], gx, gy);
        add_to(&sums[KS_CELL_HYY], gy, gy);
        add_to(&sums[KS_CELL_BX], gx, r);
        add_to(&sums[KS_CELL_BY], gy, r);
        add_to(&sums[KS_CELL_ERROR], r, r);
        sums[KS_CELL_ENERGY] += vf32_fma(m, m, reference * reference);
        sums[KS_CELL_COUNT] += only_if(known, vf32_splat(1));
        if (planes == KS_CELL_PLANES)
            continue;
        const vf32 mx = only_if(known, both.moving.slopes[0][k]);
        const vf32 my = only_if(known, both.moving.slopes[1][k]);
        add_to(&sums[KS_CELL_JXX], gx, mx);
        add_to(&sums[KS_CELL_JXY], vf32_splat(0.5f), vf32_fma(gx, my, gy * mx));
        add_to(&sums[KS_CELL_JYY], gy, my);
        sums[KS_CELL_SLOPE] += vf32_fma(mx, mx, my * my);
    }
}

KS_INLINE void measure_cells(place at, int planes)
{
    const node motion = load_node(at, &at.job->inputs[NODES], KS_NODE_PLANES, 0, 0);
    vf32 sums[KS_CELL_JUDGED_PLANES] = {0};
    for (int j = 0; j < at.cell; j += BLOCK)
        for (int i = 0; i < at.cell; i += BLOCK)
            add_block(at, &motion, i, j, planes, sums);
    UNROLLED for (int k = 0; k < planes; k++) store_plane(at, planes, k, sums[k]);
}

static void measure(place at)
{
    if (at.params->is_last)
        measure_cells(at, KS_CELL_JUDGED_PLANES);
    else
        measure_cells(at, KS_CELL_PLANES);
}

KS_CPU_KERNEL(flow_measure)
{
    for_each_vector(job, measure, 20);
}
