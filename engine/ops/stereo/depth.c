/* The passes that deal with where the cameras are. */
#include "cpu_ref/stereo/geometry.h"
#include "ops/stereo/camera.h"
#include "ops/stereo/passes.h"

#include <math.h>

#define FIELD(name) offsetof(ks_camera_options, name)

static const ks_option rows[] = {
    {"focal-length", KS_OPTION_REAL, FIELD(focal_length), 1e-3, 1e12, .automatic = true,
     .help = "of the rectified cameras, in pixels"},
    {"baseline", KS_OPTION_REAL, FIELD(baseline), 1e-12, 1e12, .automatic = true,
     .help = "the distance between the cameras, in the unit that depths are to have"},
    {"disparity-offset", KS_OPTION_REAL, FIELD(disparity_offset), -1e9, 1e9, .automatic = true,
     .help = "the right principal point's x less the left's; auto is 0"},
    {"centre-x", KS_OPTION_REAL, FIELD(centre_x), -1e9, 1e9, .automatic = true,
     .help = "the left principal point; auto is the image's centre"},
    {"centre-y", KS_OPTION_REAL, FIELD(centre_y), -1e9, 1e9, .automatic = true, .help = "likewise"},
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
    if (isnan(camera->focal_length) || isnan(camera->baseline))
        return ks_fail(context, KS_ERROR_OPTION,
                       "depth needs focal-length and baseline, or a calibration file");
    camera->disparity_offset = isnan(camera->disparity_offset) ? 0 : camera->disparity_offset;
    camera->centre_x = isnan(camera->centre_x) ? (size.width - 1) / 2.0 : camera->centre_x;
    camera->centre_y = isnan(camera->centre_y) ? (size.height - 1) / 2.0 : camera->centre_y;
    return KS_OK;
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
