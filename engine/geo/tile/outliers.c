/* Matching has already dropped what fails the left-right check, and speckles. Cloud and water still
 * leave islands of chance matches, which correlate no worse than sand or snow. But faint ground
 * shows clearly once it is reduced, so the survey tells them apart. A pixel stays if a wide area
 * around it correlates at least faintly, and either its own blocks do strongly or the survey
 * agrees. Chance matches prop each other up, so those that stay are then asked for the wide support
 * again, without the others. Where enough matches stand well clear of their rivals, all stay. */
#include "geo/tile/tile.h"

#include <string.h>

/* Mean correlations, where a pixel without a match counts as 0. */
#define STRONG 0.6f
#define FAINT 0.25f
#define DISTINCT 0.15f /* the share of the pixels whose match is confident */

enum {
    BLOCK = 8,
    NEAR = 1, /* blocks each way */
    FAR = 3,
    DISTINCT_REACH = 2,
    SURVEY_REACH = 2, /* its pixels, each way */
};

typedef struct block_sums {
    float correlation, confident, pixels;
} block_sums;

static void sum_blocks(const ks_tile_work *work, block_sums *blocks, ks_box all)
{
    memset(blocks, 0, ks_box_area(all) * sizeof *blocks);
    for (int y = 0; y < work->rectified.window.height; y++) {
        const float *correlation = ks_image_row(&work->correlation, y);
        const float *grey = ks_image_row(&work->rectified.images[KS_FIRST], y);
        const float *confidence = ks_image_row(&work->confidence, y);
        block_sums *row = blocks + y / BLOCK * all.width;
        for (int x = 0; x < work->rectified.window.width; x++) {
            row[x / BLOCK].correlation += correlation[x] > 0 ? correlation[x] : 0;
            row[x / BLOCK].confident += correlation[x] > 0 && confidence[x] >= KS_CONFIDENT;
            row[x / BLOCK].pixels += !isnan(grey[x]);
        }
    }
}

/* As shares of the pixels. */
static block_sums support(const block_sums *blocks, ks_box all, int column, int row, int reach)
{
    const ks_box around = ks_box_around(column, row, reach, all);
    block_sums total = {0};
    for (int j = around.y; j < around.y + around.height; j++) {
        for (int i = around.x; i < around.x + around.width; i++) {
            total.correlation += blocks[j * all.width + i].correlation;
            total.confident += blocks[j * all.width + i].confident;
            total.pixels += blocks[j * all.width + i].pixels;
        }
    }
    return (block_sums){total.correlation / total.pixels, total.confident / total.pixels, 1};
}

/* A roof stands among walls and hidden streets, so it has no wide support. */
static bool is_distinct(const block_sums *blocks, ks_box all, int column, int row)
{
    return support(blocks, all, column, row, DISTINCT_REACH).confident >= DISTINCT;
}

/* The disparities that agree with the survey around a pixel, to one of its own pixels. */
static ks_span surveyed_disparities(const ks_tile_work *work, double x, double y)
{
    const ks_point at = ks_in_survey(work, work->rectified.window, x, y);
    const ks_box around =
        ks_box_around((int)lrint(at.x), (int)lrint(at.y), SURVEY_REACH,
                      (ks_box){0, 0, work->survey.shape.width, work->survey.shape.height});
    const double guide = ks_guide_height(work, work->rectified.window, x, y);
    ks_span span = KS_EMPTY_SPAN;
    for (int j = around.y; j < around.y + around.height; j++) {
        const float *heights = ks_image_row(&work->survey, j);
        for (int i = around.x; i < around.x + around.width; i++)
            ks_span_include(&span, (heights[i] - guide) * work->parallax.pixels_per_metre);
    }
    return ks_span_widened(span, work->survey_window.step);
}

void ks_keep_disparities(const ks_tile_work *work, ks_box pixels, ks_span kept)
{
    const ks_window window = work->rectified.window;
    const ks_box block = ks_box_overlap(pixels, (ks_box){0, 0, window.width, window.height});
    for (int y = block.y; y < block.y + block.height; y++) {
        float *disparity = ks_image_row(&work->disparity, y);
        float *correlation = ks_image_row(&work->correlation, y);
        for (int x = block.x; x < block.x + block.width; x++)
            if (!(correlation[x] > 0 && ks_span_holds(kept, disparity[x])))
                disparity[x] = correlation[x] = NAN;
    }
}

static ks_box pixels_of(int column, int row)
{
    return (ks_box){column * BLOCK, row * BLOCK, BLOCK, BLOCK};
}

static ks_span believed_disparities(const ks_tile_work *work, const block_sums *blocks, ks_box all,
                                    int column, int row)
{
    if (is_distinct(blocks, all, column, row))
        return (ks_span){-INFINITY, INFINITY};
    const float mean = support(blocks, all, column, row, NEAR).correlation;
    if (!(mean >= FAINT && support(blocks, all, column, row, FAR).correlation >= FAINT))
        return KS_EMPTY_SPAN;
    return mean >= STRONG ? (ks_span){-INFINITY, INFINITY}
                          : surveyed_disparities(work, (column + 0.5) * BLOCK, (row + 0.5) * BLOCK);
}

ks_status ks_remove_outliers(ks_tile_work *work)
{
    const ks_box all = {0, 0, ks_divide_up(work->rectified.window.width, BLOCK),
                        ks_divide_up(work->rectified.window.height, BLOCK)};
    block_sums *blocks = ks_alloc(work->context, ks_box_area(all), sizeof *blocks);
    if (!blocks)
        return KS_ERROR_MEMORY;
    sum_blocks(work, blocks, all);
    for (int row = 0; row < all.height; row++)
        for (int column = 0; column < all.width; column++)
            ks_keep_disparities(work, pixels_of(column, row),
                                believed_disparities(work, blocks, all, column, row));
    sum_blocks(work, blocks, all);
    for (int row = 0; row < all.height; row++)
        for (int column = 0; column < all.width; column++)
            if (!(support(blocks, all, column, row, FAR).correlation >= FAINT) &&
                !is_distinct(blocks, all, column, row))
                ks_keep_disparities(work, pixels_of(column, row), KS_EMPTY_SPAN);
    ks_free(blocks);
    return KS_OK;
}
