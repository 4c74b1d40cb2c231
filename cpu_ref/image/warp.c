/* result(x, y) = sum over i, j of w_i(X) w_j(Y) source(floor X + i, floor Y + j), with
 * (X, Y) = matrix (x, y, 1), or map(x, y), and the source's edge repeated.
 *
 * For each tile of the result, the box of the source that it needs is first copied to float planes,
 * with NaN for masked pixels. So one loop serves every type, taps need no bounds, and a missing
 * pixel spreads by arithmetic. A tile whose box is too large is halved. */
#include "cpu_ref/image/warp.h"

#include "cpu_ref/image/interpolate.h"
#include "cpu_ref/image/samples.h"

enum {
    TILE_WIDTH = 256,
    TILE_HEIGHT = 32,
    BOX_PIXELS = 32768,
    WIDEST_BOX = 1024,
    MOST_LOADED = 256, /* for each pixel of a tile: a map may scatter them all over the source */
};

typedef struct rectangle {
    int x, y, width, height;
} rectangle;

typedef struct workspace {
    /* Padded, so that the planes do not share cache sets. */
    float planes[KS_MAX_CHANNELS][BOX_PIXELS + 5 * LANES32];
    float under_windows[LANES32 * WIDEST_BOX]; /* read, but not used */
    float interleaved[KS_MAX_CHANNELS * WIDEST_BOX];
    float rows[KS_MAX_CHANNELS][TILE_WIDTH];
    float validity[TILE_WIDTH];
} workspace;

typedef struct warping {
    const ks_job *job;
    const ks_image *map; /* or NULL */
    float matrix[6];
    int size[2]; /* of the source */
    int channels;
    bool may_have_holes;
    workspace *memory;
} warping;

/* Along one axis of the source. The same operations for a box and for its pixels keep every
 * position inside the box. */
KS_INLINE vf32 position(const warping *task, int axis, vf32 x, vf32 y)
{
    const float *row = task->matrix + 3 * axis;
    return x * row[0] + (y * row[1] + row[2]);
}

/* Where up to LANES32 pixels from (x, y) lie in the source. */
KS_INLINE void locate(const warping *task, int x, int y, int count, vf32 from[2])
{
    if (!task->map) {
        for (int axis = 0; axis < 2; axis++)
            from[axis] = position(task, axis, vf32_iota() + (float)x, vf32_splat(y));
    } else {
        const float *pairs = (const float *)ks_image_row(task->map, y) + 2 * x;
        const vf32 first = vf32_load_part(pairs, 2 * count);
        const vf32 second =
            2 * count > LANES32 ? vf32_load_part(pairs + LANES32, 2 * count - LANES32) : first;
        from[0] = vf32_evens(first, second);
        from[1] = vf32_odds(first, second);
    }
}

KS_INLINE vi32 is_inside(const warping *task, const vf32 from[2])
{
    return (from[0] >= -0.5f) & (from[0] <= task->size[0] - 0.5f) & (from[1] >= -0.5f) &
           (from[1] <= task->size[1] - 0.5f);
}

