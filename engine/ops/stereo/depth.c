/* The passes that deal with where the cameras are. */
#include "cpu_ref/stereo/geometry.h"
#include "cpu_ref/stereo/limits.h"
#include "ops/stereo/camera.h"
#include "ops/stereo/passes.h"

#include <float.h>
#include <math.h>

#define FIELD(name) offsetof(ks_camera_options, name)

static const ks_option rows[] = {
    {"calib", KS_OPTION_TEXT, FIELD(calib),
     .help = "the rig's calibration, from OpenCV, ROS, Kalibr, EuRoC, KITTI or Middlebury"},
    {"right-calib", KS_OPTION_TEXT, FIELD(right_calib),
     .help = "the calibration's second file: the right camera's, or OpenCV's extrinsics"},
    {"calib-cameras", KS_OPTION_TEXT, FIELD(calib_cameras), KS_CHOICES("LEFT,RIGHT"),
     .help = "which two cameras of the calibration to use, by their numbers in the file"},
    {"lens", KS_OPTION_CHOICE, FIELD(lens), KS_CHOICES("auto", "pinhole", "fisheye"),
     .help = "the lens model, if the calibration does not name it"},
    {"rectify", KS_OPTION_FLAG, FIELD(rectify), .automatic = true, .answer = true,
     .help = "whether to rectify the frames; by default they are rectified if the calibration "
             "describes the lenses"},
    {"focal-length", KS_OPTION_REAL, FIELD(focal_length), 1e-3, 1e12, .automatic = true,
     .help = "the focal length of the rectified cameras, in pixels"},
    {"focal-length-y", KS_OPTION_REAL, FIELD(focal_length_y), 0, 1e12, .automatic = true,
     .help = "the vertical focal length, if pixels are not square"},
    {"baseline", KS_OPTION_REAL, FIELD(baseline), 1e-12, 1e12, .automatic = true,
     .help = "the distance between the cameras, in the unit that depths are to have"},
    {"baseline-unit", KS_OPTION_CHOICE, FIELD(baseline_unit), KS_CHOICES(KS_LENGTH_UNITS),
     .help = "the unit of the baseline, if the calibration does not give it"},
    {"disparity-offset", KS_OPTION_REAL, FIELD(disparity_offset), -1e9, 1e9, .automatic = true,
     .help = "the right principal point's x minus the left's; auto is the calibration's, or 0"},
    {"centre-x", KS_OPTION_REAL, FIELD(centre_x), -1e9, 1e9, .automatic = true,
     .help = "the left principal point's x; auto is the calibration's, or the image's centre"},
    {"centre-y", KS_OPTION_REAL, FIELD(centre_y), -1e9, 1e9, .automatic = true,
     .help = "the left principal point's y; auto is the calibration's, or the image's centre"},
    {"min-depth", KS_OPTION_REAL, FIELD(min_depth), 0, 1e18, .automatic = true,
     .help = "pixels nearer than this become unknown; in the baseline's unit"},
    {"max-depth", KS_OPTION_REAL, FIELD(max_depth), 0, 1e18, .automatic = true,
     .help = "pixels farther than this become unknown; in the baseline's unit"},
};

const ks_option_table ks_camera_option_table = KS_OPTION_TABLE(ks_camera_options, rows);

ks_camera_options ks_camera_defaults(void)
{
    ks_camera_options camera;
    ks_options_reset(&ks_camera_option_table, &camera);
    return camera;
}

ks_status ks_camera_settle(ks_context *context, ks_shape size, ks_camera_options *camera)
{
    KS_TRY(ks_options_check(context, &ks_camera_option_table, camera));
    if (camera->max_depth > 0 && camera->max_depth < camera->min_depth)
        return ks_fail(context, KS_ERROR_OPTION, "max-depth %g is less than min-depth %g",
                       camera->max_depth, camera->min_depth);
    const bool is_open = isnan(camera->focal_length + camera->baseline + camera->disparity_offset +
                               camera->centre_x + camera->centre_y);
    if (is_open && (camera->calib || camera->right_calib))
        return ks_camera_read(context, camera->calib, size.width, size.height, camera, &(int){0});
    if (isnan(camera->focal_length) || isnan(camera->baseline))
        return ks_fail(context, KS_ERROR_OPTION,
                       "depth needs focal-length and baseline, or a calibration file");
    camera->disparity_offset = isnan(camera->disparity_offset) ? 0 : camera->disparity_offset;
    camera->centre_x = isnan(camera->centre_x) ? (size.width - 1) / 2.0 : camera->centre_x;
    camera->centre_y = isnan(camera->centre_y) ? (size.height - 1) / 2.0 : camera->centre_y;
    return KS_OK;
}

static void limits_on_gl(ks_gl_pass *pass)
{
    const ks_limit_params *params = pass->params;
    const ks_step step = {
        .compute = "stereo/limits.comp",
        .uniforms = {KS_UNIFORM("offset", params->offset), KS_UNIFORM("low", params->low),
                     KS_UNIFORM("high", params->high), KS_UNIFORM("factor", params->factor)},
    };
    ks_gl_add_sole_step(pass, &step);
}

/* The last disparity + offset, going outwards, whose float32 depth is still within the limit. */
static float shift_at(float product, double limit, bool is_far)
{
    const float outwards = is_far ? 0 : FLT_MAX;
    float shift = nextafterf((float)fmin(product / limit, FLT_MAX), outwards);
    for (int step = 0;
         step < 4 && (is_far ? product / shift > (float)limit : product / shift < (float)limit);
         step++)
        shift = nextafterf(shift, FLT_MAX - outwards);
    return shift;
}

