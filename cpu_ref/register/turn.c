/* The reference as each guess of rotation and scale z would show it, so that only a shift is left:
 *
 *     turned(q) = plane(centre + (q - border - centre) / z),  faded out towards the plane's border
 *
 * A peak of the polar maps at (x, y) means z = exp(-x growth + i y angle_step), or its negative.
 * The first guess is z = 1: it is the usual case, and needs less overlap than the maps do. */
#include "cpu_ref/register/sampling.h"
#include "cpu_ref/register/search.h"

enum {
    BAND = 16
};

static ks_estimate guess(const ks_turn_params *params, const ks_image peaks[2], int layer)
{
    const int number = layer / params->planes.count;
    if (number == 0)
        return (ks_estimate){.a = 1};
    const int second = number > 2;
    const int list = second && ks_present(&peaks[1]);
    const ks_peak *found = ks_image_row(&peaks[list], layer % params->planes.count);
    const ks_peak peak = found[second - list];
    const float scale = expf(-peak.x * params->growth) * (number % 2 ? 1 : -1);
    const float angle = peak.y * params->angle_step;
    return (ks_estimate){scale * cosf(angle), scale * sinf(angle)};
}

static void turn_rows(const ks_turn_params *params, const ks_image *plane, ks_estimate z, int first,
                      const ks_image *turned)
{
    const float a = z.a / (z.a * z.a + z.b * z.b);
    const float b = z.b / (z.a * z.a + z.b * z.b);
    const float centre[2] = {0.5f * (plane->shape.width - 1), 0.5f * (plane->shape.height - 1)};
    for (int y = first; y < ks_min(first + BAND, turned->shape.height); y++) {
        const float down = y - (centre[1] + params->border[1]);
        float *row = ks_image_row(turned, y);
        for (int x = 0; x < turned->shape.width; x += LANES32) {
            const vf32 across = positions_from(x) - (centre[0] + params->border[0]);
            const vf32 from_x = across * a + (centre[0] + down * b);
            const vf32 from_y = across * -b + (centre[1] + down * a);
            const vf32 value = bilinear(plane, from_x, from_y) * border_fade(plane, from_x, from_y);
            vf32_store_part(row + x, value, turned->shape.width - x);
        }
    }
}

KS_CPU_KERNEL(turn)
{
    const ks_turn_params *params = job->params;
    if (job->planning)
        return;
    const ks_planes planes = params->planes;
    for (int layer = 0; layer < params->turned.count; layer++)
        *(ks_estimate *)ks_image_row(&job->outputs[1], layer) =
            guess(params, &job->inputs[1], layer);

#pragma omp parallel for collapse(2) schedule(static) \
    num_threads(ks_job_threads(job, ks_planes_pixels(params->turned) * KS_RESAMPLE_NANOSECONDS))
    for (int layer = 0; layer < params->turned.count; layer++) {
        for (int first = 0; first < params->turned.height; first += BAND) {
            const ks_image plane = ks_plane(&job->inputs[0], planes, layer % planes.count);
            const ks_image turned = ks_plane(&job->outputs[0], params->turned, layer);
            const ks_estimate *z = ks_image_row(&job->outputs[1], layer);
            turn_rows(params, &plane, *z, first, &turned);
        }
    }
}
