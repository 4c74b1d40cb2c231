/* A tile slides a window of rows down its columns, two rows a step, so that the image is read and
 * written once and everything between stays in the cache.
 *
 *     analysis:   image row -> even | odd pixels -> window -> down -> across -> four bands
 *     synthesis:  two bands -> low | high -> across -> zipped -> window -> down -> image rows
 *
 * The order of the axes is JPEG 2000's, which matters to the reversible 5/3, so on a transposed
 * image `down` and `across` change places. A row in two phases carries the halo that the filter
 * needs across, so borders cost nothing in the inner loops. */
#include "cpu_ref/wavelet/tile.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/wavelet/phases.h"
#include "cpu_ref/wavelet/rows.h"

enum {
    WORK_ROWS = 3, /* beside the window: the two of a step, and a spare */
    SPARE = 2
};

/* A place in a row that lies beyond the image, and the pixel that stands there. */
typedef struct border_pixel {
    int target;
    int source; /* in the same row, or -1 if that lacks it */
    int x;
} border_pixel;

typedef struct band_rows {
    char *first;
    ptrdiff_t stride;
} band_rows;

typedef struct tile {
    const ks_transform *transform;
    const ks_image *image;
    band_rows bands[2][2]; /* by the parities of y and x */
    int channels;
    size_t sample_bytes; /* in the image */
    bool native;         /* its samples are of the type that the rows hold */
    ks_span columns, rows;

    /* A row in two phases holds the positions from `first` (even) to `last`, exclusive. Those
     * from `inside_first` to `inside_last` need no border. */
    int first, last;
    int inside_first, inside_last;
    int phase_samples; /* from a row's even phase to its odd one */
    int border_count;
    border_pixel borders[KS_MAX_TAPS + 2];

    float *work[WORK_ROWS];
    const float *taps_across[2][KS_MAX_TAPS]; /* in the two rows of a step */
    /* The ring of rows, listed twice so that the window is a run of it from `top`. */
    float *ring[2 * KS_MAX_TAPS];
    int top;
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
    const ks_filter_pair *filters = &transform->filters;
    /* No less than the taps, and the same in both directions, so that they share one block. */
    const int window_rows = 2 * (pairs_before(filters) + 1 + pairs_after(filters));
    const size_t row_samples = 2 * (size_t)phase_samples(filters, pairs, channels);
    return (window_rows + WORK_ROWS) * row_samples * sizeof(float);
}

/* How many of a span's samples exist: its last pair may lack the odd one. */
static int span_samples(const ks_span *span)
{
    return ks_min(2 * span->pairs, span->end - 2 * span->start);
}

static int extended(const tile *t, const ks_span *span, int position)
{
    if (span->filters->taps == 1)
        return span->end - 1;
    return ks_extended(position, span->end, t->transform->periodic);
}

/* Where a position lies in a row in two phases. */
static int slot(const tile *t, int position)
{
    const int offset = position - t->first;
    return (offset & 1) * t->phase_samples + (offset >> 1) * t->channels;
}

KS_INLINE void *pixel_at(const tile *t, int x, int y)
{
    return (char *)ks_image_row(t->image, y) + t->sample_bytes * x * t->channels;
}

/* The coefficient at a position of the interleaved bands. */
KS_INLINE float *coefficient_at(const tile *t, int x, int y)
{
    const band_rows *band = &t->bands[y & 1][x & 1];
    return (float *)(band->first + (y >> 1) * band->stride) + (x >> 1) * t->channels;
}

/* `count` pixels of the image: in place if it can be, else converted into `spare`. */
KS_INLINE const float *read_pixels(const tile *t, int x, int y, int count, float *spare)
{
    if (t->native)
        return pixel_at(t, x, y);
    ks_load_samples(t->image, x, y, count, spare);
    for (int i = 0; t->transform->integer && i < count * t->channels; i += LANES32)
        vf32_store(spare + i, (vf32)vf32_round(vf32_load(spare + i)));
    return spare;
}

static void write_converted(const tile *t, int x, int y, int count, float *samples)
{
    for (int i = 0; t->transform->integer && i < count * t->channels; i += LANES32)
        vf32_store(samples + i, vf32_from_i32((vi32)vf32_load(samples + i)));
    ks_store_samples(t->image, x, y, count, samples);
}

