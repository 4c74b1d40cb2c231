/* Moving the model onto a reference, from coarse to fine. Phase correlation finds a large shift,
 * and least squares on the slopes the rest, after Nuth and Kaab, "Co-registration and bias
 * corrections of satellite elevation data sets for quantifying glacier thickness change". The
 * stable ground is that around the commonest difference in height, so it need not be most of the
 * scene. */
#include "core/quantile.h"
#include "geo/model/model.h"

#include <kasane/register.h>

#define DENSEST_SHARE 0.3 /* of the differences, whose width gives the noise */
#define ITS_WIDTH 0.77    /* in standard deviations */
#define CUT_OFF 4.0       /* the same */
#define PLACE_NOISE 0.3   /* cells: on a slope, that is noise in height */
#define LEAST_COMMON_RELIEF 0.2

enum {
    WINDOW = 256,
    MOST_WINDOWS = 9,
    OVERVIEW = 2 * WINDOW,
    LEVEL_RATIO = 8,
    MOST_SAMPLES = 1 << 15,
    LEAST_SAMPLES = 30,
    MOST_ROUNDS = 30,
};

/* A cell of both models, once the first is moved. */
typedef struct sample {
    float difference;   /* the reference less the model */
    ks_point slopes[2]; /* of each */
} sample;

typedef struct alignment {
    const ks_model_tiles *tiles;
    ks_box common;  /* the cells that the reference reaches */
    ks_point shift; /* in the model's cells */
    double lift, noise;
    bool has_relief;

    /* One level. Its reference was read with `shift` as it stood. */
    int factor, window_count;
    ks_image models[MOST_WINDOWS], references[MOST_WINDOWS];
    sample samples[MOST_SAMPLES];
    float sorted[MOST_SAMPLES];
    int count;
    ks_model_cell block[KS_BLOCK * KS_BLOCK];
} alignment;

/* The means of the squares that are mostly known. */
static ks_status read_reduced(alignment *a, ks_box box, const ks_image *heights)
{
    const int width = heights->shape.width;
    const size_t count = (size_t)width * heights->shape.height;
    ks_point *sums = ks_alloc_zeroed(a->tiles->job->context, count, sizeof *sums);
    ks_status status = sums ? KS_OK : KS_ERROR_MEMORY;
    for (int top = 0; status == KS_OK && top < box.height; top += KS_BLOCK) {
        for (int left = 0; status == KS_OK && left < box.width; left += KS_BLOCK) {
            const ks_box part =
                ks_box_overlap(box, (ks_box){box.x + left, box.y + top, KS_BLOCK, KS_BLOCK});
            status = ks_read_model(a->tiles, part, a->block);
            for (int i = 0; status == KS_OK && i < part.width * part.height; i++) {
                ks_point *sum = &sums[(top + i / part.width) / a->factor * width +
                                      (left + i % part.width) / a->factor];
                if (!isnan(a->block[i].height))
                    *sum = (ks_point){sum->x + a->block[i].height, sum->y + 1};
            }
        }
        if (status == KS_OK)
            status = ks_progress(a->tiles->job->context, "aligning", (double)top / box.height);
    }
    for (size_t i = 0; status == KS_OK && i < count; i++)
        ((float *)heights->data)[i] =
            2 * sums[i].y > a->factor * a->factor ? (float)(sums[i].x / sums[i].y) : NAN;
    ks_free(sums);
    return status;
}

static ks_status add_window(alignment *a, ks_box box)
{
    const ks_dem_job *job = a->tiles->job;
    const ks_shape shape = {ks_divide_up(box.width, a->factor), ks_divide_up(box.height, a->factor),
                            1, KS_F32};
    ks_image *model = &a->models[a->window_count];
    ks_image *reference = &a->references[a->window_count++];
    KS_TRY(ks_image_create(job->context, shape, model));
    KS_TRY(ks_image_create(job->context, shape, reference));
    KS_TRY(read_reduced(a, box, model));
    const ks_point corner = {box.x - 0.5 + a->shift.x, box.y - 0.5 + a->shift.y};
    return ks_dem_reference_read(job->context, &job->reference, &job->grid, corner, a->factor,
                                 reference);
}

static void drop_windows(alignment *a)
{
    for (; a->window_count > 0; a->window_count--) {
        ks_image_destroy(&a->models[a->window_count - 1]);
        ks_image_destroy(&a->references[a->window_count - 1]);
    }
}

/* The whole model if it is small at this level, and else windows spread over it. */
static ks_status read_level(alignment *a)
{
    const ks_box all = a->common;
    const int side = WINDOW * a->factor;
    drop_windows(a);
    if (ks_box_area(all) <= 2 * MOST_WINDOWS * (size_t)side * side)
        return add_window(a, all);
    for (int i = 0; i < MOST_WINDOWS; i++) {
        const ks_point centre = ks_spread_over(all, side / 2, i);
        KS_TRY(add_window(a, ks_box_around((int)centre.x, (int)centre.y, side / 2, all)));
    }
    return KS_OK;
}

