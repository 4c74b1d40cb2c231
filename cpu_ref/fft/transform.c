/* A whole 2-D transform between images: columns into strips, then each strip's rows out into the
 * result, or the reverse for a real inverse. See plane.h for the strips.
 *
 * Strips of real data hold v <= height / 2 for every u, and NumPy's layout u <= width / 2 for every
 * v. The two meet through F(u, v) = conj F(-u, -v). */
#include "cpu_ref/fft/transform.h"

#include "cpu_ref/fft/plane.h"

enum {
    PAIRS = LANES32 / 2, /* complex numbers in a vector's worth of an image's row */
    ROWS_AHEAD = 16      /* how far to prefetch down a column, which no processor does well */
};

typedef struct transform {
    ks_fft_plane plane;
    const ks_image *source, *result;
    vcomplex *strips;
    bool inverse;
} transform;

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

/* Two vectors from each row, starting at its float `first`; zeros past the end of the row. */
static void load_columns(const ks_image *image, int first, vcomplex *line)
{
    const int count = image->shape.width * image->shape.channels - first;
    const int height = image->shape.height;
    for (int y = 0; y < height; y++) {
        const float *row = (const float *)ks_image_row(image, y) + first;
        const float *ahead = (const float *)ks_image_row(image, ks_min(y + ROWS_AHEAD, height - 1));
        __builtin_prefetch(ahead + first);
        __builtin_prefetch(ahead + first + ks_min(count, REAL_COLUMNS) - 1);
        line[y].re = vf32_load_part(row, count);
        line[y].im = count > LANES32 ? vf32_load_part(row + LANES32, count - LANES32) : (vf32){0};
    }
}

static void store_columns(const ks_image *image, int x, const vcomplex *line)
{
    const int count = image->shape.width * image->shape.channels - x;
    const int height = image->shape.height;
    for (int y = 0; y < height; y++) {
        float *row = (float *)ks_image_row(image, y) + x;
        const float *ahead = (const float *)ks_image_row(image, ks_min(y + ROWS_AHEAD, height - 1));
        __builtin_prefetch(ahead + x, 1);
        __builtin_prefetch(ahead + x + ks_min(count, REAL_COLUMNS) - 1, 1);
        vf32_store_part(row, line[y].re, count);
        if (count > LANES32)
            vf32_store_part(row + LANES32, line[y].im, count - LANES32);
    }
}

/* LANES32 columns from x, with their imaginary parts multiplied by `sign`. */
static void load_complex_columns(const ks_image *image, int x, float sign, vcomplex *line)
{
    load_columns(image, 2 * x, line);
    for (vcomplex *pairs = line; pairs < line + image->shape.height; pairs++)
        *pairs =
            (vcomplex){vf32_evens(pairs->re, pairs->im), sign * vf32_odds(pairs->re, pairs->im)};
}

static void complex_transform(const transform *task, const ks_fft_work *work)
{
    const ks_fft_plane *plane = &task->plane;
    const int height = plane->y->length;
    const float sign = task->inverse ? -1 : 1;
    const float scale = task->inverse ? 1 / ks_shape_pixels(task->result->shape) : 1;
#pragma omp for schedule(static)
    for (int x = 0; x < plane->x->length; x += LANES32) {
        load_complex_columns(task->source, x, sign, work->in);
        ks_fft_columns_to_strips(plane, work, x, task->strips);
    }
#pragma omp for schedule(static) nowait
    for (int strip = 0; strip < plane->strips; strip++) {
        const int v = strip * LANES32;
        ks_fft_rows(plane, work, task->strips + strip * plane->pitch, work->out);
        store_rows(&(lane_rows){task->result, v, 1, 0, height - v}, work->out, 1,
                   (ks_complex){scale, sign * scale});
    }
}

static void real_forward(const transform *task, const ks_fft_work *work)
{
    const ks_fft_plane *plane = &task->plane;
    const int width = plane->x->length;
    const int height = plane->y->length;
#pragma omp for schedule(static)
    for (int x = 0; x < width; x += REAL_COLUMNS) {
        load_columns(task->source, x, work->in);
        ks_fft_real_columns_to_strips(plane, work, x, task->strips);
    }
#pragma omp for schedule(static) nowait
    for (int strip = 0; strip < plane->strips; strip++) {
        const int v = strip * LANES32;
        const lane_rows upper = {task->result, v, 1, 0, height / 2 + 1 - v};
        const lane_rows lower = {task->result, height - v, -1, v == 0, (height + 1) / 2 - v};
        ks_fft_rows(plane, work, task->strips + strip * plane->pitch, work->out);
        work->out[width] = work->out[0];
        store_rows(&upper, work->out, 1, (ks_complex){0.5f, 0.5f});
        store_rows(&lower, work->out + width, -1, (ks_complex){0.5f, -0.5f});
    }
}

