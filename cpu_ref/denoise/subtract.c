/* From the spins to each plane's noise, and from the planes' noise to the image without it. */
#include "cpu_ref/denoise/planes.h"
#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

enum {
    CHUNK = 256 /* pixels */
};

KS_CPU_KERNEL(denoise_average)
{
    if (job->planning)
        return;
    const ks_average_params *params = job->params;
    const ks_image *earlier = &job->inputs[KS_SPINS_AT_ONCE];
    const ks_shape shape = job->outputs[0].shape;
#pragma omp parallel for num_threads(ks_job_threads(job, ks_band_pass_nanoseconds(shape)))
    for (int y = 0; y < shape.height; y++) {
        const float *rows[KS_SPINS_AT_ONCE];
        int spins = 0;
        for (; spins < KS_SPINS_AT_ONCE && ks_present(&job->inputs[spins]); spins++) {
            const int *origin = params->origins[spins];
            rows[spins] = (float *)ks_image_row(&job->inputs[spins], origin[1] + y) + origin[0];
        }
        const float *so_far = ks_present(earlier) ? ks_image_row(earlier, y) : NULL;
        float *total = ks_image_row(&job->outputs[0], y);
        for (int x = 0; x < shape.width; x += LANES32) {
            vf32 sum = {0};
            for (int i = 0; i < spins; i++)
                sum += vf32_load_part(rows[i] + x, shape.width - x);
            sum *= params->weight;
            if (so_far)
                sum += vf32_load_part(so_far + x, shape.width - x);
            vf32_store_part(total + x, sum, shape.width - x);
        }
    }
}

/* The compiler vectorises this once `channels` is a constant. */
KS_INLINE void subtract_colour(float *restrict samples, int count, int channels,
                               const float *const noise[3])
{
    const float *restrict luma = noise[0];
    const float *restrict first_chroma = noise[1];
    const float *restrict second_chroma = noise[2];
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            samples[i * channels + c] -= ks_plane_axes[0][c] * luma[i] +
                                         ks_plane_axes[1][c] * first_chroma[i] +
                                         ks_plane_axes[2][c] * second_chroma[i];
}

static void subtract_chunk(const ks_job *job, int x, int y, int pixels)
{
    const ks_image *image = &job->inputs[0];
    const int channels = image->shape.channels;
    const int planes = ks_shape_bands(image->shape);
    const int colours = ks_shape_is_colour(image->shape) ? 3 : 0;
    const float *noise[KS_MAX_CHANNELS];
    float known_noise[KS_MAX_CHANNELS][CHUNK];
    float samples[CHUNK * KS_MAX_CHANNELS];
    for (int plane = 0; plane < planes; plane++) {
        noise[plane] = (const float *)ks_image_row(&job->inputs[2 + plane], y) + x;
        if (!ks_job_may_have_holes(job))
            continue;
        if (plane == 0 || plane >= colours)
            ks_load_known(job, plane, x, y, pixels, samples);
        for (int i = 0; i < pixels; i++) {
            const float value = noise[plane][i];
            known_noise[plane][i] = isnan(samples[i]) ? 0 : value;
        }
        noise[plane] = known_noise[plane];
    }
    ks_load_samples(image, x, y, pixels, samples);
    for (int band = colours; band < planes; band++)
        for (int i = 0; i < pixels; i++)
            samples[i * channels + band] -= noise[band][i];
    if (colours && channels == 3)
        subtract_colour(samples, pixels, 3, noise);
    else if (colours)
        subtract_colour(samples, pixels, 4, noise);
    ks_store_samples(&job->outputs[0], x, y, pixels, samples);
}

KS_CPU_KERNEL(denoise_subtract)
{
    if (job->planning)
        return;
    const ks_shape shape = job->inputs[0].shape;
#pragma omp parallel for num_threads(ks_job_threads(job, ks_band_pass_nanoseconds(shape)))
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x += CHUNK)
            subtract_chunk(job, x, y, ks_min(CHUNK, shape.width - x));
}
