/* Least-squares refinement of a disparity map. The formulas are in cpu_ref/stereo/refine.h. */
#include "cpu_ref/stereo/refine.h"

#include "ops/image/warp.h"
#include "ops/stereo/passes.h"

static void follow_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {
        .compute = "stereo/refine_follow.comp",
        .defines = {{"RADIUS", KS_FOLLOW_RADIUS}},
        .uniforms = {KS_UNIFORM("same_surface", KS_SAME_SURFACE)},
    };
    ks_gl_add_sole_step(pass, &step);
}

static void correct_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {
        .compute = "stereo/refine_correct.comp",
        .defines = {{"RADIUS", KS_CORRECT_RADIUS}, {"LEAST_SUPPORT", KS_LEAST_SUPPORT}},
        .uniforms = {KS_UNIFORM("same_surface", KS_SAME_SURFACE),
                     KS_UNIFORM("caution", KS_CAUTION)},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel follow_kernel = {
    .name = "follow disparities",
    .inputs = {{"disparities", FLOATS}, {"right", FLOATS}},
    .outputs = {{"smoothed", FLOATS}, {"warped", FLOATS}},
    .cpu = KS_CPU_VARIANTS(follow_disparity),
    .gl = follow_on_gl,
};

static const ks_kernel correct_kernel = {
    .name = "correct disparities",
    .inputs = {{"smoothed", FLOATS}, {"warped", FLOATS}, {"left", FLOATS}},
    .outputs = {{"disparities", FLOATS}, {"correlations", FLOATS}},
    .cpu = KS_CPU_VARIANTS(correct_disparity),
    .gl = correct_on_gl,
};

ks_refined_maps ks_graph_refine_stereo(ks_graph *graph, ks_resource left, ks_resource right,
                                       ks_resource disparity)
{
    const ks_shape shape = ks_shape_as(left.shape, 1, KS_F32);
    if (ks_graph_status(graph) != KS_OK)
        return (ks_refined_maps){0};
    if (!ks_shape_equal(left.shape, shape) || !ks_shape_equal(right.shape, shape) ||
        !ks_shape_equal(disparity.shape, shape)) {
        ks_graph_fail(graph, KS_ERROR_ARGUMENT,
                      "refining takes three float32 images of one size, with one channel each");
        return (ks_refined_maps){0};
    }
    disparity = ks_graph_mask_as_nan(graph, disparity);
    const double pixels = ks_shape_pixels(shape);
    const ks_resource smoothed = ks_graph_image(graph, "smoothed", shape);
    const ks_resource warped = ks_graph_image(graph, "warped", shape);
    ks_graph_add_pass(graph,
                      &(ks_pass){&follow_kernel, .inputs = {disparity, right},
                                 .outputs = {smoothed, warped}, .cpu_nanoseconds = 3 * pixels});
    const ks_refined_maps maps = {ks_graph_image(graph, "refined", shape),
                                  ks_graph_image(graph, "correlation", shape)};
    ks_graph_add_pass(graph, &(ks_pass){&correct_kernel, .inputs = {smoothed, warped, left},
                                        .outputs = {maps.disparity, maps.correlation},
                                        .cpu_nanoseconds = 10 * pixels});
    return maps;
}
