/* The signatures of cells: see cells.h. */
#include "cpu_ref/stereo/cells.h"
#include "cpu_ref/stereo/strip.h"

enum {
    MARGIN = 4
};

/* `pairs` is scratch. */
static void sum_boxes(const ks_image *patched, int y, float *pairs, float *boxes)
{
    const int width = patched->shape.width;
    y = KS_CELL * ks_clamp(y, 0, (patched->shape.height - 1) / KS_CELL);
    const float *upper = ks_image_row(patched, y);
    const float *lower = ks_nearest_row(patched, y + 1);
    for (int x = 0; x < width; x++)
        pairs[x] = upper[x] + lower[x];
    pairs[width] = pairs[width - 1];
    for (int x = 0; x < width; x++)
        boxes[x] = (pairs[x] + pairs[x + 1]) * 0.25f;
}

static void blur_rows(float *const rows[3], int width, float *restrict sums, float *restrict result)
{
    for (int x = 0; x < width; x++)
        sums[x + 1] = (rows[0][x] + rows[2][x]) + 2 * rows[1][x];
    sums[0] = sums[1];
    sums[width + 1] = sums[width];
    for (int x = 0; x < width; x++)
        result[x] = ((sums[x] + sums[x + 2]) + 2 * sums[x + 1]) * 0.0625f;
}

KS_CPU_KERNEL(cell_levels)
{
    const ks_shape shape = job->outputs[0].shape;
    const size_t pitch = ks_round_up(shape.width + 2, LANES32);
    const int threads = ks_job_threads(job, 0.5 * ks_shape_pixels(shape));
    const ks_per_thread lines = ks_scratch_per_thread(job, threads, 4 * pitch * sizeof(float));
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int top = 0; top < shape.height; top += KS_STRIP_ROWS) {
        float *spare = ks_mine(lines);
        for (int y = top - 1; y <= ks_min(top + KS_STRIP_ROWS, shape.height); y++) {
            float *const rows[] = {spare + (1 + (y + 4) % 3) * pitch,
                                   spare + (1 + (y + 5) % 3) * pitch,
                                   spare + (1 + (y + 3) % 3) * pitch};
            sum_boxes(&job->inputs[0], y, spare, rows[2]);
            if (y <= top)
                continue;
            memcpy(ks_image_row(&job->outputs[0], y - 1), rows[1], shape.width * sizeof(float));
            blur_rows(rows, shape.width, spare, ks_image_row(&job->outputs[1], y - 1));
        }
    }
}

/* The bits are shifted in, which needs no constants. */
KS_INLINE vu32 darker_byte(const float *centre, bool knight, ptrdiff_t across, ptrdiff_t down)
{
    static const int moves[2][8][2] = {
        {{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}},
        {{-1, -2}, {1, -2}, {-2, -1}, {2, -1}, {-2, 1}, {2, 1}, {-1, 2}, {1, 2}},
    };
    const vf32 middle = vf32_load(centre);
    vu32 bits = {0};
#pragma GCC unroll 8
    for (int i = 7; i >= 0; i--) {
        const float *other = centre + moves[knight][i][0] * across + moves[knight][i][1] * down;
        bits += bits - (vu32)(vf32_load(other) < middle);
    }
    return bits;
}

KS_INLINE vu32 gradient_byte(const float *box, vf32 grey, float scale)
{
    const vf32 gradient = (vf32_load(box + 1) - vf32_load(box - 1)) * scale;
    const vi32 rounded = vf32_round(vf32_clamp(gradient, -127, 127));
    return (vu32)((rounded + 128) & vf32_is_finite(grey));
}

static void describe_row(const float *const levels[3], ptrdiff_t pitch, int width,
                         const float *grey, float scale, uint32_t *signatures)
{
    for (int x = 0; x < width; x += LANES32) {
        vu32 words[2] = {
            gradient_byte(levels[KS_BOXES] + x, vf32_load_part(grey + x, width - x), scale)};
#define ADD_BYTE(byte, level, dx, dy, knight, across, down)                              \
    words[(byte) / 4] |=                                                                 \
        darker_byte(levels[level] + x + (dx) + (dy)*pitch, knight, across, (down)*pitch) \
        << (byte) % 4 * 8;
        KS_EACH_CENSUS_BYTE(ADD_BYTE)
        const int left = 2 * (width - x);
        vu32_store_part(signatures + 2 * x, (vu32)vf32_zip_low((vf32)words[0], (vf32)words[1]),
                        left);
        if (left > LANES32)
            vu32_store_part(signatures + 2 * x + LANES32,
                            (vu32)vf32_zip_high((vf32)words[0], (vf32)words[1]), left - LANES32);
    }
}

KS_CPU_KERNEL(cell_census)
{
    enum {
        ROWS = KS_STRIP_ROWS / KS_CELL
    };
    const ks_shape shape = job->outputs[0].shape;
    const size_t strip_bytes = ks_round_up(ks_strip_bytes(shape.width, MARGIN), KS_ALIGNMENT);
    const int threads = ks_job_threads(job, 2 * ks_shape_pixels(shape));
    const ks_per_thread strips = ks_scratch_per_thread(job, threads, 3 * strip_bytes);
    if (job->planning)
        return;
    const float scale = KS_CELL_GRADIENT * *(const float *)job->inputs[4].data;
#pragma omp parallel for num_threads(threads)
    for (int top = 0; top < shape.height; top += ROWS) {
        char *scratch = ks_mine(strips);
        const ks_strip pixels = ks_strip_load(scratch, &job->inputs[0], KS_CELL * top, MARGIN);
        const ks_strip boxes =
            ks_strip_load_rows(scratch + strip_bytes, &job->inputs[2], top, ROWS, MARGIN);
        const ks_strip blurred =
            ks_strip_load_rows(scratch + 2 * strip_bytes, &job->inputs[3], top, ROWS, MARGIN);
        for (int y = top; y < boxes.bottom; y++) {
            const float *const levels[] = {ks_strip_row(&pixels, KS_CELL * y),
                                           ks_strip_row(&boxes, y), ks_strip_row(&blurred, y)};
            describe_row(levels, pixels.pitch, shape.width,
                         ks_image_row(&job->inputs[1], KS_CELL * y), scale,
                         ks_image_row(&job->outputs[0], y));
        }
    }
}
