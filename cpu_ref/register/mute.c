/* Fades out the detail that two images have at the same place. With sums over a square of
 * KS_MUTE_RADIUS around each pixel, both are multiplied by
 *
 *     min(1, (1 - c) / KS_MUTE_UNLIKENESS),   c = sum a b / sqrt(sum a^2 sum b^2)
 *
 * Dust m times as strong as a moving scene has 1 - c near 1 / m^2: the stronger, the less is left.
 */
#include "cpu_ref/register/camera.h"
#include "cpu_ref/simd.h"

enum {
    RADIUS = KS_MUTE_RADIUS
};

/* Of a^2, b^2 and a b, into three rows. */
static void sum_down(const ks_image planes[2], int y, float *const sums[3])
{
    const ks_shape shape = planes->shape;
    const int first = ks_max(y - RADIUS, 0);
    const int last = ks_min(y + RADIUS, shape.height - 1);
    for (int x = 0; x < shape.width; x += LANES32) {
        vf32 total[3] = {{0}};
        for (int row = first; row <= last; row++) {
            const vf32 a =
                vf32_load_part((float *)ks_image_row(&planes[0], row) + x, shape.width - x);
            const vf32 b =
                vf32_load_part((float *)ks_image_row(&planes[1], row) + x, shape.width - x);
            total[0] = vf32_fma(a, a, total[0]);
            total[1] = vf32_fma(b, b, total[1]);
            total[2] = vf32_fma(a, b, total[2]);
        }
        for (int i = 0; i < 3; i++)
            vf32_store(sums[i] + x, total[i]);
    }
}

KS_INLINE vf32 sum_across(const float *middle)
{
    vf32 total = vf32_load(middle);
#pragma GCC unroll 3
    for (int i = 1; i <= RADIUS; i++)
        total += vf32_load(middle - i) + vf32_load(middle + i);
    return total;
}

static void mute_row(const ks_job *job, int y, float *const sums[3])
{
    const int width = job->inputs->shape.width;
    sum_down(job->inputs, y, sums);
    for (int x = 0; x < width; x += LANES32) {
        const vf32 c = sum_across(sums[2] + x) *
                       vf32_inverse_sqrt(sum_across(sums[0] + x) + 1e-36f) *
                       vf32_inverse_sqrt(sum_across(sums[1] + x) + 1e-36f);
        const vf32 weight = vf32_clamp((1 - c) * (1 / KS_MUTE_UNLIKENESS), 0, 1);
        for (int i = 0; i < 2; i++) {
            const vf32 value =
                vf32_load_part((float *)ks_image_row(&job->inputs[i], y) + x, width - x);
            vf32_store_part((float *)ks_image_row(&job->outputs[i], y) + x, value * weight,
                            width - x);
        }
    }
}

KS_CPU_KERNEL(mute)
{
    const ks_shape shape = job->inputs->shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(shape) * KS_DETAIL_NANOSECONDS);
    const size_t pitch = ks_round_up(shape.width, LANES32) + 2 * LANES32;
    const size_t bytes = 3 * pitch * sizeof(float);
    const ks_per_thread scratch = ks_scratch_per_thread(job, threads, bytes);
    if (job->planning)
        return;

#pragma omp parallel num_threads(threads)
    {
        float *first = (float *)memset(ks_mine(scratch), 0, bytes) + LANES32;
#pragma omp for schedule(static) nowait
        for (int y = 0; y < shape.height; y++)
            mute_row(job, y, (float *[]){first, first + pitch, first + 2 * pitch});
    }
}
