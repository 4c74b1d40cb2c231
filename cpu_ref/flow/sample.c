/* From nodes to pixels: see flow.h. A pixel blends the motions that the four nodes around it
 * propose, first down and then across. It is unknown if those that are known have less than a
 * quarter of the weight, or lie on two sides of a break: half a pixel apart, or more on a slope.
 * Then it takes the motion of its side, if it has one. */
#include "cpu_ref/flow/nodes.h"

enum {
    NODES,
    REFERENCE,
    SIDES
};

enum {
    VECTORS,
    CONFIDENCE,
    UNCERTAINTY,
    STRAIN
};

/* A node's motion, and then: */
enum {
    PART_WEIGHT = KS_NODE_VY + 1, /* negative across a break */
    PART_CONFIDENCE,
    PART_UNCERTAINTY,
    PARTS
};

#define LEAST_WEIGHT 0.25f

/* Of two nodes that are `side` apart along an axis, at the share t of the way. */
KS_INLINE void blend(vf32 pair[2][PARTS], vf32 t, float side, int axis, vf32 result[PARTS])
{
    vf32 weights[2];
    UNROLLED for (int i = 0; i < 2; i++)
    {
        pair[i][KS_NODE_U] += pair[i][KS_NODE_UX + axis] * (t - (float)i) * side;
        pair[i][KS_NODE_V] += pair[i][KS_NODE_VX + axis] * (t - (float)i) * side;
        weights[i] = (i ? t : 1 - t) * pair[i][PART_WEIGHT];
    }
    const vf32 dx = pair[1][KS_NODE_U] - pair[0][KS_NODE_U];
    const vf32 dy = pair[1][KS_NODE_V] - pair[0][KS_NODE_V];
    vf32 steepness = {0};
    UNROLLED for (int k = 0; k < 4; k++)
        add_to(&steepness, pair[k % 2][KS_NODE_UX + k / 2 * 2 + axis],
               pair[k % 2][KS_NODE_UX + k / 2 * 2 + axis]);
    const vi32 breaks =
        (weights[0] < 0) | (weights[1] < 0) |
        ((weights[0] * weights[1] > 0) & (dx * dx + dy * dy > 0.25f + 2 * side * side * steepness));
    const vf32 share = weights[1] / at_least(weights[0] + weights[1], TINY);
    UNROLLED for (int k = 0; k < PARTS; k++) result[k] =
        vf32_fma(share, pair[1][k] - pair[0][k], pair[0][k]);
    result[PART_WEIGHT] = vf32_select(breaks, vf32_splat(-1), weights[0] + weights[1]);
}

/* Beyond the outermost nodes, those alone count. */
static void blend_down(const ks_job *job, int y, float *between, ptrdiff_t pitch)
{
    const ks_flow_params *params = job->params;
    const ks_flow_grid grid = params->grid;
    const float spot = ((float)y + 0.5f) / (float)grid.cell - 0.5f;
    const int above = (int)floorf(spot);
    for (int column = 0; column < grid.columns; column += LANES32) {
        vf32 pair[2][PARTS];
        vf32 result[PARTS];
        for (int i = 0; i < 2; i++) {
            const int row = ks_clamp(above + i, 0, grid.rows - 1);
            const float *nodes = plane_of(&job->inputs[NODES], KS_NODE_JUDGED_PLANES, row, 0);
            const ptrdiff_t stride = job->inputs[NODES].shape.width;
            UNROLLED for (int k = 0; k < PART_WEIGHT; k++) pair[i][k] =
                vf32_load(nodes + k * stride + column);
            const vf32 confidence = vf32_load(nodes + KS_NODE_CONFIDENCE * stride + column);
            pair[i][PART_WEIGHT] = only_if(
                (confidence >= params->min_confidence) & -(row == above + i), vf32_splat(1));
            pair[i][PART_CONFIDENCE] = confidence;
            pair[i][PART_UNCERTAINTY] = vf32_load(nodes + KS_NODE_UNCERTAINTY * stride + column);
        }
        blend(pair, vf32_splat(spot - (float)above), (float)grid.cell, 1, result);
        UNROLLED for (int k = 0; k < PARTS; k++)
            vf32_store(between + k * pitch + column, result[k]);
    }
    for (int k = 0; k < PARTS; k++)
        between[k * pitch - 1] = between[k * pitch + grid.columns] = 0;
}

static void take_sides(const ks_job *job, vi32 x, int y, vf32 result[PARTS])
{
    enum {
        CELL = KS_FLOW_BLOCK,
        SPAN = KS_FLOW_SIDE_SPAN
    };
    const ks_image *nodes = &job->inputs[NODES];
    vf32 pair[2];
    vf32_gather_pairs(plane_of(&job->inputs[SIDES], CELL * CELL, y / CELL, y % CELL * CELL),
                      x % CELL * nodes->shape.width + x / CELL, pair);
    const vi32 takes = (pair[0] > 0) & (result[PART_WEIGHT] < LEAST_WEIGHT);
    if (!vi32_bits(takes))
        return;
    const vi32 k = vf32_round(vf32_select(takes, pair[0], vf32_splat(KS_FLOW_OWN_SIDE))) - 1;
    const vi32 cell[] = {x / CELL + k % SPAN - SPAN / 2, y / CELL + k / SPAN - SPAN / 2};
    vf32 side[PARTS] = {[PART_WEIGHT] = vf32_splat(1),
                        gather_plane(nodes, cell, KS_NODE_CONFIDENCE),
                        gather_plane(nodes, cell, KS_NODE_UNCERTAINTY)};
    for (int i = 0; i < PART_WEIGHT; i++)
        side[i] = gather_plane(nodes, cell, i);
    for (int i = 0, slope = KS_NODE_UX; i < 2; i++, slope += 2)
        side[i] += side[slope] * (vf32_from_i32(x - CELL * cell[0]) - 1.5f) +
                   side[slope + 1] * (vf32_from_i32(y - CELL * cell[1]) - 1.5f);
    for (int i = 0; i < PARTS; i++)
        result[i] = vf32_select(takes, side[i], result[i]);
}

