/* Phase-only correlation: the inverse transform r of moving * conj reference, of which only the
 * highest local maxima and the lowest value are kept. The surface is never stored. It is searched
 * as it comes out of the last transform, in groups of columns that overlap by two so that each has
 * its neighbours.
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
    float energy, depth;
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

static int wrap(int shift, int period)
{
    return (shift % period + period) % period;
}

/* The least shift in the range, or past it, that lands on this position of the periodic surface. */
static int unwrap(const ks_correlate_params *params, int axis, int position)
{
    const int least = params->range.least[axis];
    return least + wrap(position - least, params->axes[axis].length);
}

static float fit_peak_model(float before, float peak, float after)
{
    const float offset = 0.5f * peak * (after - before) / (peak * peak - after * before);
    return isfinite(offset) ? fminf(fmaxf(offset, -0.499f), 0.499f) : 0;
}

/* Keeps those of the `high` lanes, from lane `first` of row y, that are local maxima. */
static void consider(const columns *group, int first, int y, vi32 high, findings *found)
{
    const ks_correlate_params *params = group->params;
    const int height = params->axes[1].length;
    const float *middle = group->samples + y * REAL_COLUMNS + first;
    const float *above = middle + (y == 0 ? height - 1 : -1) * REAL_COLUMNS;
    const float *below = middle + (y == height - 1 ? 1 - height : 1) * REAL_COLUMNS;
    const vf32 row = vf32_load(middle);
    for (int i = -1; i <= 1; i++)
        high &= (vf32_load(above + i) <= row) & (vf32_load(middle + i) <= row) &
                (vf32_load(below + i) <= row);
    for (unsigned lanes = vi32_bits(high); lanes; lanes &= lanes - 1) {
        const int i = __builtin_ctz(lanes);
        const ks_peak peak = {unwrap(params, 0, group->x + first + i - 1) +
                                  fit_peak_model(middle[i - 1], middle[i], middle[i + 1]),
                              unwrap(params, 1, y) + fit_peak_model(above[i], middle[i], below[i]),
                              middle[i]};
        insert(found->peaks, peak);
    }
}

/* Whether shifts in the range land on these positions. `start` is where its least one does. */
KS_INLINE vi32 is_in_range(const ks_correlate_params *params, int axis, int start, vi32 positions)
{
    const vi32 beyond = positions - start + ((positions < start) & params->axes[axis].length);
    return beyond <= params->range.most[axis] - params->range.least[axis];
}

/* Peaks no higher than `floor` are of no use, because enough higher ones are known. */
static findings search(const columns *group, float floor)
{
    const ks_correlate_params *params = group->params;
    const int own = ks_min(OWN_COLUMNS, params->axes[0].length - group->x);
    int starts[2];
    for (int axis = 0; axis < 2; axis++)
        starts[axis] = wrap(params->range.least[axis], params->axes[axis].length);
    findings found = {0};
    for (int first = 0; first < REAL_COLUMNS; first += LANES32) {
        const vi32 lanes = vi32_iota() + first;
        const vi32 is_own = (lanes >= 1) & (lanes <= own);
        const vi32 counts = is_own & is_in_range(params, 0, starts[0], lanes + (group->x - 1));
        vf32 energy = {0};
        vf32 lowest = {0};
        for (int y = 0; y < params->axes[1].length; y++) {
            const vf32 row = vf32_load(group->samples + y * REAL_COLUMNS + first);
            energy = vf32_fma(row, row, energy);
            const vi32 in_range = counts & is_in_range(params, 1, starts[1], vi32_splat(y));
            lowest = vf32_select(in_range, vf32_min(lowest, row), lowest);
            const vi32 high = in_range & (row > floor);
            if (vi32_bits(high)) {
                consider(group, first, y, high, &found);
                floor = fmaxf(floor, found.peaks[KS_PEAKS - 1].height);
            }
        }
        found.energy += vf32_sum((vf32)((vi32)energy & is_own));
        for (int lane = 0; lane < LANES32; lane++)
            found.depth = -lowest[lane] > found.depth ? -lowest[lane] : found.depth;
    }
    return found;
}

static void merge(const findings groups[], int count, double samples, ks_peak peaks[KS_PEAKS])
{
    findings all = {0};
    for (int group = 0; group < count; group++) {
        all.energy += groups[group].energy;
        all.depth = fmaxf(all.depth, groups[group].depth);
        for (int i = 0; i < KS_PEAKS; i++)
            insert(all.peaks, groups[group].peaks[i]);
    }
    for (int i = 0; i < KS_PEAKS; i++) {
        peaks[i] = all.peaks[i];
        if (peaks[i].height > 0)
            peaks[i].height /= sqrt(all.energy / samples);
    }
    if (all.depth > 0)
        peaks->depth = all.depth / sqrt(all.energy / samples);
}

/* Leaves the line one element along, between copies of its ends. */
static void invert_strip(const ks_fft_plane *plane, const ks_fft_work *work,
                         const vcomplex *reference, const vcomplex *moving, vcomplex *line)
{
    const int width = plane->x->length;
    for (int u = 0; u < width; u++)
        work->in[u] = vc_multiply(reference[u], vc_conjugate(moving[u]));
    ks_fft_rows(plane, work, work->in, line + 1, NULL);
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
        ks_peak known[KS_PEAKS] = {0}; /* the highest that this thread has found in its layer */
#pragma omp for collapse(2) schedule(static) nowait
        for (int layer = 0; layer < params->layers; layer++) {
            for (int group = 0; group < groups; group++) {
                if (group == 0)
                    memset(known, 0, sizeof known);
                const columns surface = {params, (const float *)work.out, group * OWN_COLUMNS};
                ks_fft_strips_to_real_columns(&plane, &work, surface.x, strips + layer * elements,
                                              (ks_fft_region){0});
                findings *own = &found[layer * groups + group];
                *own = search(&surface, known[KS_PEAKS - 1].height);
                for (int i = 0; i < KS_PEAKS; i++)
                    insert(known, own->peaks[i]);
            }
        }
    }
    for (int layer = 0; layer < params->layers; layer++)
        merge(found + layer * groups, groups, samples, ks_image_row(&job->outputs[0], layer));
}
