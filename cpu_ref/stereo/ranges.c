/* Search ranges from a coarser level's disparities: see match.h. The map is dense or all NaN. */
#include "cpu_ref/stereo/match.h"
#include "cpu_ref/stereo/strip.h"

static void range_row(const ks_strip *strip, int y, const ks_range_params *params, float *scratch,
                      int32_t *ranges)
{
    float *lows = scratch + KS_RANGE_RADIUS;
    float *highs = lows + strip->pitch;
    ks_column_extremes(strip, y, KS_RANGE_RADIUS, 1, lows, highs);

    const vi32 last = vi32_splat(params->count - 1);
    for (int x = 0; x < strip->width; x += LANES32) {
        const ks_extremes range = ks_extremes_of(lows + x, highs + x, 1, KS_RANGE_RADIUS);
        const vi32 known = vf32_is_finite(range.least);
        const vi32 low = (vf32_round((vf32)((vi32)(2 * range.least) & known)) - params->first -
                          KS_RANGE_MARGIN) &
                         known;
        const vi32 high = vi32_select(known,
                                      vf32_round((vf32)((vi32)(2 * range.greatest) & known)) -
                                          params->first + KS_RANGE_MARGIN,
                                      last);
        const vi32 both = vi32_min(vi32_max(low, (vi32){0}), last) |
                          vi32_min(vi32_max(high, (vi32){0}), last) << 16;
        vi32_store_part(ranges + x, both, strip->width - x);
    }
}

KS_CPU_KERNEL(search_ranges)
{
    const ks_shape shape = job->inputs[0].shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(shape));
    const ks_per_thread strips =
        ks_scratch_per_thread(job, threads, ks_strip_bytes(shape.width, KS_RANGE_RADIUS));
    const ks_per_thread rows = ks_scratch_per_thread(
        job, threads, 2 * sizeof(float) * ks_strip_pitch(shape.width, KS_RANGE_RADIUS));
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int top = 0; top < shape.height; top += KS_STRIP_ROWS) {
        const ks_strip strip =
            ks_strip_load(ks_mine(strips), &job->inputs[0], top, KS_RANGE_RADIUS);
        for (int y = top; y < strip.bottom; y++)
            range_row(&strip, y, job->params, ks_mine(rows), ks_image_row(&job->outputs[0], y));
    }
}
