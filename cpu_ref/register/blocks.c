/* Cuts each block of the overlap from both images, and measures the shift between the two.
 *
 * The moving block is cut at the nearest whole pixel, so a shift needs no interpolation and a small
 * angle very little. The fraction that this leaves is known. The two windows are moved apart by it,
 * so that they cover the same content, and the phase plane starts from it. */
#include "cpu_ref/register/overlap.h"
#include "cpu_ref/register/phase_plane.h"
#include "cpu_ref/register/sampling.h"
#include "cpu_ref/tasks.h"

typedef struct block {
    ks_image images[2]; /* the pair's planes, and then the block's part of them */
    int start[2], extent[2];
    float fraction[2]; /* the shift of the moving block's content, if the estimate is right */
} block;

/* One thread's memory. */
typedef struct workspace {
    ks_fft_work lines;
    vcomplex *strips;
    float *turned; /* two blocks */
} workspace;

static void cut_shifted(block *pair, const ks_estimate *estimate)
{
    const float shift[2] = {estimate->dx, estimate->dy};
    const int size[2] = {pair->images[1].shape.width, pair->images[1].shape.height};
    int from[2];
    for (int axis = 0; axis < 2; axis++) {
        from[axis] = ks_clamp(pair->start[axis] + (int)rintf(shift[axis]), 0,
                              size[axis] - pair->extent[axis]);
        pair->fraction[axis] = shift[axis] - (from[axis] - pair->start[axis]);
    }
    const int *corners[2] = {pair->start, from};
    for (int i = 0; i < 2; i++)
        pair->images[i] = ks_image_crop(&pair->images[i], corners[i][0], corners[i][1],
                                        pair->extent[0], pair->extent[1]);
}

/* Both blocks fade out where the moving image ends. */
static void cut_turned(block *pair, const ks_estimate *z, float *turned)
{
    const ks_image *reference = &pair->images[0];
    const ks_image *moving = &pair->images[1];
    const int middle[2] = {pair->extent[0] / 2, pair->extent[1] / 2};
    const float centre[2] = {0.5f * (reference->shape.width - 1),
                             0.5f * (reference->shape.height - 1)};
    const float arm[2] = {pair->start[0] + middle[0] - centre[0],
                          pair->start[1] + middle[1] - centre[1]};
    const float exact[2] = {centre[0] + z->dx + (z->a * arm[0] - z->b * arm[1]),
                            centre[1] + z->dy + (z->b * arm[0] + z->a * arm[1])};
    const float rest[2] = {exact[0] - rintf(exact[0]), exact[1] - rintf(exact[1])};
    pair->fraction[0] = (z->a * rest[0] + z->b * rest[1]) / (z->a * z->a + z->b * z->b);
    pair->fraction[1] = (z->a * rest[1] - z->b * rest[0]) / (z->a * z->a + z->b * z->b);

    float *cuts[2] = {turned, turned + KS_LARGEST_BLOCK * KS_LARGEST_BLOCK};
    const int pitch = (int)ks_round_up(pair->extent[0], LANES32);
    for (int y = 0; y < pair->extent[1]; y++) {
        const float *row = (float *)ks_image_row(reference, pair->start[1] + y) + pair->start[0];
        for (int x = 0; x < pair->extent[0]; x += LANES32) {
            const vf32 across = positions_from(x - middle[0]);
            const vf32 from_x = across * z->a + (rintf(exact[0]) - z->b * (y - middle[1]));
            const vf32 from_y = across * z->b + (rintf(exact[1]) + z->a * (y - middle[1]));
            vf32_store(cuts[0] + y * pitch + x,
                       vf32_load_part(row + x, pair->extent[0] - x) *
                           border_fade(moving, from_x + rest[0], from_y + rest[1]));
            vf32_store(cuts[1] + y * pitch + x,
                       bilinear(moving, from_x, from_y) * border_fade(moving, from_x, from_y));
        }
    }
    const ks_shape shape = {pair->extent[0], pair->extent[1], 1, KS_F32};
    for (int i = 0; i < 2; i++)
        pair->images[i] = (ks_image){shape, cuts[i], pitch * (ptrdiff_t)sizeof(float)};
}

