/* The passes that turn matches into a disparity map. */
#include "ops/image/warp.h"
#include "ops/stereo/passes.h"

enum {
    ROW_GROUP = 256
}; /* invocations in a work group that takes a row */

static ks_resource buffer_of_words(ks_gl_pass *pass, const char *name, ks_shape shape)
{
    return ks_gl_buffer(pass, name, sizeof(uint32_t) * shape.width * shape.height);
}

static void check_on_gl(ks_gl_pass *pass)
{
    const ks_check_params *params = pass->params;
    const ks_shape shape = pass->outputs[0].shape;
    /* Rounded, so that images of about one size share a program. */
    const int segment =
        ks_min((int)ks_round_up(shape.width, 1024), KS_SHARED_BYTES / sizeof(uint32_t));
    const ks_step step = {
        .compute = "stereo/check.comp",
        .defines = {{"SEGMENT", segment}, {"MOST_DISPARITIES", KS_MAX_DISPARITIES}},
        .uniforms = {KS_UNIFORM("first", params->first)},
        .group = {ROW_GROUP},
        .invocations = {ROW_GROUP * ks_divide_up(shape.width, segment), shape.height},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_stereo_check(ks_graph *graph, ks_resource matches, const ks_view views[2], int first)
{
    static const ks_kernel kernel = {
        .name = "left-right check",
        .inputs = {{"matches", KS_TYPE(KS_U32)}, {"left", FLOATS, true}, {"right", FLOATS, true}},
        .outputs = {{"disparities", FLOATS}},
        .params_size = sizeof(ks_check_params),
        .cpu = KS_CPU_VARIANTS(check_matches),
        .gl = check_on_gl,
    };
    const ks_pass pass = {
        .kernel = &kernel,
        .inputs = {matches, ks_view_holes(&views[KS_LEFT]), ks_view_holes(&views[KS_RIGHT])},
        .params = &(ks_check_params){first},
        .cpu_nanoseconds = 2 * ks_shape_pixels(matches.shape),
    };
    return ks_graph_apply(graph, &pass, ks_shape_as(matches.shape, 1, KS_F32));
}

static void describe_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {.compute = "stereo/describe.comp",
                          KS_FOR_EACH_PIXEL(pass->inputs[0].shape)};
    ks_gl_add_sole_step(pass, &step);
}

ks_match_traits ks_stereo_describe(ks_graph *graph, ks_resource matches, ks_resource disparity)
{
    static const ks_kernel kernel = {
        .name = "describe matches",
        .inputs = {{"matches", KS_TYPE(KS_U32)}, {"disparities", FLOATS}},
        .outputs = {{"confidence", FLOATS, true}, {"vertical", FLOATS, true}},
        .cpu = KS_CPU_VARIANTS(describe_matches),
        .gl = describe_on_gl,
    };
    const ks_match_traits traits = {ks_graph_image(graph, "confidence", disparity.shape),
                                    ks_graph_image(graph, "vertical", disparity.shape)};
    const ks_pass pass = {&kernel, .inputs = {matches, disparity},
                          .outputs = {traits.confidence, traits.vertical}};
    ks_graph_add_pass(graph, &pass);
    return traits;
}

static void despeckle_on_gl(ks_gl_pass *pass)
{
    static const struct {
        const char *name;
        ks_access access; /* to the buffers */
        bool has_sizes;
    } stages[] = {{"start", KS_WRITE, true},
                  {"join", KS_UPDATE, false},
                  {"count", KS_UPDATE, true},
                  {"erase", KS_READ, true}};
    const ks_shape shape = pass->outputs[0].shape;
    const ks_speckle_params *params = pass->params;
    const ks_resource parents = buffer_of_words(pass, "parents", shape);
    const ks_resource sizes = buffer_of_words(pass, "sizes", shape);
    for (int stage = 0; stage < KS_COUNT(stages); stage++) {
        const bool last = stage == KS_COUNT(stages) - 1;
        const ks_access access = stages[stage].access;
        const ks_step step = {
            .name = stages[stage].name,
            .compute = "stereo/speckle.comp",
            .bindings = {{"disparities", pass->inputs[0], KS_READ},
                         {"parents", parents, access},
                         {"sizes", stages[stage].has_sizes ? sizes : KS_NO_RESOURCE, access},
                         {"result", last ? pass->outputs[0] : KS_NO_RESOURCE, KS_WRITE}},
            .defines = {{"STAGE", stage}},
            .uniforms = {KS_UNIFORM("largest_step", params->step),
                         KS_UNIFORM("least_size", params->size)},
            KS_FOR_EACH_PIXEL(shape),
        };
        ks_gl_add_step(pass, &step);
    }
}

ks_resource ks_stereo_despeckle(ks_graph *graph, ks_resource disparity, ks_speckle_params params)
{
    static const ks_kernel kernel = {
        .name = "remove speckles",
        .inputs = {{"disparities", FLOATS}},
        .outputs = {{"despeckled", FLOATS}},
        .params_size = sizeof(ks_speckle_params),
        .cpu = KS_CPU_VARIANTS(remove_speckles),
        .gl = despeckle_on_gl,
    };
    if (params.size <= 1)
        return disparity;
    if (ks_shape_pixels(disparity.shape) > INT32_MAX)
        return ks_graph_fail(graph, KS_ERROR_LIMIT,
                             "one stereo graph takes fewer than 2^31 pixels");
    const ks_pass pass = {
        .kernel = &kernel,
        .inputs = {disparity},
        .params = &params,
        .cpu_nanoseconds = 2 * ks_shape_pixels(disparity.shape),
    };
    return ks_graph_apply(graph, &pass, disparity.shape);
}

ks_resource ks_graph_despeckle(ks_graph *graph, ks_resource disparity, int size)
{
    return ks_stereo_despeckle(graph, ks_graph_mask_as_nan(graph, disparity),
                               (ks_speckle_params){size, .step = 1});
}

static void fill_on_gl(ks_gl_pass *pass)
{
    const ks_fill_params *params = pass->params;
    const int height = pass->outputs[0].shape.height;
    const ks_binding source = {"disparities", pass->inputs[0], KS_READ};
    const ks_resource known_rows = ks_gl_buffer(pass, "known rows", sizeof(uint32_t) * height);
    const ks_step mark = {
        .name = "find empty rows",
        .compute = "stereo/known_rows.comp",
        .bindings = {source, {"known_rows", known_rows, KS_WRITE}},
        .group = {ROW_GROUP},
        .invocations = {ROW_GROUP, height},
    };
    const ks_step fill = {
        .name = "fill",
        .compute = "stereo/fill.comp",
        .bindings = {source,
                     {"known_rows", known_rows, KS_READ},
                     {"result", pass->outputs[0], KS_WRITE}},
        .defines = {{"SLANTED", params->slanted}, {"SLANT_PIXELS", KS_SLANT_PIXELS}},
        .uniforms = {KS_UNIFORM("bounds", params->lowest, params->highest),
                     KS_UNIFORM("bridge_slope", params->bridge_slope),
                     KS_UNIFORM("slant_step", KS_SLANT_STEP),
                     KS_UNIFORM("slant_scatter", KS_SLANT_SCATTER)},
        .group = {ROW_GROUP},
        .invocations = {ROW_GROUP, height},
    };
    ks_gl_add_step(pass, &mark);
    ks_gl_add_step(pass, &fill);
}

ks_resource ks_stereo_fill(ks_graph *graph, ks_resource disparity, const ks_fill_params *params)
{
    static const ks_kernel kernel = {
        .name = "fill holes",
        .inputs = {{"disparities", FLOATS}},
        .outputs = {{"filled", FLOATS}},
        .params_size = sizeof *params,
        .cpu = KS_CPU_VARIANTS(fill_holes),
        .gl = fill_on_gl,
    };
    const ks_pass pass = {&kernel, .inputs = {disparity}, .params = params,
                          .cpu_nanoseconds = ks_shape_pixels(disparity.shape)};
    return ks_graph_apply(graph, &pass, disparity.shape);
}

static void median_on_gl(ks_gl_pass *pass)
{
    ks_gl_add_sole_step(pass, &(ks_step){.compute = "stereo/median.comp"});
}

ks_resource ks_stereo_median(ks_graph *graph, ks_resource dense, ks_resource known)
{
    static const ks_kernel kernel = {
        .name = "median",
        .inputs = {{"disparities", FLOATS}, {"known", FLOATS, true}},
        .outputs = {{"result", FLOATS}},
        .cpu = KS_CPU_VARIANTS(median),
        .gl = median_on_gl,
    };
    const ks_pass pass = {&kernel, .inputs = {dense, known},
                          .cpu_nanoseconds = ks_shape_pixels(dense.shape)};
    return ks_graph_apply(graph, &pass, dense.shape);
}

static void guided_median_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {
        .compute = "stereo/guided_median.comp",
        .defines = {{"RADIUS", KS_GUIDE_RADIUS},
                    {"SPACING", ((const ks_guide_params *)pass->params)->spacing},
                    {"PLANES", pass->inputs[1].shape.height / pass->inputs[0].shape.height}},
        .uniforms = {KS_UNIFORM("per_guide_step", 1 / KS_GUIDE_STEPS)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_stereo_guided_median(ks_graph *graph, ks_resource dense, ks_guide guide,
                                    ks_resource votes, int spacing)
{
    static const ks_kernel kernel = {
        .name = "guided median",
        .inputs = {{"disparities", FLOATS}, {"guide", FLOATS}, {"votes", FLOATS, true}},
        .outputs = {{"result", FLOATS}},
        .params_size = sizeof(ks_guide_params),
        .cpu = KS_CPU_VARIANTS(guided_median),
        .gl = guided_median_on_gl,
    };
    const ks_pass pass = {&kernel, .inputs = {dense, guide.planes, votes},
                          .params = &(ks_guide_params){spacing},
                          .cpu_nanoseconds = 10 * ks_shape_pixels(dense.shape)};
    return ks_graph_apply(graph, &pass, dense.shape);
}

static void support_on_gl(ks_gl_pass *pass)
{
    const ks_support_params *params = pass->params;
    const ks_step step = {
        .compute = "stereo/support.comp",
        .defines = {{"REACH", KS_SUPPORT_REACH}},
        .uniforms = {KS_UNIFORM("extent", params->extent),
                     KS_UNIFORM("short_gap", params->short_gap),
                     KS_UNIFORM("least_confidence", params->least_confidence),
                     KS_UNIFORM("least_evidence", KS_LEAST_EVIDENCE),
                     KS_UNIFORM("largest_step", KS_SUPPORT_STEP),
                     KS_UNIFORM("plain_step_and_hole_share", KS_PLAIN_STEP, KS_HOLE_SHARE)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_rated_map ks_stereo_support(ks_graph *graph, const ks_surface *surface,
                               const ks_support_params *params)
{
    static const ks_kernel kernel = {
        .name = "find support",
        .inputs = {{"dense", FLOATS},
                   {"checked", FLOATS},
                   {"evidence", FLOATS, true},
                   {"rating", FLOATS, true},
                   {"shades", FLOATS, true}},
        .outputs = {{"known", FLOATS}, {"confidence", FLOATS, true}},
        .params_size = sizeof *params,
        .cpu = KS_CPU_VARIANTS(find_support),
        .gl = support_on_gl,
    };
    const ks_shape shape = surface->dense.shape;
    const ks_pass pass = {
        .kernel = &kernel,
        .inputs = {surface->dense, surface->checked, surface->evidence, surface->confidence,
                   surface->shades},
        .outputs = {ks_graph_image(graph, "known", shape),
                    ks_graph_image(graph, "confidence", shape)},
        .params = params,
        .cpu_nanoseconds = 2 * ks_shape_pixels(shape),
    };
    ks_graph_add_pass(graph, &pass);
    return (ks_rated_map){pass.outputs[0],
                          surface->confidence.id ? pass.outputs[1] : KS_NO_RESOURCE};
}
