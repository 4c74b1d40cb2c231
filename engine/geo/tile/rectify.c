/* Resampling the two images into windows of a tile's frame, where parallax runs along the rows. */
#include "geo/tile/tile.h"

enum {
    MARGIN = 16,       /* pixels around a tile, in which paths and windows settle */
    NODE_SPACING = 32, /* of the positions in the second image */
    PATTERN_STEP = 2,  /* at which a pattern is sampled, to be blurred away */
};

/* The pointing error moves the second image only across the epipolar line. What lies along it
 * cannot be told from height. */
ks_point ks_window_transfer(const ks_tile_work *work, ks_window window, double x, double y,
                            double height)
{
    return ks_step_from(
        ks_pair_transfer(work->tile->pair, ks_window_pixel(work, window, x, y), height),
        ks_across(work->parallax.second_axis), work->pointing_error);
}

static ks_status sample(const ks_tile_work *work, int side, ks_window window,
                        const ks_mesh *positions, ks_image *image)
{
    ks_context *context = work->context;
    if (!image->data)
        KS_TRY(ks_image_create(context, (ks_shape){window.width, window.height, 1, KS_F32}, image));
    ks_image map;
    KS_TRY(ks_image_create(context, (ks_shape){window.width, window.height, 2, KS_F32}, &map));
    const ks_point origin =
        *(const ks_point *)ks_mesh_node(positions, positions->columns / 2, positions->rows / 2);
    ks_mesh_fill_map(positions, origin, &map);
    const double spacing = window.step * (side == KS_FIRST ? 1 : work->parallax.scale);
    const ks_status status = ks_source_resample(context, &work->tile->pair->views[side]->source,
                                                origin, &map, spacing, image);
    ks_image_destroy(&map);
    return status;
}

/* Means of squares would turn a pattern into a moire, which the survey would match. */
static ks_status resample(const ks_tile_work *work, int side, ks_window window,
                          const ks_mesh *positions, ks_image *image)
{
    const int factor = window.step / PATTERN_STEP;
    if (!ks_is_patterned(work) || factor < 2)
        return sample(work, side, window, positions, image);
    const ks_window finer = {window.corner, window.width * factor, window.height * factor,
                             PATTERN_STEP};
    ks_mesh stretched = *positions;
    stretched.spacing *= factor;
    ks_image sharp = {0};
    ks_status status = sample(work, side, finer, &stretched, &sharp);
    if (status == KS_OK)
        status = ks_blur(work->context, &sharp,
                         fmax(work->pattern.period / PATTERN_STEP, 0.8 * factor), factor, image);
    ks_image_destroy(&sharp);
    return status;
}

ks_status ks_rectify_first(const ks_tile_work *work, ks_window window, ks_image *image)
{
    const int spacing = ks_max(window.width, window.height);
    ks_mesh corners;
    KS_TRY(ks_mesh_create(work->context, window.width, window.height, spacing, 2, &corners));
    for (int j = 0; j < corners.rows; j++)
        for (int i = 0; i < corners.columns; i++)
            *(ks_point *)ks_mesh_node(&corners, i, j) =
                ks_window_pixel(work, window, i * spacing, j * spacing);
    const ks_status status = resample(work, KS_FIRST, window, &corners, image);
    ks_free(corners.values);
    return status;
}

ks_status ks_rectify_second(const ks_tile_work *work, ks_window window, const ks_mesh *positions,
                            ks_image *image)
{
    return resample(work, KS_SECOND, window, positions, image);
}

void ks_release_rectified(ks_rectified *rectified)
{
    ks_free(rectified->in_second.values);
    ks_image_destroy(&rectified->images[KS_FIRST]);
    ks_image_destroy(&rectified->images[KS_SECOND]);
    *rectified = (ks_rectified){0};
}

/* The margins along u also hold the partners of the tile's pixels. */
static ks_status open_window(const ks_tile_work *work, int step, int max_disparity,
                             ks_rectified *result)
{
    const ks_box core = {(MARGIN + ks_max(max_disparity, 0)) / step, MARGIN / step,
                         ks_divide_up(2 * (int)work->reach.x, step),
                         ks_divide_up(2 * (int)work->reach.y, step)};
    if (result->core.x == core.x)
        return KS_OK;
    ks_release_rectified(result);
    result->core = core;
    result->window = (ks_window){
        .corner = {step * (0.5 - core.x) - work->reach.x, step * (0.5 - core.y) - work->reach.y},
        .width = core.x + core.width + (MARGIN - ks_min(work->min_disparity, 0)) / step,
        .height = 2 * core.y + core.height,
        .step = step,
    };
    KS_TRY(ks_mesh_create(work->context, result->window.width, result->window.height, NODE_SPACING,
                          2, &result->in_second));
    return ks_rectify_first(work, result->window, &result->images[KS_FIRST]);
}

ks_status ks_rectify(const ks_tile_work *work, int step, int max_disparity, ks_rectified *result)
{
    KS_TRY(open_window(work, step, max_disparity, result));
    const ks_window window = result->window;
    const ks_mesh *mesh = &result->in_second;
    for (int j = 0; j < mesh->rows; j++) {
        for (int i = 0; i < mesh->columns; i++) {
            const int x = i * mesh->spacing;
            const int y = j * mesh->spacing;
            *(ks_point *)ks_mesh_node(mesh, i, j) =
                ks_window_transfer(work, window, x, y, ks_guide_height(work, window, x, y));
        }
    }
    return ks_rectify_second(work, window, mesh, &result->images[KS_SECOND]);
}

ks_status ks_rectify_pair(ks_tile_work *work)
{
    return ks_rectify(work, 1, work->tower_disparity, &work->rectified);
}
