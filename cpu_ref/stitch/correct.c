#include "cpu_ref/stitch/correct.h"

#include "cpu_ref/image/samples.h"

enum {
    RUN = 256 /* pixels at a time */
};

KS_CPU_KERNEL(unshade)
{
    const ks_unshade_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
    const int channels = shape.channels;
    if (job->planning)
        return;
    float offsets[RUN * KS_MAX_CHANNELS] = {0};
    float exposures[RUN * KS_MAX_CHANNELS] = {0};
    for (int i = 0; i < RUN * channels; i++) {
        offsets[i] = params->offset[i % channels];
        exposures[i] = params->exposure[i % channels];
    }
#pragma omp parallel for num_threads(ks_job_threads(job, ks_unshade_nanoseconds(shape)))
    for (int y = 0; y < shape.height; y++) {
        const float *gains = ks_present(&job->inputs[1]) ? ks_image_row(&job->inputs[1], y) : NULL;
        const float *darks = ks_present(&job->inputs[2]) ? ks_image_row(&job->inputs[2], y) : NULL;
        for (int x = 0; x < shape.width; x += RUN) {
            const int count = ks_min(RUN, shape.width - x);
            float run[RUN * KS_MAX_CHANNELS];
            ks_load_samples(&job->inputs[0], x, y, count, run);
            for (int i = 0; darks && i < count * channels; i++)
                run[i] -= darks[x * channels + i];
            for (int i = 0; i < count * channels; i++)
                run[i] = (run[i] - offsets[i]) * exposures[i];
            for (int i = 0; gains && i < count * channels; i++)
                run[i] *= gains[x * channels + i];
            for (int i = 0; i < count * channels; i++)
                run[i] += offsets[i];
            ks_store_samples(&job->outputs[0], x, y, count, run);
        }
    }
}

KS_CPU_KERNEL(lens_map)
{
    const ks_lens_params lens = *(const ks_lens_params *)job->params;
    const ks_shape shape = job->outputs[0].shape;
    if (job->planning)
        return;
#pragma omp parallel for num_threads(ks_job_threads(job, 0.3 * ks_shape_pixels(shape)))
    for (int y = 0; y < shape.height; y++) {
        float *restrict map = ks_image_row(&job->outputs[0], y);
        const float down = lens.origin[1] + (float)y;
        for (int x = 0; x < shape.width; x++, map += 2) {
            const float across = lens.origin[0] + (float)x;
            const float scale = 1 + lens.distortion * (across * across + down * down);
            map[0] = lens.centre[0] + scale * (lens.turn[0] * across - lens.turn[1] * down);
            map[1] = lens.centre[1] + scale * (lens.turn[1] * across + lens.turn[0] * down);
        }
    }
}