/* exx, eyy, exy and the vorticity. */
KS_INLINE void find_strain(const vf32 motion[], bool is_finite, vf32 strain[4])
{
    const vf32 ux = motion[KS_NODE_UX];
    const vf32 uy = motion[KS_NODE_UY];
    const vf32 vx = motion[KS_NODE_VX];
    const vf32 vy = motion[KS_NODE_VY];
    const float half = is_finite ? 0.5f : 0;
    strain[0] = ux + half * (ux * ux + vx * vx);
    strain[1] = vy + half * (uy * uy + vy * vy);
    strain[2] = 0.5f * (uy + vx) + half * (ux * uy + vx * vy);
    strain[3] = vx - uy;
}

KS_INLINE void store_pixels(const ks_image *image, int x, int y, vi32 known, float otherwise,
                            const vf32 values[], int channels)
{
    if (!ks_present(image))
        return;
    vf32 run[4];
    UNROLLED for (int k = 0; k < channels; k++) run[k] =
        vf32_select(known, values[k], vf32_splat(otherwise));
    UNROLLED for (int width = 1; width < channels; width *= 2)
    {
        vf32 zipped[4];
        UNROLLED for (int k = 0; k < channels / 2; k++)
        {
            zipped[2 * k] = vf32_zip_low(run[k], run[k + channels / 2]);
            zipped[2 * k + 1] = vf32_zip_high(run[k], run[k + channels / 2]);
        }
        memcpy(run, zipped, sizeof(vf32) * channels);
    }
    const int count = (image->shape.width - x) * channels;
    UNROLLED for (int k = 0; k < channels; k++) if (k * LANES32 < count) vf32_store_part(
        (float *)ks_image_row(image, y) + x * channels + k * LANES32, run[k], count - k * LANES32);
}

KS_INLINE void sample_row(const ks_job *job, int width, int row, float *between, ptrdiff_t pitch,
                          bool has_extras)
{
    const ks_flow_params *params = job->params;
    const float side = (float)params->grid.cell;
    const int y = params->corner[1] + row * params->step;
    const float *reference =
        (const float *)ks_image_row(&job->inputs[REFERENCE], y + KS_FLOW_MARGIN) + KS_FLOW_MARGIN;
    blend_down(job, y, between, pitch);
    for (int i = 0; i < width; i += LANES32) {
        const vi32 x =
            params->corner[0] + vi32_min(vi32_iota() + i, vi32_splat(width - 1)) * params->step;
        const vf32 spot = (vf32_from_i32(x) + 0.5f) / side - 0.5f;
        const vi32 left = vf32_floor(spot);
        vf32 pair[2][PARTS];
        vf32 result[PARTS];
        vf32 both[2];
        vf32 grey = {0};
        UNROLLED for (int k = 0; k < PARTS; k++)
        {
            vf32_gather_pairs(between + k * pitch, left, both);
            pair[0][k] = both[0];
            pair[1][k] = both[1];
        }
        blend(pair, spot - vf32_from_i32(left), side, 0, result);
        if (ks_present(&job->inputs[SIDES]) && vi32_bits(result[PART_WEIGHT] < LEAST_WEIGHT))
            take_sides(job, x, y, result);
        for (int lane = 0; lane < LANES32; lane++)
            grey[lane] = reference[x[lane]];
        const vi32 known = (result[PART_WEIGHT] >= LEAST_WEIGHT) & vf32_is_finite(grey);
        vf32 values[4];
        UNROLLED for (int k = 0; k < 2; k++) values[k] =
            params->to_output[k][0] * result[KS_NODE_U] +
            params->to_output[k][1] * result[KS_NODE_V] + params->to_output[k][2];
        store_pixels(&job->outputs[VECTORS], i, row, known, NAN, values, 2);
        if (!has_extras)
            continue;
        store_pixels(&job->outputs[CONFIDENCE], i, row, known, 0, result + PART_CONFIDENCE, 1);
        store_pixels(&job->outputs[UNCERTAINTY], i, row, known, NAN, result + PART_UNCERTAINTY, 1);
        find_strain(result, params->finite_strain, values);
        store_pixels(&job->outputs[STRAIN], i, row, known, NAN, values, 4);
    }
}

KS_CPU_KERNEL(flow_sample)
{
    const ks_shape shape = job->outputs[VECTORS].shape;
    const ptrdiff_t pitch = job->inputs[NODES].shape.width + KS_FLOW_PAD;
    const int threads = ks_job_threads(job, 2 * ks_shape_pixels(shape));
    const ks_per_thread rows = ks_scratch_per_thread(job, threads, sizeof(float) * pitch * PARTS);
    if (job->planning)
        return;
    bool has_extras = false;
    for (int i = CONFIDENCE; i <= STRAIN; i++)
        has_extras |= ks_present(&job->outputs[i]);
#pragma omp parallel for num_threads(threads)
    for (int row = 0; row < shape.height; row++) {
        float *between = (float *)ks_mine(rows) + KS_FLOW_PAD;
        if (has_extras)
            sample_row(job, shape.width, row, between, pitch, true);
        else
            sample_row(job, shape.width, row, between, pitch, false);
    }
}
