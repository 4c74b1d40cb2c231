/* A field as a map of positions: see positions.h. */
#include "cpu_ref/flow/positions.h"

#include "cpu_ref/simd.h"

KS_INLINE vf32 between(vf32 from, vf32 to, vf32 share)
{
    return vf32_select(share == 0, from, vf32_select(share == 1, to, from + share * (to - from)));
}

/* The first of the two vectors that each place lies between, and the share of the second. */
KS_INLINE vi32 locate(vi32 place, int step, int count, vf32 *share)
{
    const vf32 nearest = (vf32_from_i32(place) + 0.5f) / (float)step;
    const vi32 first = vf32_floor(vf32_clamp(nearest, 0, (float)ks_max(count - 2, 0)));
    *share =
        count > 1 ? vf32_clamp(vf32_from_i32(place - first * step) / (float)step, 0, 2) : (vf32){0};
    return first;
}

static void map_row(const ks_job *job, int y, float *vectors)
{
    const ks_positions_params params = *(const ks_positions_params *)job->params;
    const ks_image *field = &job->inputs[0];
    const ks_shape shape = field->shape;
    vf32 share;
    const int above = locate(vi32_splat(params.area.y + y - params.corner[1]), params.step,
                             shape.height, &share)[0];
    const float *rows[] = {ks_image_row(field, above),
                           ks_image_row(field, ks_min(above + 1, shape.height - 1))};
    for (int i = 0; i < 2 * shape.width + 2; i += LANES32) {
        const int left = ks_max(2 * shape.width - i, 0);
        vf32_store(vectors + i, between(vf32_load_part(rows[0] + i, left),
                                        vf32_load_part(rows[1] + i, left), share));
    }
    for (int i = 0; i < params.area.width; i += LANES32) {
        const vi32 x = vi32_iota() + (params.area.x + i);
        int32_t index[LANES32];
        vi32_store(index, 2 * locate(x - params.corner[0], params.step, shape.width, &share));
        vf32 pairs[4];
        vf32_gather_quads(vectors, index, pairs);
        const vf32 u = between(pairs[0], pairs[2], share);
        const vf32 v = between(pairs[1], pairs[3], share);
        vf32 place[] = {vf32_from_i32(x), vf32_splat((float)(params.area.y + y))};
        for (int k = 0; k < 2; k++)
            place[k] +=
                params.to_pixels[k][0] * u + params.to_pixels[k][1] * v + params.to_pixels[k][2];
        float *map = (float *)ks_image_row(&job->outputs[0], y) + 2 * i;
        const int left = 2 * (params.area.width - i);
        vf32_store_part(map, vf32_zip_low(place[0], place[1]), left);
        if (left > LANES32)
            vf32_store_part(map + LANES32, vf32_zip_high(place[0], place[1]), left - LANES32);
    }
}

KS_CPU_KERNEL(flow_positions)
{
    const ks_shape shape = job->outputs[0].shape;
    const int threads = ks_job_threads(job, 0.5 * ks_shape_pixels(shape));
    const ks_per_thread rows = ks_scratch_per_thread(
        job, threads, sizeof(float[2]) * (job->inputs[0].shape.width + LANES32));
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < shape.height; y++)
        map_row(job, y, ks_mine(rows));
}
