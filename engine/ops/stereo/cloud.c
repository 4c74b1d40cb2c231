/* Point clouds in binary PLY: three floats and, with colours, three bytes a point. */
#include "core/context.h"
#include "core/image.h"
#include "ops/stereo/camera.h"
#include "ops/stereo/passes.h"

#include <kasane/io.h>

#include <math.h>
#include <string.h>

typedef struct cloud {
    const ks_image *depth;
    ks_image colours; /* float32, or empty */
    float white;      /* the colour value that becomes 255 */
    ks_camera_options camera;
    size_t points;
} cloud;

static bool is_point(const cloud *c, float depth)
{
    const ks_camera_options *camera = &c->camera;
    return isfinite(depth) && !(camera->min_depth > 0 && depth < (float)camera->min_depth) &&
           !(camera->max_depth > 0 && depth > (float)camera->max_depth);
}

static void survey_points(cloud *c)
{
    const int channels = c->colours.shape.channels;
    for (int y = 0; y < c->depth->shape.height; y++) {
        for (int x = 0; x < c->depth->shape.width; x++) {
            const bool counts = is_point(c, ks_map_at(c->depth, x, y));
            c->points += counts;
            for (int i = 0; counts && i < ks_shape_visible_bands(c->colours.shape); i++)
                c->white = fmaxf(c->white,
                                 ((const float *)ks_image_row(&c->colours, y))[x * channels + i]);
        }
    }
}

/* Independent bands are shown as the grey of their mean. */
static float colour_of(const float *pixel, ks_shape shape, int primary)
{
    if (ks_shape_is_colour(shape))
        return pixel[primary];
    float sum = 0;
    for (int band = 0; band < ks_shape_bands(shape); band++)
        sum += pixel[band];
    return sum / (float)ks_shape_bands(shape);
}

static void write_point(const cloud *c, int x, int y, float depth, FILE *stream)
{
    const ks_camera_options *camera = &c->camera;
    const float position[3] = {(float)((x - camera->centre_x) * depth / camera->focal_length),
                               (float)((y - camera->centre_y) * depth / ks_camera_focal_y(camera)),
                               depth};
    uint8_t record[sizeof position + 3];
    memcpy(record, position, sizeof position);
    const int channels = c->colours.shape.channels;
    for (int i = 0; channels && i < 3; i++) {
        const float value = colour_of((const float *)ks_image_row(&c->colours, y) + x * channels,
                                      c->colours.shape, i);
        record[sizeof position + i] = value > 0 ? (uint8_t)lrintf(value * UINT8_MAX / c->white) : 0;
    }
    fwrite_unlocked(record, channels ? sizeof record : sizeof position, 1, stream);
}

static ks_status write_cloud(ks_context *context, const char *path, cloud *c)
{
    ks_output *output;
    KS_TRY(ks_output_open(context, path, &output));
    FILE *stream = ks_output_stream(output);
    survey_points(c);
    fprintf(stream,
            "ply\nformat binary_%s_endian 1.0\nelement vertex %zu\n"
            "property float x\nproperty float y\nproperty float z\n%send_header\n",
            __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "little" : "big", c->points,
            c->colours.data ? "property uchar red\nproperty uchar green\nproperty uchar blue\n"
                            : "");
    for (int y = 0; y < c->depth->shape.height; y++) {
        for (int x = 0; x < c->depth->shape.width; x++)
            if (is_point(c, ks_map_at(c->depth, x, y)))
                write_point(c, x, y, ks_map_at(c->depth, x, y), stream);
    }
    return ks_output_close(output, KS_OK);
}

ks_status ks_point_cloud_write(ks_context *context, const char *path, const ks_image *depth,
                               const ks_image *colours, const ks_camera_options *camera)
{
    KS_TRY(ks_image_check(context, depth, "the depth map"));
    if (depth->shape.type != KS_F32 || depth->shape.channels != 1 ||
        (colours && !ks_shape_same_size(colours->shape, depth->shape)))
        return ks_fail(
            context, KS_ERROR_ARGUMENT,
            "a point cloud needs one channel of float32 depths, and colours of the same size");
    /* Other types than uint8 have no agreed white, so their brightest value is. */
    cloud c = {depth, .white = colours && colours->shape.type == KS_U8 ? UINT8_MAX : 0,
               .camera = camera ? *camera : ks_camera_defaults()};
    KS_TRY(ks_camera_resolve(context, depth->shape, &c.camera));
    ks_status status = KS_OK;
    if (colours) {
        status = ks_image_create(context, ks_shape_retyped(colours->shape, KS_F32), &c.colours);
        if (status == KS_OK)
            status = ks_image_convert(context, colours, &c.colours);
    }
    if (status == KS_OK)
        status = write_cloud(context, path, &c);
    ks_image_destroy(&c.colours);
    return status;
}
