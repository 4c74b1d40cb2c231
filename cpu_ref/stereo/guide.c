/* The guide of the filters, and the jump penalties that follow from it: see features.h. */
#include "cpu_ref/image/samples.h"
#include "cpu_ref/stereo/features.h"
#include "cpu_ref/stereo/strip.h"

/* One pixel more than the row has, which repeats the last. */
KS_INLINE void load_plane(const float *samples, int channels, const float *grey, int width,
                          float *restrict plane)
{
    for (ptrdiff_t x = 0; x < width; x++) {
        const float sample = samples[x * channels];
        plane[x] = isnan(grey[x]) ? NAN : sample;
    }
    plane[width] = plane[width - 1];
}

static void load_planes(const ks_job *job, int y, float *samples, float *planes, size_t pitch)
{
    const ks_image *image = &job->inputs[2];
    const int width = job->inputs[0].shape.width;
    y = ks_min(y, job->inputs[0].shape.height - 1);
    const float *grey = ks_image_row(&job->inputs[0], y);
    if (!ks_present(image)) {
        load_plane(grey, 1, grey, width, planes);
        return;
    }
    ks_load_samples(image, 0, y, width, samples);
    for (int colour = 0; colour < 3; colour++) {
        if (image->shape.channels == 3)
            load_plane(samples + colour, 3, grey, width, planes + colour * pitch);
        else
            load_plane(samples + colour, 4, grey, width, planes + colour * pitch);
    }
}

KS_CPU_KERNEL(stereo_guide)
{
    const int factor = ((const ks_grey_params *)job->params)->factor;
    const ks_shape shape = job->inputs[0].shape;
    const int colours = ks_present(&job->inputs[2]) ? 3 : 1;
    const int width = job->outputs[0].shape.width;
    const int height = job->outputs[0].shape.height / colours;
    const size_t pitch = ks_round_up(shape.width + 1, LANES32);
    const int threads = ks_job_threads(job, 0.2 * colours * ks_shape_pixels(shape));
    const ks_per_thread rows = ks_scratch_per_thread(
        job, threads, sizeof(float) * pitch * (KS_MAX_CHANNELS + 2 * colours));
    if (job->planning)
        return;
    const float gain = *(const float *)job->inputs[1].data;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < height; y++) {
        float *planes = (float *)ks_mine(rows) + KS_MAX_CHANNELS * pitch;
        for (int row = 0; row < factor; row++)
            load_planes(job, factor * y + row, ks_mine(rows), planes + row * colours * pitch,
                        pitch);
        for (int colour = 0; colour < colours; colour++) {
            const float *upper = planes + colour * pitch;
            const float *lower = upper + colours * pitch;
            float *restrict guide = ks_image_row(&job->outputs[0], colour * height + y);
            for (int x = 0; factor == 1 && x < width; x++)
                guide[x] = gain * upper[x];
            for (ptrdiff_t x = 0; factor == 2 && x < width; x++)
                guide[x] = 0.25f * gain *
                           ((upper[2 * x] + lower[2 * x]) + (upper[2 * x + 1] + lower[2 * x + 1]));
        }
    }
}

/* A step to or from a missing pixel is NaN in every plane, and gets the least penalty. */
KS_INLINE uint8_t penalty(const float *here, const float *there, ptrdiff_t plane, int planes,
                          ks_penalties params, int axis)
{
    float step = fabsf(*here - *there);
    for (int i = 1; i < planes; i++) {
        const float other = fabsf(here[i * plane] - there[i * plane]);
        step = other > step ? other : step;
    }
    const float softened = (float)params.jumps[axis] / (1 + step * (1 / params.edge));
    return (uint8_t)(int)(softened > (float)params.step ? softened + 0x1p-10f : (float)params.step);
}

KS_INLINE void penalise_row(const ks_job *job, int y, int planes)
{
    const ks_penalties params = *(const ks_penalties *)job->params;
    const ks_shape shape = job->outputs[0].shape;
    const float *row = ks_image_row(&job->inputs[0], y);
    const float *above = ks_image_row(&job->inputs[0], ks_max(y - 1, 0));
    const ptrdiff_t plane = shape.height * (job->inputs[0].stride / (ptrdiff_t)sizeof(float));
    uint8_t *restrict penalties = ks_image_row(&job->outputs[0], y);
    penalties[0] = penalty(row, row, plane, planes, params, 0);
    penalties[1] = penalty(row, above, plane, planes, params, 1);
    for (ptrdiff_t x = 1; x < shape.width; x++) {
        penalties[2 * x] = penalty(row + x, row + x - 1, plane, planes, params, 0);
        penalties[2 * x + 1] = penalty(row + x, above + x, plane, planes, params, 1);
    }
}

KS_CPU_KERNEL(jump_penalties)
{
    const ks_shape shape = job->outputs[0].shape;
    if (job->planning)
        return;
#pragma omp parallel for num_threads( \
    ks_job_threads(job, 0.3 * ks_shape_pixels(job->inputs[0].shape)))
    for (int y = 0; y < shape.height; y++) {
        if (job->inputs[0].shape.height == shape.height)
            penalise_row(job, y, 1);
        else
            penalise_row(job, y, 3);
    }
}
