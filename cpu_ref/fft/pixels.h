/* Between the pixels of an image and the lines that are transformed. */
#ifndef KS_CPU_REF_FFT_PIXELS_H
#define KS_CPU_REF_FFT_PIXELS_H

#include "cpu_ref/fft/plane.h"
#include "cpu_ref/image/samples.h"

enum {
    PAIRS = LANES32 / 2, /* complex numbers in a vector's worth of an image's row */
    ROWS_AHEAD = 16      /* how far to prefetch down a column, which no processor does well */
};

/* Rows of a complex image that the lanes of a line stand for. */
typedef struct lane_rows {
    const ks_image *image;
    int first, step; /* lane i is the row first + i * step */
    int from, to;    /* the lanes that have a row; `to` is excluded */
} lane_rows;

/* Lanes without a row get NULL. Returns whether all have one. */
static bool find_rows(const lane_rows *rows, float *starts[LANES32])
{
    for (int lane = 0; lane < LANES32; lane++) {
        const bool present = lane >= rows->from && lane < rows->to;
        starts[lane] = present ? ks_image_row(rows->image, rows->first + lane * rows->step) : NULL;
    }
    return rows->from == 0 && rows->to >= LANES32;
}

/* `count` columns from u. Where the square is `whole`, the compiler drops every test. */
KS_INLINE void store_square(float *const starts[], ptrdiff_t u, int count, bool whole,
                            const vcomplex *line, ptrdiff_t step, ks_complex factors)
{
    vf32 square[LANES32];
#pragma GCC unroll 8
    for (int i = 0; i < PAIRS; i++) {
        const vcomplex *element = &line[(u + ks_min(i, count - 1)) * step];
        square[2 * i] = element->re * factors.re;
        square[2 * i + 1] = element->im * factors.im;
    }
    vf32_transpose(square);
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES32; lane++)
        if (whole || starts[lane])
            vf32_store_part(starts[lane] + 2 * u, square[lane], 2 * count);
}

KS_INLINE void load_square(float *const starts[], ptrdiff_t u, int count, bool whole,
                           vcomplex *line, ptrdiff_t step, ks_complex factors)
{
    vf32 square[LANES32];
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES32; lane++)
        square[lane] =
            whole || starts[lane] ? vf32_load_part(starts[lane] + 2 * u, 2 * count) : (vf32){0};
    vf32_transpose(square);
#pragma GCC unroll 8
    for (int i = 0; i < PAIRS; i++)
        if (i < count)
            line[(u + i) * step] =
                (vcomplex){square[2 * i] * factors.re, square[2 * i + 1] * factors.im};
}

/* Column u of the rows = line[u * step], with its parts multiplied by those of `factors`. */
static void store_rows(const lane_rows *rows, const vcomplex *line, int step, ks_complex factors)
{
    const int width = rows->image->shape.width;
    float *starts[LANES32];
    int u = 0;
    for (const bool whole = find_rows(rows, starts); whole && u + PAIRS <= width; u += PAIRS)
        store_square(starts, u, PAIRS, true, line, step, factors);
    for (; u < width; u += PAIRS)
        store_square(starts, u, width - u, false, line, step, factors);
}

/* The reverse; lanes without a row get zeros. */
static void load_rows(const lane_rows *rows, vcomplex *line, int step, ks_complex factors)
{
    const int width = rows->image->shape.width;
    float *starts[LANES32];
    int u = 0;
    for (const bool whole = find_rows(rows, starts); whole && u + PAIRS <= width; u += PAIRS)
        load_square(starts, u, PAIRS, true, line, step, factors);
    for (; u < width; u += PAIRS)
        load_square(starts, u, width - u, false, line, step, factors);
}

/* The LANES32 rows from `upper` down and, if given, those from `lower` up. It is empty for a last
 * strip, and where the rows do not follow each other. */
static ks_fft_region rows_of(const lane_rows *upper, const lane_rows *lower)
{
    const ks_image *image = upper->image;
    const ptrdiff_t row_bytes = (ptrdiff_t)ks_shape_row_bytes(image->shape);
    if (upper->to < LANES32 || image->stride < 0 || image->stride > 2 * row_bytes)
        return (ks_fft_region){0};
    const int apart = lower ? lower->first - (LANES32 - 1) - upper->first : 0;
    return (ks_fft_region){ks_image_row(image, upper->first), apart * image->stride,
                           LANES32 * image->stride, lower ? 2 : 1};
}

/* Two vectors' worth of samples from each row, starting at the pixel x. They are used where they
 * lie if they are floats and fill the vectors, and are otherwise copied to `line`. */
static ks_fft_source find_columns(const ks_image *image, int x, float sign, vcomplex *line)
{
    const ks_shape shape = image->shape;
    const int count = ks_min((shape.width - x) * shape.channels, REAL_COLUMNS);
    const char *first = (const char *)image->data + ks_type_size(shape.type) * x * shape.channels;
    if (shape.type == KS_F32 && count == REAL_COLUMNS)
        return (ks_fft_source){first, image->stride, sign};
    for (int y = 0; y < shape.height; y++) {
        const float *row = (const float *)(first + y * image->stride);
        __builtin_prefetch((const char *)row + ROWS_AHEAD * image->stride);
        line[y] = (vcomplex){{0}};
        if (shape.type != KS_F32) {
            ks_load_samples(image, x, y, count / shape.channels, (float *)&line[y]);
            continue;
        }
        line[y].re = vf32_load_part(row, count);
        if (count > LANES32)
            line[y].im = vf32_load_part(row + LANES32, count - LANES32);
    }
    return (ks_fft_source){(const char *)line, sizeof *line, sign};
}

/* Two vectors' worth of floats from each row, starting at the pixel x. */
static ks_fft_region columns_of(const ks_image *image, int x)
{
    return (ks_fft_region){(float *)image->data + x * image->shape.channels, image->stride,
                           sizeof(vcomplex), image->shape.height};
}

static void store_columns(const ks_image *image, int x, const vcomplex *line)
{
    const int count = (image->shape.width - x) * image->shape.channels;
    const ks_fft_region target = columns_of(image, x);
    for (int y = 0; y < target.runs; y++) {
        float *row = (float *)((char *)target.first + y * target.stride);
        __builtin_prefetch((char *)(row + LANES32 - 1) + ROWS_AHEAD * target.stride, 1);
        __builtin_prefetch((char *)(row + REAL_COLUMNS - 1) + ROWS_AHEAD * target.stride, 1);
        vf32_store_part(row, line[y].re, count);
        if (count > LANES32)
            vf32_store_part(row + LANES32, line[y].im, count - LANES32);
    }
}

#endif
