/* The generalised Anscombe transform, and the closed form of its exact unbiased inverse (Mäkitalo
 * and Foi, "Optimal Inversion of the Generalized Anscombe Transformation for Poisson-Gaussian
 * Noise"). With n = (y - zero) / gain, in which read noise counts as so many more photons:
 *
 *     s = 2 sqrt(max(n + 3/8, 0))
 *     n = s^2 / 4 - 1/8 + sqrt(3/2) / (4 s) - 11 / (8 s^2) + 5 sqrt(3/2) / (8 s^3)
 *
 * With read noise of the variance r, in photons, that falls short of the exact inverse by about
 * 0.035 min(r / 0.08, (9 - r) / 5, 1) / (1 + ((n - r) / 2.3)^3), which is added where r < 9.
 *
 * The inverse copies a sample that denoising has not changed, such as a missing one, and one that
 * is darker than noise could make it, such as a black caption. */
#include "cpu_ref/denoise/model.h"
#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

enum {
    CHUNK = 192 /* pixels */
};

/* As in shaders/denoise/stabilise.comp. */
#define ROOT_OF_3_HALVES 1.2247449f /* s of no light */
#define LEAST_PHOTONS (-5.0f)
#define LEAST_CHANGE 1e-4f

typedef float chunk[CHUNK * KS_MAX_CHANNELS];

KS_INLINE vf32 forward(vf32 value, vf32 gain, vf32 zero)
{
    const vf32 even = 2 * vf32_sqrt(vf32_max((value - zero) / gain + 0.375f, (vf32){0}));
    return vf32_select((gain > 0) & vf32_is_finite(value), even, value);
}

KS_INLINE vf32 inverse(vf32 value, vf32 gain, vf32 zero, vf32 read, vf32 even, vf32 denoised)
{
    const vf32 s = vf32_max(denoised, vf32_splat(ROOT_OF_3_HALVES));
    const vf32 r = 1 / s;
    const vf32 photons =
        0.25f * s * s - 0.125f +
        r * (0.25f * ROOT_OF_3_HALVES + r * (0.625f * ROOT_OF_3_HALVES * r - 1.375f));
    const vf32 light = vf32_clamp((photons - read) * (1 / 2.3f), 0, 1e3f);
    const vf32 shortfall = 0.035f *
                           vf32_clamp(vf32_min(read * (1 / 0.08f), (9 - read) * 0.2f), 0, 1) /
                           (1 + light * light * light);
    const vi32 changed =
        (vf32_abs(denoised - even) > LEAST_CHANGE) & (value - zero > LEAST_PHOTONS * gain);
    return vf32_select(gain > 0, vf32_select(changed, zero + gain * (photons + shortfall), value),
                       denoised);
}

static void transform(const ks_job *job, bool back)
{
    const ks_image *model = &job->inputs[1];
    const ks_shape shape = job->inputs[0].shape;
    chunk gains;
    chunk zeros;
    chunk reads;
    for (int i = 0; i < KS_COUNT(gains); i++) {
        const int band = i % shape.channels;
        gains[i] = band < model->shape.width ? ks_model_entry(model, KS_MODEL_GAIN, band) : 0;
        zeros[i] = gains[i] > 0 ? ks_model_entry(model, KS_MODEL_ZERO, band) : 0;
        reads[i] =
            gains[i] > 0 ? (ks_model_entry(model, KS_MODEL_OFFSET, band) - zeros[i]) / gains[i] : 0;
    }
#pragma omp parallel for num_threads(ks_job_threads(job, ks_shape_pixels(shape)))
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x += CHUNK) {
            const int pixels = ks_min(CHUNK, shape.width - x);
            const int count = pixels * shape.channels;
            chunk samples;
            ks_load_samples(&job->inputs[0], x, y, pixels, samples);
            for (int i = 0; i < count; i += LANES32) {
                const vf32 value = vf32_load_part(samples + i, count - i);
                const vf32 gain = vf32_load(gains + i);
                const vf32 zero = vf32_load(zeros + i);
                vf32 stages[2];
                for (int k = 0; back && k < 2; k++)
                    stages[k] = vf32_load_part((float *)ks_image_row(&job->inputs[2 + k], y) +
                                                   x * shape.channels + i,
                                               count - i);
                vf32_store(samples + i, back ? inverse(value, gain, zero, vf32_load(reads + i),
                                                       stages[0], stages[1])
                                             : forward(value, gain, zero));
            }
            ks_store_samples(&job->outputs[0], x, y, pixels, samples);
        }
}

KS_CPU_KERNEL(stabilise)
{
    if (!job->planning)
        transform(job, false);
}

KS_CPU_KERNEL(unstabilise)
{
    if (!job->planning)
        transform(job, true);
}
