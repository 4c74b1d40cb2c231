/* Probes the noise with the finest diagonal filter of the 5/3 wavelet, (1 -2 1) along both axes,
 * which a plane's edges and ramps hardly pass. The magnitude is scaled so that its median over
 * Gaussian noise is the deviation (Donoho and Johnstone, "Ideal spatial adaptation by wavelet
 * shrinkage"). It is NaN where a pixel is missing, and 0 only where all nine are equal: such areas
 * are clipped or painted, and say nothing of the noise elsewhere.
 *
 * An axis shorter than the filter is not filtered. */
#include "cpu_ref/denoise/planes.h"

#include "cpu_ref/simd.h"

#include <float.h>

#define MEDIAN_OF_GAUSSIAN 0.6744898f /* of its magnitude, in deviations */
#define FILTER_NORM 2.4494897f        /* sqrt(1 + 4 + 1) */

KS_INLINE vf32 second_difference(const vf32 values[3])
{
    return (values[0] - values[1]) + (values[2] - values[1]);
}

/* At the pixels from x on, as top left corners. `reach` is 1 along an axis that is filtered. */
KS_INLINE vf32 probe(float *const rows[3], int x, int reach_x, int reach_y)
{
    const vf32 corner = vf32_load(rows[0] + x);
    vi32 uneven = {0};
    vf32 across[3];
    for (int y = 0; y < 3; y++) {
        vf32 values[3];
        for (int i = 0; i < 3; i++) {
            values[i] = vf32_load(rows[y] + x + i * reach_x);
            uneven |= values[i] != corner;
        }
        across[y] = reach_x ? second_difference(values) : values[0];
    }
    const vf32 response = reach_y ? second_difference(across) : across[0];
    const float norm = (reach_x ? FILTER_NORM : 1) * (reach_y ? FILTER_NORM : 1);
    const vf32 magnitude = vf32_abs(response) * (1 / (norm * MEDIAN_OF_GAUSSIAN)) + FLT_MIN;
    return vf32_select(uneven, magnitude, (vf32){0});
}

KS_CPU_KERNEL(noise_probe)
{
    const ks_probe_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
    const ks_image *grid = &job->outputs[0];
    const int threads = ks_job_threads(job, (double)grid->shape.height * shape.width);
    const size_t pitch = shape.width + LANES32;
    const ks_per_thread scratch = ks_scratch_per_thread(job, threads, 3 * sizeof(float) * pitch);
    if (job->planning)
        return;
    const int grid_rows = grid->shape.height / ks_shape_bands(shape);
    const int reach_x = shape.width >= 3;
    const int reach_y = shape.height >= 3;
#pragma omp parallel for num_threads(threads)
    for (int row = 0; row < grid->shape.height; row++) {
        const int top = row % grid_rows * params->step;
        float *rows[3];
        for (int i = 0; i < 3; i++) {
            rows[i] = (float *)ks_mine(scratch) + i * pitch;
            ks_load_plane(job, row / grid_rows, 0, top + i * reach_y, shape.width, rows[i]);
        }
        /* Every pixel costs less in vectors than the grid's do one by one. */
        for (int x = 0; x < shape.width - 2 * reach_x; x += LANES32)
            vf32_store(rows[0] + x, probe(rows, x, reach_x, reach_y));
        float *magnitudes = ks_image_row(grid, row);
        for (int i = 0; i < grid->shape.width; i++)
            magnitudes[i] = rows[0][i * params->step];
    }
}
