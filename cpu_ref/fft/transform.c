/* A whole 2-D transform between images: columns into strips, then each strip's rows out into the
 * result, or the reverse for a real inverse. See plane.h for the strips.
 *
 * Strips of real data hold v <= height / 2 for every u, and NumPy's layout u <= width / 2 for every
 * v. The two meet through F(u, v) = conj F(-u, -v). */
#include "cpu_ref/fft/transform.h"

#include "cpu_ref/fft/pixels.h"

/* The work of one thread on one slice. */
typedef struct transform {
    ks_fft_plane plane;
    ks_image source, result;
    vcomplex *strips;
    bool inverse;
    int member, team; /* which of the threads that share the slice this is */
} transform;

typedef struct share {
    int begin, end;
} share;

/* This thread's part of 0..length - 1, in whole groups. */
static share my_share(const transform *task, int length, int group)
{
    const int64_t groups = ks_divide_up(length, group);
    return (share){(int)(groups * task->member / task->team) * group,
                   (int)(groups * (task->member + 1) / task->team) * group};
}

static void wait_for_team(const transform *task)
{
    if (task->team > 1) {
#pragma omp barrier
    }
}

static ks_fft_region next_strip(const transform *task, int strip)
{
    const size_t pitch = task->plane.pitch;
    return (ks_fft_region){task->strips + (strip + 1) * pitch, 0, pitch * sizeof(vcomplex),
                           strip + 1 < task->plane.strips};
}

static void complex_transform(const transform *task, const ks_fft_work *work)
{
    const ks_fft_plane *plane = &task->plane;
    const int height = plane->y->length;
    const float sign = task->inverse ? -1 : 1;
    const float scale = task->inverse ? 1 / ks_shape_pixels(task->result.shape) : 1;
    const share columns = my_share(task, plane->x->length, LANES32);
    for (int x = columns.begin; x < columns.end; x += LANES32)
        ks_fft_columns_to_strips(plane, work, find_columns(&task->source, x, sign, work->in), x,
                                 task->strips);
    wait_for_team(task);
    const share strips = my_share(task, plane->strips, 1);
    for (int strip = strips.begin; strip < strips.end; strip++) {
        const int v = strip * LANES32;
        const lane_rows rows = {&task->result, v, 1, 0, height - v};
        const ks_fft_ahead ahead = {next_strip(task, strip), rows_of(&rows, NULL)};
        ks_fft_rows(plane, work, task->strips + strip * plane->pitch, work->out, &ahead);
        store_rows(&rows, work->out, 1, (ks_complex){scale, sign * scale});
    }
}

static void real_forward(const transform *task, const ks_fft_work *work)
{
    const ks_fft_plane *plane = &task->plane;
    const int width = plane->x->length;
    const int height = plane->y->length;
    const share columns = my_share(task, width, REAL_COLUMNS);
    for (int x = columns.begin; x < columns.end; x += REAL_COLUMNS)
        ks_fft_real_columns_to_strips(plane, work, find_columns(&task->source, x, 0, work->in), x,
                                      task->strips);
    wait_for_team(task);
    const share strips = my_share(task, plane->strips, 1);
    for (int strip = strips.begin; strip < strips.end; strip++) {
        const int v = strip * LANES32;
        const lane_rows upper = {&task->result, v, 1, 0, height / 2 + 1 - v};
        const lane_rows lower = {&task->result, height - v, -1, v == 0, (height + 1) / 2 - v};
        const ks_fft_ahead ahead = {next_strip(task, strip), rows_of(&upper, &lower)};
        ks_fft_rows(plane, work, task->strips + strip * plane->pitch, work->out, &ahead);
        work->out[width] = work->out[0];
        store_rows(&upper, work->out, 1, (ks_complex){0.5f, 0.5f});
        store_rows(&lower, work->out + width, -1, (ks_complex){0.5f, -0.5f});
    }
}

/* The rows of a half spectrum that hold a strip's frequencies, and their opposites. */
static void find_halves(const transform *task, int strip, lane_rows *upper, lane_rows *lower)
{
    const int height = task->plane.y->length;
    const int v = strip * LANES32;
    *upper = (lane_rows){&task->source, v, 1, 0, height / 2 + 1 - v};
    *lower = (lane_rows){&task->source, height - v, -1, v == 0, height / 2 + 1 - v};
}

