/* Filling holes along rows: see filters.h. */
#include "cpu_ref/simd.h"
#include "cpu_ref/stereo/filters.h"

typedef struct line {
    int origin;
    float value, slope;
} line;

static bool is_empty(const float *row, int width)
{
    for (int x = 0; x < width; x++)
        if (!isnan(row[x]))
            return false;
    return true;
}

/* The surface at `origin`, fitted to the pixels that follow it in `direction`. */
static line fit_surface(const float *row, int width, int origin, int direction)
{
    const line level = {origin, row[origin], 0};
    float count = 0;
    float sum_x = 0;
    float sum_d = 0;
    float sum_xx = 0;
    float sum_xd = 0;
    float sum_dd = 0;
    float previous = 0;
    for (int i = 0, x = origin; i < KS_SLANT_PIXELS && x >= 0 && x < width; i++, x += direction) {
        const float d = row[x] - level.value;
        if (isnan(d))
            continue;
        if (fabsf(d - previous) > KS_SLANT_STEP)
            break;
        previous = d;
        count += 1;
        sum_x += (float)i;
        sum_d += d;
        sum_xx += (float)(i * i);
        sum_xd += (float)i * d;
        sum_dd += d * d;
    }
    if (2 * count < KS_SLANT_PIXELS)
        return level;
    const float covariance = sum_xd - sum_x * sum_d / count;
    const float slope = covariance / (sum_xx - sum_x * sum_x / count);
    const float residual = sum_dd - sum_d * sum_d / count - slope * covariance;
    if (residual > count * KS_SLANT_SCATTER * KS_SLANT_SCATTER)
        return level;
    return (line){origin, level.value + (sum_d - slope * sum_x) / count, slope * (float)direction};
}

/* For each lane, the nearest known pixel on one side, itself included. */
typedef struct nearest {
    vf32 value, x;
} nearest;

KS_INLINE nearest unless_known(nearest own, vf32 value, vf32 x)
{
    const vi32 known = vf32_is_finite(own.value);
    return (nearest){vf32_select(known, own.value, value), vf32_select(known, own.x, x)};
}

/* `carried` is the result for the vector that was passed last. The reach doubles at each step. */
KS_INLINE nearest spread(nearest own, nearest carried, bool rightwards)
{
#pragma GCC unroll 4
    for (int reach = 1; reach < LANES32; reach *= 2) {
        const vi32 from = vi32_iota() + (rightwards ? -reach : reach);
        const vi32 within = vi32_select((vu32)from < LANES32, from, vi32_iota());
        own = unless_known(own, vf32_permute(own.value, within), vf32_permute(own.x, within));
    }
    const int lane = rightwards ? LANES32 - 1 : 0;
    return unless_known(own, vf32_splat(carried.value[lane]), vf32_splat(carried.x[lane]));
}

KS_INLINE nearest load_pixels(const float *row, int x, int width)
{
    const vf32 places = vf32_iota() + (float)x;
    return (nearest){
        vf32_select(places < (float)width, vf32_load_part(row + x, width - x), vf32_splat(NAN)),
        places};
}

/* Holes are many and short, so every pixel is treated alike: a known one is both of its sides. */
static void fill_between(const float *row, int width, float slope, nearest *befores, float *result)
{
    const int vectors = ks_divide_up(width, LANES32);
    nearest before = {vf32_splat(NAN)};
    for (int v = 0; v < vectors; v++)
        befores[v] = before = spread(load_pixels(row, v * LANES32, width), before, true);

    nearest after = {vf32_splat(NAN)};
    for (int v = vectors - 1; v >= 0; v--) {
        const nearest own = load_pixels(row, v * LANES32, width);
        before = befores[v];
        after = spread(own, after, false);
        const vf32 rise = after.value - before.value;
        const vf32 run = vf32_max(after.x - before.x, vf32_splat(1));
        const vf32 bridge = before.value + rise / run * (own.x - before.x);
        const vi32 joined = vf32_abs(rise) < 1 + slope * run;
        vf32_store_part(result + v * LANES32,
                        vf32_select(joined, bridge, vf32_min(before.value, after.value)),
                        width - v * LANES32);
    }
}

/* From the known pixel nearest to one end of the row out to that end. */
static void fill_end(const float *row, int width, int direction, const ks_fill_params *params,
                     float *result)
{
    const int end = direction > 0 ? 0 : width - 1;
    int side = end;
    while (isnan(row[side]))
        side += direction;
    const line across = params->slanted && side != end ? fit_surface(row, width, side, direction)
                                                       : (line){side, row[side], 0};
    for (int x = end; x != side; x += direction) {
        const float value = across.value + across.slope * (float)(x - side);
        result[x] = value < params->lowest    ? params->lowest
                    : value > params->highest ? params->highest
                                              : value;
    }
}

/* Replaces each entry, a row's own number or -1 if it is empty, with the nearest that is not. */
static void find_nearest_rows(int *sources, int height)
{
    for (int y = 0, above = -1; y <= height; y++) {
        if (y < height && sources[y] < 0)
            continue;
        for (int empty = above + 1; empty < y; empty++)
            sources[empty] = y == height || (above >= 0 && empty - above <= y - empty) ? above : y;
        above = y;
    }
}

KS_CPU_KERNEL(fill_holes)
{
    const ks_fill_params *params = job->params;
    const ks_image *map = &job->inputs[0];
    const ks_shape shape = map->shape;
    int *sources = ks_scratch(job, shape.height * sizeof *sources);
    const int threads = ks_job_threads(job, ks_shape_pixels(shape));
    const ks_per_thread befores =
        ks_scratch_per_thread(job, threads, ks_divide_up(shape.width, LANES32) * sizeof(nearest));
    if (job->planning)
        return;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        for (int y = 0; y < shape.height; y++)
            sources[y] = is_empty(ks_image_row(map, y), shape.width) ? -1 : y;
#pragma omp single
        find_nearest_rows(sources, shape.height);
#pragma omp for
        for (int y = 0; y < shape.height; y++) {
            float *result = ks_image_row(&job->outputs[0], y);
            const float *row = ks_image_row(map, sources[y] < 0 ? y : sources[y]);
            fill_between(row, shape.width, params->bridge_slope, ks_mine(befores), result);
            for (int direction = -1; sources[y] >= 0 && direction <= 1; direction += 2)
                fill_end(row, shape.width, direction, params, result);
        }
    }
}
