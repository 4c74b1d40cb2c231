/* A bin holds the sum of its voxels until its last row has been added, and then their mean. */
#include "cpu_ref/volume/gather.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

#define NO_DATA 1e37f /* rasters mark it by values near the largest float */
#define NANOSECONDS_PER_VOXEL 0.25

enum {
    RUN = 4 * KS_WIDEST_BIN /* voxels of a row that are summed at a time */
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

/* Returns whether any is missing. */
static bool copy_row(const ks_job *job, int x, int y, int count, float *row)
{
    load_row(job, x, y, count, row);
    bool has_holes = false;
    for (int i = 0; i < count; i += LANES32) {
        const vf32 values = vf32_load_part(row + i, count - i);
        if (vi32_bits(~is_data(values))) {
            vf32_store_part(row + i, vf32_select(is_data(values), values, vf32_splat(NAN)),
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

static bool gather_row(const ks_job *job, int window, int row)
{
    const ks_gather_params *params = job->params;
    const ks_windows *windows = params->windows;
    const int *size = windows->size;
    const int *bins = windows->bins;
    const int *corner = windows->corners[window];
    const int x = corner[0] - params->corner[0];
    const int y = corner[1] + row * bins[1] - params->corner[1];
    const int z = params->corner[2] - corner[2];
    const int top = ks_max(y, 0);
    const int bottom = ks_min(y + bins[1], job->inputs[0].shape.height);
    if (z < 0 || z >= size[2] * bins[2] || top >= bottom)
        return false;
    float *voxels = windows->voxels + window * ks_voxel_count(size) +
                    ((size_t)(z / bins[2]) * size[1] + row) * size[0];
    if (!ks_windows_are_binned(windows))
        return copy_row(job, x, y, size[0], voxels);

    float *counts = params->counts + ((size_t)window * size[1] + row) * size[0];
    const bool opens = z % bins[2] == 0 && top == y;
    const bool closes = (z + 1) % bins[2] == 0 && bottom == y + bins[1];
    bool has_holes = false;
    for (int first = 0; first < size[0]; first += RUN / bins[0]) {
        const int count = ks_min(RUN / bins[0], size[0] - first);
        totals run;
        sum_down(job, x + first * bins[0], top, bottom, count * bins[0], &run);
        sum_across(run.sums, count * bins[0], bins[0]);
        sum_across(run.counts, count * bins[0], bins[0]);
        has_holes |= add_to_bins(&run, count, opens, closes, voxels + first, counts + first);
    }
    return has_holes;
}

KS_CPU_KERNEL(gather_windows)
{
    const ks_gather_params *params = job->params;
    const ks_windows *windows = params->windows;
    const int height = windows->size[1];
    const int rows = windows->count * height;
    const double voxels = (double)rows * windows->size[0] * windows->bins[0] * windows->bins[1];
#pragma omp parallel for schedule(static, 8) \
    num_threads(ks_job_threads(job, voxels *NANOSECONDS_PER_VOXEL))
    for (int i = 0; i < rows; i++)
        if (gather_row(job, i / height, i % height))
            atomic_store_explicit(params->has_holes, true, memory_order_relaxed);
}
