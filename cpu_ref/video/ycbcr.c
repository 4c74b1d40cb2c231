/* Rec. 601 colour:  Y = 0.299 R + 0.587 G + 0.114 B,  Cb = (B - Y) / 1.772,  Cr = (R - Y) / 1.402.
 *
 * A chroma sample is the mean of its block of pixels, and is repeated over it, so a frame that goes
 * there and back is not blurred. The loops are plain, and the compiler vectorises them. */
#include "cpu_ref/video/ycbcr.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

#define RED_WEIGHT 0.299f
#define GREEN_WEIGHT 0.587f
#define BLUE_WEIGHT 0.114f
#define BLUE_SPAN (2 * (1 - BLUE_WEIGHT))
#define RED_SPAN (2 * (1 - RED_WEIGHT))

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

/* B - Y or R - Y, for each pixel. */
static void load_difference(const conversion *c, int plane, int x, int row, int count,
                            float *restrict difference)
{
    float samples[CHUNK];
    const int shift = c->coding.shift_x;
    const int stored = chroma_count(c, count);
    const float neutral = c->coding.neutral;
    const float scale = (plane == 1 ? BLUE_SPAN : RED_SPAN) * c->white / c->coding.chroma_range;
    ks_load_samples(&c->planes[plane], x >> shift, row, stored, samples);
    if (shift == 0)
        for (int i = 0; i < count; i++)
            difference[i] = (samples[i] - neutral) * scale;
    else if (shift == 1)
        for (int i = 0; i < stored; i++)
            difference[2 * i] = difference[2 * i + 1] = (samples[i] - neutral) * scale;
    else
        for (int i = 0; i < count; i++)
            difference[i] = (samples[i >> shift] - neutral) * scale;
}

static void decode_chunk(const conversion *c, int x, int row, int count)
{
    const bool colour = c->pixels->shape.channels == 3;
    const float black = c->coding.black;
    const float scale = c->white / c->coding.luma_range;
    float blue[CHUNK];
    float red[CHUNK];
    if (colour) {
        load_difference(c, 1, x, row, count, blue);
        load_difference(c, 2, x, row, count, red);
    }
    const int end = ks_min((row + 1) << c->coding.shift_y, c->pixels->shape.height);
    for (int y = row << c->coding.shift_y; y < end; y++) {
        float luma[CHUNK];
        float rgb[3 * CHUNK];
        ks_load_samples(&c->planes[0], x, y, count, luma);
        for (int i = 0; i < count; i++)
            luma[i] = (luma[i] - black) * scale;
        for (int i = 0; i < (colour ? count : 0); i++) {
            rgb[3 * i] = luma[i] + red[i];
            rgb[3 * i + 1] =
                luma[i] - RED_WEIGHT / GREEN_WEIGHT * red[i] - BLUE_WEIGHT / GREEN_WEIGHT * blue[i];
            rgb[3 * i + 2] = luma[i] + blue[i];
        }
        ks_store_samples(c->pixels, x, y, count, colour ? rgb : luma);
    }
}

/* `sums` has B - Y or R - Y, added up over the rows of a block. */
static void store_chroma(const conversion *c, int plane, int x, int row, int count, int rows,
                         float *restrict sums)
{
    float samples[CHUNK];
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
