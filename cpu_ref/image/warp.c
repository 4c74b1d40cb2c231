/* result(x, y) = sum over i, j of w_i(X) w_j(Y) source(floor X + i, floor Y + j), with
 * (X, Y) = matrix (x, y, 1), or map(x, y), and the source's edge repeated.
 *
 * For each tile of the result, the box of the source that it needs is first copied to float planes,
 * with NaN for masked pixels. So one loop serves every type, taps need no bounds, and a missing
 * pixel spreads by arithmetic. A tile whose box is too large is halved. */
#include "cpu_ref/image/warp.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

enum {
    TILE_WIDTH = 256,
    TILE_HEIGHT = 32,
    BOX_PIXELS = 32768,
    WIDEST_BOX = 1024,
    MOST_TAPS = 4,
};

typedef struct rectangle {
    int x, y, width, height;
} rectangle;

typedef struct workspace {
    /* Padded, so that the planes do not share cache sets. */
    float planes[KS_MAX_CHANNELS][BOX_PIXELS + 5 * LANES32];
    float interleaved[KS_MAX_CHANNELS * WIDEST_BOX];
    float rows[KS_MAX_CHANNELS][TILE_WIDTH];
    float validity[TILE_WIDTH];
} workspace;

typedef struct warping {
    const ks_job *job;
    const float *matrix; /* NULL with a map */
    int size[2];         /* of the source */
    int channels;
    workspace *memory;
} warping;

/* Along one axis of the source. The same operations for a box and for its pixels keep every
 * position inside the box. */
KS_INLINE vf32 position(const warping *task, int axis, vf32 x, vf32 y)
{
    const float *row = task->matrix + 3 * axis;
    return x * row[0] + (y * row[1] + row[2]);
}

/* Where up to LANES32 pixels from (x, y) lie in the source. Returns which of them are inside it. */
KS_INLINE vi32 locate(const warping *task, int x, int y, int count, vf32 from[2])
{
    if (task->matrix) {
        for (int axis = 0; axis < 2; axis++)
            from[axis] = position(task, axis, vf32_iota() + (float)x, vf32_splat(y));
    } else {
        const float *pairs = (const float *)ks_image_row(&task->job->inputs[3], y) + 2 * x;
        const vf32 first = vf32_load_part(pairs, 2 * count);
        const vf32 second =
            2 * count > LANES32 ? vf32_load_part(pairs + LANES32, 2 * count - LANES32) : first;
        from[0] = vf32_evens(first, second);
        from[1] = vf32_odds(first, second);
    }
    return (vi32_iota() < count) & (from[0] >= -0.5f) & (from[0] <= task->size[0] - 0.5f) &
           (from[1] >= -0.5f) & (from[1] <= task->size[1] - 0.5f);
}

