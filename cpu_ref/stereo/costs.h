/* Matching costs, a row at a time, for the matchers to stream through the cache.
 *
 * A row holds `pitch` bytes for each pixel: its disparities side by side, so that they fill the
 * lanes of a vector. Bytes past `count` are undefined. The right image's row is staged backwards,
 * which makes the partners of a pixel, for rising disparity, one load. */
#ifndef KS_CPU_REF_STEREO_COSTS_H
#define KS_CPU_REF_STEREO_COSTS_H

#include "cpu_ref/simd.h"
#include "cpu_ref/stereo/match.h"

enum {
    KS_COST_RUN = 16 /* pixels */
};

typedef struct ks_index_range {
    int16_t low, high;
} ks_index_range;

typedef struct ks_cost_rows {
    const ks_cost_params *params;
    const ks_image *inputs;
    void *scratch;
    int x, width;     /* the pixels */
    int first, count; /* the disparities */
    int vertical;
    bool direct;
    const ks_index_range
        *wanted; /* for each run of this row, or NULL: other costs may be skipped */
    bool primed; /* the running sums hold the window of row `y` */
    int y;
} ks_cost_rows;

static inline size_t ks_cost_pitch(int count)
{
    return ks_round_up(count, LANES8);
}

/* Elements in a staged row: the pixels with their windows, and their partners. */
static inline size_t ks_staged_length(const ks_cost_params *params, int width, int count)
{
    return ks_round_up((width << params->of_cells) + 2 * params->radius + LANES32, LANES8) +
           ks_cost_pitch(count);
}

#define ks_hamming_scratch KS_VARIANT(ks_hamming_scratch)
#define ks_hamming_row KS_VARIANT(ks_hamming_row)
#define ks_zncc_scratch KS_VARIANT(ks_zncc_scratch)
#define ks_zncc_row KS_VARIANT(ks_zncc_row)

size_t ks_hamming_scratch(const ks_cost_params *params, int width, int count);
size_t ks_zncc_scratch(const ks_cost_params *params, int width, int count);

/* `step` is 1 or -1 if the sums hold the window of row y - step, else 0. */
void ks_hamming_row(const ks_cost_rows *rows, int y, int step, uint8_t *costs);
void ks_zncc_row(const ks_cost_rows *rows, int y, int step, uint8_t *costs);

static inline size_t ks_cost_scratch(const ks_cost_params *params, int width, int count)
{
    return (params->measure == KS_HAMMING ? ks_hamming_scratch : ks_zncc_scratch)(params, width,
                                                                                  count);
}

/* Cheapest for the row above or below the last one. */
static inline void ks_cost_row(ks_cost_rows *rows, int y, uint8_t *costs)
{
    const bool adjacent = rows->primed && !rows->direct && (y == rows->y + 1 || y == rows->y - 1);
    const int step = adjacent ? y - rows->y : 0;
    (rows->params->measure == KS_HAMMING ? ks_hamming_row : ks_zncc_row)(rows, y, step, costs);
    rows->primed = true;
    rows->y = y;
}

/* Element i of a row staged backwards is pixel `last` - i. These elements lie in the image. */
typedef struct ks_overlap {
    int begin, end;
} ks_overlap;

static inline ks_overlap ks_backward_overlap(int last, int length, int width)
{
    return (ks_overlap){ks_clamp(last - width + 1, 0, length), ks_clamp(last + 1, 0, length)};
}

typedef struct ks_pixels {
    vf32 channels[KS_MAX_CHANNELS];
} ks_pixels;

KS_INLINE ks_pixels ks_load_reversed(const float *row, ptrdiff_t stride, int channels, int first,
                                     int count)
{
    const int words = count * channels;
    ks_pixels pixels = {0};
    vf32 *parts = pixels.channels;
    for (int i = 0; i < channels && i * LANES32 < words; i++) {
        const float *source = row + (ptrdiff_t)first * channels + i * LANES32;
        parts[i] = vf32_load_part(source, words - i * LANES32);
        __builtin_prefetch((const char *)source + stride);
    }
    __builtin_prefetch((const char *)(row + (ptrdiff_t)first * channels + words - 1) + stride);
    for (int round = 1; round < channels; round *= 2) {
        const ks_pixels mixed = pixels;
        for (int i = 0; i < channels / 2; i++) {
            parts[i] = vf32_evens(mixed.channels[2 * i], mixed.channels[2 * i + 1]);
            parts[channels / 2 + i] = vf32_odds(mixed.channels[2 * i], mixed.channels[2 * i + 1]);
        }
    }
    for (int i = 0; i < channels; i++)
        parts[i] = vf32_permute(parts[i], vi32_max(count - 1 - vi32_iota(), (vi32){0}));
    return pixels;
}

/* Pixels last, last - 1 ... of a row of 1, 2 or 4 words a pixel; pixel 0 repeats.
 * The row below is fetched ahead: a tile's rows are too short for the processor to foresee it. */
KS_INLINE ks_pixels ks_load_backwards(const float *row, ptrdiff_t stride, int channels, int last)
{
    if (last + 1 < LANES32)
        return ks_load_reversed(row, stride, channels, 0, last + 1);
    return ks_load_reversed(row, stride, channels, last + 1 - LANES32, LANES32);
}

#endif
