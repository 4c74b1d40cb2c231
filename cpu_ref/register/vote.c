/* Asks each cell of a grid whether it stayed, and whether it moved by a given motion. With a and b
 * the muted planes, the first is their correlation c. For the second, a' and b' are the same where
 * the motion leads:
 *
 *     sum (a b' - a' b) / sqrt(sum (a' - a)^2 sum b^2 (1 - c^2))
 *
 * Whatever is the same in a and b cancels, even if it repeats. The divisor holds what the motion
 * changes and what the images differ by, so a motion of a fraction of a pixel counts in full. */
#include "cpu_ref/register/camera.h"
#include "cpu_ref/register/sampling.h"

typedef struct products {
    vf32 aa, bb, ab;
} products;

typedef struct tally {
    products plain, muted;
    vf32 crossed, change, in_view, silenced;
} tally;

KS_INLINE void add_products(products *sums, vf32 a, vf32 b)
{
    *sums = (products){sums->aa + a * a, sums->bb + b * b, sums->ab + a * b};
}

static float ratio(float sum, float first_square, float second_square)
{
    const float norm = sqrtf(first_square) * sqrtf(second_square);
    return isnormal(norm) ? sum / norm : 0;
}

static float correlation(const products *sums)
{
    return ratio(vf32_sum(sums->ab), vf32_sum(sums->aa), vf32_sum(sums->bb));
}

KS_INLINE void add_pixels(const ks_job *job, int x, int y, int count, tally *sums)
{
    const ks_image *planes = job->inputs;
    const float *matrix = job->inputs[4].data;
    vf32 values[4];
    for (int i = 0; i < 4; i++)
        values[i] = vf32_load_part((float *)ks_image_row(&planes[i], y) + x, count);
    add_products(&sums->plain, values[0], values[1]);

    const vf32 to_x = positions_from(x) * matrix[0] + (y * matrix[1] + matrix[2]);
    const vf32 to_y = positions_from(x) * matrix[3] + (y * matrix[4] + matrix[5]);
    const vi32 seen = (vi32_iota() < count) & (to_x >= 0) & (to_y >= 0) &
                      (to_x <= planes->shape.width - 1.0f) & (to_y <= planes->shape.height - 1.0f);
    const vf32 weight = vf32_select(seen, vf32_splat(1), (vf32){0});
    const vf32 a = weight * values[2];
    const vf32 b = weight * values[3];
    const vf32 a_there = weight * bilinear(&planes[2], to_x, to_y);
    add_products(&sums->muted, a, b);
    sums->crossed += a * bilinear(&planes[3], to_x, to_y) - a_there * b;
    sums->change += (a_there - a) * (a_there - a);
    sums->in_view += weight;
    sums->silenced += vf32_select(vf32_abs(a) < 0.5f * vf32_abs(values[0]), weight, (vf32){0});
}

static ks_vote vote_of(const ks_job *job, int column, int row)
{
    const ks_vote_params *params = job->params;
    const int width = job->inputs->shape.width / params->cells[0];
    const int height = job->inputs->shape.height / params->cells[1];
    tally sums = {0};
    for (int y = 0; y < height; y += params->row_step) {
        for (int x = 0; x < width; x += LANES32)
            add_pixels(job, column * width + x, row * height + y, width - x, &sums);
    }
    const float pixels = (float)width * ks_divide_up(height, params->row_step);
    const float in_view = vf32_sum(sums.in_view);
    const float c = correlation(&sums.muted);
    const float difference = vf32_sum(sums.muted.bb) * fmaxf(1 - c * c, 1e-4f);
    return (ks_vote){
        .alike = correlation(&sums.plain) * sqrtf(pixels),
        .still = c * sqrtf(in_view),
        .moved = ratio(vf32_sum(sums.crossed), vf32_sum(sums.change), difference) * sqrtf(in_view),
        .muted = vf32_sum(sums.silenced) / pixels,
    };
}

static double nanoseconds_of(const ks_job *job)
{
    const ks_vote_params *params = job->params;
    return (double)ks_shape_pixels(job->inputs->shape) / params->row_step * KS_RESAMPLE_NANOSECONDS;
}

KS_CPU_KERNEL(vote)
{
    const ks_vote_params *params = job->params;
    if (job->planning)
        return;
#pragma omp parallel for schedule(static) num_threads(ks_job_threads(job, nanoseconds_of(job)))
    for (int i = 0; i < params->cells[0] * params->cells[1]; i++)
        ((ks_vote *)ks_image_row(job->outputs, i / params->cells[0]))[i % params->cells[0]] =
            vote_of(job, i % params->cells[0], i / params->cells[0]);
}
