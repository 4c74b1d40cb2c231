/* Leaves a frame's detail on noise of the same strength everywhere:
 *
 *     flat = taper (despiked - background - stripes) / deviation
 *
 * The background and the noise's deviation are local means, taken over cells and smoothed. The
 * stripes are the means of the rows and the columns, where sensors and scanners leave their mark.
 * On the way, NaN means missing; in the result it is zero. */
#include "cpu_ref/stabilize/flatten.h"

#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"

enum {
    CELL = 8,
    BLURS = 6, /* by (1 2 1) / 4, which makes a Gaussian of 14 pixels */
};

#define SPIKE_HEIGHT 6.0f   /* in RMS steps from a pixel to the next */
#define LEAST_VARIANCE 0.2f /* as a share of the mean, so that black parts are not amplified */
#define LARGEST_VALUE 1e18f /* rasters also mark missing pixels with the largest float */

enum {
    COUNT,
    LEVEL,
    VARIANCE,
    SUMS
};

typedef struct work {
    int width, height, columns, rows; /* in pixels, and in cells */
    size_t pitch;
    float *grey, *clean; /* with a margin of missing pixels */
    float *cells[SUMS];
    float *lines[SUMS + 1], *row_stripes, *loaded;
} work;

KS_INLINE vf32 or_zero(vf32 value)
{
    return vf32_unless_nan(value, (vf32){0});
}

KS_INLINE vf32 presence(vf32 value)
{
    return or_zero(0 * value + 1);
}

