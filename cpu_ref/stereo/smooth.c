/* The filters that make a surface of the cells' disparities: see cells.h. */
#include "cpu_ref/stereo/cells.h"
#include "cpu_ref/stereo/strip.h"

KS_INLINE vf32 load_at(const ks_image *image, int x, int y, int count)
{
    return vf32_load_part((const float *)ks_nearest_row(image, y) + x, count);
}

KS_INLINE void store_at(const ks_image *image, int x, int y, vf32 values, int count)
{
    vf32_store_part((float *)ks_image_row(image, y) + x, values, count);
}

KS_INLINE vf32 bridge(const ks_image *map, int x, int y, int count)
{
    vf32 ends[2] = {vf32_splat(NAN), vf32_splat(NAN)};
    vf32 distances[2] = {0};
    for (int side = 0; side < 2; side++) {
        for (int reach = KS_COLUMN_REACH; reach > 0; reach--) {
            const vf32 value = load_at(map, x, side ? y + reach : y - reach, count);
            ends[side] = vf32_select(vf32_is_finite(value), value, ends[side]);
            distances[side] =
                vf32_select(vf32_is_finite(value), vf32_splat(reach), distances[side]);
        }
    }
    const vf32 rise = ends[1] - ends[0];
    const vf32 run = distances[0] + distances[1];
    return vf32_select(vf32_abs(rise) < 1 + KS_COLUMN_SLOPE * run,
                       ends[0] + rise / run * distances[0], vf32_splat(NAN));
}

KS_INLINE void bridge_cells(const ks_job *job, int x, int y, int count)
{
    const ks_image *map = &job->inputs[0];
    const vf32 own = load_at(map, x, y, count);
    const vi32 known = vf32_is_finite(own);
    vf32 misfit = {0};
    for (int row = y - 2; row <= y + 2; row++)
        misfit += vf32_select(vf32_is_finite(load_at(map, x, row, count)),
                              load_at(&job->inputs[1], x, row, count), vf32_splat(KS_HOLE_MISFIT));
    const vf32 vote =
        vf32_select(misfit < KS_ANCHOR_MISFIT, vf32_splat(KS_ANCHORED), vf32_splat(1));
    store_at(&job->outputs[0], x, y,
             vi32_bits(~known) ? vf32_select(known, own, bridge(map, x, y, count)) : own, count);
    store_at(&job->outputs[1], x, y, vf32_select(known, vote, vf32_splat(KS_HOLE_VOTE)), count);
}

KS_CPU_KERNEL(bridge_columns)
{
    const ks_shape shape = job->inputs[0].shape;
    if (job->planning)
        return;
#pragma omp parallel for num_threads(ks_job_threads(job, ks_shape_pixels(shape)))
    for (int y = 0; y < shape.height; y++) {
        int x = 0;
        for (; x + LANES32 <= shape.width; x += LANES32)
            bridge_cells(job, x, y, LANES32);
        if (x < shape.width)
            bridge_cells(job, x, y, shape.width - x);
    }
}

static void add_evidence(const ks_job *job, int y, float *restrict sums)
{
    const float *dense = ks_nearest_row(&job->inputs[0], y);
    const float *checked = ks_nearest_row(&job->inputs[1], y);
    const float *evidence = ks_nearest_row(&job->inputs[2], y);
    for (int x = 0; x < job->inputs[0].shape.width; x++) {
        const float own = evidence[x];
        sums[x] += fabsf(dense[x] - checked[x]) <= 1 ? own : 0;
    }
}

/* The evidence is in halves, so its sums are exact in any order. */
KS_CPU_KERNEL(pool_evidence)
{
    enum {
        SIDE = 2 * KS_POOL_RADIUS + 1
    };
    const ks_shape shape = job->inputs[0].shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(shape));
    const ks_per_thread rows = ks_scratch_per_thread(
        job, threads, sizeof(float) * ks_strip_pitch(shape.width, KS_POOL_RADIUS));
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < shape.height; y++) {
        float *columns = (float *)ks_mine(rows) + LANES32;
        float *restrict result = ks_image_row(&job->outputs[0], y);
        memset(columns, 0, shape.width * sizeof *columns);
        for (int row = y - KS_POOL_RADIUS; row <= y + KS_POOL_RADIUS; row++)
            add_evidence(job, row, columns);
        ks_repeat_ends(columns, shape.width, KS_POOL_RADIUS);
        for (int x = 0; x < shape.width; x++) {
            float sum = 0;
            for (int i = -KS_POOL_RADIUS; i <= KS_POOL_RADIUS; i++)
                sum += columns[x + i];
            result[x] = sum * (1.0f / (SIDE * SIDE));
        }
    }
}

