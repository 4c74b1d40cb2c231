/* Y = Kr R + (1 - Kr - Kb) G + Kb B,  Cb = (B - Y) / (2 - 2 Kb),  Cr = (R - Y) / (2 - 2 Kr).
 *
 * Encoding undoes decoding, so a frame that goes there and back is not blurred; and neither makes
 * steps between blocks, which would show as detail in the finest wavelet band.
 *
 * A chroma sample in the middle of its block is the block's mean. A pair of pixels gets
 *
 *     c[i] -+ (c[i + 1] - c[i - 1]) / 8
 *
 * or just c[i] at the border. Samples that lie on a pixel are interpolated linearly, and are made
 * by the low-pass filter of the 5/3 wavelet, which is the inverse of that.
 *
 * The loops are plain, and the compiler vectorises them. */
#include "cpu_ref/video/ycbcr.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

#define SLOPE 0.125f

enum {
    CHUNK = 384, /* pixels staged at a time */
    WIDEST_BLOCK = 4,
    MARGIN = WIDEST_BLOCK, /* of a chunk that is encoded */
    PADDED = MARGIN + CHUNK + MARGIN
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

/* What B - Y or R - Y spans. */
static float chroma_span(const conversion *c, int plane)
{
    return 2 * (1 - (plane == 1 ? c->coding.blue_weight : c->coding.red_weight)) * c->white;
}

/* A chunk of a chroma row as B - Y or R - Y, with a sample more at each end. */
typedef struct chroma_run {
    float level[CHUNK + 2];
    float rise[CHUNK + 2]; /* from the middle of a block to its lower row */
} chroma_run;

/* Past the border, a sample is the one that makes the border's slope 0. */
static void load_run(const conversion *c, int plane, int first, int row, int count, float *run)
{
    const int before = first > 0;
    const int after = first + count < c->planes[plane].shape.width;
    ks_load_samples(&c->planes[plane], first - before, row, before + count + after,
                    run + 1 - before);
    if (!before)
        run[0] = run[count + after > 1 ? 2 : 1];
    if (!after)
        run[count + 1] = run[c->coding.left ? count : count - 1];
}

static void load_chroma(const conversion *c, int plane, int x, int row, int count,
                        chroma_run *restrict run)
{
    const int first = x >> c->coding.shift_x;
    const int stored = chroma_count(c, count);
    const bool top = c->coding.top;
    const float neutral = c->coding.neutral;
    const float scale = chroma_span(c, plane) / c->coding.chroma_range;
    load_run(c, plane, first, row, stored, run->level);
    for (int i = 0; i < stored + 2; i++)
        run->level[i] = (run->level[i] - neutral) * scale;
    if (c->coding.shift_y == 0 || (row == 0 && !top) || row == c->planes[plane].shape.height - 1) {
        memset(run->rise, 0, (stored + 2) * sizeof(float));
        return;
    }
    float above[CHUNK + 2];
    load_run(c, plane, first, top ? row : row - 1, stored, above);
    load_run(c, plane, first, row + 1, stored, run->rise);
    const float slope = (top ? 2 * SLOPE : SLOPE) * scale;
    for (int i = 0; i < stored + 2; i++)
        run->rise[i] = (run->rise[i] - above[i]) * slope;
    for (int i = 0; i < (top ? stored + 2 : 0); i++)
        run->level[i] += run->rise[i];
}

KS_INLINE float on_row(const chroma_run *run, int index, float side)
{
    return run->level[index] + side * run->rise[index];
}

KS_INLINE void interpolate(const chroma_run *run, float side, int count, int block,
                           float *restrict pixels)
{
    for (int i = 0; i * block < count; i++) {
        const float start = on_row(run, i + 1, side);
        const float step = (on_row(run, i + 2, side) - start) / (float)block;
        for (int k = 0; k < block; k++)
            pixels[block * i + k] = start + (float)k * step;
    }
}

/* Only blocks that are two pixels wide are ever two high. */
static void spread_chroma(const conversion *c, const chroma_run *run, int y, int count,
                          float *restrict pixels)
{
    const float side = y % 2 ? 1 : -1;
    if (c->coding.shift_x == 0) {
        memcpy(pixels, run->level + 1, count * sizeof(float));
    } else if (c->coding.shift_x == 2) {
        interpolate(run, side, count, WIDEST_BLOCK, pixels);
    } else if (c->coding.left) {
        interpolate(run, side, count, 2, pixels);
    } else {
        for (int i = 0; 2 * i < count; i++) {
            const float middle = on_row(run, i + 1, side);
            const float rise = SLOPE * (on_row(run, i + 2, side) - on_row(run, i, side));
            pixels[2 * i] = middle - rise;
            pixels[2 * i + 1] = middle + rise;
        }
    }
}

static void add_chroma(const conversion *c, const chroma_run runs[2], int y, int count,
                       const float *luma, float *restrict rgb)
{
    const float green_weight = 1 - c->coding.red_weight - c->coding.blue_weight;
    const float red_in_green = c->coding.red_weight / green_weight;
    const float blue_in_green = c->coding.blue_weight / green_weight;
    float blue[CHUNK];
    float red[CHUNK];
    spread_chroma(c, &runs[0], y, count, blue);
    spread_chroma(c, &runs[1], y, count, red);
    for (int i = 0; i < count; i++) {
        rgb[3 * i] = luma[i] + red[i];
        rgb[3 * i + 1] = luma[i] - red_in_green * red[i] - blue_in_green * blue[i];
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

/* The pixel, and a share of what interpolation would miss on either side of it. */
KS_INLINE float low_pass(const float *pixel, int block)
{
    float sample = *pixel;
    for (int k = 1; k < block; k++) {
        const float far = (float)k / (float)block;
        const float interpolated = 2 * (1 - far) * *pixel + far * (pixel[-block] + pixel[block]);
        sample += (1 - far) / (float)block * (pixel[-k] + pixel[k] - interpolated);
    }
    return sample;
}

/* `sums` has B - Y or R - Y, added up over the rows of a block, with a margin at each end. */
static void store_chroma(const conversion *c, int plane, int x, int row, int count, int rows,
                         float *restrict sums)
{
    float samples[CHUNK] = {0};
    const int shift = c->coding.shift_x;
    const int stored = chroma_count(c, count);
    const int last = c->coding.left ? (stored - 1) << shift : count - 1;
    for (int i = -MARGIN; x == 0 && i < 0; i++)
        sums[i] = sums[0];
    for (int i = count; x + count == c->pixels->shape.width && i <= stored << shift; i++)
        sums[i] = sums[last];
    if (shift == 0)
        memcpy(samples, sums, count * sizeof(float));
    else if (shift == 2)
        for (int i = 0; i < stored; i++)
            samples[i] = low_pass(&sums[WIDEST_BLOCK * i], WIDEST_BLOCK);
    else if (c->coding.left)
        for (int i = 0; i < stored; i++)
            samples[i] = low_pass(&sums[2 * i], 2);
    else
        for (int i = 0; i < stored; i++)
            samples[i] = (sums[2 * i] + sums[2 * i + 1]) / 2;
    const float neutral = c->coding.neutral;
    const float scale = c->coding.chroma_range / (chroma_span(c, plane) * (float)rows);
    /* A pure colour rounds to one step past the range, which 10 or 12 bits do not hold. */
    for (int i = 0; i < stored; i++) {
        const float sample = neutral + scale * samples[i];
        samples[i] = sample < 2 * neutral - 1 ? sample : 2 * neutral - 1;
    }
    ks_store_samples(&c->planes[plane], x >> shift, row, stored, samples);
}

static void split_colour(const conversion *c, const float *rgb, int count, float *restrict luma,
                         float *restrict blue_sums, float *restrict red_sums)
{
    const float red_weight = c->coding.red_weight;
    const float blue_weight = c->coding.blue_weight;
    const float green_weight = 1 - red_weight - blue_weight;
    for (int i = 0; i < count; i++) {
        luma[i] =
            red_weight * rgb[3 * i] + green_weight * rgb[3 * i + 1] + blue_weight * rgb[3 * i + 2];
        blue_sums[i] += rgb[3 * i + 2] - luma[i];
        red_sums[i] += rgb[3 * i] - luma[i];
    }
}

static void encode_chunk(const conversion *c, int x, int row, int count)
{
    const bool colour = c->pixels->shape.channels == 3;
    const float black = c->coding.black;
    const float scale = c->coding.luma_range / c->white;
    const int reach = c->coding.left ? MARGIN : 0;
    const int before = ks_min(reach, x);
    const int loaded = before + ks_min(count + reach, c->pixels->shape.width - x);
    float blue[PADDED] = {0};
    float red[PADDED] = {0};
    const int top = row << c->coding.shift_y;
    const int end = ks_min((row + 1) << c->coding.shift_y, c->pixels->shape.height);
    for (int y = top; y < end; y++) {
        float luma[PADDED];
        float rgb[3 * PADDED];
        ks_load_samples(c->pixels, x - before, y, loaded, colour ? rgb : luma);
        if (colour)
            split_colour(c, rgb, loaded, luma, blue + MARGIN - before, red + MARGIN - before);
        for (int i = 0; i < loaded; i++)
            luma[i] = black + scale * luma[i];
        ks_store_samples(&c->planes[0], x, y, count, luma + before);
    }
    if (c->planes[1].data) {
        store_chroma(c, 1, x, row, count, end - top, blue + MARGIN);
        store_chroma(c, 2, x, row, count, end - top, red + MARGIN);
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
