/* The reference and its gradient, in the order in which cells read them: see flow.h. The central
 * difference is close to the slope of the interpolating kernel. */
#include "cpu_ref/flow/nodes.h"

enum {
    STRIP = 4 /* pixels of a cell's row that are made at once */
};

/* Each lane's pixels from x - 1 to x + STRIP, or NaN. */
KS_INLINE void load_strips(const ks_image *plane, int first, int cell, int y, vf32 strip[STRIP + 2])
{
    const int width = plane->shape.width;
    const bool has_y = y >= 0 && y < plane->shape.height;
    const float *row = ks_image_row(plane, has_y ? y : 0);
    float padded[LANES32 * KS_FLOW_PAD + 2 * STRIP];
    const int length = (LANES32 - 1) * cell + STRIP + 2;
    if (has_y && first >= 1 && first - 1 + length <= width) {
        row += first - 1;
    } else {
        for (int i = 0; i < length; i += LANES32)
            vf32_store_part(padded + i, vf32_splat(NAN), length - i);
        const int from = ks_max(first - 1, 0);
        const int count = has_y ? ks_min(first - 1 + length, width) - from : 0;
        if (count > 0)
            memcpy(padded + from - (first - 1), row + from, sizeof(float) * count);
        row = padded;
    }
    int32_t index[LANES32];
    vi32_store(index, vi32_iota() * cell);
    vf32_gather_quads(row, index, strip);
    vf32_gather_quads(row + 2, index, strip + 2);
}

KS_INLINE vf32 blurred(vf32 before, vf32 middle, vf32 after)
{
    return (4.0f / 21) * (before + after) + (13.0f / 21) * middle;
}

static void describe(place at)
{
    const int cell = at.params->grid.cell;
    const int planes = ks_flow_reference_planes(at.params->grid);
    for (int left = 0; left < cell; left += STRIP) {
        vf32 values[KS_FLOW_PAD + 2][STRIP];
        vf32 slopes[KS_FLOW_PAD + 2][STRIP];
        for (int j = 0; j < cell + 2; j++) {
            vf32 strip[STRIP + 2];
            load_strips(&at.job->inputs[0], at.column * cell + left, cell, at.row * cell + j - 1,
                        strip);
            UNROLLED for (int i = 0; i < STRIP; i++) {
                values[j][i] = blurred(strip[i], strip[i + 1], strip[i + 2]);
                slopes[j][i] = 0.5f * (strip[i + 2] - strip[i]);
            }
        }
        for (int j = 0; j < cell; j++) {
            UNROLLED for (int i = 0; i < STRIP; i++) {
                const vf32 pixel[] = {blurred(values[j][i], values[j + 1][i], values[j + 2][i]),
                                      blurred(slopes[j][i], slopes[j + 1][i], slopes[j + 2][i]),
                                      0.5f * (values[j + 2][i] - values[j][i])};
                UNROLLED for (int k = 0; k < 3; k++)
                    store_plane(at, planes, 3 * (j * cell + left + i) + k,
                                only_if(vf32_is_finite(pixel[0]), pixel[k]));
            }
        }
    }
}

KS_CPU_KERNEL(flow_describe)
{
    for_each_vector(job, describe, 10);
}