/* Along each axis, four positions that span those of the tile. */
static void find_extremes(const warping *task, rectangle tile, vf32 extremes[2])
{
    const int right = tile.x + tile.width - 1;
    const int bottom = tile.y + tile.height - 1;
    if (!task->map) {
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
            locate(task, x, y, right + 1 - x, from);
            const vi32 inside = is_inside(task, from) & (vi32_iota() <= right - x);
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

/* From the box's first pixel. Positions outside the source may be anywhere, so they are clamped. */
KS_INLINE vf32 in_box(vf32 position, int first, int count)
{
    return vf32_clamp(position - (float)first, 1, (float)(count - 2) * (1 - 0x1p-24f));
}

/* For scattered lanes, and next to missing pixels. Returns the lanes that are finite. */
static vi32 interpolate_with_care(const warping *task, int pitch, vf32 x, vf32 y, int place)
{
    const int taps = ((const ks_warp_params *)task->job->params)->taps;
    vi32 finite = vi32_splat(-1);
    for (int channel = 0; channel < task->channels; channel++) {
        const float *plane = task->memory->planes[channel];
        const vf32 value = taps == 1   ? ks_interpolate_anywhere(1, plane, pitch, x, y)
                           : taps == 2 ? ks_interpolate_anywhere(2, plane, pitch, x, y)
                                       : ks_interpolate_anywhere(4, plane, pitch, x, y);
        vf32_store(task->memory->rows[channel] + place, value);
        finite &= vf32_is_finite(value);
    }
    return finite;
}

/* False if that takes more care. */
KS_INLINE bool interpolate(int taps, const warping *task, ks_window *window, int pitch, vf32 x,
                           vf32 y, int place)
{
    const ks_taps across = ks_place_taps(taps, x);
    const ks_taps down = ks_place_taps(taps, y);
    if (!ks_fit_window(window, across.first, down.first, pitch))
        return false;
    for (int channel = 0; channel < task->channels; channel++) {
        const float *plane = task->memory->planes[channel];
        const vf32 value =
            window->wide
                ? ks_interpolate_in_window(taps, plane, pitch, window, true, &across, &down)
                : ks_interpolate_in_window(taps, plane, pitch, window, false, &across, &down);
        vf32_store(task->memory->rows[channel] + place, value);
        if (task->may_have_holes && vi32_bits(~vf32_is_finite(value)))
            return false;
    }
    return true;
}

static void mark_missing(const warping *task, vi32 valid, int place)
{
    const vf32 fill = vf32_splat(((const ks_warp_params *)task->job->params)->fill);
    for (int channel = 0; channel < task->channels; channel++) {
        float *values = task->memory->rows[channel] + place;
        vf32_store(values, vf32_select(valid, vf32_load(values), fill));
    }
    vf32_store(task->memory->validity + place,
               vf32_select(valid, vf32_splat(UINT8_MAX), (vf32){0}));
}

KS_INLINE void warp_row(int taps, const warping *shared, rectangle tile, rectangle box, int y,
                        ks_window *last_window)
{
    const warping task = *shared; /* copies that stores to the rows cannot alias */
    ks_window window = *last_window;
    const bool interior = !task.map && box.x >= 0 && box.x + box.width <= task.size[0] &&
                          box.y >= 0 && box.y + box.height <= task.size[1];
    for (int x = 0; x < tile.width; x += LANES32) {
        vf32 from[2];
        locate(&task, tile.x + x, y, tile.width - x, from);
        const vf32 across = in_box(from[0], box.x, box.width);
        const vf32 down = in_box(from[1], box.y, box.height);
        const vi32 inside = interior ? vi32_splat(-1) : is_inside(&task, from);
        if (!interpolate(taps, &task, &window, box.width, across, down, x))
            mark_missing(shared, inside & interpolate_with_care(shared, box.width, across, down, x),
                         x);
        else if (!interior && vi32_bits(~inside))
            mark_missing(shared, inside, x);
        else
            vf32_store(task.memory->validity + x, vf32_splat(UINT8_MAX));
    }
    *last_window = window;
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
    ks_window window = {0};
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        if (taps == 1)
            warp_row(1, task, tile, box, y, &window);
        else if (taps == 2)
            warp_row(2, task, tile, box, y, &window);
        else
            warp_row(4, task, tile, box, y, &window);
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
        warping task = {
            .job = job,
            .map = ks_present(&job->inputs[3]) ? &job->inputs[3] : NULL,
            .size = {source.width, source.height},
            .channels = source.channels,
            .may_have_holes = ks_type_is_float(source.type) || ks_present(&job->inputs[1]),
            .memory = ks_mine(memory),
        };
        if (!task.map)
            memcpy(task.matrix, job->inputs[2].data, sizeof task.matrix);
#pragma omp for collapse(2) schedule(dynamic) nowait
        for (int y = 0; y < result.height; y += TILE_HEIGHT) {
            for (int x = 0; x < result.width; x += TILE_WIDTH)
                warp_tile(&task, (rectangle){x, y, ks_min(TILE_WIDTH, result.width - x),
                                             ks_min(TILE_HEIGHT, result.height - y)});
        }
    }
}
