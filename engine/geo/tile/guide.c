/* The guide: a smooth surface through the survey's heights. It is too smooth to hold a building, so
 * walls do not distort the ground beside them. */
#include "core/quantile.h"
#include "geo/tile/tile.h"

#include <string.h>

#define STEEPEST 0.6 /* disparity for each pixel along u; at 1 the second image would fold */

enum {
    SPACING = 8, /* pixels of the survey */
    LEAST_SAMPLES = 8,
    LEAST_REACH = 24, /* disparities each way, for what is too small for the survey to see */
    MOST_REACH = 256,
    STRAY_MATCHES = 3,
};

static double local_median(const ks_image *heights, int centre_x, int centre_y)
{
    const ks_box around = ks_box_around(
        centre_x, centre_y, SPACING, (ks_box){0, 0, heights->shape.width, heights->shape.height});
    float samples[(2 * SPACING + 1) * (2 * SPACING + 1)];
    int count = 0;
    for (int y = around.y; y < around.y + around.height; y += 2) {
        const float *row = ks_image_row(heights, y);
        for (int x = around.x; x < around.x + around.width; x += 2)
            if (!isnan(row[x]))
                samples[count++] = row[x];
    }
    return count >= LEAST_SAMPLES ? ks_median(samples, count) : NAN;
}

/* Of the known nodes around one, with binomial weights. */
static double neighbours_mean(const ks_mesh *mesh, const double *values, int i, int j)
{
    double sum = 0;
    double weights = 0;
    for (int row = ks_max(j - 1, 0); row <= ks_min(j + 1, mesh->rows - 1); row++) {
        for (int column = ks_max(i - 1, 0); column <= ks_min(i + 1, mesh->columns - 1); column++) {
            const double value = values[row * mesh->columns + column];
            const double weight = isnan(value) ? 0 : (1 + (row == j)) * (1 + (column == i));
            sum += isnan(value) ? 0 : weight * value;
            weights += weight;
        }
    }
    return weights > 0 ? sum / weights : NAN;
}

/* Spreads known nodes into the unknown ones, a ring at a time, and then smooths them all. */
static ks_status fill_and_smooth(ks_context *context, const ks_mesh *mesh)
{
    const int count = mesh->columns * mesh->rows;
    double *before = ks_alloc(context, count, sizeof *before);
    if (!before)
        return KS_ERROR_MEMORY;
    const int rings = ks_max(mesh->columns, mesh->rows);
    for (int ring = 0; ring <= rings; ring++) {
        memcpy(before, mesh->values, count * sizeof *before);
        for (int j = 0; j < mesh->rows; j++)
            for (int i = 0; i < mesh->columns; i++)
                if (ring == rings || isnan(before[j * mesh->columns + i]))
                    *ks_mesh_node(mesh, i, j) = neighbours_mean(mesh, before, i, j);
    }
    ks_free(before);
    return KS_OK;
}

static void limit_slopes(const ks_mesh *mesh, double most_rise)
{
    for (int j = 0; j < mesh->rows; j++) {
        double *row = ks_mesh_node(mesh, 0, j);
        for (int i = 1; i < mesh->columns; i++)
            row[i] = fmin(row[i], row[i - 1] + most_rise);
    }
}

double ks_guide_height(const ks_tile_work *work, ks_window window, double x, double y)
{
    const ks_point at = ks_in_survey(work, window, x, y);
    double height;
    ks_mesh_select_row(&work->guide, at.y);
    ks_mesh_sample(&work->guide, 1, at.x, &height);
    return height;
}

/* The first index from one end that has more than stray matches before it. */
static int outermost(const int histogram[], int from, int direction)
{
    int index = from;
    for (int seen = histogram[index]; seen <= STRAY_MATCHES && index != MOST_REACH;
         seen += histogram[index])
        index += direction;
    return index - MOST_REACH;
}

static void set_disparities(ks_tile_work *work, const ks_image *heights)
{
    const ks_window survey = work->survey_window;
    int histogram[2 * MOST_REACH + 1] = {0};
    for (int y = 0; y < survey.height; y++) {
        const float *row = ks_image_row(heights, y);
        ks_mesh_select_row(&work->guide, y);
        for (int x = 0; x < survey.width; x++) {
            double guide;
            ks_mesh_sample(&work->guide, 1, x, &guide);
            const double disparity = (row[x] - guide) * work->parallax.pixels_per_metre;
            if (fabs(disparity) <= MOST_REACH &&
                fabs(survey.corner.x + x * survey.step) <= work->reach.x + survey.step &&
                fabs(survey.corner.y + y * survey.step) <= work->reach.y + survey.step)
                histogram[lrint(disparity) + MOST_REACH]++;
        }
    }
    /* Where the guide is steep, a height needs more disparity than it would on the flat. */
    const int low = outermost(histogram, 0, 1) * 5 / 4 - LEAST_REACH;
    const int high = outermost(histogram, 2 * MOST_REACH, -1) * 5 / 4 + LEAST_REACH;
    int count = (int)ks_round_up(high - low + 1, KS_LANES);
    work->min_disparity = low - (count - (high - low + 1)) / 2;
    if (ks_is_all_pattern(work)) {
        work->min_disparity = -ks_max((int)(work->pattern.period / 2), 3);
        count = 1 - 2 * work->min_disparity;
    }
    work->max_disparity = work->tower_disparity = work->min_disparity + count - 1;
}

ks_status ks_fit_guide(ks_tile_work *work)
{
    const ks_image *heights = &work->survey;
    ks_mesh *guide = &work->guide;
    KS_TRY(ks_mesh_create(work->context, heights->shape.width, heights->shape.height, SPACING, 1,
                          guide));
    for (int j = 0; j < guide->rows; j++)
        for (int i = 0; i < guide->columns; i++)
            *ks_mesh_node(guide, i, j) = local_median(heights, i * SPACING, j * SPACING);
    KS_TRY(fill_and_smooth(work->context, guide));
    work->lost = isnan(*guide->values);
    limit_slopes(guide,
                 STEEPEST * SPACING * work->survey_window.step / work->parallax.pixels_per_metre);
    set_disparities(work, heights);
    return KS_OK;
}
