/* result(x, y) = sum over i, j of w_i(X) w_j(Y) source(floor X + i, floor Y + j), with
 * (X, Y) = matrix (x, y, 1), or map(x, y), and the source's edge repeated. A homography divides by
 * its third row, and is treated as a map that is computed as it is read.
 *
 * For each tile of the result, the box of the source that it needs is first copied to float planes,
 * with NaN for masked pixels. So one loop serves every type, taps need no bounds, and a missing
 * pixel spreads by arithmetic. A tile whose box is too large is halved.
 *
 * Floats would round the widest types, so the nearest pixel of those is copied as it is. */
#include "cpu_ref/image/warp.h"

#include "cpu_ref/image/interpolate.h"
#include "cpu_ref/image/samples.h"
#include "cpu_ref/tasks.h"

enum {
    TILE_WIDTH = 256,
    TILE_HEIGHT = 32,
    BOX_PIXELS = 32768,
    WIDEST_BOX = 1024,
    MOST_LOADED = 256, /* for each pixel of a tile: a map may scatter them all over the source */
    ROWS_AHEAD = 4,    /* a box's rows are too short for the processor to foresee the next */
};

typedef struct rectangle {
    int x, y, width, height;
} rectangle;

typedef struct workspace {
    /* Padded, so that the planes do not share cache sets. */
    float planes[KS_MAX_CHANNELS][BOX_PIXELS + 5 * LANES32];
    float interleaved[KS_MAX_CHANNELS * (WIDEST_BOX + 1)];
    float rows[KS_MAX_CHANNELS][TILE_WIDTH];
    float validity[TILE_WIDTH];
    int32_t places[TILE_WIDTH]; /* in a plane, of the first tap of each pixel of a row */
    float fractions[2][TILE_WIDTH];
} workspace;

typedef struct warping {
    const ks_job *job;
    const ks_image *map; /* or NULL */
    float matrix[9];
    bool affine;
    int size[2], corner[2]; /* of the source */
    int result_corner[2];
    int channels;
    bool may_have_holes;
    bool nearly_a_shift; /* so that neighbours in a row mostly come from neighbours in a row */
    workspace *memory;
} warping;

/* Along one axis of the source. The same operations for a box and for its pixels keep every
 * position inside the box. */
KS_INLINE vf32 position(const warping *task, int axis, vf32 x, vf32 y)
{
    const float *row = task->matrix + 3 * axis;
    return x * row[0] + (y * row[1] + row[2]);
}

/* Of the whole result: those of LANES32 pixels from x, and that of the row y. */
KS_INLINE vf32 columns_from(const warping *task, int x)
{
    return vf32_iota() + (float)(x + task->result_corner[0]);
}

KS_INLINE vf32 row_at(const warping *task, int y)
{
    return vf32_splat(y + task->result_corner[1]);
}

/* NaN behind the horizon. */
KS_INLINE void project(const warping *task, int x, int y, vf32 from[2])
{
    const vf32 columns = columns_from(task, x);
    const vf32 depth = position(task, 2, columns, row_at(task, y));
    const vf32 divisor = vf32_select(depth > 0, depth, vf32_splat(NAN));
    for (int axis = 0; axis < 2; axis++)
        from[axis] = position(task, axis, columns, row_at(task, y)) / divisor;
}

/* Where up to LANES32 pixels from (x, y) lie in the source. */
KS_INLINE void read_map(const warping *task, int x, int y, int count, vf32 from[2])
{
    if (!task->map) {
        project(task, x, y, from);
        return;
    }
    const float *pairs = (const float *)ks_image_row(task->map, y) + 2 * x;
    const vf32 first = vf32_load_part(pairs, 2 * count);
    const vf32 second =
        2 * count > LANES32 ? vf32_load_part(pairs + LANES32, 2 * count - LANES32) : first;
    from[0] = vf32_evens(first, second);
    from[1] = vf32_odds(first, second);
}

/* The same through whichever of the matrix and the map there is. */
KS_INLINE void locate(const warping *task, int x, int y, int count, vf32 from[2])
{
    for (int axis = 0; axis < 2; axis++)
        from[axis] = position(task, axis, columns_from(task, x), row_at(task, y));
    if (!task->affine)
        read_map(task, x, y, count, from);
}

