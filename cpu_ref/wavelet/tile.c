/* A tile slides a window of rows down its columns, two rows a step, so that the image is read and
 * written once and everything between stays in the cache.
 *
 *     analysis:   image row -> even | odd pixels -> window -> down -> across -> four bands
 *     synthesis:  two bands -> low | high -> across -> zipped -> window -> down -> image rows
 *
 * The order of the axes is JPEG 2000's, which matters to the reversible 5/3. A row in two phases
 * carries the halo that the filter needs across, so borders cost nothing in the inner loops. */
#include "cpu_ref/wavelet/tile.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"
#include "cpu_ref/wavelet/rows.h"

enum {
    WORK_ROWS = 3 /* beside the window */
};

/* A place in a row that lies beyond the image, and the pixel that stands there. */
typedef struct border_pixel {
    int target;
    int source; /* in the same row, or -1 if that lacks it */
    int x;
} border_pixel;

typedef struct tile {
    const ks_level *level;
    const ks_transform *transform;
    ks_span columns, rows;
    int channels;
    size_t sample_bytes; /* in the image */
    /* A row in two phases holds the positions from `first` (even) to `last`, exclusive. Those
     * from `inside_first` to `inside_last` need no border. */
    int first, last;
    int inside_first, inside_last;
    int phase_samples; /* from a row's even phase to its odd one */
    int border_count;
    border_pixel borders[KS_MAX_TAPS + 2];
    float *window[KS_MAX_TAPS];
    float *work[WORK_ROWS];
} tile;

static int pairs_before(const ks_filter_pair *filters)
{
    return (1 - filters->first) / 2;
}

static int pairs_after(const ks_filter_pair *filters)
{
    return (filters->first + filters->taps - 1) / 2;
}

static int phase_samples(const ks_filter_pair *filters, int pairs, int channels)
{
    const int samples = (pairs_before(filters) + pairs + pairs_after(filters)) * channels;
    return (int)ks_round_up(samples + KS_ROW_SLACK, KS_ALIGNMENT / sizeof(float));
}

size_t ks_tile_scratch_bytes(const ks_transform *transform, int pairs, int channels)
{
    const size_t row_samples = 2 * (size_t)phase_samples(&transform->filters, pairs, channels);
    return (transform->filters.taps + WORK_ROWS) * row_samples * sizeof(float);
}

static int extended(const tile *t, const ks_span *span, int position)
{
    if (span->filters->taps == 1)
        return span->end - 1;
    return ks_extended(position, span->end, t->transform->periodic);
}

static float *pixel_at(const ks_image *image, int x, int y)
{
    return (float *)ks_image_row(image, y) + (size_t)x * image->shape.channels;
}

/* Where a position lies in a row in two phases. */
static int slot(const tile *t, int position)
{
    const int offset = position - t->first;
    return (offset & 1) * t->phase_samples + (offset >> 1) * t->channels;
}

/* Whether the image's samples are of the type that the rows hold. */
static bool is_native(const tile *t)
{
    return t->level->image.shape.type == (t->transform->integer ? KS_I32 : KS_F32);
}

/* `count` pixels of the image: in place if it can be, else converted into `spare`. */
static const float *read_pixels(const tile *t, int x, int y, int count, float *spare)
{
    if (is_native(t))
        return pixel_at(&t->level->image, x, y);
    ks_load_samples(&t->level->image, x, y, count, spare);
    if (t->transform->integer)
        for (int i = 0; i < count * t->channels; i += LANES32)
            vf32_store(spare + i, (vf32)vf32_round(vf32_load(spare + i)));
    return spare;
}

static void write_converted(const tile *t, int x, int y, int count, float *samples)
{
    if (t->transform->integer)
        for (int i = 0; i < count * t->channels; i += LANES32)
            vf32_store(samples + i, vf32_from_i32((vi32)vf32_load(samples + i)));
    ks_store_samples(&t->level->image, x, y, count, samples);
}

