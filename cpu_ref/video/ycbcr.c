/* Rec. 601 colour:  Y = 0.299 R + 0.587 G + 0.114 B,  Cb = (B - Y) / 1.772,  Cr = (R - Y) / 1.402.
 *
 * A chroma sample is the mean of its block of pixels. Where a block has two along an axis, they get
 *
 *     c[i] -+ (c[i + 1] - c[i - 1]) / 8
 *
 * or just c[i] at the border. Steps between blocks would show as detail in the finest wavelet band.
 * This has none on a ramp and, unlike linear interpolation, keeps the mean: a frame that goes there
 * and back is not blurred. The loops are plain, and the compiler vectorises them. */
#include "cpu_ref/video/ycbcr.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

#define RED_WEIGHT 0.299f
#define GREEN_WEIGHT 0.587f
#define BLUE_WEIGHT 0.114f
#define BLUE_SPAN (2 * (1 - BLUE_WEIGHT))
#define RED_SPAN (2 * (1 - RED_WEIGHT))

#define SLOPE 0.125f

enum {
    CHUNK = 384, /* pixels staged at a time */
    WIDEST_BLOCK = 4
};

typedef struct conversion {
    const ks_image *planes, *pixels;
    ks_ycbcr_params coding;
    float white;
} conversion;

static int chroma_count(const conversion *c, int pixels)
{
    return ks_divide_up(pixels, 1 << c->coding.shift_x);
}

/* A chunk of a chroma row as B - Y or R - Y, with a sample more at each end. */
typedef struct chroma_run {
    float level[CHUNK + 2];
    float rise[CHUNK + 2]; /* from the middle of a block to its lower row */
} chroma_run;

/* Past the border, a sample mirrors the one that makes the border's slope 0. */
static void load_run(const ks_image *plane, int first, int row, int count, float *run)
{
    const int before = first > 0;
    const int after = first + count < plane->shape.width;
    ks_load_samples(plane, first - before, row, before + count + after, run + 1 - before);
    if (!before)
        run[0] = run[count + after > 1 ? 2 : 1];
    if (!after)
        run[count + 1] = run[count - 1];
}

static void load_chroma(const conversion *c, int plane, int x, int row, int count,
                        chroma_run *restrict run)
{
    const ks_image *samples = &c->planes[plane];
    const int first = x >> c->coding.shift_x;
    const int stored = chroma_count(c, count);
    const float neutral = c->coding.neutral;
    const float scale = (plane == 1 ? BLUE_SPAN : RED_SPAN) * c->white / c->coding.chroma_range;
    load_run(samples, first, row, stored, run->level);
    for (int i = 0; i < stored + 2; i++)
        run->level[i] = (run->level[i] - neutral) * scale;
    if (c->coding.shift_y == 0 || row == 0 || row == samples->shape.height - 1) {
        memset(run->rise, 0, (stored + 2) * sizeof(float));
        return;
    }
    float above[CHUNK + 2];
    load_run(samples, first, row - 1, stored, above);
    load_run(samples, first, row + 1, stored, run->rise);
    for (int i = 0; i < stored + 2; i++)
        run->rise[i] = (run->rise[i] - above[i]) * (SLOPE * scale);
}

KS_INLINE float on_row(const chroma_run *run, int index, float side)
{
    return run->level[index] + side * run->rise[index];
}

/* Only blocks that are two pixels wide are ever two high. */
static void spread_chroma(const conversion *c, const chroma_run *run, int y, int count,
                          float *restrict pixels)
{
    const int stored = chroma_count(c, count);
    const float side = y % 2 ? 1 : -1;
    if (c->coding.shift_x == 0) {
        memcpy(pixels, run->level + 1, count * sizeof(float));
    } else if (c->coding.shift_x == 1) {
        for (int i = 0; i < stored; i++) {
            const float middle = on_row(run, i + 1, side);
            const float rise = SLOPE * (on_row(run, i + 2, side) - on_row(run, i, side));
            pixels[2 * i] = middle - rise;
            pixels[2 * i + 1] = middle + rise;
        }
    } else {
        for (int i = 0; i < count; i++)
            pixels[i] = run->level[1 + i / WIDEST_BLOCK];
    }
}

static void add_chroma(const conversion *c, const chroma_run runs[2], int y, int count,
                       const float *luma, float *restrict rgb)
{
    float blue[CHUNK];
    float red[CHUNK];
    spread_chroma(c, &runs[0], y, count, blue);
    spread_chroma(c, &runs[1], y, count, red);
    for (int i = 0; i < count; i++) {
        rgb[3 * i] = luma[i] + red[i];
        rgb[3 * i + 1] =
            luma[i] - RED_WEIGHT / GREEN_WEIGHT * red[i] - BLUE_WEIGHT / GREEN_WEIGHT * blue[i];
        rgb[3 * i + 2] = luma[i] + blue[i];
    }
}