KS_INLINE vi32 is_inside(const warping *task, const vf32 from[2])
{
    const vf32 x = from[0] - (float)task->corner[0];
    const vf32 y = from[1] - (float)task->corner[1];
    return (x >= -0.5f) & (x <= task->size[0] - 0.5f) & (y >= -0.5f) & (y <= task->size[1] - 0.5f);
}

/* Along each axis, four positions that span those of the tile. False if some lie outside. */
static bool find_extremes(const warping *task, rectangle tile, vf32 extremes[2])
{
    const int right = tile.x + tile.width - 1;
    const int bottom = tile.y + tile.height - 1;
    if (task->affine) {
        const vf32 x = (vf32){tile.x, right, tile.x, right} + (float)task->result_corner[0];
        const vf32 y = (vf32){tile.y, tile.y, bottom, bottom} + (float)task->result_corner[1];
        for (int axis = 0; axis < 2; axis++)
            extremes[axis] = position(task, axis, x, y);
        return !vi32_bits(~is_inside(task, extremes) & (vi32_iota() < 4));
    }
    vi32 outside = {0};
    vf32 least[2] = {vf32_splat(INFINITY), vf32_splat(INFINITY)};
    vf32 greatest[2] = {-least[0], -least[1]};
    for (int y = tile.y; y <= bottom; y++) {
        for (int x = tile.x; x <= right; x += LANES32) {
            vf32 from[2];
            read_map(task, x, y, right + 1 - x, from);
            const vi32 in_tile = vi32_iota() <= right - x;
            const vi32 inside = is_inside(task, from) & in_tile;
            outside |= inside ^ in_tile;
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
    return !vi32_bits(outside);
}

static rectangle source_box(const warping *task, const vf32 extremes[2])
{
    int first[2];
    int count[2];
    for (int axis = 0; axis < 2; axis++) {
        const vf32 within = extremes[axis] - (float)task->corner[axis];
        const vi32 at = vf32_floor(vf32_clamp(within, -1, task->size[axis]));
        first[axis] = ks_min(ks_min(at[0], at[1]), ks_min(at[2], at[3])) - 1;
        count[axis] = ks_max(ks_max(at[0], at[1]), ks_max(at[2], at[3])) + 3 - first[axis];
    }
    return (rectangle){first[0], first[1], count[0], count[1]};
}

/* From `interleaved` to the planes, in whole vectors. */
KS_INLINE void split_channels(int channels, workspace *memory, int start, int count)
{
    int32_t pixels[LANES32];
    vi32_store(pixels, vi32_iota() * channels);
    for (int x = 0; x < count; x += LANES32) {
        vf32 values[KS_MAX_CHANNELS];
        vf32_gather_quads(memory->interleaved + x * channels, pixels, values);
        for (int channel = 0; channel < channels; channel++)
            vf32_store(memory->planes[channel] + start + x, values[channel]);
    }
}

/* From the rows to `interleaved`. Each pixel overwrites what the one before had too many. */
static void join_channels(int channels, workspace *memory, int count)
{
    for (int x = 0; x < count; x += LANES32) {
        vf32 values[KS_MAX_CHANNELS];
        for (int channel = 0; channel < KS_MAX_CHANNELS; channel++)
            values[channel] = vf32_load(memory->rows[channel] + x);
        vf32_scatter_quads(memory->interleaved + x * channels, channels, values);
    }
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
    ks_prefetch_samples(source, left, ks_min(y + ROWS_AHEAD, task->size[1] - 1), count);
    ks_load_samples(source, left, y, count, task->channels == 1 ? first : memory->interleaved);
    if (task->channels == 3)
        split_channels(3, memory, start, count);
    else if (task->channels > 1)
        split_channels(task->channels, memory, start, count);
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

/* Notes where each pixel of a row has its taps. The places go through memory because each is then
 * loaded by itself. Positions outside the source may be anywhere, so they are clamped. */
KS_INLINE void place_row(int taps, bool mapped, const warping *task, rectangle tile, rectangle box,
                         int y)
{
    workspace *memory = task->memory;
    const int corner[2] = {task->corner[0] + box.x, task->corner[1] + box.y};
    const float last = (float)((box.height - taps) * box.width + box.width - taps);
    const int lanes = LANES32;
    vf32 columns = columns_from(task, tile.x);
    for (int x = 0; x < tile.width; x += lanes, columns += (float)lanes) {
        vf32 from[2];
        vf32 first[2];
        if (mapped)
            read_map(task, tile.x + x, y, tile.width - x, from);
        for (int axis = 0; axis < 2; axis++) {
            const vf32 at = mapped ? from[axis] : position(task, axis, columns, row_at(task, y));
            const vf32 whole = vf32_round_down(at);
            vf32_store(memory->fractions[axis] + x, at - whole);
            first[axis] = ks_first_tap(taps, whole, at - whole, corner[axis]);
        }
        const vf32 place = vf32_fma(first[1], vf32_splat(box.width), first[0]);
        vi32_store(memory->places + x, vf32_round(vf32_clamp(place, 0, last)));
    }
}

/* Returns the lanes that are finite in every channel. */
KS_INLINE vi32 interpolate(int taps, int channels, workspace *memory, int pitch, int x,
                           bool adjacent, bool guarded)
{
    vf32 weights[2][KS_MOST_TAPS];
    for (int axis = 0; axis < 2; axis++)
        ks_tap_weights(taps, vf32_load(memory->fractions[axis] + x), weights[axis]);
    vi32 finite = vi32_splat(-1);
    for (int channel = 0; channel < channels; channel++) {
        const vf32 value = ks_interpolate(taps, memory->planes[channel], pitch, memory->places + x,
                                          adjacent, weights[0], weights[1], guarded);
        vf32_store(memory->rows[channel] + x, value);
        finite &= vf32_is_finite(value);
    }
    return finite;
}

KS_INLINE void interpolate_row(int taps, int channels, const warping *task, int pitch, int width)
{
    workspace *memory = task->memory;
    if (!task->nearly_a_shift) {
        for (int x = 0; x < width; x += LANES32)
            interpolate(taps, channels, memory, pitch, x, false, false);
        return;
    }
    for (int x = 0; x < width; x += LANES32) {
        const int32_t *places = memory->places + x;
        if (!vi32_bits(vi32_load(places) != places[0] + vi32_iota()))
            interpolate(taps, channels, memory, pitch, x, true, false);
        else
            interpolate(taps, channels, memory, pitch, x, false, false);
    }
}

/* Fills the pixels that lie outside or are missing. A NaN may have come from a tap with no weight,
 * so those are first interpolated again. */
KS_INLINE void mark_missing(int taps, const warping *task, rectangle tile, int pitch, int y)
{
    workspace *memory = task->memory;
    const vf32 fill = vf32_splat((float)((const ks_warp_params *)task->job->params)->fill);
    for (int x = 0; x < tile.width; x += LANES32) {
        vf32 from[2];
        locate(task, tile.x + x, y, tile.width - x, from);
        vi32 finite = vi32_splat(-1);
        for (int channel = 0; task->may_have_holes && channel < task->channels; channel++)
            finite &= vf32_is_finite(vf32_load(memory->rows[channel] + x));
        if (vi32_bits(~finite))
            finite = interpolate(taps, task->channels, memory, pitch, x, false, true);
        const vi32 valid = finite & is_inside(task, from);
        for (int channel = 0; channel < task->channels; channel++) {
            float *values = memory->rows[channel] + x;
            vf32_store(values, vf32_select(valid, vf32_load(values), fill));
        }
        vf32_store(memory->validity + x, vf32_select(valid, vf32_splat(UINT8_MAX), (vf32){0}));
    }
}

static bool has_holes(const warping *task, int width)
{
    vi32 finite = vi32_splat(-1);
    for (int channel = 0; channel < task->channels; channel++)
        for (int x = 0; x < width; x += LANES32)
            finite &= vf32_is_finite(vf32_load(task->memory->rows[channel] + x));
    return vi32_bits(~finite) != 0;
}

KS_INLINE void warp_row(int taps, const warping *shared, rectangle tile, rectangle box,
                        bool all_inside, int y)
{
    const warping task = *shared; /* a copy that stores to the rows cannot alias */
    if (task.affine)
        place_row(taps, false, &task, tile, box, y);
    else
        place_row(taps, true, &task, tile, box, y);
    if (task.channels == 1)
        interpolate_row(taps, 1, &task, box.width, tile.width);
    else
        interpolate_row(taps, task.channels, &task, box.width, tile.width);
    if (!all_inside || (task.may_have_holes && has_holes(shared, tile.width)))
        mark_missing(taps, &task, tile, box.width, y);
    else if (ks_present(&task.job->outputs[1]))
        for (int x = 0; x < tile.width; x++)
            task.memory->validity[x] = UINT8_MAX;
}

static void store_row(const warping *task, rectangle tile, int y)
{
    const ks_image *outputs = task->job->outputs;
    workspace *memory = task->memory;
    if (task->channels > 1)
        join_channels(task->channels, memory, tile.width);
    ks_store_samples(&outputs[0], tile.x, y, tile.width,
                     task->channels == 1 ? memory->rows[0] : memory->interleaved);
    if (ks_present(&outputs[1]))
        ks_store_samples(&outputs[1], tile.x, y, tile.width, memory->validity);
}

static void warp_tile(const warping *task, rectangle tile)
{
    vf32 extremes[2];
    const bool all_inside = find_extremes(task, tile, extremes);
    const rectangle box = source_box(task, extremes);
    const int most_pixels = ks_min(BOX_PIXELS, MOST_LOADED * tile.width * tile.height);
    if (box.width > WIDEST_BOX || box.height > most_pixels / box.width) {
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
            warp_row(1, task, tile, box, all_inside, y);
        else if (taps == 2)
            warp_row(2, task, tile, box, all_inside, y);
        else
            warp_row(4, task, tile, box, all_inside, y);
        store_row(task, tile, y);
    }
}

/* The nearest source pixels of LANES32 positions. Returns the lanes that lie inside. */
KS_INLINE uint64_t find_nearest(const warping *task, const vf32 from[2],
                                int32_t nearest[2][LANES32])
{
    for (int axis = 0; axis < 2; axis++) {
        const vf32 whole = vf32_round_down(from[axis]);
        const vf32 at = ks_first_tap(1, whole, from[axis] - whole, task->corner[axis]);
        vi32_store(nearest[axis], vf32_round(vf32_clamp(at, 0, task->size[axis] - 1)));
    }
    return vi32_bits(is_inside(task, from));
}

KS_INLINE bool are_finite(const double *samples, int count)
{
    bool finite = true;
    for (int i = 0; i < count; i++)
        finite &= fabs(samples[i]) < INFINITY;
    return finite;
}

/* The usual case, in which no pixel is missing. False if a NaN shows that one is. */
KS_INLINE bool copy_lanes(size_t bytes, int channels, const ks_image *source,
                          int32_t nearest[2][LANES32], char *target)
{
    const size_t pixel_bytes = bytes * channels;
    const int ahead = ks_min(nearest[1][0] + ROWS_AHEAD, source->shape.height - 1);
    __builtin_prefetch((char *)ks_image_row(source, ahead) + nearest[0][0] * pixel_bytes);
    const vi32 apart = (vi32_load(nearest[0]) != nearest[0][0] + vi32_iota()) |
                       (vi32_load(nearest[1]) != nearest[1][0]);
    if (!vi32_bits(apart)) {
        const void *run = (char *)ks_image_row(source, nearest[1][0]) + nearest[0][0] * pixel_bytes;
        memcpy(target, run, LANES32 * pixel_bytes);
        return bytes != sizeof(double) || are_finite(run, LANES32 * channels);
    }
    bool finite = true;
#pragma GCC unroll 16
    for (int i = 0; i < LANES32; i++, target += pixel_bytes) {
        const void *pixel =
            (char *)ks_image_row(source, nearest[1][i]) + nearest[0][i] * pixel_bytes;
        for (size_t at = 0; at < pixel_bytes; at += bytes)
            memcpy(target + at, (const char *)pixel + at, bytes);
        finite &= bytes != sizeof(double) || are_finite(pixel, channels);
    }
    return finite;
}

/* Samples have `bytes` bytes: 8 for doubles, and 4 for integers. */
KS_INLINE void copy_row(size_t bytes, int channels, const warping *task, rectangle tile, int y,
                        const void *fill)
{
    const ks_image source = task->job->inputs[0]; /* copies that the stores cannot alias */
    const ks_image mask = task->job->inputs[1];
    const ks_image *outputs = task->job->outputs;
    const size_t pixel_bytes = bytes * channels;
    char *target = (char *)ks_image_row(&outputs[0], y) + tile.x * pixel_bytes;
    uint8_t validity[TILE_WIDTH];
    for (int x = 0; x < tile.width; x += LANES32) {
        vf32 from[2];
        int32_t nearest[2][LANES32];
        locate(task, tile.x + x, y, tile.width - x, from);
        const uint64_t inside = find_nearest(task, from, nearest);
        if (x + LANES32 <= tile.width && inside == (1ULL << LANES32) - 1 && !ks_present(&mask) &&
            copy_lanes(bytes, channels, &source, nearest, target)) {
            memset(validity + x, UINT8_MAX, LANES32);
            target += LANES32 * pixel_bytes;
            continue;
        }
        for (int i = 0; i < ks_min(LANES32, tile.width - x); i++, target += pixel_bytes) {
            const int column = nearest[0][i];
            const int row = nearest[1][i];
            const void *pixel = (char *)ks_image_row(&source, row) + column * pixel_bytes;
            const bool valid =
                inside >> i & 1 &&
                (!ks_present(&mask) || ((const uint8_t *)ks_image_row(&mask, row))[column]) &&
                (bytes != sizeof(double) || are_finite(pixel, channels));
            for (size_t at = 0; at < pixel_bytes; at += bytes)
                memcpy(target + at, valid ? (const char *)pixel + at : fill, bytes);
            validity[x + i] = valid ? UINT8_MAX : 0;
        }
    }
    if (ks_present(&outputs[1]))
        memcpy((uint8_t *)ks_image_row(&outputs[1], y) + tile.x, validity, tile.width);
}

static void copy_tile(const warping *shared, rectangle tile)
{
    const warping task = *shared;
    const bool doubles = task.job->inputs[0].shape.type == KS_F64;
    const double fill = ((const ks_warp_params *)task.job->params)->fill;
    const uint32_t whole_fill = doubles ? 0 : (uint32_t)(int64_t)fill;
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        if (doubles && task.channels == 1)
            copy_row(sizeof fill, 1, &task, tile, y, &fill);
        else if (doubles)
            copy_row(sizeof fill, task.channels, &task, tile, y, &fill);
        else if (task.channels == 1)
            copy_row(sizeof whole_fill, 1, &task, tile, y, &whole_fill);
        else
            copy_row(sizeof whole_fill, task.channels, &task, tile, y, &whole_fill);
    }
}

static void read_matrix(warping *task, const float *row, const int last_row[3])
{
    float *m = task->matrix;
    memcpy(m, row, sizeof(float[6]));
    for (int i = 0; i < 3; i++)
        m[6 + i] = last_row[i] ? row[last_row[i]] : (float)(i == 2);
    task->affine = m[6] == 0 && m[7] == 0 && m[8] == 1;
}

KS_CPU_KERNEL(warp)
{
    const ks_shape source = job->inputs[0].shape;
    const ks_shape result = job->outputs[0].shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(result) * result.channels *
                                                KS_WARP_NANOSECONDS_PER_SAMPLE);
    const ks_per_thread memory = ks_scratch_per_thread(job, threads, sizeof(workspace));
    const int across = ks_divide_up(result.width, TILE_WIDTH);
    const ks_tasks tiles =
        ks_share_tasks(job, threads, across * ks_divide_up(result.height, TILE_HEIGHT));
    if (job->planning)
        return;
    const ks_warp_params *params = job->params;
    const bool copies = params->taps == 1 && ks_type_exceeds_float(source.type);

#pragma omp parallel num_threads(threads)
    {
        warping task = {
            .job = job,
            .map = ks_present(&job->inputs[3]) ? &job->inputs[3] : NULL,
            .size = {source.width, source.height},
            .corner = {params->source_corner[0], params->source_corner[1]},
            .result_corner = {params->result_corner[0], params->result_corner[1]},
            .channels = source.channels,
            .may_have_holes = ks_type_is_float(source.type) || ks_present(&job->inputs[1]),
            .memory = ks_mine(memory),
        };
        if (!task.map)
            read_matrix(&task, job->inputs[2].data, params->last_row);
        const int lanes = LANES32;
        task.nearly_a_shift = (fabsf(task.matrix[0] - 1) + fabsf(task.matrix[3])) * lanes < 0.2f;
        for (int tile; (tile = ks_next_task(&tiles)) >= 0;) {
            const int x = tile % across * TILE_WIDTH;
            const int y = tile / across * TILE_HEIGHT;
            (copies ? copy_tile : warp_tile)(&task,
                                             (rectangle){x, y, ks_min(TILE_WIDTH, result.width - x),
                                                         ks_min(TILE_HEIGHT, result.height - y)});
        }
    }
}