/* The coefficient at a position of the interleaved bands. */
static float *coefficient_at(const tile *t, int x, int y)
{
    const ks_level *level = t->level;
    const ks_shape shape = level->image.shape;
    return pixel_at((x | y) & 1 ? &level->bands : &level->low, ks_band_position(x, shape.width),
                    ks_band_position(y, shape.height));
}

static void copy_pixel(const tile *t, const float *source, float *target)
{
    /* Not a loop over the channels, which would become a call. */
    memcpy(target, source, sizeof(float));
    for (int channel = 1; channel < KS_MAX_CHANNELS; channel++)
        if (channel < t->channels)
            memcpy(target + channel, source + channel, sizeof(float));
}

static void fill_borders(const tile *t, int y, float *row)
{
    for (int i = 0; i < t->border_count; i++) {
        const border_pixel *border = &t->borders[i];
        float spare[KS_ROW_SLACK];
        const float *pixel;
        if (border->source >= 0)
            pixel = row + border->source;
        else if (t->transform->inverse)
            pixel = coefficient_at(t, border->x, y);
        else
            pixel = read_pixels(t, border->x, y, 1, spare);
        copy_pixel(t, pixel, row + border->target);
    }
}

static void list_borders(tile *t, int from, int to)
{
    for (int position = from; position < to; position++) {
        const int x = extended(t, &t->columns, position);
        const bool in_row = x >= t->inside_first && x < t->inside_last;
        t->borders[t->border_count++] =
            (border_pixel){slot(t, position), in_row ? slot(t, x) : -1, x};
    }
}

/* Row y of the image, or of the interleaved bands, in two phases. */
static void load_phases(const tile *t, int y, float *row)
{
    const int x = t->inside_first;
    const int count = t->inside_last - x;
    float *even = row + slot(t, x);
    float *odd = row + slot(t, x + 1);
    if (t->transform->inverse) {
        const size_t pixel_bytes = t->channels * sizeof(float);
        memcpy(even, coefficient_at(t, x, y), (count + 1) / 2 * pixel_bytes);
        memcpy(odd, coefficient_at(t, x + 1, y), count / 2 * pixel_bytes);
    } else {
        const float *pixels = read_pixels(t, x, y, count, t->work[2]);
        ks_unzip_pixels(pixels, count * t->channels, t->channels, even, odd);
    }
    fill_borders(t, y, row);
}

/* How many of a span's samples exist: its last pair may lack the odd one. */
static int span_samples(const ks_span *span)
{
    return ks_min(2 * span->pairs, span->end - 2 * span->start);
}

/* Row y of the interleaved bands, kept inside them. */
static ks_lookahead band_rows(const tile *t, int y)
{
    const int x = 2 * t->columns.start;
    y = ks_clamp(y, 0, t->level->image.shape.height - 1);
    return (ks_lookahead){{(char *)coefficient_at(t, x, y), (char *)coefficient_at(t, x + 1, y)},
                          sizeof(float)};
}

/* Rows y and y + 1 of the image, likewise. */
static ks_lookahead image_rows(const tile *t, int y)
{
    const ks_image *image = &t->level->image;
    ks_lookahead ahead = {.sample_bytes = t->sample_bytes};
    for (int i = 0; i < 2; i++)
        ahead.rows[i] = (char *)ks_image_row(image, ks_clamp(y + i, 0, image->shape.height - 1)) +
                        2 * t->sample_bytes * t->columns.start * t->channels;
    return ahead;
}

/* From `row`, which is or becomes row y of the interleaved bands. */
static void filter_across(const tile *t, int y, float *row, float *even, float *odd)
{
    const ks_filter_pair *filters = t->columns.filters;
    const float *taps[KS_MAX_TAPS];
    for (int tap = 0; tap < filters->taps; tap++)
        taps[tap] = row + slot(t, 2 * t->columns.start + filters->first + tap);
    const ks_row_pair out = {even, odd, t->columns.pairs * t->channels,
                             span_samples(&t->columns) / 2 * t->channels};
    const ks_lookahead ahead = band_rows(t, y + 2);
    ks_filter_rows(t->transform, filters, taps, &out, &ahead);
}

