/* From disparities to depths. */
#include "cpu_ref/stereo/geometry.h"
#include "cpu_ref/stereo/limits.h"
#include "ops/image/warp.h"
#include "ops/stereo/camera.h"
#include "ops/stereo/passes.h"

#include <float.h>
#include <math.h>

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
    if (!ks_graph_check(graph, ks_camera_resolve(ks_graph_context(graph), disparity.shape, &rig)))
        return KS_NO_RESOURCE;
    if (disparity.shape.channels != 1)
        return ks_graph_fail(graph, KS_ERROR_ARGUMENT, "a disparity map has one channel");
    disparity = ks_graph_mask_as_nan(graph, disparity);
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
        uint16_t *steps = ks_image_row(millimetres, y);
        for (int x = 0; x < depth->shape.width; x++) {
            const double rounded = ks_map_at(depth, x, y) * factors[unit] + 0.5;
            steps[x] = rounded >= 1 && rounded < UINT16_MAX + 1 ? (uint16_t)rounded : 0;
            known += !isnan(rounded);
            kept += steps[x] != 0;
        }
    }
    if (lost)
        *lost = known ? 1 - (double)kept / (double)known : 0;
    return KS_OK;
}