static float bilinear(const ks_image *image, ks_point at)
{
    const int x = (int)floor(at.x);
    const int y = (int)floor(at.y);
    if (x < 0 || y < 0 || x + 1 >= image->shape.width || y + 1 >= image->shape.height)
        return NAN;
    const float *upper = (const float *)ks_image_row(image, y) + x;
    const float *lower = (const float *)ks_image_row(image, y + 1) + x;
    const double above = upper[0] + (at.x - x) * (upper[1] - upper[0]);
    const double below = lower[0] + (at.x - x) * (lower[1] - lower[0]);
    return (float)(above + (at.y - y) * (below - above));
}

static ks_point slope_at(const ks_image *image, ks_point at)
{
    return (ks_point){(bilinear(image, (ks_point){at.x + 1, at.y}) -
                       bilinear(image, (ks_point){at.x - 1, at.y})) /
                          2,
                      (bilinear(image, (ks_point){at.x, at.y + 1}) -
                       bilinear(image, (ks_point){at.x, at.y - 1})) /
                          2};
}

/* Anywhere between the cells, so that interpolation smooths both alike whatever the shift. */
static void take_samples(alignment *a, ks_point shift)
{
    a->count = 0;
    for (int w = 0; w < a->window_count; w++) {
        const ks_image *model = &a->models[w];
        const ks_box box = {0, 0, model->shape.width, model->shape.height};
        for (int i = 0; i < MOST_SAMPLES / a->window_count; i++) {
            const ks_point at = ks_spread_over(box, 1, i);
            const ks_point moved = ks_step_from(at, shift, 1);
            const sample own = {bilinear(&a->references[w], moved) - bilinear(model, at),
                                {slope_at(model, at), slope_at(&a->references[w], moved)}};
            a->samples[a->count] = own;
            a->count += isfinite(own.difference + ks_dot(own.slopes[0], own.slopes[1]));
        }
    }
}

/* Sorts the differences, and takes the lift and the noise from where they lie densest. */
static void find_mode(alignment *a)
{
    for (int i = 0; i < a->count; i++)
        a->sorted[i] = a->samples[i].difference;
    ks_median(a->sorted, a->count);
    const int run = (int)(DENSEST_SHARE * a->count);
    const float *densest = a->sorted;
    for (const float *first = a->sorted; first + run < a->sorted + a->count; first++)
        densest = first[run] - *first < densest[run] - *densest ? first : densest;
    a->lift = densest[run / 2];
    a->noise = fmax((densest[run] - *densest) / ITS_WIDTH, 1e-3);
}

/* Tukey's biweight, over the variance. */
static double weight_of(const alignment *a, const sample *own, ks_point slope)
{
    const double variance = a->noise * a->noise + PLACE_NOISE * PLACE_NOISE * ks_dot(slope, slope);
    const double kept = 1 - pow((own->difference - a->lift) / CUT_OFF, 2) / variance;
    return kept > 0 ? kept * kept / variance : 0;
}

/* One step of Gauss-Newton. NaN unless the models share relief, which an even slope is not. */
static ks_point solve_step(const alignment *a)
{
    enum {
        ONE,
        X,
        Y,
        DIFFERENCE,
        TERMS
    };
    double sums[TERMS][TERMS] = {0};
    double apart = 0;
    for (const sample *own = a->samples; own < a->samples + a->count; own++) {
        const ks_point half =
            ks_step_from((ks_point){0, 0}, ks_difference(own->slopes[1], own->slopes[0]), 0.5);
        const ks_point slope = ks_step_from(own->slopes[0], half, 1);
        const double weight = weight_of(a, own, slope);
        const double terms[TERMS] = {1, slope.x, slope.y, own->difference - a->lift};
        for (int i = 0; i < TERMS * TERMS; i++)
            sums[i / TERMS][i % TERMS] += weight * terms[i / TERMS] * terms[i % TERMS];
        apart += weight * ks_dot(half, half);
    }
    for (int i = X; i < TERMS; i++)
        for (int j = X; j < TERMS; j++)
            sums[i][j] -= sums[i][ONE] * sums[ONE][j] / sums[ONE][ONE];
    const double relief = sums[X][X] + sums[Y][Y];
    if (!(relief - apart > LEAST_COMMON_RELIEF * relief))
        return (ks_point){NAN, NAN};
    const double xx = sums[X][X] + 1e-3 * relief;
    const double yy = sums[Y][Y] + 1e-3 * relief;
    const double determinant = xx * yy - sums[X][Y] * sums[X][Y];
    return (ks_point){(sums[X][Y] * sums[Y][DIFFERENCE] - yy * sums[X][DIFFERENCE]) / determinant,
                      (sums[X][Y] * sums[X][DIFFERENCE] - xx * sums[Y][DIFFERENCE]) / determinant};
}