ks_resource ks_graph_limit_depth(ks_graph *graph, ks_resource values, ks_resource disparity,
                                 const ks_camera_options *camera, float factor)
{
    static const ks_kernel kernel = {
        .name = "depth limits",
        .inputs = {{"values", KS_TYPE(KS_F32)}, {"disparities", KS_TYPE(KS_F32)}},
        .outputs = {{"limited", KS_TYPE(KS_F32)}},
        .params_size = sizeof(ks_limit_params),
        .cpu = KS_CPU_VARIANTS(depth_limits),
        .gl = limits_on_gl,
    };
    if (!ks_camera_has_limits(camera))
        return values;
    const float product = (float)(camera->focal_length * camera->baseline);
    const ks_limit_params params = {
        (float)camera->disparity_offset,
        camera->max_depth > 0 ? shift_at(product, camera->max_depth, true) : -FLT_MAX,
        camera->min_depth > 0 ? shift_at(product, camera->min_depth, false) : FLT_MAX, factor};
    return ks_graph_apply(
        graph, &(ks_pass){&kernel, .inputs = {values, disparity}, .params = &params}, values.shape);
}

static void depth_on_gl(ks_gl_pass *pass)
{
    const ks_depth_params *params = pass->params;
    const ks_step step = {
        .compute = "stereo/depth.comp",
        .uniforms = {KS_UNIFORM("product", params->product), KS_UNIFORM("offset", params->offset)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_graph_depth(ks_graph *graph, ks_resource disparity, const ks_camera_options *camera)
{
    static const ks_kernel kernel = {
        .name = "depth",
        .inputs = {{"disparities", KS_TYPE(KS_F32)}},
        .outputs = {{"depths", KS_TYPE(KS_F32)}},
        .params_size = sizeof(ks_depth_params),
        .cpu = KS_CPU_VARIANTS(depth),
        .gl = depth_on_gl,
    };
    ks_camera_options rig = camera ? *camera : ks_camera_defaults();
    if (!ks_graph_check(graph, ks_camera_settle(ks_graph_context(graph), disparity.shape, &rig)))
        return KS_NO_RESOURCE;
    if (disparity.shape.channels != 1)
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT, "a disparity map has one channel");
    disparity = ks_graph_limit_depth(graph, disparity, disparity, &rig, NAN);
    const ks_depth_params params = {(float)(rig.focal_length * rig.baseline),
                                    (float)rig.disparity_offset};
    return ks_graph_apply(graph, &(ks_pass){&kernel, .inputs = {disparity}, .params = &params},
                          disparity.shape);
}

ks_status ks_depth(ks_context *context, const ks_image *disparity, const ks_image *depth,
                   const ks_camera_options *camera)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    ks_graph_output(
        graph, ks_graph_depth(graph, ks_graph_input(graph, "disparity", disparity), camera), depth);
    return ks_graph_finish(graph);
}

ks_status ks_depth_to_millimetres(ks_context *context, const ks_image *depth, ks_length_unit unit,
                                  const ks_image *millimetres, double *lost)
{
    static const double factors[] = {
        [KS_METRES] = 1000, [KS_CENTIMETRES] = 10, [KS_MILLIMETRES] = 1, [KS_INCHES] = 25.4};
    KS_TRY(ks_image_check(context, depth, "the depth map"));
    KS_TRY(ks_image_check(context, millimetres, "the millimetres"));
    if (unit < KS_METRES || unit > KS_INCHES)
        return ks_fail(context, KS_ERROR_OPTION, "millimetres need baseline-unit");
    if (depth->shape.type != KS_F32 || depth->shape.channels != 1 ||
        !ks_shape_equal(millimetres->shape, ks_shape_as(depth->shape, 1, KS_U16)))
        return ks_fail(context, KS_ERROR_ARGUMENT,
                       "millimetres go from one channel of float32 to uint16 of the same size");
    size_t known = 0;
    size_t kept = 0;
    for (int y = 0; y < depth->shape.height; y++) {
        const float *depths = ks_image_row(depth, y);
        uint16_t *steps = ks_image_row(millimetres, y);
        for (int x = 0; x < depth->shape.width; x++) {
            const double rounded = depths[x] * factors[unit] + 0.5;
            steps[x] = rounded >= 1 && rounded < UINT16_MAX + 1 ? (uint16_t)rounded : 0;
            known += !isnan(rounded);
            kept += steps[x] != 0;
        }
    }
    if (lost)
        *lost = known ? 1 - (double)kept / (double)known : 0;
    return KS_OK;
}

static void row_map_on_gl(ks_gl_pass *pass)
{
    ks_gl_add_sole_step(
        pass, &(ks_step){.compute = "stereo/row_map.comp", .defines = {{"CELL", KS_ROW_CELL}}});
}

ks_resource ks_stereo_row_map(ks_graph *graph, ks_resource cell_offsets, ks_shape size)
{
    static const ks_kernel kernel = {
        .name = "row map",
        .inputs = {{"offsets", KS_TYPE(KS_F32)}},
        .outputs = {{"map", KS_TYPE(KS_F32)}},
        .cpu = KS_CPU_VARIANTS(row_map),
        .gl = row_map_on_gl,
    };
    return ks_graph_apply(graph, &(ks_pass){&kernel, .inputs = {cell_offsets}},
                          ks_shape_as(size, 2, KS_F32));
}
