/* The part of each coefficient that thresholding at t removes: clamp(c, -t, t) if it is soft, and c
 * where |c| <= t if it is hard. Nothing is removed from LL.
 *
 * With s the deviation of the noise in the band, BayesShrink (Chang, Yu and Vetterli, "Adaptive
 * Wavelet Thresholding for Image Denoising and Compression") takes t = s^2 / sqrt(v - s^2), where v
 * is the band's mean square. The adaptive method takes v from a window instead, which repeats the
 * band's edges. */
#include "cpu_ref/denoise/denoise.h"
#include "cpu_ref/simd.h"

#include <float.h>

enum {
    RADIUS = 3,
    SIDE = 2 * RADIUS + 1
};

/* A window of pure noise has v = s^2 give or take 20%. Only what exceeds this counts as signal, or
 * smooth areas would keep specks. As in shaders/denoise/shrink.comp. */
#define WINDOW_MARGIN 1.3f
#define WINDOW_SCALE 0.8f /* on the threshold, which the margin would make too high in texture */

typedef struct band {
    const ks_image *coefficients, *removed;
    ks_band_area area;
    bool adaptive, hard;
    float noise_variance;
    float threshold; /* unless it is adaptive */
} band;

/* Huge where there is no signal, and 0 where there is no noise. */
KS_INLINE vf32 bayes_threshold(float noise_variance, vf32 signal_variance)
{
    return noise_variance / vf32_sqrt(vf32_max(signal_variance, vf32_splat(FLT_MIN)));
}

static band describe_band(const ks_job *job, int index)
{
    const ks_shrink_params *params = job->params;
    const float sigma =
        params->gains[index] * ks_model_sigma(&job->inputs[1], index / 3, params->plane);
    band b = {
        .coefficients = &job->inputs[0],
        .removed = &job->outputs[0],
        .area = ks_indexed_band(job->inputs[0].shape, index, params->levels),
        .hard = params->threshold == KS_DENOISE_HARD,
        .noise_variance = sigma * sigma,
    };
    if (ks_band_kind(index, params->levels) == KS_BAND_LL || b.area.width == 0)
        return b;
    b.adaptive = params->method == KS_DENOISE_ADAPTIVE;
    b.threshold = sigma * params->universal;
    if (params->method == KS_DENOISE_BAYES) {
        const float *statistics = ks_image_row(&job->inputs[2], index);
        const float variance =
            statistics[KS_BAND_SUM_OF_SQUARES] / ((float)b.area.width * b.area.height);
        b.threshold = bayes_threshold(b.noise_variance, vf32_splat(variance - b.noise_variance))[0];
    }
    return b;
}

KS_INLINE vf32 column_squares(const float *const rows[SIDE], int x, int count)
{
    vf32 sum = {0};
    for (int i = 0; i < SIDE; i++) {
        const vf32 value = vf32_load_part(rows[i] + x, count);
        sum = vf32_fma(value, value, sum);
    }
    return sum;
}

/* The squares summed down each column of the window, with RADIUS more columns on both sides. */
static void sum_columns(const band *b, int y, float *sums)
{
    const int width = b->area.width;
    const float *rows[SIDE];
    for (int i = 0; i < SIDE; i++)
        rows[i] =
            ks_band_row(b->coefficients, b->area, ks_clamp(y + i - RADIUS, 0, b->area.height - 1));
    int x = 0;
    for (; x + LANES32 <= width; x += LANES32)
        vf32_store(sums + x, column_squares(rows, x, LANES32));
    if (x < width)
        vf32_store(sums + x, column_squares(rows, x, width - x));
    vf32_store(sums - LANES32, vf32_splat(sums[0]));
    vf32_store(sums + width, vf32_splat(sums[width - 1]));
}

KS_INLINE vf32 window_threshold(float noise_variance, const float *column_sums)
{
    vf32 sum = vf32_load(column_sums);
    for (int i = 1; i <= RADIUS; i++)
        sum += vf32_load(column_sums - i) + vf32_load(column_sums + i);
    return bayes_threshold(WINDOW_SCALE * noise_variance,
                           sum * (1.0f / (SIDE * SIDE)) - WINDOW_MARGIN * noise_variance);
}

static void shrink_row(band b, int y, float *scratch)
{
    const int width = b.area.width;
    const float *coefficients = ks_band_row(b.coefficients, b.area, y);
    float *removed = ks_band_row(b.removed, b.area, y);
    float *column_sums = scratch + LANES32;
    if (b.adaptive)
        sum_columns(&b, y, column_sums);
    for (int x = 0; x < width; x += LANES32) {
        const vf32 value = vf32_load_part(coefficients + x, width - x);
        const vf32 threshold = b.adaptive ? window_threshold(b.noise_variance, column_sums + x)
                                          : vf32_splat(b.threshold);
        const vf32 part = b.hard ? vf32_select(vf32_abs(value) <= threshold, value, (vf32){0})
                                 : vf32_min(vf32_max(value, -threshold), threshold);
        vf32_store_part(removed + x, part, width - x);
    }
}

KS_CPU_KERNEL(denoise_shrink)
{
    const ks_shrink_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
    const int threads = ks_job_threads(job, ks_band_pass_nanoseconds(shape));
    const ks_per_thread sums =
        ks_scratch_per_thread(job, threads, (shape.width + SIDE + 2 * LANES32) * sizeof(float));
    if (job->planning)
        return;
#pragma omp parallel num_threads(threads)
    for (int index = 0; index < ks_band_count(params->levels); index++) {
        const band b = describe_band(job, index);
#pragma omp for schedule(static) nowait
        for (int y = 0; y < b.area.height; y++)
            shrink_row(b, y, ks_mine(sums));
    }
}
