/* The fine detail of an image, which is all that registration looks at. In four steps:
 *
 *     grey      the mean of the valid pixels in each bin; missing if there is none
 *     bridged   a missing pixel between two valid ones, across or down, takes their mean
 *     curved    2 f(x) - f(x - 1) - f(x + 1) across, plus the same down; a term that needs a
 *               missing pixel, or one outside, is zero
 *     detail    smoothed by (1 4 6 4 1) / 16 both ways
 *
 * Offset and shading vanish, and a hole or a border leaves no edge that could match itself. Noise
 * and aliasing near the Nyquist frequency vanish too, so later steps may resample bilinearly.
 *
 * A band of rows passes through the steps in rings of rows, in which NaN means missing. */
#include "cpu_ref/image/samples.h"
#include "cpu_ref/register/search.h"
#include "cpu_ref/simd.h"

enum {
    HALO = 4,
    RING_ROWS = 3 + 3 + 1 + 5,
    TALLEST_BAND = 128,
};

typedef struct band {
    const ks_detail_params *params;
    const ks_image *source, *mask;
    int left, top; /* of the plane in the source */
    int width;
    float *grey[3], *bridged[3], *curved, *smoothed[5];
    float *loaded, *sums, *counts; /* rows of the source, before binning */
} band;

static size_t ring_pitch(const ks_detail_params *params)
{
    return ks_round_up(params->planes.width, LANES32) + 2 * LANES32;
}

static size_t unbinned_pitch(const ks_detail_params *params)
{
    return ks_round_up(params->planes.width, LANES32) * params->bin[0];
}

static void fill(float *row, size_t count, float value)
{
    for (size_t x = 0; x < count; x += LANES32)
        vf32_store(row + x, vf32_splat(value));
}

static void halve(float *row, size_t count)
{
    for (size_t x = 0; x < count; x += 2 * LANES32) {
        const vf32 first = vf32_load(row + x);
        const vf32 second = vf32_load(row + x + LANES32);
        vf32_store(row + x / 2, vf32_evens(first, second) + vf32_odds(first, second));
    }
}

static void load_binned(const band *rows, int y, int columns, float *grey)
{
    const ks_detail_params *params = rows->params;
    const size_t pitch = unbinned_pitch(params);
    const int first = y * params->bin[1];
    for (int row = first; row < ks_min(first + params->bin[1], params->size[1]); row++) {
        ks_load_grey(rows->source, rows->mask, rows->left, rows->top + row, columns, rows->loaded);
        for (size_t x = 0; x < pitch; x += LANES32) {
            const vf32 value = vf32_load(rows->loaded + x);
            const vi32 valid = vf32_is_finite(value);
            const vf32 sum = row == first ? (vf32){0} : vf32_load(rows->sums + x);
            const vf32 count = row == first ? (vf32){0} : vf32_load(rows->counts + x);
            vf32_store(rows->sums + x, vf32_select(valid, sum + value, sum));
            vf32_store(rows->counts + x, vf32_select(valid, count + 1, count));
        }
    }
    for (int factor = 1; factor < params->bin[0]; factor *= 2) {
        halve(rows->sums, pitch / factor);
        halve(rows->counts, pitch / factor);
    }
    for (int x = 0; x < rows->width; x += LANES32)
        vf32_store(grey + x, vf32_load(rows->sums + x) / vf32_load(rows->counts + x));
}

static void load_grey(const band *rows, int y, float *grey)
{
    const ks_detail_params *params = rows->params;
    const int columns = ks_min(params->size[0], rows->width * params->bin[0]);
    if (y < 0 || y >= params->planes.height || y * params->bin[1] >= params->size[1])
        fill(grey, rows->width, NAN);
    else if (params->bin[0] * params->bin[1] > 1)
        load_binned(rows, y, columns, grey);
    else
        ks_load_grey(rows->source, rows->mask, rows->left, rows->top + y, columns, grey);
}

KS_INLINE vf32 or_zero(vf32 value)
{
    return (vf32)((vi32)value & vf32_is_finite(value));
}

static void bridge(float *const grey[3], int width, float *bridged)
{
    const float *middle = grey[1];
    for (int x = 0; x < width; x += LANES32) {
        vf32 value = vf32_load(middle + x);
        const vi32 valid = vf32_is_finite(value);
        if (vi8_bits((vi8)~valid)) {
            const vf32 across = 0.5f * (vf32_load(middle + x - 1) + vf32_load(middle + x + 1));
            const vf32 down = 0.5f * (vf32_load(grey[0] + x) + vf32_load(grey[2] + x));
            const vf32 both = 0.5f * (across + down);
            const vf32 either = vf32_select(vf32_is_finite(across), across, down);
            value = vf32_select(valid, value, vf32_select(vf32_is_finite(both), both, either));
        }
        vf32_store(bridged + x, value);
    }
}

