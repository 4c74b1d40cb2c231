/* Takes interleaved frames apart, mixes them, and adds up what denoising changed in the mixes. */
#include "cpu_ref/denoise/frames.h"

#include "cpu_ref/denoise/planes.h"
#include "cpu_ref/image/samples.h"

enum {
    CHUNK = 256 /* pixels */
};

typedef float chunk[CHUNK * KS_MAX_CHANNELS];

KS_CPU_KERNEL(first_frame)
{
    ks_image first = job->inputs[0];
    first.shape = job->outputs[0].shape;
    first.stride *= *(const int *)job->params;
    if (!job->planning)
        ks_image_copy(&first, &job->outputs[0]);
}

static void mix_chunk(const ks_job *job, int x, int y, int pixels)
{
    const ks_mix_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
    chunk first;
    chunk samples;
    chunk sums;
    float known[CHUNK];
    ks_load_samples(&job->inputs[0], x, y * params->frames, pixels, first);
    ks_load_samples(&job->inputs[0], x, y * params->frames, pixels, sums);
    for (int frame = 0; frame < params->frames; frame++) {
        ks_load_samples(&job->inputs[0], x, y * params->frames + frame, pixels, samples);
        for (int band = 0; band < ks_shape_bands(shape); band++) {
            ks_load_known(job, band, x, y * params->frames + frame, pixels, known);
            for (int i = 0, at = band; i < pixels; i++, at += shape.channels)
                sums[at] = (frame ? sums[at] : 0) +
                           params->weights[frame] * (isnan(known[i]) ? first[at] : samples[at]);
        }
    }
    ks_store_samples(&job->outputs[0], x, y, pixels, sums);
}

static void change_chunk(const ks_job *job, int x, int y, int pixels)
{
    const float weight = *(const float *)job->params;
    chunk samples[3];
    for (int i = 0; i < 3; i++)
        ks_load_samples(&job->inputs[i], x, y, pixels, samples[i]);
    for (int i = 0; i < pixels * job->inputs[0].shape.channels; i++) {
        const float change = weight * (samples[1][i] - samples[2][i]);
        samples[0][i] += isfinite(change) ? change : 0;
    }
    ks_store_samples(&job->outputs[0], x, y, pixels, samples[0]);
}

static void for_each_chunk(const ks_job *job, void (*work)(const ks_job *, int, int, int))
{
    const ks_shape shape = job->outputs[0].shape;
    if (job->planning)
        return;
#pragma omp parallel for num_threads(ks_job_threads(job, ks_shape_pixels(job->inputs[0].shape)))
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x += CHUNK)
            work(job, x, y, ks_min(CHUNK, shape.width - x));
}

KS_CPU_KERNEL(mix_frames)
{
    for_each_chunk(job, mix_chunk);
}

KS_CPU_KERNEL(add_change)
{
    for_each_chunk(job, change_chunk);
}