/* The conjugate spectrum at the strip's frequencies v, scaled for the inverse, in work->in. */
static void gather_strip(const transform *task, const ks_fft_work *work, int v)
{
    const int width = task->plane.x->length;
    const int height = task->plane.y->length;
    const float scale = 1 / ks_shape_pixels(task->result->shape);
    const lane_rows upper = {task->source, v, 1, 0, height / 2 + 1 - v};
    const lane_rows lower = {task->source, height - v, -1, v == 0, height / 2 + 1 - v};
    vcomplex *line = work->in;
    load_rows(&lower, line + width, -1, (ks_complex){scale, scale});
    for (int u = 0; v == 0 && u <= width / 2; u++) { /* row 0 is its own mirror image */
        const float *pair = (const float *)task->source->data + 2 * u;
        line[width - u].re[0] = scale * pair[0];
        line[width - u].im[0] = scale * pair[1];
    }
    const vcomplex middle = line[(width + 1) / 2];
    load_rows(&upper, line, 1, (ks_complex){scale, -scale});
    /* Two columns are given twice over. NumPy in effect takes the mean, should they disagree. */
    line[0] = vc_scale(vc_add(line[0], line[width]), vf32_splat(0.5f));
    if (width % 2 == 0)
        line[width / 2] = vc_scale(vc_add(line[width / 2], middle), vf32_splat(0.5f));
}

static void real_inverse(const transform *task, const ks_fft_work *work)
{
    const ks_fft_plane *plane = &task->plane;
    const int width = plane->x->length;
#pragma omp for schedule(static)
    for (int strip = 0; strip < plane->strips; strip++) {
        vcomplex *line = task->strips + strip * plane->pitch;
        gather_strip(task, work, strip * LANES32);
        ks_fft_rows(plane, work, work->in, line);
        memset(line + width, 0, (plane->pitch - width) * sizeof *line);
    }
#pragma omp for schedule(static) nowait
    for (int x = 0; x < width; x += REAL_COLUMNS) {
        ks_fft_strips_to_real_columns(plane, work, x, task->strips);
        store_columns(task->result, x, work->out);
    }
}

KS_CPU_KERNEL(fft)
{
    const ks_fft_params *params = job->params;
    const int height = params->axes[1].length;
    transform task = {
        .plane =
            ks_fft_plane_of(params->axes, &job->inputs[1], params->real ? height / 2 + 1 : height),
        .source = &job->inputs[0],
        .result = &job->outputs[0],
        .inverse = params->inverse,
    };
    const int threads = ks_job_threads(job, ks_fft_nanoseconds(params->axes));
    const ks_per_thread lines = ks_fft_scratch(job, threads, &task.plane);
    task.strips = ks_scratch(job, ks_fft_plane_elements(&task.plane) * sizeof(vcomplex));
    if (job->planning)
        return;

#pragma omp parallel num_threads(threads)
    {
        const ks_fft_work work = ks_fft_my_work(lines, &task.plane);
        if (!params->real)
            complex_transform(&task, &work);
        else if (params->inverse)
            real_inverse(&task, &work);
        else
            real_forward(&task, &work);
    }
}

KS_CPU_KERNEL(fft_columns)
{
    const ks_fft_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
    const ks_fft_plane plane = ks_fft_plane_of(params->axes, &job->inputs[1], shape.height);
    const int threads = ks_job_threads(job, ks_fft_nanoseconds(params->axes) * shape.width);
    const ks_per_thread lines = ks_fft_scratch(job, threads, &plane);
    if (job->planning)
        return;

    const float sign = params->inverse ? -1 : 1;
    const float scale = params->inverse ? 1 / (float)shape.height : 1;
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int x = 0; x < shape.width; x += LANES32) {
        const ks_fft_work work = ks_fft_my_work(lines, &plane);
        load_complex_columns(&job->inputs[0], x, sign, work.in);
        ks_fft_line(plane.y, plane.y_table, work.in, work.out, work.spare);
        for (vcomplex *bin = work.out; bin < work.out + shape.height; bin++) {
            const vcomplex scaled = {scale * bin->re, sign * scale * bin->im};
            *bin =
                (vcomplex){vf32_zip_low(scaled.re, scaled.im), vf32_zip_high(scaled.re, scaled.im)};
        }
        store_columns(&job->outputs[0], 2 * x, work.out);
    }
}
