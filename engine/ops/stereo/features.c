/* The passes that turn an image into what the matchers compare. */
#include "cpu_ref/stereo/geometry.h"
#include "ops/stereo/passes.h"

#include <math.h>

#define IMAGE_PORTS                  \
    {"image", KS_ANY_TYPE},          \
    {                                \
        "mask", KS_TYPE(KS_U8), true \
    }

static void gain_on_gl(ks_gl_pass *pass)
{
    const ks_step step = {
        .compute = "stereo/gain.comp",
        .defines = {{"ROWS", KS_GAIN_ROWS}, {"STAGGER", KS_GAIN_STAGGER}},
        .uniforms = {KS_UNIFORM("largest_grey", KS_LARGEST_GREY)},
        .group = {KS_GAIN_RUN},
        .invocations = {KS_GAIN_RUN},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_stereo_gain(ks_graph *graph, ks_resource image)
{
    static const ks_kernel kernel = {
        .name = "gain",
        .inputs = {IMAGE_PORTS},
        .outputs = {{"gain", FLOATS}},
        .cpu = KS_CPU_VARIANTS(stereo_gain),
        .gl = gain_on_gl,
    };
    const ks_pass pass = {&kernel, .inputs = {image, ks_graph_mask(graph, image)}};
    return ks_graph_apply(graph, &pass, (ks_shape){1, 1, 1, KS_F32});
}

static void grey_on_gl(ks_gl_pass *pass)
{
    const ks_grey_params *params = pass->params;
    const ks_step step = {
        .compute = "stereo/grey.comp",
        .defines = {{"FACTOR", params->factor}, {"WHOLE", params->whole}},
        .uniforms = {KS_UNIFORM("largest_grey", KS_LARGEST_GREY)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_stereo_grey(ks_graph *graph, ks_resource image, int factor, bool whole)
{
    static const ks_kernel kernel = {
        .name = "grey",
        .inputs = {IMAGE_PORTS},
        .outputs = {{"grey", FLOATS}},
        .params_size = sizeof(ks_grey_params),
        .cpu = KS_CPU_VARIANTS(stereo_grey),
        .gl = grey_on_gl,
    };
    const ks_pass pass = {
        .kernel = &kernel,
        .label = factor > 1 ? "shrink" : NULL,
        .inputs = {image, ks_graph_mask(graph, image)},
        .params = &(ks_grey_params){factor, whole},
        .cpu_nanoseconds = 0.3 * ks_shape_pixels(image.shape),
    };
    const ks_shape shape = {ks_divide_up(image.shape.width, factor),
                            ks_divide_up(image.shape.height, factor), 1, KS_F32};
    return ks_graph_apply(graph, &pass, shape);
}

static void patch_on_gl(ks_gl_pass *pass)
{
    const ks_grey_params *params = pass->params;
    const ks_step step = {
        .compute = "stereo/patch.comp",
        .defines = {{"RADIUS", KS_PATCH_RADIUS}, {"WHOLE", params->whole}},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_stereo_patch(ks_graph *graph, ks_resource grey, bool whole)
{
    static const ks_kernel kernel = {
        .name = "patch holes",
        .inputs = {{"grey", FLOATS}},
        .outputs = {{"patched", FLOATS}},
        .params_size = sizeof(ks_grey_params),
        .cpu = KS_CPU_VARIANTS(stereo_patch),
        .gl = patch_on_gl,
    };
    const ks_pass pass = {&kernel, .inputs = {grey}, .params = &(ks_grey_params){1, whole}};
    return ks_graph_apply(graph, &pass, grey.shape);
}

static void census_on_gl(ks_gl_pass *pass)
{
    const ks_window_params *params = pass->params;
    const ks_step step = {
        .compute = "stereo/census.comp",
        .defines = {{"RADIUS", params->radius}},
        .uniforms = {KS_UNIFORM("gradient_scale", KS_GRADIENT_SCALE)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_stereo_census(ks_graph *graph, const ks_view *view, int radius)
{
    static const ks_kernel kernel = {
        .name = "census",
        .inputs = {{"patched", FLOATS}, {"grey", FLOATS}, {"gain", FLOATS}},
        .outputs = {{"signatures", KS_TYPE(KS_U32)}},
        .params_size = sizeof(ks_window_params),
        .cpu = KS_CPU_VARIANTS(census),
        .gl = census_on_gl,
    };
    const ks_pass pass = {
        .kernel = &kernel,
        .inputs = {view->patched, view->grey, view->gain},
        .params = &(ks_window_params){radius},
        .cpu_nanoseconds = ks_shape_pixels(view->grey.shape),
    };
    return ks_graph_apply(graph, &pass,
                          ks_shape_as(view->grey.shape, ks_census_words(radius), KS_U32));
}

void ks_define_sums(ks_step *step, ks_measure measure, int radius, int lanes)
{
    /* A window's total has a sign, 16 whole bits, those of the area, and the fraction. */
    const int area = (2 * radius + 1) * (2 * radius + 1);
    const int fraction_bits = 15 - (int)ceil(log2(area));
    const ks_step sums = {
        .defines = {{"MEASURE", (int)measure},
                    {"LANES", lanes},
                    {"RADIUS", radius},
                    {"FRACTION_BITS", fraction_bits}},
    };
    ks_step_extend(step, &sums);
}

typedef struct moments_params {
    ks_window_params window; /* all that the CPU takes */
    ks_measure measure;
} moments_params;

static void moments_on_gl(ks_gl_pass *pass)
{
    const moments_params *params = pass->params;
    ks_step step = {
        .compute = "stereo/moments.comp",
        .uniforms = {KS_UNIFORM("flat_spread", KS_FLAT_SPREAD)},
    };
    ks_define_sums(&step, params->measure, params->window.radius, 1);
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_stereo_moments(ks_graph *graph, const ks_view *view, int radius, ks_measure measure)
{
    static const ks_kernel kernel = {
        .name = "window moments",
        .inputs = {{"patched", FLOATS}, {"grey", FLOATS}},
        .outputs = {{"moments", FLOATS}},
        .params_size = sizeof(moments_params),
        .cpu = KS_CPU_VARIANTS(window_moments),
        .gl = moments_on_gl,
    };
    const ks_pass pass = {
        .kernel = &kernel,
        .inputs = {view->patched, view->grey},
        .params = &(moments_params){{radius}, measure},
        .cpu_nanoseconds = ks_shape_pixels(view->grey.shape),
    };
    return ks_graph_apply(graph, &pass,
                          ks_shape_as(view->grey.shape, measure >= KS_ZNCC_WIDE ? 4 : 2, KS_F32));
}

static void guide_on_gl(ks_gl_pass *pass)
{
    ks_shape shape = pass->outputs[0].shape;
    shape.height /= pass->inputs[2].id ? 3 : 1;
    const ks_step step = {
        .compute = "stereo/guide.comp",
        .defines = {{"FACTOR", ((const ks_grey_params *)pass->params)->factor}},
        KS_FOR_EACH_PIXEL(shape),
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_guide ks_stereo_guide(ks_graph *graph, const ks_view *view, ks_resource colours, int factor)
{
    static const ks_kernel kernel = {
        .name = "guide",
        .inputs = {{"grey", FLOATS}, {"gain", FLOATS}, {"image", KS_ANY_TYPE, true}},
        .outputs = {{"guide", FLOATS}},
        .params_size = sizeof(ks_grey_params),
        .cpu = KS_CPU_VARIANTS(stereo_guide),
        .gl = guide_on_gl,
    };
    const ks_shape grey = view->grey.shape;
    const ks_shape shape = {ks_divide_up(grey.width, factor), ks_divide_up(grey.height, factor), 1,
                            KS_F32};
    const int planes = colours.id ? 3 : 1;
    const ks_pass pass = {&kernel, .inputs = {view->grey, view->gain, colours},
                          .params = &(ks_grey_params){factor},
                          .cpu_nanoseconds = 0.2 * planes * ks_shape_pixels(grey)};
    return (ks_guide){
        ks_graph_apply(graph, &pass, ks_shape_resized(shape, shape.width, planes * shape.height)),
        shape};
}

static void penalties_on_gl(ks_gl_pass *pass)
{
    const ks_penalties *params = pass->params;
    const ks_step step = {
        .compute = "stereo/penalties.comp",
        .defines = {{"PLANES", pass->inputs[0].shape.height / pass->outputs[0].shape.height}},
        .uniforms = {KS_UNIFORM("step_and_jumps", params->step, params->jumps[0], params->jumps[1]),
                     KS_UNIFORM("per_edge", 1 / params->edge)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_stereo_penalties(ks_graph *graph, ks_guide guide, const ks_penalties *params)
{
    static const ks_kernel kernel = {
        .name = "jump penalties",
        .inputs = {{"guide", FLOATS}},
        .outputs = {{"penalties", KS_TYPE(KS_U8)}},
        .params_size = sizeof *params,
        .cpu = KS_CPU_VARIANTS(jump_penalties),
        .gl = penalties_on_gl,
    };
    const ks_pass pass = {&kernel, .inputs = {guide.planes}, .params = params};
    return ks_graph_apply(graph, &pass, ks_shape_as(guide.shape, 2, KS_U8));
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
        .inputs = {{"offsets", FLOATS}},
        .outputs = {{"map", FLOATS}},
        .cpu = KS_CPU_VARIANTS(row_map),
        .gl = row_map_on_gl,
    };
    return ks_graph_apply(graph, &(ks_pass){&kernel, .inputs = {cell_offsets}},
                          ks_shape_as(size, 2, KS_F32));
}
