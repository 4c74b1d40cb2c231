/* The log amplitude A on a log-polar grid, where rotation and scale become shifts:
 *
 *     P(i, j) = A(r(i), pi (j + 1) / angles) - A(r(i), pi j / angles),  r(i) = r(0) exp(i growth)
 *
 * Half a turn suffices, since the amplitude of a real image is symmetric. The difference removes
 * what depends on the radius alone, which two unrelated images share. */
#include "cpu_ref/register/sampling.h"
#include "cpu_ref/register/search.h"

static void map_radii(const ks_polar_params *params, const ks_image *amplitude,
                      const ks_complex *roots, int first, const ks_image *map)
{
    vf32 radii;
    for (int lane = 0; lane < LANES32; lane++)
        radii[lane] = params->least_radius * expf(params->growth * (first + lane));
    vf32 previous = {0};
    for (int j = 0; j <= map->shape.height; j++) {
        const vf32 u = radii * (params->size[0] * roots[j].re);
        const vf32 v = radii * (params->size[1] * -roots[j].im);
        const vf32 current = bilinear(amplitude, v, u + 0.5f * params->size[0]);
        if (j > 0)
            vf32_store_part((float *)ks_image_row(map, j - 1) + first, current - previous,
                            map->shape.width - first);
        previous = current;
    }
}

KS_CPU_KERNEL(polar)
{
    const ks_polar_params *params = job->params;
    if (job->planning)
        return;
#pragma omp parallel for collapse(2) schedule(static) \
    num_threads(ks_job_threads(job, ks_planes_pixels(params->maps) * KS_RESAMPLE_NANOSECONDS))
    for (int index = 0; index < params->maps.count; index++) {
        for (int first = 0; first < params->maps.width; first += LANES32) {
            const ks_image amplitude = ks_plane(&job->inputs[0], params->amplitudes, index);
            const ks_image map = ks_plane(&job->outputs[0], params->maps, index);
            map_radii(params, &amplitude, job->inputs[1].data, first, &map);
        }
    }
}
