/* Warps a tile through a plane of floats for each channel, with NaN for masked pixels. So one loop
 * serves every type, and a missing pixel spreads by arithmetic. */
#include "cpu_ref/image/warping.h"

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

/* Fills the lanes from x that lie outside or are not `known`, in rows of TILE_WIDTH. */
KS_INLINE void fill_lanes(const warping *task, rectangle tile, int x, int y, vi32 known,
                          float *rows)
{
    vf32 from[2];
    locate(task, tile.x + x, y, tile.width - x, from);
    const vi32 valid = known & is_inside(task, from);
    for (int channel = 0; channel < task->channels; channel++) {
        float *values = rows + channel * TILE_WIDTH + x;
        vf32_store(values, vf32_select(valid, vf32_load(values), vf32_splat(task->fill)));
    }
    vf32_store(task->memory->validity + x, vf32_select(valid, vf32_splat(UINT8_MAX), (vf32){0}));
}

/* A NaN may have come from a tap with no weight, so those pixels are first interpolated again. */
KS_INLINE void mark_missing(int taps, const warping *task, rectangle tile, int pitch, int y)
{
    workspace *memory = task->memory;
    for (int x = 0; x < tile.width; x += LANES32) {
        vi32 finite = vi32_splat(-1);
        for (int channel = 0; task->may_have_holes && channel < task->channels; channel++)
            finite &= vf32_is_finite(vf32_load(memory->rows[channel] + x));
        if (vi32_bits(~finite))
            finite = interpolate(taps, task->channels, memory, pitch, x, false, true);
        fill_lanes(task, tile, x, y, finite, (float *)memory->rows);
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
    place_row(taps, 1, &task, tile, box, y);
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

static void store_row(const warping *task, rectangle tile, int y, const float *samples)
{
    const ks_image *outputs = task->job->outputs;
    workspace *memory = task->memory;
    ks_store_samples(&outputs[0], tile.x, y, tile.width, samples);
    if (ks_present(&outputs[1]))
        ks_store_samples(&outputs[1], tile.x, y, tile.width, memory->validity);
}

void ks_warp_planes(const warping *task, rectangle tile, rectangle box, bool all_inside)
{
    for (int row = 0; row < box.height; row++)
        load_box_row(task, box, row);
    workspace *memory = task->memory;
    const int taps = task->taps;
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        if (taps == 1)
            warp_row(1, task, tile, box, all_inside, y);
        else if (taps == 2)
            warp_row(2, task, tile, box, all_inside, y);
        else
            warp_row(4, task, tile, box, all_inside, y);
        if (task->channels > 1)
            join_channels(task->channels, memory, tile.width);
        store_row(task, tile, y, task->channels == 1 ? memory->rows[0] : memory->interleaved);
    }
}

/* Under a shift, a column has one fraction across and a row one down. They follow the first tap at
 * `*first`. False if rounding makes a position skip a pixel, or the tile misses the source. */
static bool find_fractions(const warping *task, int axis, int start, int count, int *first)
{
    const vf32 places = vf32_iota() + (float)(start + task->result_corner[axis]);
    const float shift = task->matrix[3 * axis + 2];
    const float whole = floorf(places[0] + shift);
    const float within = whole - (float)task->corner[axis];
    if (!(within > (float)(1 - count) && within < (float)task->size[axis]))
        return false;
    *first = (int)within - (task->taps == KS_MOST_TAPS);
    vi32 skips = {0};
    for (int i = 0; i < count; i += LANES32) {
        const vf32 fraction = (places + (float)i + shift) - (vf32_iota() + (float)i + whole);
        skips |= (fraction < 0) | (fraction >= 1);
        vf32_store(task->memory->fractions[axis] + i, fraction);
    }
    return !vi32_bits(skips);
}

/* From the first plane to the second, a strip at a time, so that each row is filtered once. Returns
 * whether all is finite. */
KS_INLINE bool filter_strips(int taps, workspace *memory, int pitch, rectangle tile)
{
    float down[KS_MOST_TAPS][TILE_HEIGHT];
    vf32 weights[KS_MOST_TAPS];
    for (int y = 0; y < tile.height; y += LANES32) {
        ks_tap_weights(taps, vf32_load(memory->fractions[1] + y), weights);
        for (int i = 0; i < taps; i++)
            vf32_store(down[i] + y, weights[i]);
    }
    vi32 finite = vi32_splat(-1);
    for (int x = 0; x < tile.width; x += LANES32) {
        vf32 across[KS_MOST_TAPS];
        vf32 rows[KS_MOST_TAPS] = {0};
        vf32 zero = {0};
        ks_tap_weights(taps, vf32_load(memory->fractions[0] + x), across);
        const float *source = memory->planes[0] + x;
        for (int y = 1 - taps; y < tile.height; y++, source += pitch) {
            vf32 values[KS_MOST_TAPS];
            for (int i = 0; i < taps; i++) {
                values[i] = vf32_load(source + i);
                rows[i] = i + 1 < taps ? rows[i + 1] : ks_weighted_sum(taps, values, across, false);
            }
            if (y < 0)
                continue;
            for (int i = 0; i < taps; i++)
                weights[i] = vf32_splat(down[i][y]);
            const vf32 value = ks_weighted_sum(taps, rows, weights, false);
            vf32_store(memory->planes[1] + y * TILE_WIDTH + x, value);
            zero += 0 * value;
        }
        finite &= (zero == 0) | (vi32_iota() >= tile.width - x);
    }
    return !vi32_bits(~finite);
}

bool ks_warp_shift(const warping *shared, rectangle tile, bool all_inside)
{
    const warping task = *shared;
    workspace *memory = task.memory;
    rectangle box = {.width = tile.width + task.taps - 1, .height = tile.height + task.taps - 1};
    if (!find_fractions(&task, 0, tile.x, tile.width, &box.x) ||
        !find_fractions(&task, 1, tile.y, tile.height, &box.y))
        return false;
    for (int row = 0; row < box.height; row++)
        load_box_row(&task, box, row);
    if (!(task.taps == 2 ? filter_strips(2, memory, box.width, tile)
                         : filter_strips(4, memory, box.width, tile)))
        return false;
    for (int x = 0; x < tile.width; x++)
        memory->validity[x] = UINT8_MAX;
    for (int y = 0; y < tile.height; y++) {
        float *row = memory->planes[1] + y * TILE_WIDTH;
        for (int x = 0; !all_inside && x < tile.width; x += LANES32)
            fill_lanes(&task, tile, x, tile.y + y, vi32_splat(-1), row);
        store_row(&task, tile, tile.y + y, row);
    }
    return true;
}