static void filter_down(const tile *t, int next_y, const ks_row_pair *out)
{
    const ks_lookahead ahead = image_rows(t, next_y);
    ks_filter_rows(t->transform, t->rows.filters, (const float *const *)t->window, out, &ahead);
}

/* Drops the window's top row and brings in the one at `position`. */
static void slide_window(tile *t, int position)
{
    const int last = t->rows.filters->taps - 1;
    float *row = t->window[0];
    memmove(t->window, t->window + 1, last * sizeof t->window[0]);
    t->window[last] = row;

    const int y = extended(t, &t->rows, position);
    if (!t->transform->inverse) {
        load_phases(t, y, row);
        return;
    }
    float *even = t->work[1];
    float *odd = even + t->phase_samples;
    load_phases(t, y, t->work[0]);
    filter_across(t, y, t->work[0], even, odd);
    ks_zip_pixels(even, odd, span_samples(&t->columns) * t->channels, t->channels, row);
}

/* From the window to `rows` (1 or 2) rows of the interleaved bands, starting with y. */
static void analyse_window(tile *t, int y, int rows)
{
    const int x = 2 * t->columns.start;
    const int samples = t->phase_samples + (t->last - t->first) / 2 * t->channels;
    const int below_window = y + t->rows.filters->first + t->rows.filters->taps;
    filter_down(t, below_window,
                &(ks_row_pair){t->work[0], t->work[1], samples, rows == 2 ? samples : 0});
    for (int i = 0; i < rows; i++)
        filter_across(t, y + i, t->work[i], coefficient_at(t, x, y + i),
                      coefficient_at(t, x + 1, y + i));
}

static void synthesise_window(tile *t, int y, int rows)
{
    const int x = 2 * t->columns.start;
    const int count = span_samples(&t->columns);
    const int samples = count * t->channels;
    ks_row_pair out = {t->work[0], t->work[1], samples, rows == 2 ? samples : 0};
    if (is_native(t)) {
        out.even = pixel_at(&t->level->image, x, y);
        out.odd = pixel_at(&t->level->image, x, y + rows - 1);
    }
    filter_down(t, y + 2, &out);
    for (int i = 0; i < rows && !is_native(t); i++)
        write_converted(t, x, y + i, count, t->work[i]);
}

void ks_transform_tile(const ks_level *level, ks_span columns, ks_span rows, float *scratch)
{
    tile t = {
        .level = level,
        .transform = level->transform,
        .columns = columns,
        .rows = rows,
        .channels = level->image.shape.channels,
        .sample_bytes = ks_type_size(level->image.shape.type),
        .first = 2 * (columns.start - pairs_before(columns.filters)),
        .last = 2 * (columns.start + columns.pairs + pairs_after(columns.filters)),
    };
    t.inside_first = ks_max(t.first, 0);
    t.inside_last = ks_min(t.last, columns.end);
    t.phase_samples = phase_samples(columns.filters, columns.pairs, t.channels);
    list_borders(&t, t.first, t.inside_first);
    list_borders(&t, t.inside_last, t.last);
    const int taps = rows.filters->taps;
    for (int i = 0; i < WORK_ROWS; i++)
        t.work[i] = scratch + 2 * i * t.phase_samples;
    for (int i = 0; i < taps; i++)
        t.window[i] = scratch + 2 * (WORK_ROWS + i) * t.phase_samples;

    const int top = 2 * rows.start;
    const int bottom = top + span_samples(&rows);
    int next = top + rows.filters->first;
    for (int y = top; y < bottom; y += 2) {
        while (next < y + rows.filters->first + taps)
            slide_window(&t, next++);
        if (t.transform->inverse)
            synthesise_window(&t, y, ks_min(2, bottom - y));
        else
            analyse_window(&t, y, ks_min(2, bottom - y));
    }
}
