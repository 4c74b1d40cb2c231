/* result(x, y) = sum over i, j of w_i(X) w_j(Y) source(floor X + i, floor Y + j), with
 * (X, Y) = matrix (x, y, 1), or map(x, y), and the source's edge repeated. A homography divides by
 * its third row, and is treated as a map that is computed as it is read.
 *
 * For each tile of the result, the box of the source that it needs is first copied, with its edges
 * repeated, so that taps need no bounds. A tile whose box is too large is halved. */
#include "cpu_ref/image/warping.h"
#include "cpu_ref/tasks.h"

/* Along each axis, four positions that span those of the tile. False if some lie outside. */
static bool find_extremes(const warping *task, rectangle tile, vf32 extremes[2])
{
    const int right = tile.x + tile.width - 1;
    const int bottom = tile.y + tile.height - 1;
    if (task->affine) {
        const vf32 x = (vf32){tile.x, right, tile.x, right} + (float)task->result_corner[0];
        const vf32 y = (vf32){tile.y, tile.y, bottom, bottom} + (float)task->result_corner[1];
        for (int axis = 0; axis < 2; axis++)
            extremes[axis] = position(task, axis, x, y);
        return !vi32_bits(~is_inside(task, extremes) & (vi32_iota() < 4));
    }
    vi32 outside = {0};
    vf32 least[2] = {vf32_splat(INFINITY), vf32_splat(INFINITY)};
    vf32 greatest[2] = {-least[0], -least[1]};
    for (int y = tile.y; y <= bottom; y++) {
        for (int x = tile.x; x <= right; x += LANES32) {
            vf32 from[2];
            read_map(task, x, y, right + 1 - x, from);
            const vi32 in_tile = vi32_iota() <= right - x;
            const vi32 inside = is_inside(task, from) & in_tile;
            outside |= inside ^ in_tile;
            for (int axis = 0; axis < 2; axis++) {
                const vf32 counted = vf32_select(inside, from[axis], vf32_splat(NAN));
                least[axis] = vf32_min(counted, least[axis]);
                greatest[axis] = vf32_max(counted, greatest[axis]);
            }
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        float low = INFINITY;
        float high = -1;
        for (int i = 0; i < LANES32; i++) {
            low = fminf(low, least[axis][i]);
            high = fmaxf(high, greatest[axis][i]);
        }
        extremes[axis] = (vf32){fminf(low, high), high, high, high};
    }
    return !vi32_bits(outside);
}

static rectangle source_box(const warping *task, const vf32 extremes[2])
{
    int first[2];
    int count[2];
    for (int axis = 0; axis < 2; axis++) {
        const vf32 within = extremes[axis] - (float)task->corner[axis];
        const vi32 at = vf32_floor(vf32_clamp(within, -1, task->size[axis]));
        first[axis] = ks_min(ks_min(at[0], at[1]), ks_min(at[2], at[3])) - 1;
        count[axis] = ks_max(ks_max(at[0], at[1]), ks_max(at[2], at[3])) + 3 - first[axis];
    }
    return (rectangle){first[0], first[1], count[0], count[1]};
}

static void warp_tile(const warping *task, rectangle tile)
{
    vf32 extremes[2];
    const bool all_inside = find_extremes(task, tile, extremes);
    if (task->is_grey_shift && ks_warp_shift(task, tile, all_inside))
        return;
    const rectangle box = source_box(task, extremes);
    const int most_pixels = ks_min(BOX_PIXELS, MOST_LOADED * tile.width * tile.height);
    if (box.width > WIDEST_BOX || box.height > most_pixels / box.width) {
        const int left = tile.width > tile.height ? tile.width / 2 : 0;
        const int top = tile.width > tile.height ? 0 : tile.height / 2;
        warp_tile(task,
                  (rectangle){tile.x, tile.y, left ? left : tile.width, top ? top : tile.height});
        warp_tile(task,
                  (rectangle){tile.x + left, tile.y + top, tile.width - left, tile.height - top});
    } else if (ks_warp_packs(task)) {
        ks_warp_packed(task, tile, box, all_inside);
    } else {
        ks_warp_planes(task, tile, box, all_inside);
    }
}

static void read_matrix(warping *task, const float *row, const int last_row[3])
{
    float *m = task->matrix;
    memcpy(m, row, sizeof(float[6]));
    for (int i = 0; i < 3; i++)
        m[6 + i] = last_row[i] ? row[last_row[i]] : (float)(i == 2);
    task->affine = m[6] == 0 && m[7] == 0 && m[8] == 1;
    task->is_grey_shift = task->affine && task->channels == 1 && task->taps > 1 && m[0] == 1 &&
                          m[1] == 0 && m[3] == 0 && m[4] == 1;
}

KS_CPU_KERNEL(warp)
{
    const ks_shape source = job->inputs[0].shape;
    const ks_shape result = job->outputs[0].shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(result) * result.channels *
                                                KS_WARP_NANOSECONDS_PER_SAMPLE);
    const ks_per_thread memory = ks_scratch_per_thread(job, threads, sizeof(workspace));
    const int across = ks_divide_up(result.width, TILE_WIDTH);
    const ks_tasks tiles =
        ks_share_tasks(job, threads, across * ks_divide_up(result.height, TILE_HEIGHT));
    if (job->planning)
        return;
    const ks_warp_params *params = job->params;
    const bool copies = params->taps == 1 && ks_type_exceeds_float(source.type);

#pragma omp parallel num_threads(threads)
    {
        warping task = {
            .job = job,
            .map = ks_present(&job->inputs[3]) ? &job->inputs[3] : NULL,
            .size = {source.width, source.height},
            .corner = {params->source_corner[0], params->source_corner[1]},
            .result_corner = {params->result_corner[0], params->result_corner[1]},
            .channels = source.channels,
            .taps = params->taps,
            .fill = (float)params->fill,
            .may_have_holes = ks_type_is_float(source.type) || ks_present(&job->inputs[1]),
            .memory = ks_mine(memory),
        };
        if (!task.map)
            read_matrix(&task, job->inputs[2].data, params->last_row);
        const int lanes = LANES32;
        task.nearly_a_shift = (fabsf(task.matrix[0] - 1) + fabsf(task.matrix[3])) * lanes < 0.2f;
        for (int tile; (tile = ks_next_task(&tiles)) >= 0;) {
            const int x = tile % across * TILE_WIDTH;
            const int y = tile / across * TILE_HEIGHT;
            (copies ? ks_warp_copy
                    : warp_tile)(&task, (rectangle){x, y, ks_min(TILE_WIDTH, result.width - x),
                                                    ks_min(TILE_HEIGHT, result.height - y)});
        }
    }
}