/* The conjugate spectrum at the strip's frequencies, scaled for the inverse, in work->in. */
static void gather_strip(const transform *task, const ks_fft_work *work, int strip)
{
    const int width = task->plane.x->length;
    const float scale = 1 / ks_shape_pixels(task->result.shape);
    lane_rows upper;
    lane_rows lower;
    find_halves(task, strip, &upper, &lower);
    vcomplex *line = work->in;
    load_rows(&lower, line + width, -1, (ks_complex){scale, scale});
    for (int u = 0; strip == 0 && u <= width / 2; u++) { /* row 0 is its own mirror image */
        const float *pair = (const float *)task->source.data + 2 * u;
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
    const share strips = my_share(task, plane->strips, 1);
    for (int strip = strips.begin; strip < strips.end; strip++) {
        vcomplex *line = task->strips + strip * plane->pitch;
        lane_rows next[2];
        find_halves(task, strip + 1, &next[0], &next[1]);
        const ks_fft_ahead ahead = {rows_of(&next[0], &next[1]), next_strip(task, strip)};
        gather_strip(task, work, strip);
        ks_fft_rows(plane, work, work->in, line, &ahead);
        memset(line + width, 0, (plane->pitch - width) * sizeof *line);
    }
    wait_for_team(task);
    const share columns = my_share(task, width, REAL_COLUMNS);
    for (int x = columns.begin; x < columns.end; x += REAL_COLUMNS) {
        ks_fft_strips_to_real_columns(plane, work, x, task->strips, columns_of(&task->result, x));
        store_columns(&task->result, x, work->out);
    }
}

static ks_image slice_of(ks_image slices, int height, int z)
{
    slices.data = ks_image_row(&slices, z * height);
    slices.shape.height = height;
    return slices;
}

KS_CPU_KERNEL(fft)
{
    const ks_fft_params *params = job->params;
    const int height = params->axes[1].length;
    const int slices = job->inputs[0].shape.height / height;
    const ks_fft_plane plane =
        ks_fft_plane_of(params->axes, &job->inputs[1], params->real ? height / 2 + 1 : height);
    const int threads = ks_job_threads(job, ks_fft_nanoseconds(params->axes) * slices);
    /* Threads that have slices of their own exchange nothing, but each needs strips. */
    const bool apart = slices >= 4 * threads;
    const ks_per_thread lines = ks_fft_scratch(job, threads, &plane);
    const ks_per_thread strips = ks_scratch_per_thread(
        job, apart ? threads : 1, ks_fft_plane_elements(&plane) * sizeof(vcomplex));
    if (job->planning)
        return;

#pragma omp parallel num_threads(threads)
    {
        const ks_fft_work work = ks_fft_my_work(lines, &plane);
        transform task = {plane, .strips = apart ? ks_mine(strips) : strips.first,
                          .inverse = params->inverse, .member = omp_get_thread_num(),
                          .team = omp_get_num_threads()};
        share mine = {0, slices};
        if (apart) {
            mine = my_share(&task, slices, 1);
            task.member = 0;
            task.team = 1;
        }
        for (int z = mine.begin; z < mine.end; z++) {
            if (z > mine.begin)
                wait_for_team(&task);
            task.source = slice_of(job->inputs[0], height, z);
            task.result = slice_of(job->outputs[0], height, z);
            (!params->real     ? complex_transform
             : params->inverse ? real_inverse
                               : real_forward)(&task, &work);
        }
    }
}

KS_CPU_KERNEL(fft_columns)
{
    const ks_fft_params *params = job->params;
    const ks_image *result = &job->outputs[0];
    const ks_image *source = ks_present(&job->inputs[0]) ? &job->inputs[0] : result;
    const ks_shape shape = result->shape;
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
        const ks_fft_source columns = find_columns(source, x, sign, work.in);
        const ks_fft_ahead ahead = {ks_fft_next_columns(columns, shape.height),
                                    columns_of(result, x)};
        ks_fft_line(plane.y, plane.y_table, columns, work.out, work.spare, &ahead);
        for (vcomplex *bin = work.out; bin < work.out + shape.height; bin++) {
            const vcomplex scaled = {scale * bin->re, sign * scale * bin->im};
            *bin =
                (vcomplex){vf32_zip_low(scaled.re, scaled.im), vf32_zip_high(scaled.re, scaled.im)};
        }
        store_columns(result, x, work.out);
    }
}
