/* From an image to the planes that are denoised, and from their noise back to the image. */
#include "cpu_ref/wavelet/planes.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

enum {
    CHUNK = 256,       /* pixels */
    FILL_DISTANCE = 64 /* as in shaders/wavelet/plane.comp */
};

static bool may_have_holes(const ks_job *job)
{
    const ks_shape shape = job->inputs[0].shape;
    return ks_type_is_float(shape.type) || ks_shape_has_alpha(shape) || ks_present(&job->inputs[1]);
}

/* The compiler vectorises these two loops once `channels` is a constant. */
KS_INLINE void project(const float *restrict samples, int count, int channels, const float axis[3],
                       float *restrict values)
{
    for (int i = 0; i < count; i++) {
        const float *rgb = samples + i * channels;
        values[i] = axis[0] * rgb[0] + axis[1] * rgb[1] + axis[2] * rgb[2];
    }
}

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

void ks_load_plane(const ks_job *job, int plane, int x, int y, int count, float *values)
{
    const ks_image *image = &job->inputs[0];
    if (image->shape.channels < 3) {
        ks_load_grey(image, &job->inputs[1], x, y, count, values);
        return;
    }
    for (int done = 0; done < count; done += CHUNK) {
        const int pixels = ks_min(CHUNK, count - done);
        float samples[CHUNK * KS_MAX_CHANNELS];
        ks_load_samples(image, x + done, y, pixels, samples);
        if (image->shape.channels == 3)
            project(samples, pixels, 3, ks_plane_axes[plane], values + done);
        else
            project(samples, pixels, 4, ks_plane_axes[plane], values + done);
        if (!may_have_holes(job))
            continue;
        ks_load_grey(image, &job->inputs[1], x + done, y, pixels, samples);
        for (int i = 0; i < pixels; i++)
            values[done + i] = isnan(samples[i]) ? NAN : values[done + i];
    }
}

/* The mean of what is known among the eight neighbours at the least distance 1, 2, 4 ... that has
 * any. An abrupt edge would keep the noise around it from being removed. */
static float fill_value(const ks_job *job, int plane, int x, int y)
{
    const ks_shape shape = job->inputs[0].shape;
    for (int distance = 1; distance <= FILL_DISTANCE; distance *= 2) {
        float sum = 0;
        int known = 0;
        for (int i = 0; i < 9; i++) {
            float value;
            ks_load_plane(job, plane, ks_clamp(x + (i % 3 - 1) * distance, 0, shape.width - 1),
                          ks_clamp(y + (i / 3 - 1) * distance, 0, shape.height - 1), 1, &value);
            sum += isnan(value) ? 0 : value;
            known += !isnan(value);
        }
        if (known > 0)
            return sum / (float)known;
    }
    return 0;
}

static void fill_holes(const ks_job *job, int plane, int y, float *row)
{
    const int width = job->inputs[0].shape.width;
    for (int start = 0; start < width; start += LANES32) {
        if (!vi8_bits((vi8)~vf32_is_finite(vf32_load_part(row + start, width - start))))
            continue;
        for (int x = start; x < ks_min(start + LANES32, width); x++)
            if (isnan(row[x]))
                row[x] = fill_value(job, plane, x, y);
    }
}

KS_CPU_KERNEL(denoise_plane)
{
    if (job->planning)
        return;
    const ks_plane_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
    const ks_image *plane = &job->outputs[0];
#pragma omp parallel for num_threads(ks_job_threads(job, ks_band_pass_nanoseconds(shape)))
    for (int padded_y = 0; padded_y < plane->shape.height; padded_y++) {
        const int y = ks_mirrored(padded_y - params->top, shape.height);
        float *row = (float *)ks_image_row(plane, padded_y) + params->left;
        ks_load_plane(job, params->plane, 0, y, shape.width, row);
        if (may_have_holes(job))
            fill_holes(job, params->plane, y, row);
        for (int x = -params->left; x < 0; x++)
            row[x] = row[ks_mirrored(x, shape.width)];
        for (int x = shape.width; x < plane->shape.width - params->left; x++)
            row[x] = row[ks_mirrored(x, shape.width)];
    }
}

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

static void subtract_chunk(const ks_job *job, int x, int y, int pixels)
{
    const ks_image *image = &job->inputs[0];
    const int channels = image->shape.channels;
    const int planes = ks_plane_count(image->shape);
    const float *noise[3];
    float known_noise[3][CHUNK];
    float samples[CHUNK * KS_MAX_CHANNELS];
    if (may_have_holes(job))
        ks_load_grey(image, &job->inputs[1], x, y, pixels, samples);
    for (int plane = 0; plane < planes; plane++) {
        noise[plane] = (const float *)ks_image_row(&job->inputs[2 + plane], y) + x;
        if (!may_have_holes(job))
            continue;
        for (int i = 0; i < pixels; i++) {
            const float value = noise[plane][i];
            known_noise[plane][i] = isnan(samples[i]) ? 0 : value;
        }
        noise[plane] = known_noise[plane];
    }
    ks_load_samples(image, x, y, pixels, samples);
    if (planes == 1)
        for (int i = 0; i < pixels; i++)
            samples[i * channels] -= noise[0][i];
    else if (channels == 3)
        subtract_colour(samples, pixels, 3, noise);
    else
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