enum {
    DISPARITIES,
    SHADES,
    VOTES,
    PLANES
};

/* Of each plane: the rows above, at and below the cells. */
typedef struct smoothing_rows {
    const float *rows[PLANES][3];
    const float *evidence; /* or NULL */
    float *result;
    int spacing;
    bool has_rows; /* above and below */
} smoothing_rows;

KS_INLINE void smooth_cells(const smoothing_rows *s, int x, int count, bool has_columns)
{
    static const int pairs[][2] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    const vf32 one = vf32_splat(1);
    const vf32 own = vf32_load_part(s->rows[DISPARITIES][1] + x, count);
    const vf32 shade = vf32_load_part(s->rows[SHADES][1] + x, count);
    vf32 freedom = one;
    if (s->evidence)
        freedom = vf32_clamp((KS_FIXED_EVIDENCE - vf32_load_part(s->evidence + x, count)) *
                                 (1 / (KS_FIXED_EVIDENCE - KS_FIRM_EVIDENCE)),
                             0, 1);
    vf32 total = vf32_min(vf32_load_part(s->rows[VOTES][1] + x, count), one);
    vf32 move = {0};
#pragma GCC unroll 4
    for (int i = 0; i < KS_COUNT(pairs); i++) {
        if ((pairs[i][0] && !has_columns) || (pairs[i][1] && !s->has_rows))
            continue;
        const int across = pairs[i][0] * s->spacing;
        vf32 ends[PLANES][2];
        for (int plane = 0; plane < PLANES; plane++) {
            ends[plane][0] = vf32_load_part(s->rows[plane][1 - pairs[i][1]] + x - across, count);
            ends[plane][1] = vf32_load_part(s->rows[plane][1 + pairs[i][1]] + x + across, count);
        }
        const vf32 bend = 0.5f * (ends[DISPARITIES][0] + ends[DISPARITIES][1]) - own;
        const vf32 before = vf32_abs(ends[SHADES][0] - shade);
        const vf32 after = vf32_abs(ends[SHADES][1] - shade);
        const vf32 likeness =
            1 - KS_SHADE_FALL * vf32_max(before, after) - KS_BEND_FALL * vf32_abs(bend);
        const vf32 vote = vf32_min(vf32_min(ends[VOTES][0], ends[VOTES][1]), one);
        const vi32 counts = (likeness > 0) & (before + after >= 0);
        const vf32 weight = vf32_select(counts, likeness * likeness * vote, (vf32){0});
        total += weight;
        move += weight * bend;
    }
    vf32_store_part(s->result + x, own + freedom * move / total, count);
}

KS_INLINE void smooth_span(const smoothing_rows *s, int x, int end, bool has_columns)
{
    for (; x + LANES32 <= end; x += LANES32)
        smooth_cells(s, x, LANES32, has_columns);
    if (x < end)
        smooth_cells(s, x, end - x, has_columns);
}

KS_CPU_KERNEL(smooth_planes)
{
    const int spacing = ((const ks_smoothing_params *)job->params)->spacing;
    const ks_shape shape = job->inputs[0].shape;
    const int left = ks_min(spacing, shape.width);
    const int right = ks_max(shape.width - spacing, left);
    if (job->planning)
        return;
#pragma omp parallel for num_threads(ks_job_threads(job, ks_shape_pixels(shape)))
    for (int y = 0; y < shape.height; y++) {
        smoothing_rows s = {
            .evidence = ks_present(&job->inputs[3]) ? ks_image_row(&job->inputs[3], y) : NULL,
            .result = ks_image_row(&job->outputs[0], y),
            .spacing = spacing,
            .has_rows = y >= spacing && y + spacing < shape.height,
        };
        for (int plane = 0; plane < PLANES; plane++)
            for (int row = 0; row < 3; row++)
                s.rows[plane][row] = ks_nearest_row(&job->inputs[plane], y + (row - 1) * spacing);
        smooth_span(&s, 0, left, false);
        smooth_span(&s, left, right, true);
        smooth_span(&s, right, shape.width, false);
    }
}