static void decode_chunk(const conversion *c, int x, int row, int count)
{
    const bool colour = c->pixels->shape.channels == 3;
    const float black = c->coding.black;
    const float scale = c->white / c->coding.luma_range;
    chroma_run runs[2];
    for (int plane = 1; plane < c->pixels->shape.channels; plane++)
        load_chroma(c, plane, x, row, count, &runs[plane - 1]);
    const int end = ks_min((row + 1) << c->coding.shift_y, c->pixels->shape.height);
    for (int y = row << c->coding.shift_y; y < end; y++) {
        float luma[CHUNK];
        float rgb[3 * CHUNK];
        ks_load_samples(&c->planes[0], x, y, count, luma);
        for (int i = 0; i < count; i++)
            luma[i] = (luma[i] - black) * scale;
        if (colour)
            add_chroma(c, runs, y, count, luma, rgb);
        ks_store_samples(c->pixels, x, y, count, colour ? rgb : luma);
    }
}

/* `sums` has B - Y or R - Y, added up over the rows of a block. */
static void store_chroma(const conversion *c, int plane, int x, int row, int count, int rows,
                         float *restrict sums)
{
    float samples[CHUNK] = {0};
    const int shift = c->coding.shift_x;
    const int stored = chroma_count(c, count);
    const float neutral = c->coding.neutral;
    const float scale = c->coding.chroma_range /
                        ((plane == 1 ? BLUE_SPAN : RED_SPAN) * c->white * (float)(rows << shift));
    for (int i = count; i < stored << shift; i++)
        sums[i] = sums[count - 1];
    if (shift == 0)
        for (int i = 0; i < stored; i++)
            samples[i] = neutral + scale * sums[i];
    else if (shift == 1)
        for (int i = 0; i < stored; i++)
            samples[i] = neutral + scale * (sums[2 * i] + sums[2 * i + 1]);
    else
        for (const float *s = sums; s < sums + count; s += WIDEST_BLOCK)
            samples[(s - sums) / WIDEST_BLOCK] = neutral + scale * (s[0] + s[1] + s[2] + s[3]);
    /* A pure colour rounds to one step past the range, which 10 or 12 bits do not hold. */
    for (int i = 0; i < stored; i++)
        samples[i] = samples[i] < 2 * neutral - 1 ? samples[i] : 2 * neutral - 1;
    ks_store_samples(&c->planes[plane], x >> shift, row, stored, samples);
}

static void encode_chunk(const conversion *c, int x, int row, int count)
{
    const bool colour = c->pixels->shape.channels == 3;
    const float black = c->coding.black;
    const float scale = c->coding.luma_range / c->white;
    float blue[CHUNK] = {0};
    float red[CHUNK] = {0};
    const int top = row << c->coding.shift_y;
    const int end = ks_min((row + 1) << c->coding.shift_y, c->pixels->shape.height);
    for (int y = top; y < end; y++) {
        float luma[CHUNK];
        float rgb[3 * CHUNK];
        ks_load_samples(c->pixels, x, y, count, colour ? rgb : luma);
        for (int i = 0; i < (colour ? count : 0); i++) {
            luma[i] = RED_WEIGHT * rgb[3 * i] + GREEN_WEIGHT * rgb[3 * i + 1] +
                      BLUE_WEIGHT * rgb[3 * i + 2];
            blue[i] += rgb[3 * i + 2] - luma[i];
            red[i] += rgb[3 * i] - luma[i];
        }
        for (int i = 0; i < count; i++)
            luma[i] = black + scale * luma[i];
        ks_store_samples(&c->planes[0], x, y, count, luma);
    }
    if (colour) {
        store_chroma(c, 1, x, row, count, end - top, blue);
        store_chroma(c, 2, x, row, count, end - top, red);
    }
}

typedef void chunk_function(const conversion *c, int x, int chroma_row, int count);

static void convert(const ks_job *job, const ks_image *planes, const ks_image *pixels,
                    chunk_function *convert_chunk)
{
    const ks_shape shape = pixels->shape;
    const conversion c = {planes, pixels, *(const ks_ycbcr_params *)job->params,
                          shape.type == KS_U8 ? UINT8_MAX : UINT16_MAX};
    const int rows = ks_divide_up(shape.height, 1 << c.coding.shift_y);
#pragma omp parallel for num_threads(ks_job_threads(job, ks_shape_pixels(shape)))
    for (int row = 0; row < rows; row++)
        for (int x = 0; x < shape.width; x += CHUNK)
            convert_chunk(&c, x, row, ks_min(CHUNK, shape.width - x));
}

KS_CPU_KERNEL(from_ycbcr)
{
    convert(job, job->inputs, &job->outputs[0], decode_chunk);
}

KS_CPU_KERNEL(to_ycbcr)
{
    convert(job, job->outputs, &job->inputs[0], encode_chunk);
}
