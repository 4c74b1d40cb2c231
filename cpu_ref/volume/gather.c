/* A bin holds the sum of its voxels until its last row has been added, and then their mean. */
#include "cpu_ref/volume/gather.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

#define NO_DATA 1e37f /* rasters mark it by values near the largest float */
#define NANOSECONDS_PER_VOXEL 0.25

enum {
    RUN = 4 * KS_WIDEST_BIN, /* voxels of a row that are summed at a time */
    TASK_ROWS = 64,
};

typedef struct totals {
    float sums[RUN + 2 * LANES32], counts[RUN + 2 * LANES32];
} totals;

KS_INLINE vi32 is_data(vf32 values)
{
    return vf32_abs(values) < NO_DATA;
}

/* Infinities need not become NaN here, which spares a pass over the row. */
KS_INLINE void load_row(const ks_job *job, int x, int y, int count, float *row)
{
    if (job->inputs[0].shape.channels == 1 && !ks_present(&job->inputs[1]))
        ks_load_samples(&job->inputs[0], x, y, count, row);
    else
        ks_load_grey(&job->inputs[0], &job->inputs[1], x, y, count, row);
}

/* Makes NaN of all that is no data, and returns whether there was any. */
static bool mark_holes(float *voxels, int count)
{
    bool has_holes = false;
    for (int i = 0; i < count; i += LANES32) {
        const vf32 values = vf32_load_part(voxels + i, count - i);
        if (vi32_bits(~is_data(values))) {
            vf32_store_part(voxels + i, vf32_select(is_data(values), values, vf32_splat(NAN)),
                            count - i);
            has_holes = true;
        }
    }
    return has_holes;
}

static void sum_down(const ks_job *job, int x, int top, int bottom, int count, totals *run)
{
    const size_t bytes = ks_round_up(count, 2 * LANES32) * sizeof(float);
    float row[RUN + LANES32];
    vf32_store(row + count, (vf32){0});
    memset(run->sums, 0, bytes);
    memset(run->counts, 0, bytes);
    for (int y = top; y < bottom; y++) {
        load_row(job, x, y, count, row);
        for (int i = 0; i < count; i += LANES32) {
            const vf32 values = vf32_load(row + i);
            const vi32 valid = is_data(values);
            vf32_store(run->sums + i, vf32_load(run->sums + i) + (vf32)((vi32)values & valid));
            vf32_store(run->counts + i, vf32_load(run->counts + i) - vf32_from_i32(valid));
        }
    }
}

static void sum_across(float *values, int count, int bin)
{
    for (; bin > 1; bin /= 2, count /= 2) {
        for (int i = 0; i < count; i += 2 * LANES32) {
            const vf32 first = vf32_load(values + i);
            const vf32 second = vf32_load(values + i + LANES32);
            vf32_store(values + i / 2, vf32_evens(first, second) + vf32_odds(first, second));
        }
    }
}

/* Returns whether a bin was closed empty. */
static bool add_to_bins(const totals *run, int count, bool opens, bool closes, float *sums,
                        float *counts)
{
    bool has_holes = false;
    for (int i = 0; i < count; i += LANES32) {
        vf32 sum = vf32_load(run->sums + i);
        vf32 number = vf32_load(run->counts + i);
        if (!opens) {
            sum += vf32_load_part(sums + i, count - i);
            number += vf32_load_part(counts + i, count - i);
        }
        has_holes |= closes && vi32_bits((number == 0) & (vi32_iota() < count - i));
        vf32_store_part(sums + i, closes ? sum / number : sum, count - i);
        vf32_store_part(counts + i, number, count - i);
    }
    return has_holes;
}

/* A row of bins whose first voxel lies at `at` of the part, and in slice at[2] of its window. */
static bool bin_row(const ks_job *job, const int at[3], float *voxels, float *counts)
{
    const ks_windows *windows = ((const ks_gather_params *)job->params)->windows;
    const int *bins = windows->bins;
    const int top = ks_max(at[1], 0);
    const int bottom = ks_min(at[1] + bins[1], job->inputs[0].shape.height);
    const bool opens = at[2] % bins[2] == 0 && top == at[1];
    const bool closes = (at[2] + 1) % bins[2] == 0 && bottom == at[1] + bins[1];
    bool has_holes = false;
    for (int first = 0; first < windows->size[0]; first += RUN / bins[0]) {
        const int count = ks_min(RUN / bins[0], windows->size[0] - first);
        totals run;
        sum_down(job, at[0] + first * bins[0], top, bottom, count * bins[0], &run);
        sum_across(run.sums, count * bins[0], bins[0]);
        sum_across(run.counts, count * bins[0], bins[0]);
        has_holes |= add_to_bins(&run, count, opens, closes, voxels + first, counts + first);
    }
    return has_holes;
}

/* Those of a window's rows from `first` to `end` that the part reaches into. */
static bool gather_rows(const ks_job *job, int window, int first, int end)
{
    const ks_gather_params *params = job->params;
    const ks_windows *windows = params->windows;
    const int *size = windows->size;
    const int *bins = windows->bins;
    const int *corner = windows->corners[window];
    const int x = corner[0] - params->corner[0];
    const int y = corner[1] - params->corner[1];
    const int z = params->corner[2] - corner[2];
    first = ks_max(first, -y / bins[1]);
    end = ks_min(end, ks_divide_up(job->inputs[0].shape.height - y, bins[1]));
    if (z < 0 || z >= size[2] * bins[2] || first >= end)
        return false;
    const size_t width = size[0];
    float *voxels =
        windows->voxels + window * ks_voxel_count(size) + width * size[1] * (z / bins[2]);
    if (!ks_windows_are_binned(windows)) {
        for (int row = first; row < end; row++)
            load_row(job, x, y + row, size[0], voxels + row * width);
        return mark_holes(voxels + first * width, (end - first) * size[0]);
    }
    float *counts = params->counts + width * size[1] * window;
    bool has_holes = false;
    for (int row = first; row < end; row++)
        has_holes |= bin_row(job, (int[]){x, y + row * bins[1], z}, voxels + row * width,
                             counts + row * width);
    return has_holes;
}

static int count_threads(const ks_job *job, const ks_windows *windows)
{
    const double area =
        (double)windows->size[0] * windows->size[1] * windows->bins[0] * windows->bins[1];
    const double voxels = fmin(ks_shape_pixels(job->inputs[0].shape), windows->count * area);
    return ks_job_threads(job, voxels * NANOSECONDS_PER_VOXEL);
}

KS_CPU_KERNEL(gather_windows)
{
    const ks_gather_params *params = job->params;
    const ks_windows *windows = params->windows;
    const int height = windows->size[1];
    const int rows = ks_max(TASK_ROWS / windows->bins[1], 1);
    const int tasks = ks_divide_up(height, rows); /* for each window */
#pragma omp parallel for schedule(static, 1) num_threads(count_threads(job, windows))
    for (int i = 0; i < windows->count * tasks; i++)
        if (gather_rows(job, i / tasks, i % tasks * rows, ks_min((i % tasks + 1) * rows, height)))
            atomic_store_explicit(params->has_holes, true, memory_order_relaxed);
}