static void curve(float *const bridged[3], int width, float *curved)
{
    const float *above = bridged[0];
    const float *middle = bridged[1];
    const float *below = bridged[2];
    for (int x = 0; x < width; x += LANES32) {
        const vf32 value = vf32_load(middle + x);
        const vf32 across =
            (value - vf32_load(middle + x - 1)) + (value - vf32_load(middle + x + 1));
        const vf32 down = (value - vf32_load(above + x)) + (value - vf32_load(below + x));
        vf32_store(curved + x, or_zero(across) + or_zero(down));
    }
}

static void smooth(const float *const taps[5], int width, float *smoothed)
{
    const float *const at[5] = {taps[0], taps[1], taps[2], taps[3], taps[4]};
    for (int x = 0; x < width; x += LANES32) {
        const vf32 outer = vf32_load(at[0] + x) + vf32_load(at[4] + x);
        const vf32 inner = vf32_load(at[1] + x) + vf32_load(at[3] + x);
        const vf32 sum = vf32_fma(inner, vf32_splat(4.0f / 16), outer * (1.0f / 16));
        vf32_store_part(smoothed + x, vf32_fma(vf32_load(at[2] + x), vf32_splat(6.0f / 16), sum),
                        width - x);
    }
}

/* The oldest row of a ring becomes its newest. */
static float *recycle(float *ring[], int count)
{
    float *oldest = ring[0];
    for (int i = 1; i < count; i++)
        ring[i - 1] = ring[i];
    return ring[count - 1] = oldest;
}

static void run_band(band *rows, int first, int end, const ks_image *plane)
{
    const float *curved = rows->curved;
    const float *const across[5] = {curved - 2, curved - 1, curved, curved + 1, curved + 2};
    for (int y = first - HALO; y < end + HALO; y++) {
        load_grey(rows, y, recycle(rows->grey, 3));
        bridge(rows->grey, rows->width, recycle(rows->bridged, 3));
        curve(rows->bridged, rows->width, rows->curved);
        smooth(across, ks_round_up(rows->width, LANES32), recycle(rows->smoothed, 5));
        if (y - HALO >= first)
            smooth((const float *const *)rows->smoothed, rows->width,
                   ks_image_row(plane, y - HALO));
    }
}

/* The margins of the rows are set once here, and stay as they are. */
static band lay_out(const ks_job *job, float *scratch)
{
    const ks_detail_params *params = job->params;
    const size_t pitch = ring_pitch(params);
    band rows = {params, &job->inputs[0], &job->inputs[1], .width = params->planes.width};
    fill(scratch, 6 * pitch, NAN);
    fill(scratch + 6 * pitch, 6 * pitch, 0);
    for (int i = 0; i < 3; i++) {
        rows.grey[i] = scratch + LANES32 + i * pitch;
        rows.bridged[i] = scratch + LANES32 + (3 + i) * pitch;
    }
    rows.curved = scratch + LANES32 + 6 * pitch;
    for (int i = 0; i < 5; i++)
        rows.smoothed[i] = scratch + LANES32 + (7 + i) * pitch;
    rows.loaded = scratch + RING_ROWS * pitch;
    rows.sums = rows.loaded + unbinned_pitch(params);
    rows.counts = rows.sums + unbinned_pitch(params);
    fill(rows.loaded, unbinned_pitch(params), NAN);
    return rows;
}

KS_CPU_KERNEL(detail)
{
    const ks_detail_params *params = job->params;
    const ks_planes planes = params->planes;
    const ks_planes patches = params->patches;
    const int threads = ks_job_threads(job, ks_planes_pixels(patches) * KS_DETAIL_NANOSECONDS);
    const size_t floats = RING_ROWS * ring_pitch(params) + 3 * unbinned_pitch(params);
    const ks_per_thread scratch = ks_scratch_per_thread(job, threads, floats * sizeof(float));
    if (job->planning)
        return;

    const int bands = (int)ks_round_up(ks_divide_up(planes.height, TALLEST_BAND),
                                       ks_divide_up(threads, planes.count));
    const int height = ks_divide_up(planes.height, bands);
#pragma omp parallel num_threads(threads)
    {
        band rows = lay_out(job, ks_mine(scratch));
#pragma omp for collapse(2) schedule(static) nowait
        for (int index = 0; index < planes.count; index++) {
            for (int y = 0; y < planes.height; y += height) {
                const ks_image plane = ks_plane(&job->outputs[0], planes, index);
                rows.left = index % patches.columns * patches.width + params->origin[0];
                rows.top = index / patches.columns * patches.height + params->origin[1];
                run_band(&rows, y, ks_min(y + height, planes.height), &plane);
            }
        }
    }
}
