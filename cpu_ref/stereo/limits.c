/* Depth limits: see limits.h. */
#include "cpu_ref/stereo/limits.h"

#include "cpu_ref/stereo/strip.h"

KS_CPU_KERNEL(depth_limits)
{
    const ks_limit_params params = *(const ks_limit_params *)job->params;
    const ks_shape shape = job->inputs[0].shape;
    if (job->planning)
        return;
#pragma omp parallel for num_threads(ks_job_threads(job, 0.2 * ks_shape_pixels(shape)))
    for (int y = 0; y < shape.height; y++) {
        const float *values = ks_image_row(&job->inputs[0], y);
        const float *disparities = ks_image_row(&job->inputs[1], y);
        float *restrict limited = ks_image_row(&job->outputs[0], y);
#pragma omp simd
        for (int x = 0; x < shape.width; x++) {
            const float shift = disparities[x] + params.offset;
            const bool outside = (shift < params.low) | (shift > params.high);
            limited[x] = values[x] * (outside ? params.factor : 1);
        }
    }
}