static ks_status fail_to_overlap(const ks_dem_job *job)
{
    return ks_fail(job->context, KS_ERROR_ARGUMENT, "%s has too few heights where the model lies",
                   job->reference.path);
}

static ks_status fit_level(alignment *a, ks_point shift)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        take_samples(a, shift);
        if (a->count < LEAST_SAMPLES)
            return fail_to_overlap(a->tiles->job);
        find_mode(a);
        const ks_point step = solve_step(a);
        a->has_relief |= !isnan(step.x);
        if (!(ks_length(step) > 0.003))
            break;
        shift = ks_step_from(shift, step, 1);
    }
    a->shift = ks_step_from(a->shift, shift, a->factor);
    return KS_OK;
}

static ks_status fit(alignment *a)
{
    const ks_dem_job *job = a->tiles->job;
    const ks_box all = a->common = ks_box_within(ks_bounds_overlap(
        ks_box_bounds(a->tiles->cells), ks_dem_reference_bounds(&job->reference, &job->grid)));
    if (ks_box_is_empty(all))
        return fail_to_overlap(job);
    const int finest = ks_clamp((int)lrint(ks_dem_reference_cell_size(&job->reference, &job->grid)),
                                1, KS_BLOCK * 4);
    a->factor = ks_max(finest, ks_divide_up(ks_max(all.width, all.height), OVERVIEW));
    KS_TRY(read_level(a));
    ks_registration found = {0};
    if (ks_min(a->models->shape.width, a->models->shape.height) >= 16)
        KS_TRY(ks_register(job->context, a->models, a->references, NULL, &found));
    KS_TRY(fit_level(a, found.ok ? (ks_point){found.dx, found.dy} : (ks_point){0, 0}));
    while (a->factor > finest) {
        a->factor = ks_max(a->factor / LEVEL_RATIO, finest);
        KS_TRY(read_level(a));
        KS_TRY(fit_level(a, (ks_point){0, 0}));
    }
    return KS_OK;
}

/* The lift is the median over the stable ground. */
static void describe(alignment *a, ks_dem_report *report)
{
    int count = 0;
    for (int i = 0; i < a->count; i++)
        if (fabs(a->samples[i].difference - a->lift) <= CUT_OFF * a->noise)
            a->sorted[count++] = a->samples[i].difference;
    report->dz = ks_median(a->sorted, count);
    for (int i = 0; i < count; i++)
        a->sorted[i] = fabsf(a->sorted[i] - (float)report->dz);
    report->residual = 1.4826 * ks_median(a->sorted, count);
    report->stable = (double)count / a->count;
    report->dx = a->shift.x * a->tiles->job->options.resolution;
    report->dy = -a->shift.y * a->tiles->job->options.resolution;
}

static ks_status judge(const alignment *a, const ks_dem_report *report)
{
    const ks_dem_job *job = a->tiles->job;
    if (a->has_relief)
        return KS_OK;
    if (report->residual >
        fmax(ks_least_step(job, job->pairs), 0.1 * a->factor * job->options.resolution))
        return ks_fail(job->context, KS_ERROR_ARGUMENT,
                       "%s shows other ground than the model: their heights differ by %.3g m",
                       job->reference.path, report->residual);
    ks_log(job->context, KS_LOG_WARNING,
           "the model and %s share no relief, so it was moved only in height", job->reference.path);
    return KS_OK;
}

static void move_cameras(const ks_model_tiles *tiles)
{
    ks_dem_job *job = tiles->job;
    const ks_point centre = ks_box_centre(tiles->cells);
    ks_point shift = ks_difference(ks_grid_place(&job->grid, centre),
                                   ks_grid_place(&job->grid, ks_difference(centre, tiles->shift)));
    shift.x = remainder(shift.x, 360);
    for (int i = 0; i < job->view_count; i++) {
        job->views[i].camera.ground_shift = shift;
        job->views[i].camera.ground_lift = tiles->lift;
    }
}

ks_status ks_align_model(ks_model_tiles *tiles, ks_dem_report *report)
{
    alignment *a = ks_alloc_zeroed(tiles->job->context, 1, sizeof *a);
    if (!a)
        return KS_ERROR_MEMORY;
    a->tiles = tiles;
    ks_status status = fit(a);
    if (status == KS_OK) {
        describe(a, report);
        status = judge(a, report);
    }
    if (status == KS_OK) {
        ks_move_model(tiles, a->shift, report->dz);
        move_cameras(tiles);
    }
    drop_windows(a);
    ks_free(a);
    return status;
}
