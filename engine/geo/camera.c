#include "geo/camera.h"

#include <gdal_alg.h>

#define EARTH_RADIUS 6371e3
#define LOCATING_TOLERANCE 1e-5 /* pixels */
#define PIXEL_STEP 16.0         /* of numerical derivatives */
#define HEIGHT_STEP 50.0

ks_status ks_rpc_open(ks_context *context, GDALDatasetH dataset, const char *path,
                      ks_rpc_camera *camera)
{
    KS_TRY(ks_rpc_read(context, dataset, path, &camera->model));
    char *options[] = {"RPC_MAX_ITERATIONS=100", NULL};
    const GDALRPCInfoV2 *model = &camera->model;
    if (model->dfHEIGHT_SCALE != 0)
        camera->transformer = GDALCreateRPCTransformerV2(model, false, LOCATING_TOLERANCE, options);
    const ks_point centre = {GDALGetRasterXSize(dataset) / 2.0, GDALGetRasterYSize(dataset) / 2.0};
    if (!camera->transformer || !(ks_rpc_pixel_size(camera, centre, model->dfHEIGHT_OFF) > 0))
        return ks_fail(context, KS_ERROR_FORMAT,
                       "the RPC camera model of %s is damaged: it gives no place for the image",
                       path);
    return KS_OK;
}

void ks_rpc_close(ks_rpc_camera *camera)
{
    if (camera->transformer)
        GDALDestroyRPCTransformer(camera->transformer);
}

static ks_point transform(const ks_rpc_camera *camera, bool to_image, ks_point point, double height)
{
    int solved = false;
    if (isfinite(point.x + point.y + height))
        GDALRPCTransform(camera->transformer, to_image, 1, &point.x, &point.y, &height, &solved);
    return solved && isfinite(point.x + point.y) ? point : (ks_point){NAN, NAN};
}

/* From GDAL's pixels, which count from the corner of the first. */
static ks_point origin_of(const ks_rpc_camera *camera)
{
    return ks_difference((ks_point){0.5, 0.5}, camera->correction);
}

ks_point ks_rpc_project(const ks_rpc_camera *camera, ks_point place, double height)
{
    return ks_difference(transform(camera, true, ks_difference(place, camera->ground_shift),
                                   height - camera->ground_lift),
                         origin_of(camera));
}

ks_point ks_rpc_locate(const ks_rpc_camera *camera, ks_point pixel, double height)
{
    return ks_step_from(transform(camera, false, ks_step_from(pixel, origin_of(camera), 1),
                                  height - camera->ground_lift),
                        camera->ground_shift, 1);
}

static ks_point metres_east_and_north(ks_point from, ks_point to)
{
    const double per_degree = EARTH_RADIUS * M_PI / 180;
    return (ks_point){remainder(to.x - from.x, 360) * cos(from.y * M_PI / 180) * per_degree,
                      (to.y - from.y) * per_degree};
}

double ks_metres_between(ks_point place, ks_point other)
{
    return ks_length(metres_east_and_north(place, other));
}

double ks_rpc_pixel_size(const ks_rpc_camera *camera, ks_point pixel, double height)
{
    const ks_point place = ks_rpc_locate(camera, pixel, height);
    const ks_point right = metres_east_and_north(
        place, ks_rpc_locate(camera, (ks_point){pixel.x + PIXEL_STEP, pixel.y}, height));
    const ks_point down = metres_east_and_north(
        place, ks_rpc_locate(camera, (ks_point){pixel.x, pixel.y + PIXEL_STEP}, height));
    return sqrt(fabs(ks_dot(ks_across(right), down))) / PIXEL_STEP;
}

double ks_rpc_lean(const ks_rpc_camera *camera, ks_point pixel, double height)
{
    return ks_metres_between(ks_rpc_locate(camera, pixel, height),
                             ks_rpc_locate(camera, pixel, height + HEIGHT_STEP)) /
           HEIGHT_STEP;
}

ks_point ks_transfer(const ks_rpc_camera *first, const ks_rpc_camera *second, ks_point pixel,
                     double height)
{
    return ks_rpc_project(second, ks_rpc_locate(first, pixel, height), height);
}

static ks_point divided(ks_point vector, double divisor)
{
    return (ks_point){vector.x / divisor, vector.y / divisor};
}

ks_parallax ks_measure_parallax(const ks_rpc_camera *first, const ks_rpc_camera *second,
                                ks_point pixel, double height)
{
    const double steps[3][3] = {{PIXEL_STEP, 0, 0}, {0, PIXEL_STEP, 0}, {0, 0, HEIGHT_STEP}};
    ks_point slopes[3];
    for (int i = 0; i < 3; i++) {
        const ks_point step = {steps[i][0], steps[i][1]};
        const ks_point ahead =
            ks_transfer(first, second, ks_step_from(pixel, step, 1), height + steps[i][2]);
        const ks_point behind =
            ks_transfer(first, second, ks_step_from(pixel, step, -1), height - steps[i][2]);
        slopes[i] = divided(ks_difference(ahead, behind), 2 * (step.x + step.y + steps[i][2]));
    }
    const ks_point by_x = slopes[0];
    const ks_point by_y = slopes[1];
    const ks_point by_height = slopes[2];

    /* The move in the first image that would undo a metre of height. */
    const double determinant = ks_dot(ks_across(by_x), by_y);
    const ks_point undoing = {ks_dot(ks_across(by_y), by_height) / determinant,
                              -ks_dot(ks_across(by_x), by_height) / determinant};
    ks_parallax parallax = {
        .axis = divided(undoing, ks_length(undoing)),
        .pixels_per_metre = ks_length(undoing),
        .second_axis = divided(by_height, ks_length(by_height)),
        .scale = sqrt(fabs(determinant)),
    };
    const ks_point row = ks_across(parallax.axis);
    const ks_point moved = {by_x.x * row.x + by_y.x * row.y, by_x.y * row.x + by_y.y * row.y};
    parallax.across_per_row = ks_dot(moved, ks_across(parallax.second_axis));
    return parallax;
}