/* Along each axis, four positions that span those of the tile. */
static void find_extremes(const warping *task, rectangle tile, vf32 extremes[2])
{
    const int right = tile.x + tile.width - 1;
    const int bottom = tile.y + tile.height - 1;
    if (task->matrix) {
        for (int axis = 0; axis < 2; axis++)
            extremes[axis] = position(task, axis, (vf32){tile.x, right, tile.x, right},
                                      (vf32){tile.y, tile.y, bottom, bottom});
        return;
    }
    vf32 least[2] = {vf32_splat(INFINITY), vf32_splat(INFINITY)};
    vf32 greatest[2] = {-least[0], -least[1]};
    for (int y = tile.y; y <= bottom; y++) {
        for (int x = tile.x; x <= right; x += LANES32) {
            vf32 from[2];
            const vi32 inside = locate(task, x, y, right + 1 - x, from);
            for (int axis = 0; axis < 2; axis++) {
                const vf32 counted = vf32_select(inside, from[axis], vf32_splat(NAN));
                least[axis] = vf32_min(counted, least[axis]);
                greatest[axis] = vf32_max(counted, greatest[axis]);
            }
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        float low = INFINITY;
        float high = -1;
        for (int i = 0; i < LANES32; i++) {
            low = fminf(low, least[axis][i]);
            high = fmaxf(high, greatest[axis][i]);
        }
        extremes[axis] = (vf32){fminf(low, high), high, high, high};
    }
}

static rectangle source_box(const warping *task, rectangle tile)
{
    vf32 extremes[2];
    find_extremes(task, tile, extremes);
    int first[2];
    int count[2];
    for (int axis = 0; axis < 2; axis++) {
        const vi32 at = vf32_floor(vf32_clamp(extremes[axis], -1, task->size[axis]));
        first[axis] = ks_min(ks_min(at[0], at[1]), ks_min(at[2], at[3])) - 1;
        count[axis] = ks_max(ks_max(at[0], at[1]), ks_max(at[2], at[3])) + 3 - first[axis];
    }
    return (rectangle){first[0], first[1], count[0], count[1]};
}

/* Between pixels and planes that lie `pitch` apart. A constant `channels` lets it vectorise. */
KS_INLINE void rearrange_as(int channels, bool to_planes, float *restrict pixels,
                            float *restrict planes, size_t pitch, int count)
{
    for (int x = 0; x < count; x++) {
        for (int channel = 0; channel < channels; channel++) {
            if (to_planes)
                planes[channel * pitch + x] = pixels[x * channels + channel];
            else
                pixels[x * channels + channel] = planes[channel * pitch + x];
        }
    }
}

KS_INLINE void rearrange(const warping *task, bool to_planes, float *planes, size_t pitch,
                         int count)
{
    float *pixels = task->memory->interleaved;
    if (task->channels == 2)
        rearrange_as(2, to_planes, pixels, planes, pitch, count);
    else if (task->channels == 3)
        rearrange_as(3, to_planes, pixels, planes, pitch, count);
    else
        rearrange_as(4, to_planes, pixels, planes, pitch, count);
}

static void load_box_row(const warping *task, rectangle box, int row)
{
    const ks_image *source = &task->job->inputs[0];
    const ks_image *mask = &task->job->inputs[1];
    workspace *memory = task->memory;
    const int y = ks_clamp(box.y + row, 0, task->size[1] - 1);
    const int left = ks_max(box.x, 0);
    const int count = ks_min(box.x + box.width, task->size[0]) - left;
    const int start = row * box.width + left - box.x;
    float *first = memory->planes[0] + start;
    ks_load_samples(source, left, y, count, task->channels == 1 ? first : memory->interleaved);
    if (task->channels > 1)
        rearrange(task, true, first, KS_COUNT(memory->planes[0]), count);
    if (ks_present(mask)) {
        const uint8_t *valid = (const uint8_t *)ks_image_row(mask, y) + left;
        for (int x = 0; x < count; x++)
            first[x] = valid[x] ? first[x] : NAN;
    }
    for (int channel = 0; channel < task->channels; channel++) {
        float *loaded = memory->planes[channel] + start;
        for (int x = box.x - left; x < 0; x++)
            loaded[x] = loaded[0];
        for (int x = count; x < box.x + box.width - left; x++)
            loaded[x] = loaded[count - 1];
    }
}

/* Gives the weights of the taps, and returns where the first one lies in the box. */
KS_INLINE vi32 place_taps(int taps, vf32 at, int first, int count, vf32 weights[MOST_TAPS])
{
    at = vf32_min(vf32_max(at, vf32_splat(first + 1)), vf32_splat(first + count - 2));
    const vi32 whole = vi32_min(vf32_floor(at), vi32_splat(first + count - 3));
    const vf32 t = at - vf32_from_i32(whole);
    const vf32 rest = 1 - t;
    if (taps == 1) {
        weights[0] = vf32_splat(1);
        return whole - first - (t >= 0.5f);
    }
    if (taps == 2) {
        weights[0] = rest;
        weights[1] = t;
        return whole - first;
    }
    weights[0] = -0.5f * t * rest * rest;
    weights[1] = rest * (1 + t - 1.5f * t * t);
    weights[2] = t * (1 + rest - 1.5f * rest * rest);
    weights[3] = -0.5f * rest * t * t;
    return whole - first - 1;
}

/* A tap with no weight must not pass on a NaN. */
KS_INLINE vf32 weighted_sum(int taps, const vf32 values[], const vf32 weights[])
{
    vf32 sum = {0};
#pragma GCC unroll 4
    for (int i = 0; i < taps; i++)
        sum = vf32_fma((vf32)((vi32)values[i] & (weights[i] != 0)), weights[i], sum);
    return sum;
}

/* `in_a_row` says that the lanes' indices count up by one, as they do under a shift. */
KS_INLINE vf32 interpolate(int taps, const float *plane, int pitch, vi32 index, bool in_a_row,
                           vf32 weights[2][MOST_TAPS])
{
    vf32 rows[MOST_TAPS];
#pragma GCC unroll 1
    for (int j = 0; j < taps; j++, plane += pitch) {
        vf32 values[MOST_TAPS];
#pragma GCC unroll 2
        for (int i = 0; i < taps; i += 2) {
            if (in_a_row) {
                values[i] = vf32_load(plane + index[0] + i);
                values[i + 1] = vf32_load(plane + index[0] + i + 1);
            } else {
                vf32_gather_pairs(plane + i, index, values + i);
            }
        }
        rows[j] = weighted_sum(taps, values, weights[0]);
    }
    return weighted_sum(taps, rows, weights[1]);
}

KS_INLINE void warp_row(int taps, const warping *task, rectangle tile, rectangle box, int y)
{
    const ks_warp_params *params = task->job->params;
    workspace *memory = task->memory;
    for (int x = 0; x < tile.width; x += LANES32) {
        vf32 from[2];
        vi32 valid = locate(task, tile.x + x, y, tile.width - x, from);
        vf32 weights[2][MOST_TAPS];
        const vi32 index = place_taps(taps, from[0], box.x, box.width, weights[0]) +
                           place_taps(taps, from[1], box.y, box.height, weights[1]) * box.width;
        const bool in_a_row = !vi8_bits((vi8)(index != vi32_iota() + index[0]));
        vf32 values[KS_MAX_CHANNELS];
        for (int channel = 0; channel < task->channels; channel++) {
            values[channel] =
                interpolate(taps, memory->planes[channel], box.width, index, in_a_row, weights);
            valid &= vf32_is_finite(values[channel]);
        }
        for (int channel = 0; channel < task->channels; channel++)
            vf32_store(memory->rows[channel] + x,
                       vf32_select(valid, values[channel], vf32_splat(params->fill)));
        vf32_store(memory->validity + x, (vf32)(valid & (vi32)vf32_splat(UINT8_MAX)));
    }
}

static void store_row(const warping *task, rectangle tile, int y)
{
    const ks_image *outputs = task->job->outputs;
    workspace *memory = task->memory;
    if (task->channels > 1)
        rearrange(task, false, memory->rows[0], TILE_WIDTH, tile.width);
    ks_store_samples(&outputs[0], tile.x, y, tile.width,
                     task->channels == 1 ? memory->rows[0] : memory->interleaved);
    if (ks_present(&outputs[1]))
        ks_store_samples(&outputs[1], tile.x, y, tile.width, memory->validity);
}

static void warp_tile(const warping *task, rectangle tile)
{
    const rectangle box = source_box(task, tile);
    if (box.width > WIDEST_BOX || box.height > BOX_PIXELS / box.width) {
        const int left = tile.width > tile.height ? tile.width / 2 : 0;
        const int top = tile.width > tile.height ? 0 : tile.height / 2;
        warp_tile(task,
                  (rectangle){tile.x, tile.y, left ? left : tile.width, top ? top : tile.height});
        warp_tile(task,
                  (rectangle){tile.x + left, tile.y + top, tile.width - left, tile.height - top});
        return;
    }
    for (int row = 0; row < box.height; row++)
        load_box_row(task, box, row);
    const int taps = ((const ks_warp_params *)task->job->params)->taps;
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        if (taps == 1)
            warp_row(1, task, tile, box, y);
        else if (taps == 2)
            warp_row(2, task, tile, box, y);
        else
            warp_row(4, task, tile, box, y);
        store_row(task, tile, y);
    }
}

KS_CPU_KERNEL(warp)
{
    const ks_shape source = job->inputs[0].shape;
    const ks_shape result = job->outputs[0].shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(result) * result.channels *
                                                KS_WARP_NANOSECONDS_PER_SAMPLE);
    const ks_per_thread memory = ks_scratch_per_thread(job, threads, sizeof(workspace));
    if (job->planning)
        return;

#pragma omp parallel num_threads(threads)
    {
        const warping task = {job,
                              job->inputs[2].data,
                              {source.width, source.height},
                              source.channels,
                              ks_mine(memory)};
#pragma omp for collapse(2) schedule(dynamic) nowait
        for (int y = 0; y < result.height; y += TILE_HEIGHT) {
            for (int x = 0; x < result.width; x += TILE_WIDTH)
                warp_tile(&task, (rectangle){x, y, ks_min(TILE_WIDTH, result.width - x),
                                             ks_min(TILE_HEIGHT, result.height - y)});
        }
    }
}
