#include "geo/camera.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <gdal_alg.h>

#define EARTH_RADIUS 6371e3
#define LOCATING_TOLERANCE 1e-5 /* pixels */
#define PIXEL_STEP 16.0         /* of numerical derivatives */
#define HEIGHT_STEP 50.0

/* GDAL cannot read an _RPC.TXT that an editor saved with a byte-order mark. So it is shown the
 * plain text, beside an empty image, in a folder in memory that is named after `owner`. */
static char **read_edited_sidecar(ks_context *context, const char *path, const void *owner)
{
    static const char *const endings[] = {"_RPC.TXT", "_rpc.txt", "_RPC.txt"};
    const int stem = (int)(strlen(path) - strlen(CPLGetExtension(path))) - 1;
    char *text = NULL;
    for (int i = 0; i < KS_COUNT(endings) && !text; i++)
        ks_read_text(context, CPLSPrintf("%.*s%s", stem, path, endings[i]), 1 << 20, &text);
    char **fields = NULL;
    if (text) {
        char image[64];
        char sidecar[64];
        snprintf(image, sizeof image, "/vsimem/%p/image.tif", owner);
        snprintf(sidecar, sizeof sidecar, "/vsimem/%p/image_RPC.TXT", owner);
        GDALClose(GDALCreate(GDALGetDriverByName("GTiff"), image, 1, 1, 1, GDT_Byte, NULL));
        VSIFCloseL(VSIFileFromMemBuffer(sidecar, (GByte *)text, strlen(text), false));
        GDALDatasetH stand_in = GDALOpen(image, GA_ReadOnly);
        fields = CSLDuplicate(GDALGetMetadata(stand_in, "RPC"));
        GDALClose(stand_in);
        VSIUnlink(sidecar);
        VSIUnlink(image);
    }
    ks_free(text);
    return fields;
}

ks_status ks_rpc_open(ks_context *context, GDALDatasetH dataset, const char *path,
                      ks_rpc_camera *camera)
{
    char **fields = CSLDuplicate(GDALGetMetadata(dataset, "RPC"));
    if (!fields)
        fields = read_edited_sidecar(context, path, camera);
    if (!fields)
        return ks_fail(context, KS_ERROR_FORMAT,
                       "%s has no RPC camera model, in its tags or in a complete file beside it "
                       "(_RPC.TXT, .RPB or the vendor's XML); an orthorectified image has none",
                       path);
    char *options[] = {"RPC_MAX_ITERATIONS=100", NULL};
    const GDALRPCInfoV2 *model = &camera->model;
    if (GDALExtractRPCInfoV2(fields, &camera->model) && model->dfHEIGHT_SCALE != 0)
        camera->transformer = GDALCreateRPCTransformerV2(model, false, LOCATING_TOLERANCE, options);
    CSLDestroy(fields);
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

/* GDAL counts from the corner of the first pixel. */
static const ks_point to_corner_origin = {0.5, 0.5};

ks_point ks_rpc_project(const ks_rpc_camera *camera, ks_point place, double height)
{
    return ks_difference(transform(camera, true, place, height), to_corner_origin);
}

ks_point ks_rpc_locate(const ks_rpc_camera *camera, ks_point pixel, double height)
{
    return transform(camera, false, ks_step_from(pixel, to_corner_origin, 1), height);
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
