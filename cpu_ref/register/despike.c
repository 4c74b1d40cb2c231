/* Removes hot and dead pixels. With a pixel's four neighbours in order, n0 <= n1 <= n2 <= n3:
 *
 *     median = (n1 + n2) / 2,   spread = min(n2 - n0, n3 - n1)
 *
 * A pixel that lies more than KS_SPIKE_HEIGHT spreads from the median, on the same side in both
 * images, takes the median's value. The spread leaves one neighbour out, which may be hot as well.
 * A neighbour that is missing or outside counts as the pixel itself. */
#include "cpu_ref/image/samples.h"
#include "cpu_ref/register/camera.h"
#include "cpu_ref/simd.h"

enum {
    BAND = 32
};

typedef struct surroundings {
    vf32 value, median;
    vi32 above, below;
} surroundings;

KS_INLINE vf32 neighbour(const float *at, vf32 own)
{
    const vf32 value = vf32_load(at);
    return vf32_select(vf32_is_finite(value), value, own);
}

KS_INLINE surroundings survey(float *const rows[3], int x)
{
    const vf32 value = vf32_load(rows[1] + x);
    const vf32 across[2] = {neighbour(rows[1] + x - 1, value), neighbour(rows[1] + x + 1, value)};
    const vf32 down[2] = {neighbour(rows[0] + x, value), neighbour(rows[2] + x, value)};
    const vf32 lows[2] = {vf32_min(across[0], across[1]), vf32_min(down[0], down[1])};
    const vf32 highs[2] = {vf32_max(across[0], across[1]), vf32_max(down[0], down[1])};
    const vf32 inner[2] = {vf32_max(lows[0], lows[1]), vf32_min(highs[0], highs[1])};
    const vf32 spread = vf32_min(vf32_max(inner[0], inner[1]) - vf32_min(lows[0], lows[1]),
                                 vf32_max(highs[0], highs[1]) - vf32_min(inner[0], inner[1]));
    const vf32 median = 0.5f * (inner[0] + inner[1]);
    const vf32 limit = KS_SPIKE_HEIGHT * spread;
    return (surroundings){value, median, value - median > limit, median - value > limit};
}

/* Drops the top one of an image's three rows, and loads row y below the others. */
static void advance(const ks_job *job, int image, int y, float *rows[3])
{
    const ks_image *source = &job->inputs[2 * image];
    float *row = rows[0];
    rows[0] = rows[1];
    rows[1] = rows[2];
    rows[2] = row;
    if (y >= 0 && y < source->shape.height)
        ks_load_grey(source, source + 1, 0, y, source->shape.width, row);
    else
        memset(row, 0xff, source->shape.width * sizeof *row); /* NaN */
}

static void despike_band(const ks_job *job, int first, float *rows[2][3])
{
    const ks_shape shape = job->outputs->shape;
    for (int y = first - 2; y < ks_min(first + BAND, shape.height); y++) {
        advance(job, 0, y + 1, rows[0]);
        advance(job, 1, y + 1, rows[1]);
        for (int x = 0; y >= first && x < shape.width; x += LANES32) {
            const surroundings both[2] = {survey(rows[0], x), survey(rows[1], x)};
            const vi32 spike = (both[0].above & both[1].above) | (both[0].below & both[1].below);
            for (int i = 0; i < 2; i++)
                vf32_store_part((float *)ks_image_row(&job->outputs[i], y) + x,
                                vf32_select(spike, both[i].median, both[i].value), shape.width - x);
        }
    }
}

KS_CPU_KERNEL(despike)
{
    const ks_shape shape = job->outputs->shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(shape) * KS_DETAIL_NANOSECONDS);
    const size_t pitch = ks_round_up(shape.width, LANES32) + 2 * LANES32;
    const size_t bytes = 6 * pitch * sizeof(float);
    const ks_per_thread scratch = ks_scratch_per_thread(job, threads, bytes);
    if (job->planning)
        return;

#pragma omp parallel num_threads(threads)
    {
        float *mine = memset(ks_mine(scratch), 0xff, bytes); /* the rows' margins stay NaN */
        float *rows[2][3];
        for (int i = 0; i < 6; i++)
            rows[i / 3][i % 3] = mine + LANES32 + i * pitch;
#pragma omp for schedule(static) nowait
        for (int first = 0; first < shape.height; first += BAND)
            despike_band(job, first, rows);
    }
}
