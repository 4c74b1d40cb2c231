/* Phase-only correlation: the inverse transform r of moving * conj reference, of which only the
 * highest local maxima are kept. The surface is never stored. It is searched as it comes out of the
 * last transform, in groups of columns that overlap by two so that each has its neighbours.
 *
 * The peak of a shift d is modelled by sin(pi (n - d)) / sin(pi (n - d) / N) (Matsuo et al.,
 * "Accelerating the Phase Only Correlation method using GPUs"). A spectral weight cos^2m smooths it
 * with a binomial, after which r(n + 1) / r(n) = (m - n + d) / (m + n + 1 - d) for large N. Three
 * samples fit its height, m and d exactly:
 *
 *     d = r(0) (r(1) - r(-1)) / (2 (r(0)^2 - r(1) r(-1))) */
#include "cpu_ref/fft/plane.h"
#include "cpu_ref/register/search.h"

enum {
    OWN_COLUMNS = REAL_COLUMNS - 2
};

typedef struct findings {
    ks_peak peaks[KS_PEAKS]; /* highest first */
    float energy;
} findings;

/* REAL_COLUMNS columns of a surface, from x - 1 on. */
typedef struct columns {
    const ks_correlate_params *params;
    const float *samples;
    int x;
} columns;

static void insert(ks_peak peaks[KS_PEAKS], ks_peak peak)
{
    for (int i = 0; i < KS_PEAKS; i++) {
        if (peak.height > peaks[i].height) {
            const ks_peak displaced = peaks[i];
            peaks[i] = peak;
            peak = displaced;
        }
    }
}

/* The least shift in the range, or past it, that lands on this position of the periodic surface. */
static int unwrap(const ks_correlate_params *params, int axis, int position)
{
    const int period = params->axes[axis].length;
    const int least = params->range.least[axis];
    return least + ((position - least) % period + period) % period;
}

static float fit_peak_model(float before, float peak, float after)
{
    const float offset = 0.5f * peak * (after - before) / (peak * peak - after * before);
    return isfinite(offset) ? fminf(fmaxf(offset, -0.499f), 0.499f) : 0;
}

static void consider(const columns *group, int lane, int y, findings *found)
{
    const ks_correlate_params *params = group->params;
    const int height = params->axes[1].length;
    const float *middle = group->samples + y * REAL_COLUMNS + lane;
    const float *above = middle + (y == 0 ? height - 1 : -1) * REAL_COLUMNS;
    const float *below = middle + (y == height - 1 ? 1 - height : 1) * REAL_COLUMNS;
    bool highest = true;
    for (int i = -1; i <= 1; i++)
        highest &= (above[i] <= *middle) & (middle[i] <= *middle) & (below[i] <= *middle);
    if (!highest)
        return;
    const int shift_x = unwrap(params, 0, group->x + lane - 1);
    const int shift_y = unwrap(params, 1, y);
    if (shift_x <= params->range.most[0] && shift_y <= params->range.most[1])
        insert(found->peaks, (ks_peak){shift_x + fit_peak_model(middle[-1], *middle, middle[1]),
                                       shift_y + fit_peak_model(*above, *middle, *below), *middle});
}

static findings search(const columns *group)
{
    const int own = ks_min(OWN_COLUMNS, group->params->axes[0].length - group->x);
    findings found = {0};
    for (int first = 0; first < REAL_COLUMNS; first += LANES32) {
        const vi32 lanes = vi32_iota() + first;
        const vi32 is_own = (lanes >= 1) & (lanes <= own);
        vf32 energy = {0};
        for (int y = 0; y < group->params->axes[1].length; y++) {
            const vf32 row = vf32_load(group->samples + y * REAL_COLUMNS + first);
            energy = vf32_fma(row, row, energy);
            uint64_t high = vi8_bits((vi8)(is_own & (row > found.peaks[KS_PEAKS - 1].height)));
            for (high &= UINT64_C(0x1111111111111111); high; high &= high - 1)
                consider(group, first + __builtin_ctzll(high) / 4, y, &found);
        }
        found.energy += vf32_sum((vf32)((vi32)energy & is_own));
    }
    return found;
}

static void merge(const findings groups[], int count, double samples, ks_peak peaks[KS_PEAKS])
{
    findings all = {0};
    for (int group = 0; group < count; group++) {
        all.energy += groups[group].energy;
        for (int i = 0; i < KS_PEAKS; i++)
            insert(all.peaks, groups[group].peaks[i]);
    }
    for (int i = 0; i < KS_PEAKS; i++) {
        peaks[i] = all.peaks[i];
        if (peaks[i].height > 0)
            peaks[i].height /= sqrt(all.energy / samples);
    }
}

/* Leaves the line one element along, between copies of its ends. */
static void invert_strip(const ks_fft_plane *plane, const ks_fft_work *work,
                         const vcomplex *reference, const vcomplex *moving, vcomplex *line)
{
    const int width = plane->x->length;
    for (int u = 0; u < width; u++)
        work->in[u] = vc_multiply(reference[u], vc_conjugate(moving[u]));
    ks_fft_rows(plane, work, work->in, line + 1);
    line[0] = line[width];
    line[width + 1] = line[1];
    memset(line + width + 2, 0, (plane->pitch - width - 2) * sizeof *line);
}

KS_CPU_KERNEL(correlate)
{
    const ks_correlate_params *params = job->params;
    const ks_fft_plane phases =
        ks_fft_plane_of(params->axes, &job->inputs[2], ks_spectrum_rows(&params->axes[1]));
    const int groups = ks_divide_up(phases.x->length, OWN_COLUMNS);
    const double samples = (double)phases.x->length * phases.y->length;
    ks_fft_plane plane = phases;
    plane.pitch = groups * OWN_COLUMNS + 3;
    const size_t elements = ks_fft_plane_elements(&plane);
    const int threads = ks_job_threads(job, samples * params->layers * KS_SPECTRUM_NANOSECONDS);
    const ks_per_thread lines = ks_fft_scratch(job, threads, &plane);
    vcomplex *strips = ks_scratch(job, sizeof(vcomplex) * params->layers * elements);
    findings *found = ks_scratch(job, sizeof(findings) * params->layers * groups);
    if (job->planning)
        return;

#pragma omp parallel num_threads(threads)
    {
        const ks_fft_work work = ks_fft_my_work(lines, &plane);
#pragma omp for collapse(2) schedule(static)
        for (int layer = 0; layer < params->layers; layer++) {
            for (int strip = 0; strip < plane.strips; strip++) {
                const vcomplex *reference = ks_image_row(&job->inputs[0], layer);
                const vcomplex *moving = ks_image_row(&job->inputs[1], layer % params->pairs);
                invert_strip(&plane, &work, reference + strip * phases.pitch,
                             moving + strip * phases.pitch,
                             strips + layer * elements + strip * plane.pitch);
            }
        }
#pragma omp for collapse(2) schedule(static) nowait
        for (int layer = 0; layer < params->layers; layer++) {
            for (int group = 0; group < groups; group++) {
                const columns surface = {params, (const float *)work.out, group * OWN_COLUMNS};
                ks_fft_strips_to_real_columns(&plane, &work, surface.x, strips + layer * elements);
                found[layer * groups + group] = search(&surface);
            }
        }
    }
    for (int layer = 0; layer < params->layers; layer++)
        merge(found + layer * groups, groups, samples, ks_image_row(&job->outputs[0], layer));
}
