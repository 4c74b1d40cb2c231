/* Under a scale, the detail of the two images is smoothed over different lengths of the scene.
 * Features on the slope of a window then seem displaced, which biases the scale towards 1. So the
 * sharper image is smoothed further, by the variance that it lacks:
 *
 *     reference   (own + sampling) / scale^2 - own
 *     moving      own * scale^2 - (own + sampling)
 *
 * where `own` is the variance of the detail's filter and `sampling` that of a bilinear sample. The
 * filter is (t, 1 - 2 t, t) taken RADIUS times, whose variance is exactly 2 t RADIUS. */
#include "cpu_ref/register/refine.h"
#include "cpu_ref/simd.h"

enum {
    RADIUS = KS_SOFTEN_RADIUS,
    MARGIN = 2 * LANES32, /* of zeros on each side of a row; at least RADIUS */
    BAND = 32,
};

/* weights[i] is for the neighbours i away. False if they change nothing. */
static bool choose_weights(const ks_soften_params *params, const ks_estimate *z,
                           float weights[RADIUS + 2])
{
    const float square = z->a * z->a + z->b * z->b;
    const float both = KS_DETAIL_VARIANCE + KS_SAMPLING_VARIANCE;
    const float lacking =
        params->moving ? KS_DETAIL_VARIANCE * square - both : both / square - KS_DETAIL_VARIANCE;
    const float t = fminf(fmaxf(lacking / (2 * RADIUS), 0), 0.4f);
    for (int i = 0; i < RADIUS + 2; i++)
        weights[i] = i == 0;
    for (int round = 0; round < RADIUS; round++) {
        float inner = weights[1];
        for (int i = 0; i <= RADIUS; i++) {
            const float own = weights[i];
            weights[i] = own + t * (inner - 2 * own + weights[i + 1]);
            inner = own;
        }
    }
    return t > 0;
}

/* taps[i] is the row of values that lie i - RADIUS away. */
static void convolve(const float *const taps[2 * RADIUS + 1], const float weights[], int width,
                     float *restrict result)
{
    for (int x = 0; x < width; x += LANES32) {
        const int count = width - x;
        vf32 sum = weights[0] * vf32_load_part(taps[RADIUS] + x, count);
#pragma GCC unroll 6
        for (int i = 1; i <= RADIUS; i++)
            sum += weights[i] * (vf32_load_part(taps[RADIUS - i] + x, count) +
                                 vf32_load_part(taps[RADIUS + i] + x, count));
        vf32_store_part(result + x, sum, count);
    }
}

static void soften_row(const ks_image *plane, int y, const float weights[], const float *zeros,
                       float *between, float *result)
{
    const float *down[2 * RADIUS + 1];
    const float *across[2 * RADIUS + 1];
    for (int i = -RADIUS; i <= RADIUS; i++) {
        const bool inside = y + i >= 0 && y + i < plane->shape.height;
        down[RADIUS + i] = inside ? ks_image_row(plane, y + i) : zeros;
        across[RADIUS + i] = between + i;
    }
    convolve(down, weights, plane->shape.width, between);
    convolve(across, weights, plane->shape.width, result);
}

static void soften_band(const ks_job *job, int index, int first, float *rows)
{
    const ks_soften_params *params = job->params;
    const ks_image plane = ks_plane(&job->inputs[0], params->planes, index);
    const ks_image result = ks_plane(&job->outputs[0], params->planes, index);
    const int width = plane.shape.width;
    float weights[RADIUS + 2];
    const bool changes = choose_weights(params, ks_image_row(&job->inputs[1], index), weights);
    for (int y = first; y < ks_min(first + BAND, plane.shape.height); y++) {
        if (changes)
            soften_row(&plane, y, weights, rows + MARGIN + width, rows + MARGIN,
                       ks_image_row(&result, y));
        else
            memcpy(ks_image_row(&result, y), ks_image_row(&plane, y), width * sizeof(float));
    }
}

KS_CPU_KERNEL(soften)
{
    const ks_planes planes = ((const ks_soften_params *)job->params)->planes;
    const int threads = ks_job_threads(job, ks_planes_pixels(planes) * KS_DETAIL_NANOSECONDS);
    const size_t bytes = sizeof(float) * 2 * (MARGIN + planes.width);
    const ks_per_thread rows = ks_scratch_per_thread(job, threads, bytes);
    if (job->planning)
        return;

#pragma omp parallel num_threads(threads)
    {
        memset(ks_mine(rows), 0, bytes);
#pragma omp for collapse(2) schedule(static) nowait
        for (int index = 0; index < planes.count; index++) {
            for (int first = 0; first < planes.height; first += BAND)
                soften_band(job, index, first, ks_mine(rows));
        }
    }
}