static void fill(float *values, size_t count, float value)
{
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

static void load_binned(const ks_job *job, const work *w, int bin, int y, float *grey)
{
    fill(grey, w->width, 0);
    for (int row = y * bin; row < (y + 1) * bin; row++) {
        ks_load_grey(&job->inputs[0], &job->inputs[1], 0, row, w->width * bin, w->loaded);
        for (int column = 0; column < bin; column++)
            for (int x = 0; x < w->width; x++)
                grey[x] += w->loaded[x * bin + column];
    }
}

/* Returns the RMS of the steps that are not zero, so that scattered photons are no spikes. */
static float load(const ks_job *job, const work *w, int bin)
{
    double squares = 0;
    double steps = 0;
    fill(w->grey - w->pitch - LANES32, w->pitch + LANES32, NAN);
    fill(w->grey + w->height * w->pitch, w->pitch, NAN);
    for (int y = 0; y < w->height; y++) {
        float *grey = w->grey + y * w->pitch;
        if (bin > 1)
            load_binned(job, w, bin, y, grey);
        else
            ks_load_grey(&job->inputs[0], &job->inputs[1], 0, y, w->width, grey);
        fill(grey + w->width, w->pitch - w->width, NAN);
        vf32 sum = {0};
        vf32 count = {0};
        for (int x = 0; x < w->width; x += LANES32) {
            const vf32 value = vf32_load(grey + x);
            const vf32 step = value - vf32_load(grey + x + 1);
            const vf32 square = vf32_select(vf32_abs(step) < LARGEST_VALUE, step * step, (vf32){0});
            sum += square;
            count += vf32_select(square > 0, vf32_splat(1), (vf32){0});
            vf32_store(grey + x,
                       vf32_select(vf32_abs(value) < LARGEST_VALUE, value, vf32_splat(NAN)));
        }
        squares += vf32_sum(sum);
        steps += vf32_sum(count);
    }
    return (float)sqrt(squares / steps);
}

/* A hot pixel stands far above neighbours that are level. A small bead has flanks. */
KS_INLINE vf32 despiked(const float *grey, ptrdiff_t pitch, float height)
{
    const vf32 value = vf32_load(grey);
    const ptrdiff_t neighbours[] = {-1, 1, -pitch, pitch};
    vf32 highest = vf32_splat(-INFINITY);
    for (int i = 0; i < KS_COUNT(neighbours); i++)
        highest = vf32_max(vf32_load(grey + neighbours[i]), highest);
    const vf32 ground = vf32_min(vf32_load(grey - 2), vf32_min(vf32_load(grey + 2), highest));
    const vf32 rise = value - highest;
    return vf32_select((rise > height) & (rise > 3 * (highest - ground)), highest, value);
}

static void despike_and_sum_cells(const work *w, float spike_height)
{
    for (int y = 0; y < w->height; y++) {
        for (int i = 0; y % CELL == 0 && i < SUMS; i++)
            fill(w->lines[i], w->pitch, 0);
        float *clean = w->clean + y * w->pitch;
        for (int x = 0; x < w->width; x += LANES32) {
            const vf32 value = despiked(w->grey + y * w->pitch + x, w->pitch, spike_height);
            const vf32 step = y ? value - vf32_load(clean - w->pitch + x) : (vf32){0};
            const vf32 terms[SUMS] = {presence(value), or_zero(value), or_zero(0.5f * step * step)};
            vf32_store(clean + x, value);
            for (int i = 0; i < SUMS; i++)
                vf32_store(w->lines[i] + x, vf32_load(w->lines[i] + x) + terms[i]);
        }
        for (int i = 0; (y % CELL == CELL - 1 || y == w->height - 1) && i < SUMS; i++) {
            for (int column = 0; column < w->columns; column++) {
                float sum = 0;
                for (int x = 0; x < CELL; x++)
                    sum += w->lines[i][column * CELL + x];
                w->cells[i][y / CELL * w->columns + column] = sum;
            }
        }
    }
}

/* Outside there is nothing, which dividing by the blurred counts makes up for. */
static void blur_cells(const work *w, float *cells)
{
    float *above = w->lines[0];
    float *line = w->lines[1];
    for (int pass = 0; pass < BLURS; pass++) {
        fill(above, w->columns, 0);
        fill(line, w->columns + 2, 0);
        for (int y = 0; y < w->rows; y++) {
            float *row = cells + y * w->columns;
            for (int x = 0; x < w->columns; x++) {
                line[x + 1] = above[x] + 2 * row[x] + row[x + w->columns];
                above[x] = row[x];
            }
            for (int x = 0; x < w->columns; x++)
                row[x] = (line[x] + 2 * line[x + 1] + line[x + 2]) / 16;
        }
    }
}

/* Makes the levels the background, and the variances the gain. */
static void average_cells(const work *w)
{
    const int count = w->columns * w->rows;
    double totals[SUMS] = {0};
    for (int i = 0; i < SUMS; i++) {
        fill(w->cells[i] + count, w->columns, 0);
        blur_cells(w, w->cells[i]);
        for (int cell = 0; cell < count; cell++)
            totals[i] += w->cells[i][cell];
    }
    const float least = (float)(LEAST_VARIANCE * totals[VARIANCE] / totals[COUNT]);
    for (int cell = 0; cell < count; cell++) {
        const float share = w->cells[COUNT][cell] > 0 ? 1 / w->cells[COUNT][cell] : 0;
        w->cells[LEVEL][cell] *= share;
        w->cells[VARIANCE][cell] =
            least > 0 ? 1 / sqrtf(w->cells[VARIANCE][cell] * share + least) : 0;
    }
}

/* Interpolates cells, for one row of pixels after another. */
typedef struct enlarger {
    const float *cells;
    float *upper, *lower;
    float down; /* the share of the lower line */
} enlarger;

static void widen(const work *w, const float *cells, float *line)
{
    fill(line, CELL / 2, cells[0]);
    for (int column = 0; column < w->columns; column++) {
        const float left = cells[column];
        const float slope = (cells[ks_min(column + 1, w->columns - 1)] - left) / CELL;
        for (int x = 0; x < CELL; x++)
            line[column * CELL + CELL / 2 + x] = left + slope * (x + 0.5f);
    }
}

static void go_to_row(const work *w, enlarger *between, int y)
{
    const int below = (y + CELL / 2) / CELL;
    if (y == 0)
        widen(w, between->cells, between->lower);
    if (y == 0 || y % CELL == CELL / 2) {
        memcpy(between->upper, between->lower, w->pitch * sizeof(float));
        widen(w, between->cells + ks_min(below, w->rows - 1) * w->columns, between->lower);
    }
    between->down = ((y + CELL / 2) % CELL + 0.5f) / CELL;
}

KS_INLINE vf32 enlarged(const enlarger *between, int x)
{
    const vf32 upper = vf32_load(between->upper + x);
    return upper + between->down * (vf32_load(between->lower + x) - upper);
}

/* Leaves the columns' stripes in the first line. */
static void subtract_background(const work *w)
{
    float *sums = w->lines[0];
    float *counts = w->lines[1];
    enlarger background = {w->cells[LEVEL], w->lines[2], w->lines[3]};
    fill(sums, w->pitch, 0);
    fill(counts, w->pitch, 0);
    for (int y = 0; y < w->height; y++) {
        go_to_row(w, &background, y);
        float *clean = w->clean + y * w->pitch;
        vf32 sum = {0};
        vf32 count = {0};
        for (int x = 0; x < w->width; x += LANES32) {
            const vf32 value = vf32_load(clean + x) - enlarged(&background, x);
            vf32_store(clean + x, value);
            vf32_store(sums + x, vf32_load(sums + x) + or_zero(value));
            vf32_store(counts + x, vf32_load(counts + x) + presence(value));
            sum += or_zero(value);
            count += presence(value);
        }
        w->row_stripes[y] = vf32_sum(sum) / vf32_sum(count);
    }
    for (int x = 0; x < w->width; x++)
        sums[x] /= counts[x];
}

static void weigh(const work *w, const ks_image *result)
{
    const float *stripes = w->lines[0];
    float *across = w->lines[1];
    enlarger gain = {w->cells[VARIANCE], w->lines[2], w->lines[3]};
    for (int x = 0; x < w->width; x++)
        across[x] = ks_flatten_taper(x, w->width);
    for (int y = 0; y < w->height; y++) {
        go_to_row(w, &gain, y);
        float *row = ks_image_row(result, y);
        const float down = ks_flatten_taper(y, w->height);
        for (int x = 0; x < w->width; x += LANES32) {
            const vf32 detail =
                vf32_load(w->clean + y * w->pitch + x) - vf32_load(stripes + x) - w->row_stripes[y];
            const vf32 value = detail * enlarged(&gain, x) * down * vf32_load(across + x);
            vf32_store_part(row + x, vf32_select(vf32_is_finite(value), value, (vf32){0}),
                            w->width - x);
        }
        fill(row + w->width, result->shape.width - w->width, 0);
    }
    for (int y = w->height; y < result->shape.height; y++)
        fill(ks_image_row(result, y), result->shape.width, 0);
}

static float *take_floats(ks_job *job, size_t count)
{
    return ks_scratch(job, count * sizeof(float));
}

KS_CPU_KERNEL(flatten)
{
    const int bin = ((const ks_flatten_params *)job->params)->bin;
    const ks_shape shape = job->inputs[0].shape;
    work w = {shape.width / bin, shape.height / bin};
    w.columns = ks_divide_up(w.width, CELL);
    w.rows = ks_divide_up(w.height, CELL);
    w.pitch = ks_round_up(w.width + 2 * CELL, LANES32);
    w.grey = take_floats(job, (w.height + 2) * w.pitch + LANES32);
    w.clean = take_floats(job, w.height * w.pitch);
    w.row_stripes = take_floats(job, w.height);
    w.loaded = take_floats(job, shape.width);
    for (int i = 0; i < SUMS; i++)
        w.cells[i] = take_floats(job, (size_t)w.columns * (w.rows + 1));
    for (int i = 0; i <= SUMS; i++)
        w.lines[i] = take_floats(job, w.pitch);
    if (job->planning)
        return;

    w.grey += w.pitch + LANES32;
    despike_and_sum_cells(&w, SPIKE_HEIGHT * load(job, &w, bin));
    average_cells(&w);
    subtract_background(&w);
    weigh(&w, &job->outputs[0]);
}