/* Returns the energy under the window. */
static float transform_block(const ks_refine_params *params, const ks_fft_plane *plane,
                             const workspace *mine, const block *pair, int image, vcomplex *strips)
{
    float windows[2][KS_LARGEST_BLOCK];
    for (int axis = 0; axis < 2; axis++) {
        const int extent = pair->extent[axis];
        const float moved = (image ? 0.5f : -0.5f) * pair->fraction[axis];
        const float inset =
            fminf(1, extent / 16.0f); /* an image's outermost detail is incomplete */
        fill_window(windows[axis], extent, moved + inset, moved + extent - 1 - inset,
                    fminf(params->taper, extent / 3.0f));
    }
    float energy = 0;
    for (int x = 0; x < plane->x->length; x += REAL_COLUMNS)
        energy +=
            transform_windowed_columns(plane, &mine->lines, &pair->images[image],
                                       (float *[]){windows[0], windows[1]}, false, x, mine->strips);
    for (int strip = 0; strip < plane->strips; strip++)
        ks_fft_rows(plane, &mine->lines, mine->strips + strip * plane->pitch,
                    strips + strip * plane->pitch, NULL);
    return energy;
}

static ks_measurement measure(const ks_job *job, const ks_fft_plane *plane, const workspace *mine,
                              int index, int number)
{
    const ks_refine_params *params = job->params;
    const ks_estimate *estimate = ks_image_row(&job->inputs[2], index);
    const overlap box[2] = {overlap_along(params, estimate, 0), overlap_along(params, estimate, 1)};
    const int place[2] = {number % params->grid[0], number / params->grid[0]};
    if (is_skipped(params, estimate) || place[0] >= box[0].blocks || place[1] >= box[1].blocks)
        return (ks_measurement){0};

    block pair = {
        .images = {ks_plane(&job->inputs[0], params->reference, index),
                   ks_plane(&job->inputs[1], params->moving, index)},
        .start = {block_start(box[0], place[0]), block_start(box[1], place[1])},
        .extent = {box[0].extent, box[1].extent},
    };
    if (params->unknowns == 2)
        cut_shifted(&pair, estimate);
    else
        cut_turned(&pair, estimate, mine->turned);
    ks_block_spectra spectra = {plane, .extent = {pair.extent[0], pair.extent[1]}};
    for (int i = 0; i < 2; i++) {
        spectra.strips[i] = mine->strips + (1 + i) * ks_fft_plane_elements(plane);
        spectra.scales[i] =
            spectrum_scale(transform_block(params, plane, mine, &pair, i, spectra.strips[i]));
    }
    ks_measurement found = ks_fit_phase_plane(params, &spectra, pair.fraction);
    const float radius = overlap_radius(box);
    found.x = (pair.start[0] + 0.5f * (pair.extent[0] - 1) - overlap_middle(box[0])) / radius;
    found.y = (pair.start[1] + 0.5f * (pair.extent[1] - 1) - overlap_middle(box[1])) / radius;
    return found;
}

KS_CPU_KERNEL(blocks)
{
    const ks_refine_params *params = job->params;
    const ks_fft_plane plane =
        ks_fft_plane_of(params->axes, &job->inputs[3], params->axes[1].length / 4);
    const int blocks = params->grid[0] * params->grid[1];
    const double pixels = (double)params->moving.count * blocks * plane.x->length * plane.y->length;
    const int threads = ks_job_threads(job, pixels * KS_BLOCK_NANOSECONDS);
    const ks_per_thread lines = ks_fft_scratch(job, threads, &plane);
    const ks_per_thread strips =
        ks_scratch_per_thread(job, threads, 3 * ks_fft_plane_elements(&plane) * sizeof(vcomplex));
    const ks_per_thread turned = ks_scratch_per_thread(
        job, threads,
        sizeof(float[2][KS_LARGEST_BLOCK][KS_LARGEST_BLOCK]) * (params->unknowns > 2));
    const ks_tasks tasks = ks_share_tasks(job, threads, params->moving.count * blocks);
    if (job->planning)
        return;

#pragma omp parallel num_threads(threads)
    {
        const workspace mine = {ks_fft_my_work(lines, &plane), ks_mine(strips), ks_mine(turned)};
        for (int task; (task = ks_next_task(&tasks)) >= 0;)
            ((ks_measurement *)ks_image_row(&job->outputs[0], task / blocks))[task % blocks] =
                measure(job, &plane, &mine, task / blocks, task % blocks);
    }
}