KS_INLINE void fill_borders(const tile *t, int y, float *row, int channels)
{
    for (int i = 0; i < t->border_count; i++) {
        const border_pixel border = t->borders[i];
        const float *pixel;
        if (t->transform->inverse)
            pixel = coefficient_at(t, border.x, y);
        else if (!t->native && border.source >= 0)
            pixel = row + border.source;
        else
            pixel = read_pixels(t, border.x, y, 1, t->work[SPARE]);
        memcpy(row + border.target, pixel, channels * sizeof(float));
    }
}

/* Row y of the image, or of the interleaved bands, in two phases. */
KS_INLINE void load_phases_of(const tile *t, int y, float *row, int channels)
{
    const int x = t->inside_first;
    const int count = t->inside_last - x;
    float *even = row + slot(t, x);
    float *odd = even + t->phase_samples;
    if (t->transform->inverse) {
        copy_samples(coefficient_at(t, x, y), (count + 1) / 2 * channels, even);
        copy_samples(coefficient_at(t, x + 1, y), count / 2 * channels, odd);
    } else {
        const float *pixels = read_pixels(t, x, y, count, t->work[SPARE]);
        unzip_pixels(pixels, count * channels, channels, even, odd);
    }
    fill_borders(t, y, row, channels);
}

static void load_phases(const tile *t, int y, float *row)
{
    FOR_CONSTANT_CHANNELS(t->channels, load_phases_of, t, y, row);
}

/* From the work row `which`, which is or becomes row y of the interleaved bands. */
KS_INLINE void filter_across(const tile *t, int which, int y, float *even, float *odd)
{
    const int x = 2 * t->columns.start;
    const int next_y = y + 2 < t->image->shape.height ? y + 2 : y;
    const ks_row_pair out = {
        .even = even,
        .odd = odd,
        .even_count = t->columns.pairs * t->channels,
        .odd_count = span_samples(&t->columns) / 2 * t->channels,
        .ahead = {coefficient_at(t, x, next_y), coefficient_at(t, x + 1, next_y)},
        .ahead_sample_bytes = sizeof(float),
    };
    ks_filter_rows(t->transform, t->columns.filters, t->taps_across[which], &out);
}

/* To `rows` (1 or 2) rows. The next step takes the image's rows from `next_y`. */
KS_INLINE void filter_down(const tile *t, int next_y, float *even, float *odd, int samples,
                           int rows)
{
    const int x = 2 * t->columns.start;
    const int last_y = t->image->shape.height - 1;
    const ks_row_pair out = {
        .even = even,
        .odd = odd,
        .even_count = samples,
        .odd_count = rows == 2 ? samples : 0,
        .ahead = {pixel_at(t, x, ks_min(next_y, last_y)),
                  pixel_at(t, x, ks_min(next_y + 1, last_y))},
        .ahead_sample_bytes = t->sample_bytes,
    };
    ks_filter_rows(t->transform, t->rows.filters, (const float *const *)t->ring + t->top, &out);
}

/* From the work row `which` to a row of pixels. */
KS_INLINE void synthesise_across(const tile *t, int which, int y, float *row)
{
    float *even = t->work[SPARE];
    float *odd = even + t->phase_samples;
    filter_across(t, which, y, even, odd);
    FOR_CONSTANT_CHANNELS(t->channels, zip_pixels, even, odd, span_samples(&t->columns), row);
}

/* Drops the window's top row and brings in the one at `position`. */
static void slide_window(tile *t, int position)
{
    float *row = t->ring[t->top];
    t->top = t->top + 1 < t->rows.filters->taps ? t->top + 1 : 0;
    const int y = extended(t, &t->rows, position);
    if (t->transform->inverse == t->transform->transposed) {
        load_phases(t, y, row);
        return;
    }
    load_phases(t, y, t->work[0]);
    if (t->transform->inverse)
        synthesise_across(t, 0, y, row);
    else
        filter_across(t, 0, y, row, row + t->phase_samples);
}

/* Both phases of the window's rows, into the two work rows. */
KS_INLINE void filter_phases_down(const tile *t, int y, int rows)
{
    const int samples = t->phase_samples + (t->last - t->first) / 2 * t->channels;
    const int below_window = y + t->rows.filters->first + t->rows.filters->taps;
    filter_down(t, below_window, t->work[0], t->work[1], samples, rows);
}

/* From the window to `rows` rows of the interleaved bands, starting with y. */
static void analyse_window(const tile *t, int y, int rows)
{
    const int x = 2 * t->columns.start;
    filter_phases_down(t, y, rows);
    for (int i = 0; i < rows; i++)
        filter_across(t, i, y + i, coefficient_at(t, x, y + i), coefficient_at(t, x + 1, y + i));
}

