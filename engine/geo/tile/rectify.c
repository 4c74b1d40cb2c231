/* Resampling the two images into windows of a tile's frame, where parallax runs along the rows. */
#include "geo/tile/tile.h"

/* The pointing error moves the second image only across the epipolar line. What lies along it
 * cannot be told from height. */
ks_point ks_window_transfer(const ks_tile_work *work, ks_window window, double x, double y,
                            double height)
{
    return ks_step_from(ks_job_transfer(work->job, ks_window_pixel(work, window, x, y), height),
                        ks_across(work->parallax.second_axis), work->pointing_error);
}

static ks_status resample(const ks_tile_work *work, int side, ks_window window,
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
    const ks_status status =
        ks_source_resample(context, &work->job->sources[side], origin, &map, spacing, image);
    ks_image_destroy(&map);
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
