/* Ground that repeats, such as a plantation, matches just as well a whole period away. Only what is
 * coarser than the pattern tells the true match from those. So where the first image repeats, both
 * are blurred until the pattern is gone, and the matches stay only if they hold there too. */
#include "geo/tile/tile.h"

#define LEAST_CORRELATION 0.75

enum {
    CELL = 32, /* pixels that share a verdict */
    LEAST_SAMPLES = 100,
    WIDEST_REACH = 4, /* cells */
    TRIALS = 3,
};

/* Sums over the samples of a cell, of the gradients of the blurred images: at their matches, and a
 * period to either side. */
typedef struct agreement {
    double samples, first, second[TRIALS], product[TRIALS];
} agreement;

static ks_point gradient_at(const ks_image *image, double x, int y)
{
    const int left = (int)floor(x);
    if (!(left >= 1 && left + 2 < image->shape.width))
        return (ks_point){NAN, NAN};
    const double t = x - left;
    double at[3][3];
    for (int j = 0; j < 3; j++) {
        const float *row = (const float *)ks_image_row(image, y + j - 1) + left - 1;
        for (int i = 0; i < 3; i++)
            at[j][i] = row[i] + t * (row[i + 1] - row[i]);
    }
    return (ks_point){at[1][2] - at[1][0], at[2][1] - at[0][1]};
}

static void compare(const ks_tile_work *work, const ks_image blurred[2], int step, ks_box all,
                    agreement cells[])
{
    for (int y = 1; y + 1 < blurred->shape.height; y++) {
        const float *disparity = ks_image_row(&work->disparity, y * step);
        for (int x = 1; x + 1 < blurred->shape.width; x++) {
            if (isnan(disparity[x * step]))
                continue;
            const ks_point first = gradient_at(&blurred[KS_FIRST], x, y);
            ks_point second[TRIALS];
            double all_there = first.x + first.y;
            for (int i = 0; i < TRIALS; i++) {
                const double shift =
                    disparity[x * step] + remainder(i, TRIALS) * work->pattern.period;
                second[i] = gradient_at(&blurred[KS_SECOND], x - shift / step, y);
                all_there += second[i].x + second[i].y;
            }
            if (isnan(all_there))
                continue;
            agreement *cell = &cells[y * step / CELL * all.width + x * step / CELL];
            cell->samples++;
            cell->first += ks_dot(first, first);
            for (int i = 0; i < TRIALS; i++) {
                cell->second[i] += ks_dot(second[i], second[i]);
                cell->product[i] += ks_dot(first, second[i]);
            }
        }
    }
}

static agreement sum_over(const agreement cells[], ks_box all, ks_box part)
{
    agreement sum = {0};
    for (int y = part.y; y < part.y + part.height; y++) {
        for (int x = part.x; x < part.x + part.width; x++) {
            const agreement *cell = &cells[y * all.width + x];
            sum.samples += cell->samples;
            sum.first += cell->first;
            for (int i = 0; i < TRIALS; i++) {
                sum.second[i] += cell->second[i];
                sum.product[i] += cell->product[i];
            }
        }
    }
    return sum;
}

/* Over the least square around the cell that has enough samples. */
static bool holds(const agreement cells[], ks_box all, int column, int row)
{
    agreement sum = {0};
    for (int reach = 0; reach <= WIDEST_REACH && sum.samples < LEAST_SAMPLES; reach++)
        sum = sum_over(cells, all, ks_box_around(column, row, reach, all));
    double correlations[TRIALS];
    for (int i = 0; i < TRIALS; i++)
        correlations[i] = sum.product[i] / sqrt(sum.first * sum.second[i]);
    return sum.samples >= LEAST_SAMPLES &&
           correlations[0] > fmax(LEAST_CORRELATION, fmax(correlations[1], correlations[2]));
}

/* A pattern may reach into the patches beside those that it fills. */
static bool is_near_pattern(const ks_tile_work *work, int column, int row)
{
    const ks_pattern *pattern = &work->pattern;
    const ks_box core = work->rectified.core;
    const ks_box around = ks_box_around(
        ks_max(column * CELL + CELL / 2 - core.x, 0) / KS_PATTERN_PATCH,
        ks_max(row * CELL + CELL / 2 - core.y, 0) / KS_PATTERN_PATCH, 1, pattern->patches);
    bool near = false;
    for (int j = around.y; j < around.y + around.height; j++)
        for (int i = around.x; i < around.x + around.width; i++)
            near |= pattern->repeats[j * pattern->patches.width + i];
    return near;
}

ks_status ks_check_repeats(ks_tile_work *work)
{
    if (work->pattern.period == 0)
        return KS_OK;
    const ks_window window = work->rectified.window;
    const ks_box all = {0, 0, ks_divide_up(window.width, CELL), ks_divide_up(window.height, CELL)};
    agreement *cells = ks_alloc_zeroed(work->context, ks_box_area(all), sizeof *cells);
    /* The range may be a single period, and what lies beyond it then collects at its ends. */
    const ks_span inner_range = {work->min_disparity + 0.5, work->tower_disparity - 0.5};
    ks_image blurred[2] = {0};
    int step;
    const ks_status status = cells ? ks_blur_pair(work, blurred, &step) : KS_ERROR_MEMORY;
    if (status == KS_OK)
        compare(work, blurred, step, all, cells);
    for (int i = 0; status == KS_OK && i < all.width * all.height; i++) {
        const div_t at = div(i, all.width);
        if (is_near_pattern(work, at.rem, at.quot))
            ks_keep_disparities(work, (ks_box){at.rem * CELL, at.quot * CELL, CELL, CELL},
                                holds(cells, all, at.rem, at.quot) ? inner_range : KS_EMPTY_SPAN);
    }
    ks_image_destroy(&blurred[KS_FIRST]);
    ks_image_destroy(&blurred[KS_SECOND]);
    ks_free(cells);
    return status;
}
