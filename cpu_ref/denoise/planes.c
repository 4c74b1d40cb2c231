/* From an image to a plane that can be transformed: with mirrored margins, and no holes.
 *
 * A hole takes the mean of what is known among its eight neighbours at the least distance 1, 2,
 * 4 ... that has any. An abrupt edge would keep the noise around it from being removed. */
#include "cpu_ref/denoise/planes.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

enum {
    CHUNK = 256,       /* pixels */
    FILL_DISTANCE = 16 /* as in shaders/denoise/fill.comp */
};

/* The compiler vectorises this once `channels` is a constant. */
KS_INLINE void project(const float *restrict samples, int count, int channels, const float axis[3],
                       float *restrict values)
{
    for (int i = 0; i < count; i++) {
        const float *rgb = samples + i * channels;
        values[i] = axis[0] * rgb[0] + axis[1] * rgb[1] + axis[2] * rgb[2];
    }
}

void ks_load_known(const ks_job *job, int plane, int x, int y, int count, float *values)
{
    ks_image image = job->inputs[0];
    image.shape.meaning.measured = ks_is_colour_plane(image.shape, plane) ? 0 : KS_CHANNEL(plane);
    ks_load_grey(&image, &job->inputs[1], x, y, count, values);
}

void ks_load_plane(const ks_job *job, int plane, int x, int y, int count, float *values)
{
    const ks_image *image = &job->inputs[0];
    if (!ks_is_colour_plane(image->shape, plane)) {
        ks_load_known(job, plane, x, y, count, values);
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
        if (!ks_job_may_have_holes(job))
            continue;
        ks_load_known(job, plane, x + done, y, pixels, samples);
        for (int i = 0; i < pixels; i++)
            values[done + i] = isnan(samples[i]) ? NAN : values[done + i];
    }
}

static bool has_holes(const float *values, int count)
{
    vi32 holes = {0};
    for (int x = 0; x < count; x += LANES32)
        holes |= ~vf32_is_finite(vf32_load_part(values + x, count - x));
    return vi8_bits((vi8)holes) != 0;
}

/* `count` pixels from (x, y) and `reach` more on both sides, repeating the image's edges. */
static void load_around(const ks_job *job, int plane, int x, int y, int count, int reach,
                        float *values)
{
    const ks_shape shape = job->inputs[0].shape;
    const int first = ks_max(-reach, -x);
    const int end = ks_min(count + reach, shape.width - x);
    ks_load_plane(job, plane, x + first, ks_clamp(y, 0, shape.height - 1), end - first,
                  values + first);
    for (int i = -reach; i < first; i++)
        values[i] = values[first];
    for (int i = end; i < count + reach + LANES32; i++)
        values[i] = values[end - 1];
}

static void fill_from_distance(const ks_job *job, int plane, int x, int y, int count, int distance,
                               float *values)
{
    float rows[3][CHUNK + 2 * FILL_DISTANCE + LANES32];
    for (int i = 0; i < 3; i++)
        load_around(job, plane, x, y + (i - 1) * distance, count, distance, rows[i] + distance);
    const vf32 otherwise = vf32_splat(distance < FILL_DISTANCE ? NAN : 0);
    for (int at = 0; at < count; at += LANES32) {
        vf32 sum = {0};
        vi32 known = {0};
        for (int i = 0; i < 9; i++) {
            const vf32 neighbour = vf32_load(&rows[i / 3][at + i % 3 * distance]);
            sum += vf32_select(vf32_is_finite(neighbour), neighbour, (vf32){0});
            known -= vf32_is_finite(neighbour);
        }
        const vf32 fill = vf32_select(known > 0, sum / vf32_from_i32(known), otherwise);
        const vf32 value = vf32_load_part(values + at, count - at);
        vf32_store_part(values + at, vf32_select(vf32_is_finite(value), value, fill), count - at);
    }
}

static void fill_holes(const ks_job *job, int plane, int y, float *row)
{
    const int width = job->inputs[0].shape.width;
    for (int x = 0; x < width; x += CHUNK) {
        const int count = ks_min(CHUNK, width - x);
        for (int distance = 1; distance <= FILL_DISTANCE && has_holes(row + x, count);
             distance *= 2)
            fill_from_distance(job, plane, x, y, count, distance, row + x);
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
        const int frames = params->frames;
        const int y = ks_mirrored(padded_y / frames - params->top, shape.height / frames) * frames +
                      padded_y % frames;
        float *row = (float *)ks_image_row(plane, padded_y) + params->left;
        ks_load_plane(job, params->plane, 0, y, shape.width, row);
        if (ks_job_may_have_holes(job))
            fill_holes(job, params->plane, y, row);
        for (int x = -params->left; x < 0; x++)
            row[x] = row[ks_mirrored(x, shape.width)];
        for (int x = shape.width; x < plane->shape.width - params->left; x++)
            row[x] = row[ks_mirrored(x, shape.width)];
    }
}
