/* From disparities to ground points, in double precision. A point lies on its pixel's ray in the
 * first image, at the height where the second image shows it as far along the epipolar line as its
 * match. A mesh holds each ray's cell and height as a curve of that distance. */
#include "geo/tile/tile.h"

enum {
    NODE_SPACING = 64,
};

static void fit_ray(const ks_tile_work *work, int x, int y, double curve[KS_CURVE_CHANNELS])
{
    ks_dem_job *job = work->job;
    const ks_point pixel = ks_window_pixel(work, work->rectified.window, x, y);
    const double middle = ks_guide_height(work, work->rectified.window, x, y);
    const double reach =
        (work->tower_disparity - work->min_disparity) / (2 * work->parallax.pixels_per_metre);
    double points[3][4];
    for (int i = 0; i < 3; i++) {
        const double height = middle + (i - 1) * reach;
        const ks_point place =
            ks_rpc_locate(ks_pair_camera(work->tile->pair, KS_FIRST), pixel, height);
        const ks_point cell = ks_grid_cell(&job->grid, place);
        points[i][0] =
            ks_dot(ks_rpc_project(ks_pair_camera(work->tile->pair, KS_SECOND), place, height),
                   work->parallax.second_axis);
        points[i][1] = cell.x;
        points[i][2] = cell.y;
        points[i][3] = height - ks_grid_datum_height(&job->grid, place);
    }
    ks_curve_fit(points, curve);
}

/* As they would be on level ground at the tile's centre. */
static void measure_spacing(ks_tile_work *work)
{
    ks_dem_job *job = work->job;
    const double height =
        ks_guide_height(work, work->rectified.window, work->rectified.window.width / 2.0,
                        work->rectified.window.height / 2.0);
    ks_point cells[3];
    for (int i = 0; i < 3; i++) {
        const ks_point pixel = ks_from_frame(&work->frame, i == 1, i == 2);
        cells[i] = ks_grid_cell(
            &job->grid, ks_rpc_locate(ks_pair_camera(work->tile->pair, KS_FIRST), pixel, height));
    }
    const ks_point by_u = ks_difference(cells[1], cells[0]);
    const ks_point by_v = ks_difference(cells[2], cells[0]);
    work->cells_per_pixel = (ks_point){hypot(by_u.x, by_v.x), hypot(by_u.y, by_v.y)};
    work->points_per_cell = 1 / fabs(ks_dot(ks_across(by_u), by_v));
}

static bool is_owned(const ks_tile_work *work, ks_point in_pair_frame)
{
    const ks_bounds owned = work->tile->owned;
    return in_pair_frame.x >= owned.x.low && in_pair_frame.x < owned.x.high &&
           in_pair_frame.y >= owned.y.low && in_pair_frame.y < owned.y.high;
}

/* The user's bounds, above the model's datum. One that was not given is NaN. */
static ks_span allowed_heights(const ks_tile_work *work)
{
    ks_dem_job *job = work->job;
    const ks_point place =
        ks_rpc_locate(ks_pair_camera(work->tile->pair, KS_FIRST), ks_from_frame(&work->frame, 0, 0),
                      ks_span_at(work->tile->pair->likely_heights, 0.5));
    const double datum = ks_grid_datum_height(&job->grid, place);
    return (ks_span){job->options.min_height - datum, job->options.max_height - datum};
}

static void triangulate_row(ks_tile_work *work, const ks_mesh *rays, ks_span allowed, int y)
{
    const float *disparity = ks_image_row(&work->disparity, y);
    const float *correlation = ks_image_row(&work->correlation, y);
    const float *grey = ks_image_row(&work->rectified.images[KS_FIRST], y);
    const ks_frame *whole = &work->tile->pair->frame;
    const ks_point start = ks_to_frame(whole, ks_window_pixel(work, work->rectified.window, 0, y));
    const ks_point step = ks_difference(
        ks_to_frame(whole, ks_window_pixel(work, work->rectified.window, 1, y)), start);
    ks_mesh_select_row(&work->rectified.in_second, y);
    ks_mesh_select_row(rays, y - work->rectified.core.y);
    for (int x = work->rectified.core.x; x < work->rectified.core.x + work->rectified.core.width;
         x++) {
        if (isnan(disparity[x]) || !is_owned(work, ks_step_from(start, step, x)))
            continue;
        double match[2];
        double ray[KS_CURVE_CHANNELS];
        ks_mesh_sample(&work->rectified.in_second, 2, x - (double)disparity[x], match);
        ks_mesh_sample(rays, KS_CURVE_CHANNELS, x - work->rectified.core.x, ray);
        const double along = ks_dot((ks_point){match[0], match[1]}, work->parallax.second_axis);
        const ks_ground_point point = {
            .cell = {ks_curve_at(ray, 0, along), ks_curve_at(ray, 1, along)},
            .height = ks_curve_at(ray, 2, along),
            .confidence = correlation[x],
            .grey = grey[x],
        };
        if (!(isnan(point.cell.x + point.height) || point.height < allowed.low ||
              point.height > allowed.high))
            work->points[work->point_count++] = point;
    }
}

ks_status ks_triangulate(ks_tile_work *work)
{
    const ks_box core = work->rectified.core;
    work->points = ks_alloc(work->context, ks_box_area(core), sizeof *work->points);
    if (!work->points)
        return KS_ERROR_MEMORY;
    ks_mesh rays;
    KS_TRY(ks_mesh_create(work->context, core.width, core.height, NODE_SPACING, KS_CURVE_CHANNELS,
                          &rays));
    for (int j = 0; j < rays.rows; j++)
        for (int i = 0; i < rays.columns; i++)
            fit_ray(work, core.x + i * NODE_SPACING, core.y + j * NODE_SPACING,
                    ks_mesh_node(&rays, i, j));
    const ks_span allowed = allowed_heights(work);
    for (int y = core.y; y < core.y + core.height; y++)
        triangulate_row(work, &rays, allowed, y);
    measure_spacing(work);
    ks_free(rays.values);
    return KS_OK;
}
