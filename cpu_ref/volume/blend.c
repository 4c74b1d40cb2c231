#include "cpu_ref/volume/blend.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

#include <string.h>

enum {
    CHUNK = 1024, /* pixels that are staged at a time */
    AHEAD = 1024, /* samples */
};

/* Returns whether the sums are finite. */
static bool accumulate(ks_blend_params params, const float *values, float *sums, int count)
{
    vi32 finite = vi32_splat(-1);
    for (int i = 0; i < count; i += LANES32) {
        __builtin_prefetch(values + i + AHEAD);
        const vf32 before = params.is_first ? (vf32){0} : vf32_load_part(sums + i, count - i);
        const vf32 sum = before + params.weight * vf32_load_part(values + i, count - i);
        vf32_store_part(sums + i, sum, count - i);
        finite &= vf32_is_finite(sum);
    }
    return !vi32_bits(~finite);
}

static void blend_run(const ks_job *job, int x, int y, int count)
{
    const ks_blend_params params = *(const ks_blend_params *)job->params;
    const ks_image *slice = &job->inputs[0];
    const int channels = slice->shape.channels;
    float staged[CHUNK * KS_MAX_CHANNELS];
    const float *values = staged;
    if (slice->shape.type == KS_F32)
        values = (const float *)ks_image_row(slice, y) + x * channels;
    else
        ks_load_samples(slice, x, y, count, staged);
    float *sums = (float *)ks_image_row(&job->outputs[0], y) + x * channels;
    bool has_holes = !accumulate(params, values, sums, count * channels);
    const uint8_t *valid =
        ks_present(&job->inputs[1]) ? (const uint8_t *)ks_image_row(&job->inputs[1], y) + x : NULL;
    if (valid && memchr(valid, 0, count)) {
        has_holes = true;
        for (int i = 0; i < count; i++)
            sums[i * channels] = valid[i] ? sums[i * channels] : NAN;
    }
    if (!ks_present(&job->outputs[1]))
        return;
    uint8_t *mask = memset((uint8_t *)ks_image_row(&job->outputs[1], y) + x, UINT8_MAX, count);
    for (int i = 0; has_holes && i < count * channels; i++)
        mask[i / channels] &= isfinite(sums[i]) ? UINT8_MAX : 0;
}

static double nanoseconds_for(ks_shape shape)
{
    return 0.3 * ks_shape_pixels(shape) * shape.channels;
}

KS_CPU_KERNEL(blend_slice)
{
    const ks_shape shape = job->inputs[0].shape;
#pragma omp parallel for num_threads(ks_job_threads(job, nanoseconds_for(shape)))
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x += CHUNK)
            blend_run(job, x, y, ks_min(CHUNK, shape.width - x));
}
