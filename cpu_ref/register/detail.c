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
#include "cpu_ref/register/sampling.h"
#include "cpu_ref/register/search.h"

enum {
    HALO = 4,
    GREY_ROWS = 4,
    BRIDGED_ROWS = 3,
    CURVED_ROWS = 4,
    RING_ROWS = GREY_ROWS + BRIDGED_ROWS + CURVED_ROWS + 1,
    TALLEST_BAND = 128,
};

typedef struct band {
    const ks_detail_params *params;
    const ks_image *source, *mask;
    int left, top; /* of the plane in the source */
    int width;
    size_t pixel_bytes; /* in the source */
    /* Rings, oldest row first. */
    float *grey[GREY_ROWS], *bridged[BRIDGED_ROWS], *curved[CURVED_ROWS];
    float *whole[3];               /* bridged rows, or grey ones where nothing is missing */
    float *smoothed;               /* down the columns */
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

/* Where the source's row after `y` starts, to fetch it while this one is worked on. */
static const char *next_row(const band *rows, int y)
{
    const int next = ks_clamp(rows->top + y + 1, 0, rows->source->shape.height - 1);
    return (const char *)ks_image_row(rows->source, next) + rows->left * rows->pixel_bytes;
}

static void load_binned(const band *rows, int y, int columns, float *grey)
{
    const ks_detail_params *params = rows->params;
    const size_t pitch = unbinned_pitch(params);
    const int first = y * params->bin[1];
    for (int row = first; row < ks_min(first + params->bin[1], params->size[1]); row++) {
        ks_load_grey(rows->source, rows->mask, rows->left, rows->top + row, columns, rows->loaded);
        const char *next = next_row(rows, row);
        for (size_t x = 0; x < pitch; x += LANES32) {
            __builtin_prefetch(next + x * rows->pixel_bytes);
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

KS_INLINE vf32 or_else(vf32 value, vf32 otherwise)
{
    return vf32_select(vf32_is_finite(value), value, otherwise);
}

/* Rasters also mark missing pixels with the largest float. */
KS_INLINE vf32 term(vf32 curvature)
{
    return (vf32)((vi32)curvature & (vf32_abs(curvature) < 1e30f));
}

static bool has_gap(const float *grey, int width)
{
    vi32 largest = {0}; /* NaN has larger bits than any number */
    int x = 0;
#pragma GCC unroll 4
    for (; x + LANES32 < width; x += LANES32)
        largest = vi32_max(largest, (vi32)vf32_abs(vf32_load(grey + x)));
    largest = vi32_max(largest, (vi32)vf32_abs(vf32_load_part(grey + x, width - x)));
    return vi32_bits(~vf32_is_finite((vf32)largest)) != 0;
}

static float *bridge(float *const grey[3], int width, float *bridged)
{
    const float *middle = grey[1];
    for (int x = 0; x < width; x += LANES32) {
        const vf32 value = vf32_load(middle + x);
        const vf32 across = 0.5f * (vf32_load(middle + x - 1) + vf32_load(middle + x + 1));
        const vf32 down = 0.5f * (vf32_load(grey[0] + x) + vf32_load(grey[2] + x));
        const vf32 mean = or_else(0.5f * (across + down), or_else(across, down));
        vf32_store(bridged + x, or_else(value, mean));
    }
    return bridged;
}

KS_INLINE vf32 binomial(vf32 a, vf32 b, vf32 c, vf32 d, vf32 e)
{
    return vf32_fma(c, vf32_splat(6), vf32_fma(b + d, vf32_splat(4), a + e));
}

/* Curves the middle one of the whole rows into the place of the oldest curved row, and smooths down
 * the columns. Meanwhile the source's next row is on its way. */
static void curve_and_smooth_down(const band *rows, const char *next)
{
    const float *const whole[3] = {rows->whole[0], rows->whole[1], rows->whole[2]};
    float *const curved[4] = {rows->curved[0], rows->curved[1], rows->curved[2], rows->curved[3]};
    float *smoothed = rows->smoothed;
    const size_t pixel_bytes = rows->pixel_bytes;
    for (ptrdiff_t x = 0, width = rows->width; x < width; x += LANES32) {
        __builtin_prefetch(next + x * pixel_bytes);
        const vf32 value = vf32_load(whole[1] + x);
        const vf32 across =
            (value - vf32_load(whole[1] + x - 1)) + (value - vf32_load(whole[1] + x + 1));
        const vf32 down = (value - vf32_load(whole[0] + x)) + (value - vf32_load(whole[2] + x));
        const vf32 newest = term(across) + term(down);
        vf32_store(smoothed + x,
                   binomial(vf32_load(curved[0] + x), vf32_load(curved[1] + x),
                            vf32_load(curved[2] + x), vf32_load(curved[3] + x), newest));
        vf32_store(curved[0] + x, newest);
    }
}

static void smooth_across(const float *row, int width, float *detail, ptrdiff_t stride)
{
    for (int x = 0; x < width; x += LANES32, row += LANES32) {
        __builtin_prefetch((char *)(detail + x) + stride, 1);
        const vf32 sum = binomial(vf32_load(row - 2), vf32_load(row - 1), vf32_load(row),
                                  vf32_load(row + 1), vf32_load(row + 2));
        vf32_store_part(detail + x, sum * (1.0f / 256), width - x);
    }
}

/* The oldest row of a ring becomes its newest. */
KS_INLINE float **recycle(float *ring[], int count)
{
    float *oldest = ring[0];
    for (int i = 1; i < count; i++)
        ring[i - 1] = ring[i];
    ring[count - 1] = oldest;
    return &ring[count - 1];
}

static void run_band(band *rows, int first, int end, const ks_image *plane)
{
    for (int y = first - HALO; y < end + HALO; y++) {
        load_grey(rows, y, *recycle(rows->grey, GREY_ROWS));
        float *const *latest = rows->grey + GREY_ROWS - 3;
        *recycle(rows->whole, 3) =
            has_gap(latest[1], rows->width)
                ? bridge(latest, rows->width, *recycle(rows->bridged, BRIDGED_ROWS))
                : latest[1];
        curve_and_smooth_down(rows, next_row(rows, (y + 1) * rows->params->bin[1] - 1));
        if (y - HALO >= first)
            smooth_across(rows->smoothed, rows->width, ks_image_row(plane, y - HALO),
                          plane->stride);
        recycle(rows->curved, CURVED_ROWS);
    }
}

/* The margins of the rows are set once here, and stay as they are. */
static band lay_out(const ks_job *job, float *scratch)
{
    const ks_detail_params *params = job->params;
    const size_t pitch = ring_pitch(params);
    band rows = {params, &job->inputs[0], &job->inputs[1], .width = params->planes.width};
    rows.pixel_bytes = ks_type_size(rows.source->shape.type) * rows.source->shape.channels;
    fill(scratch, RING_ROWS * pitch, NAN);
    for (int i = 0; i < GREY_ROWS; i++)
        rows.grey[i] = scratch + LANES32 + i * pitch;
    for (int i = 0; i < BRIDGED_ROWS; i++)
        rows.whole[i] = rows.bridged[i] = scratch + LANES32 + (GREY_ROWS + i) * pitch;
    for (int i = 0; i < CURVED_ROWS; i++)
        rows.curved[i] = scratch + LANES32 + (GREY_ROWS + BRIDGED_ROWS + i) * pitch;
    rows.smoothed = scratch + LANES32 + (RING_ROWS - 1) * pitch;
    fill(rows.smoothed - LANES32, pitch, 0);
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
    const int threads = ks_job_threads(job, KS_DETAIL_NANOSECONDS * params->size[0] *
                                                params->size[1] * planes.count);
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