static void synthesise_window(const tile *t, int y, int rows)
{
    const int x = 2 * t->columns.start;
    const int count = span_samples(&t->columns);
    float *even = t->native ? pixel_at(t, x, y) : t->work[0];
    float *odd = t->native ? pixel_at(t, x, y + rows - 1) : t->work[1];
    filter_down(t, y + 2, even, odd, count * t->channels, rows);
    for (int i = 0; i < rows && !t->native; i++)
        write_converted(t, x, y + i, count, t->work[i]);
}

/* The window has been filtered across. */
static void analyse_transposed(const tile *t, int y, int rows)
{
    const int x = 2 * t->columns.start;
    const size_t pixel = t->channels * sizeof(float);
    filter_phases_down(t, y, rows);
    for (int i = 0; i < rows; i++) {
        memcpy(coefficient_at(t, x, y + i), t->work[i], t->columns.pairs * pixel);
        memcpy(coefficient_at(t, x + 1, y + i), t->work[i] + t->phase_samples,
               span_samples(&t->columns) / 2 * pixel);
    }
}

static void synthesise_transposed(const tile *t, int y, int rows)
{
    const int x = 2 * t->columns.start;
    const int count = span_samples(&t->columns);
    filter_phases_down(t, y, rows);
    for (int i = 0; i < rows; i++) {
        synthesise_across(t, i, y + i, t->work[i]);
        if (t->native)
            memcpy(pixel_at(t, x, y + i), t->work[i], count * sizeof(float) * t->channels);
        else
            write_converted(t, x, y + i, count, t->work[i]);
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

static void lay_out_rows(tile *t, float *scratch)
{
    const ks_filter_pair *across = t->columns.filters;
    t->first = 2 * (t->columns.start - pairs_before(across));
    t->last = 2 * (t->columns.start + t->columns.pairs + pairs_after(across));
    t->inside_first = ks_max(t->first, 0);
    t->inside_last = ks_min(t->last, t->columns.end);
    t->phase_samples = phase_samples(across, t->columns.pairs, t->channels);
    list_borders(t, t->first, t->inside_first);
    list_borders(t, t->inside_last, t->last);

    for (int i = 0; i < WORK_ROWS; i++)
        t->work[i] = scratch + 2 * i * t->phase_samples;
    for (int i = 0; i < 2; i++)
        for (int tap = 0; tap < across->taps; tap++)
            t->taps_across[i][tap] =
                t->work[i] + slot(t, 2 * t->columns.start + across->first + tap);
    const int taps = t->rows.filters->taps;
    for (int i = 0; i < taps; i++)
        t->ring[i] = t->ring[taps + i] = scratch + 2 * (WORK_ROWS + i) * t->phase_samples;
}

void ks_transform_tile(const ks_level *level, ks_span columns, ks_span rows, float *scratch)
{
    const ks_shape shape = level->image.shape;
    tile t = {
        .transform = level->transform,
        .image = &level->image,
        .channels = shape.channels,
        .sample_bytes = ks_type_size(shape.type),
        .native = shape.type == level->bands.shape.type,
        .columns = columns,
        .rows = rows,
    };
    for (ks_band band = KS_BAND_LL; band <= KS_BAND_HH; band++) {
        const ks_image *holder = band == KS_BAND_LL ? &level->low : &level->bands;
        const ks_band_area area = ks_level_band(shape, 1, band);
        float *first = (float *)ks_image_row(holder, area.y) + area.x * shape.channels;
        t.bands[band / 2][band % 2] = (band_rows){(char *)first, holder->stride};
    }
    lay_out_rows(&t, scratch);

    const int top = 2 * rows.start;
    const int bottom = top + span_samples(&rows);
    int next = top + rows.filters->first;
    for (int y = top; y < bottom; y += 2) {
        while (next < y + rows.filters->first + rows.filters->taps)
            slide_window(&t, next++);
        if (t.transform->transposed && t.transform->inverse)
            synthesise_transposed(&t, y, ks_min(2, bottom - y));
        else if (t.transform->transposed)
            analyse_transposed(&t, y, ks_min(2, bottom - y));
        else if (t.transform->inverse)
            synthesise_window(&t, y, ks_min(2, bottom - y));
        else
            analyse_window(&t, y, ks_min(2, bottom - y));
    }
}
