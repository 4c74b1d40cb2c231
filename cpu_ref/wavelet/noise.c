/* Probes the noise with the finest diagonal filter of the 5/3 wavelet, (1 -2 1) along both axes,
 * which a plane's edges and ramps hardly pass. The magnitude is scaled so that its median over
 * Gaussian noise is the deviation (Donoho and Johnstone, "Ideal spatial adaptation by wavelet
 * shrinkage"). It is NaN where a pixel is missing, and 0 only where all nine are equal: such areas
 * are clipped or painted, and say nothing of the noise elsewhere.
 *
 * An axis shorter than the filter is not filtered. */
#include "cpu_ref/wavelet/planes.h"

#include <float.h>
#include <math.h>

#define MEDIAN_OF_GAUSSIAN 0.6744898f /* of its magnitude, in deviations */
#define FILTER_NORM 2.4494897f        /* sqrt(1 + 4 + 1) */

static float second_difference(float before, float centre, float after)
{
    return (before - centre) + (after - centre);
}

/* `reach` is 1 along an axis that is filtered, else 0. */
static float probe(float *const rows[3], int x, int reach_x, int reach_y)
{
    float across[3];
    bool flat = true;
    for (int i = 0; i < 3; i++) {
        const float *at = rows[i] + x;
        across[i] = reach_x ? second_difference(at[-1], at[0], at[1]) : at[0];
        flat &= (at[-reach_x] == rows[0][x]) & (at[0] == rows[0][x]) & (at[reach_x] == rows[0][x]);
    }
    const float response = reach_y ? second_difference(across[0], across[1], across[2]) : across[1];
    const float norm = (reach_x ? FILTER_NORM : 1) * (reach_y ? FILTER_NORM : 1);
    return flat ? 0 : fabsf(response) * (1 / (norm * MEDIAN_OF_GAUSSIAN)) + FLT_MIN;
}

KS_CPU_KERNEL(noise_probe)
{
    const ks_probe_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
    const ks_image *grid = &job->outputs[0];
    const int threads = ks_job_threads(job, (double)grid->shape.height * shape.width);
    const ks_per_thread scratch =
        ks_scratch_per_thread(job, threads, 3 * sizeof(float) * shape.width);
    if (job->planning)
        return;
    const int grid_rows = grid->shape.height / ks_plane_count(shape);
    const int reach_x = shape.width >= 3;
    const int reach_y = shape.height >= 3;
#pragma omp parallel for num_threads(threads)
    for (int row = 0; row < grid->shape.height; row++) {
        const int top = row % grid_rows * params->step;
        float *rows[3];
        for (int i = 0; i < 3; i++) {
            rows[i] = (float *)ks_mine(scratch) + (size_t)i * shape.width;
            ks_load_plane(job, row / grid_rows, 0, top + i * reach_y, shape.width, rows[i]);
        }
        float *magnitudes = ks_image_row(grid, row);
        for (int i = 0; i < grid->shape.width; i++)
            magnitudes[i] = probe(rows, reach_x + i * params->step, reach_x, reach_y);
    }
}
