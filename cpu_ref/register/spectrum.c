/* The spectrum F of each plane under a window, scaled to a mean power of 1, in the form that the
 * next stage wants:
 *
 *     phase      F / sqrt(|F|^2 + floor) * cos^4(pi u / width) * cos^4(pi v / height)
 *     amplitude  log2(|F|^2 + floor)
 *
 * Samples may first be compressed to sign(x) sqrt|x|, so that a few strong edges outside the
 * overlap do not drown faint texture inside it.
 *
 * The cosines are each image's half of the spectral weight. The phase stays in the strips of
 * fft/plane.h, one plane to a row of the buffer. */
#include "cpu_ref/register/sampling.h"
#include "cpu_ref/register/search.h"

typedef struct spectra {
    const ks_job *job;
    ks_fft_plane plane;
    float *weights[2];
    float *energies; /* of each group of columns */
    int groups;
    vcomplex *own_strips; /* when no phase is wanted, whose buffer otherwise serves */
} spectra;

static vcomplex *strips_of(const spectra *task, int index)
{
    if (task->own_strips)
        return task->own_strips + index * ks_fft_plane_elements(&task->plane);
    return ks_image_row(&task->job->outputs[0], index);
}

/* cos^4 of half the root's angle. */
static float half_weight(ks_complex root)
{
    const float square = 0.5f + 0.5f * root.re;
    return square * square;
}

static void store_phase(const ks_fft_plane *plane, int v, float scale, float floor,
                        const vcomplex *line, vcomplex *strip)
{
    const int rows = ks_spectrum_rows(plane->y);
    vf32 weights = {0};
    for (int lane = 0; lane < ks_min(LANES32, rows - v); lane++)
        weights[lane] = half_weight(plane->y_table[v + lane]);
    for (int u = 0; u < plane->x->length; u++) {
        const vcomplex bin = vc_scale(line[u], vf32_splat(scale));
        const vf32 weight = weights * half_weight(plane->x_table[u]);
        strip[u] = vc_scale(bin, weight * vf32_inverse_sqrt(vc_power(bin) + floor));
    }
}

static void store_amplitude(int v, float scale, float floor, const vcomplex *line,
                            const ks_image *amplitude)
{
    const int width = amplitude->shape.height;
    for (int u = 0; u < width; u++) {
        float *row = ks_image_row(amplitude, u < width / 2 ? u + width / 2 : u - width / 2);
        const vf32 power = vc_power(vc_scale(line[u], vf32_splat(scale)));
        vf32_store_part(row + v, vf32_log2(power + floor), amplitude->shape.width - v);
    }
}

static void finish_strip(const spectra *task, const ks_fft_work *work, int index, int strip)
{
    const ks_job *job = task->job;
    const ks_spectrum_params *params = job->params;
    float energy = 0;
    for (int group = 0; group < task->groups; group++)
        energy += task->energies[index * task->groups + group];
    vcomplex *line = strips_of(task, index) + strip * task->plane.pitch;
    ks_fft_rows(&task->plane, work, line, work->out, NULL);
    if (ks_present(&job->outputs[0]))
        store_phase(&task->plane, strip * LANES32, spectrum_scale(energy), params->floor, work->out,
                    line);
    if (ks_present(&job->outputs[1])) {
        const ks_image amplitude =
            ks_plane(&job->outputs[1], ks_amplitude_planes(params->axes, params->planes), index);
        store_amplitude(strip * LANES32, spectrum_scale(energy), params->floor, work->out,
                        &amplitude);
    }
}

KS_CPU_KERNEL(spectrum)
{
    const ks_spectrum_params *params = job->params;
    const ks_planes planes = params->planes;
    const int size[2] = {planes.width, planes.height};
    spectra task = {
        .job = job,
        .plane = ks_fft_plane_of(params->axes, &job->inputs[1], ks_spectrum_rows(&params->axes[1])),
        .groups = ks_divide_up(params->axes[0].length, REAL_COLUMNS),
    };
    const int threads = ks_job_threads(job, ks_planes_pixels(planes) * KS_SPECTRUM_NANOSECONDS);
    const ks_per_thread lines = ks_fft_scratch(job, threads, &task.plane);
    task.energies = ks_scratch(job, sizeof(float) * planes.count * task.groups);
    for (int axis = 0; axis < 2; axis++)
        task.weights[axis] = ks_scratch(job, sizeof(float) * ks_round_up(size[axis], REAL_COLUMNS));
    if (!ks_present(&job->outputs[0]))
        task.own_strips =
            ks_scratch(job, sizeof(vcomplex) * planes.count * ks_fft_plane_elements(&task.plane));
    if (job->planning)
        return;

    for (int axis = 0; axis < 2; axis++)
        fill_window(task.weights[axis], size[axis], -0.5f, size[axis] - 0.5f, params->taper[axis]);
#pragma omp parallel num_threads(threads)
    {
        const ks_fft_work work = ks_fft_my_work(lines, &task.plane);
#pragma omp for collapse(2) schedule(static)
        for (int index = 0; index < planes.count; index++) {
            for (int group = 0; group < task.groups; group++) {
                const ks_image plane = ks_plane(&job->inputs[0], planes, index);
                task.energies[index * task.groups + group] = transform_windowed_columns(
                    &task.plane, &work, &plane, task.weights, params->compress,
                    group * REAL_COLUMNS, strips_of(&task, index));
            }
        }
#pragma omp for collapse(2) schedule(static) nowait
        for (int index = 0; index < planes.count; index++) {
            for (int strip = 0; strip < task.plane.strips; strip++)
                finish_strip(&task, &work, index, strip);
        }
    }
}
