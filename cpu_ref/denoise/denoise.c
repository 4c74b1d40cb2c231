/* Denoising on the CPU: one spin of one plane at a time, which keeps few images in memory. Each
 * stage is a kernel of its own, run on images in this one's scratch. */
#include "cpu_ref/denoise/denoise.h"

#include "cpu_ref/image/narrow.h"

enum {
    /* The padded plane, the spins, what one has removed, and the planes' noise with a spare. */
    MOST_IMAGES = 1 + KS_SPINS_AT_ONCE + 1 + KS_MAX_CHANNELS + 1
};

typedef struct denoising {
    ks_job *job;
    const ks_denoise_params *params;
    ks_image statistics;
    void *spare[MOST_IMAGES];
    int spare_count;
    size_t most_scratch;
} denoising;

/* Any image here fits the storage of any other. Rows are an odd number of cache lines apart, so
 * that a column spreads over the cache's sets. */
static ks_image take_image(denoising *d, ks_shape shape)
{
    const ks_shape padded = d->params->padded;
    const size_t stride = ks_round_up(ks_shape_row_bytes(padded), KS_ALIGNMENT) | KS_ALIGNMENT;
    void *data = d->spare_count > 0 ? d->spare[--d->spare_count]
                                    : ks_scratch(d->job, stride * padded.height);
    return (ks_image){shape, data, (ptrdiff_t)stride};
}

static void give_back(denoising *d, const ks_image *image)
{
    if (ks_present(image))
        d->spare[d->spare_count++] = image->data;
}

/* A stage's own scratch lies beyond the images taken so far. */
static void run_stage(denoising *d, ks_cpu_function *kernel, ks_job *stage)
{
    const ks_job *job = d->job;
    stage->threads = job->threads;
    stage->planning = job->planning;
    stage->scratch = job->scratch;
    stage->scratch_used = job->scratch_used;
    stage->watch = job->watch;
    if (job->planning || !ks_job_interrupted(job))
        kernel(stage);
    if (stage->scratch_used > d->most_scratch)
        d->most_scratch = stage->scratch_used;
}

/* Runs a stage into a new image. */
static ks_image apply(denoising *d, ks_cpu_function *kernel, ks_job *stage, ks_shape shape)
{
    stage->outputs[0] = take_image(d, shape);
    run_stage(d, kernel, stage);
    return stage->outputs[0];
}

static ks_image analyse(denoising *d, const ks_image *padded, int spin)
{
    ks_transform forward = d->params->forward;
    forward.origin_x = d->params->shifts[spin][0];
    forward.origin_y = d->params->shifts[spin][1];
    const ks_image bands = apply(d, KS_VARIANT(ks_cpu_wavelet_transform),
                                 &(ks_job){{*padded}, .params = &forward}, d->params->window);
    /* A shift hardly changes a band's variance. */
    if (spin == 0 && ks_present(&d->statistics))
        run_stage(d, KS_VARIANT(ks_cpu_band_statistics), &(ks_job){{bands}, {d->statistics}});
    if (spin == d->params->spins - 1)
        give_back(d, padded);
    return bands;
}

static ks_image noise_in_spin(denoising *d, const ks_image *padded, int plane, int spin)
{
    const ks_denoise_params *params = d->params;
    const ks_image bands = analyse(d, padded, spin);
    ks_shrink_params shrink = params->shrink;
    shrink.plane = plane;
    const ks_image removed = apply(
        d, KS_VARIANT(ks_cpu_denoise_shrink),
        &(ks_job){{bands, d->job->inputs[2], d->statistics}, .params = &shrink}, params->window);
    give_back(d, &bands);
    const ks_image noise = apply(d, KS_VARIANT(ks_cpu_wavelet_transform),
                                 &(ks_job){{removed}, .params = &params->inverse}, params->window);
    give_back(d, &removed);
    return noise;
}

static ks_image noise_in_plane(denoising *d, int plane)
{
    const ks_denoise_params *params = d->params;
    const ks_image *inputs = d->job->inputs;
    const ks_plane_params margins = {plane, params->left, params->top, 1};
    const ks_image padded =
        apply(d, KS_VARIANT(ks_cpu_denoise_plane),
              &(ks_job){{inputs[0], inputs[1]}, .params = &margins}, params->padded);
    ks_image noise = {0};
    for (int first = 0; first < params->spins; first += KS_SPINS_AT_ONCE) {
        ks_average_params average = {1 / (float)params->spins};
        ks_job stage = {.inputs[KS_SPINS_AT_ONCE] = noise, .params = &average};
        for (int i = 0; i < KS_SPINS_AT_ONCE && first + i < params->spins; i++) {
            stage.inputs[i] = noise_in_spin(d, &padded, plane, first + i);
            average.origins[i][0] = params->left - params->shifts[first + i][0];
            average.origins[i][1] = params->top - params->shifts[first + i][1];
        }
        noise = apply(d, KS_VARIANT(ks_cpu_denoise_average), &stage,
                      ks_shape_as(inputs[0].shape, 1, KS_F32));
        for (int i = 0; i <= KS_SPINS_AT_ONCE; i++)
            give_back(d, &stage.inputs[i]);
    }
    return noise;
}

static void denoise(ks_job *job)
{
    const ks_denoise_params *params = job->params;
    denoising d = {job, params};
    if (params->shrink.method == KS_DENOISE_BAYES) {
        const ks_shape shape = ks_statistics_shape(params->window, params->shrink.levels);
        d.statistics = (ks_image){shape, ks_scratch(job, ks_shape_bytes(shape)),
                                  (ptrdiff_t)ks_shape_row_bytes(shape)};
    }
    ks_job subtract = {{job->inputs[0], job->inputs[1]}, {job->outputs[0]}};
    for (int plane = 0; plane < ks_shape_bands(job->inputs[0].shape); plane++)
        subtract.inputs[2 + plane] = noise_in_plane(&d, plane);
    run_stage(&d, KS_VARIANT(ks_cpu_denoise_subtract), &subtract);
    job->scratch_used = d.most_scratch;
}

static ks_denoise_params transposed_params(const ks_denoise_params *params)
{
    ks_denoise_params flat = *params;
    flat.padded = ks_shape_transposed(params->padded);
    flat.window = ks_shape_transposed(params->window);
    flat.left = params->top;
    flat.top = params->left;
    for (int spin = 0; spin < params->spins; spin++)
        for (int axis = 0; axis < 2; axis++)
            flat.shifts[spin][axis] = params->shifts[spin][1 - axis];
    const int levels = params->shrink.levels;
    for (int band = 0; band < ks_band_count(levels); band++)
        flat.shrink.gains[ks_transposed_band(band, levels)] = params->shrink.gains[band];
    return flat;
}

KS_CPU_KERNEL(denoise)
{
    if (ks_is_narrow(job->inputs[0].shape)) {
        const ks_denoise_params flat = transposed_params(job->params);
        ks_run_transposed(job, denoise, &flat);
    } else {
        denoise(job);
    }
}
