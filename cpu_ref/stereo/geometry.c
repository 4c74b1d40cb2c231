/* Depth, and the map of row offsets: see geometry.h. */
#include "cpu_ref/stereo/geometry.h"

#include "cpu_ref/image/narrow.h"
#include "cpu_ref/stereo/strip.h"

KS_CPU_KERNEL(depth)
{
    if (ks_is_very_narrow(job->inputs[0].shape)) {
        ks_run_transposed(job, KS_VARIANT(ks_cpu_depth), job->params);
        return;
    }
    const ks_depth_params params = *(const ks_depth_params *)job->params;
    const ks_shape shape = job->inputs[0].shape;
    if (job->planning)
        return;
#pragma omp parallel for num_threads(ks_job_threads(job, 0.2 * ks_shape_pixels(shape)))
    for (int y = 0; y < shape.height; y++) {
        const float *disparities = ks_image_row(&job->inputs[0], y);
        float *restrict depths = ks_image_row(&job->outputs[0], y);
        for (int x = 0; x < shape.width; x++) {
            const float shift = disparities[x] + params.offset;
            depths[x] = shift > 0 && shift < INFINITY ? params.product / shift : NAN;
        }
    }
}

/* The cell at or before a pixel's centre, and how far it is from there to the next. */
static inline int cell_of(int pixel, float *fraction)
{
    const int halves = 2 * pixel + 1 + KS_ROW_CELL;
    *fraction = (float)(halves % (2 * KS_ROW_CELL)) / (2 * KS_ROW_CELL);
    return halves / (2 * KS_ROW_CELL) - 1;
}

static inline float blend(float from, float to, float fraction)
{
    from = isnan(from) ? 0 : from;
    to = isnan(to) ? 0 : to;
    return from + (to - from) * fraction;
}

KS_CPU_KERNEL(row_map)
{
    const ks_image *offsets = &job->inputs[0];
    const ks_shape shape = job->outputs[0].shape;
    const int cells = offsets->shape.width;
    const int threads = ks_job_threads(job, ks_shape_pixels(shape));
    const ks_per_thread rows =
        ks_scratch_per_thread(job, threads, sizeof(float) * ks_strip_pitch(cells, 1));
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < shape.height; y++) {
        float fraction;
        const int above = cell_of(y, &fraction);
        const float *upper = ks_nearest_row(offsets, above);
        const float *lower = ks_nearest_row(offsets, above + 1);
        float *between = (float *)ks_mine(rows) + 1;
        for (int cell = 0; cell < cells; cell++)
            between[cell] = blend(upper[cell], lower[cell], fraction);
        ks_repeat_ends(between, cells, 1);

        float *restrict map = ks_image_row(&job->outputs[0], y);
        for (ptrdiff_t x = 0; x < shape.width; x++) {
            const int cell = cell_of((int)x, &fraction);
            map[2 * x] = (float)x;
            map[2 * x + 1] = (float)y + blend(between[cell], between[cell + 1], fraction);
        }
    }
}
