#include "ops/flow/passes.h"

#include "graph/gl_pass.h"

#include <string.h>

#define FLOATS KS_TYPE(KS_F32)

static void filter_on_gl(ks_gl_pass *pass)
{
    const ks_shape shape = pass->outputs[0].shape;
    const ks_step step = {
        .compute = "flow/filter.comp",
        .defines = {{"FILTER", *(const ks_flow_filter *)pass->params}},
        .group = {16, 16},
        .invocations = {shape.width, shape.height},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_flow_filtered(ks_graph *graph, ks_resource source, ks_flow_filter filter)
{
    static const ks_kernel kernel = {
        .name = "flow pyramid",
        .inputs = {{"source", KS_ANY_TYPE}, {"mask", KS_TYPE(KS_U8), true}},
        .outputs = {{"plane", FLOATS}},
        .params_size = sizeof filter,
        .cpu = KS_CPU_VARIANTS(flow_filter),
        .gl = filter_on_gl,
    };
    const int scale = filter == KS_FLOW_HALVE ? 2 : 1;
    const int margins = filter == KS_FLOW_SCALE ? 2 * KS_FLOW_MARGIN : 0;
    const ks_shape shape = {ks_divide_up(source.shape.width, scale) + margins,
                            ks_divide_up(source.shape.height, scale) + margins, 1, KS_F32};
    const ks_pass pass = {&kernel, .inputs = {source, ks_graph_mask(graph, source)},
                          .params = &filter, .cpu_nanoseconds = ks_shape_pixels(source.shape)};
    return ks_graph_apply(graph, &pass, shape);
}

/* The other kernels have the same parameters. Their shaders read them with flow/flow.glsl. */
static void add_step(ks_gl_pass *pass, ks_step step)
{
    const ks_flow_params *params = pass->params;
    const ks_flow_grid grid = params->grid;
    const ks_step shared = {
        .defines = {{"CELL", grid.cell}, {"IS_LAST", params->is_last}},
        .uniforms = {KS_UNIFORM("grid", grid.columns, grid.rows, ks_flow_pitch(grid))},
    };
    ks_step_extend(&step, &shared);
    if (!step.group[0]) {
        memcpy(step.group, (int[]){32, 2, 1}, sizeof step.group);
        memcpy(step.invocations, (int[]){grid.columns, grid.rows, 1}, sizeof step.invocations);
    }
    ks_gl_add_sole_step(pass, &step);
}

#define KERNEL(step, ...)                                                   \
    static const ks_kernel kernel = {.name = "flow " #step,                 \
                                     .params_size = sizeof(ks_flow_params), \
                                     .cpu = KS_CPU_VARIANTS(flow_##step),   \
                                     .gl = step##_on_gl,                    \
                                     __VA_ARGS__}

/* A pass whose output is a grid. Its time is given for one pixel of the level. */
static ks_resource add_pass(const ks_flow_level *level, ks_pass pass, int planes)
{
    const ks_flow_grid grid = level->params.grid;
    pass.params = &level->params;
    pass.cpu_nanoseconds *= ks_shape_pixels(level->plane.shape);
    pass.outputs[0] =
        ks_graph_buffer(level->graph, pass.kernel->outputs[0].name,
                        (ks_shape){ks_flow_pitch(grid), grid.rows * planes + 1, 1, KS_F32});
    ks_graph_add_pass(level->graph, &pass);
    return pass.outputs[0];
}

static void describe_on_gl(ks_gl_pass *pass)
{
    const ks_flow_grid grid = ((const ks_flow_params *)pass->params)->grid;
    add_step(pass, (ks_step){.compute = "flow/describe.comp",
                             .group = {32, 1, 4},
                             .invocations = {grid.columns, grid.rows, grid.cell * grid.cell}});
}

void ks_flow_describe(ks_flow_level *level)
{
    KERNEL(describe, .inputs = {{"plane", FLOATS}}, .outputs = {{"reference", FLOATS}});
    level->reference =
        add_pass(level, (ks_pass){&kernel, .inputs = {level->plane}, .cpu_nanoseconds = 0.5},
                 ks_flow_reference_planes(level->params.grid));
}

static void inherit_on_gl(ks_gl_pass *pass)
{
    const ks_flow_params *params = pass->params;
    const ks_flow_grid coarse = params->coarse;
    const ks_step step = {
        .compute = "flow/inherit.comp",
        .uniforms = {KS_UNIFORM("start", params->start[0], params->start[1]),
                     KS_UNIFORM("reach", params->reach),
                     KS_UNIFORM("first_misfit", params->first_misfit),
                     KS_UNIFORM("most_shrink", params->most_shrink),
                     KS_UNIFORM("coarse_grid", coarse.columns, coarse.rows, ks_flow_pitch(coarse),
                                coarse.cell)},
    };
    add_step(pass, step);
}

void ks_flow_inherit(ks_flow_level *level, const ks_flow_level *coarse)
{
    KERNEL(inherit, .inputs = {{"coarse", FLOATS, true}}, .outputs = {{"result", FLOATS}});
    level->params.coarse = coarse ? coarse->params.grid : (ks_flow_grid){0};
    const ks_pass pass = {&kernel, .inputs = {coarse ? coarse->nodes : KS_NO_RESOURCE},
                          .cpu_nanoseconds = 0.2};
    level->nodes = add_pass(level, pass, KS_NODE_PLANES);
}

static void search_on_gl(ks_gl_pass *pass)
{
    const ks_flow_params *params = pass->params;
    const int span = KS_FLOW_SEARCH_SPAN;
    const ks_step step = {
        .compute = "flow/search.comp",
        .uniforms = {KS_UNIFORM("start", params->start[0], params->start[1]),
                     KS_UNIFORM("reach", params->reach), KS_UNIFORM("stride", params->stride),
                     KS_UNIFORM("aside", params->aside[0], params->aside[1])},
        .group = {span, span},
        .invocations = {span * ks_divide_up(params->grid.columns, params->stride),
                        span * ks_divide_up(params->grid.rows, params->stride)},
    };
    add_step(pass, step);
}

ks_resource ks_flow_search(ks_flow_level *level, int stride)
{
    KERNEL(search, .inputs = {{"plane", FLOATS}, {"moving", FLOATS}, {"nodes", FLOATS}},
           .outputs = {{"result", FLOATS}});
    level->params.stride = stride;
    const ks_pass pass = {&kernel, .inputs = {level->plane, level->moving, level->nodes},
                          .cpu_nanoseconds = 40.0 / (stride * stride)};
    return add_pass(level, pass, KS_NODE_PLANES);
}

static void choose_on_gl(ks_gl_pass *pass)
{
    const ks_flow_params *params = pass->params;
    add_step(pass, (ks_step){.compute = "flow/choose.comp",
                             .defines = {{"IS_SMOOTH", params->is_smooth}},
                             .uniforms = {KS_UNIFORM("stride", params->stride),
                                          KS_UNIFORM("most_shrink", params->most_shrink)}});
}

void ks_flow_choose(ks_flow_level *level, ks_resource found, int stride)
{
    KERNEL(choose,
           .inputs = {{"reference", FLOATS},
                      {"moving", FLOATS},
                      {"nodes", FLOATS},
                      {"found", FLOATS, true}},
           .outputs = {{"result", FLOATS}});
    level->params.stride = stride;
    const ks_pass pass = {&kernel, .inputs = {level->reference, level->moving, level->nodes, found},
                          .cpu_nanoseconds = 2};
    level->nodes = add_pass(level, pass, KS_NODE_PLANES);
}

static void measure_on_gl(ks_gl_pass *pass)
{
    add_step(pass, (ks_step){.compute = "flow/measure.comp"});
}

static void measure(ks_flow_level *level)
{
    KERNEL(measure, .inputs = {{"reference", FLOATS}, {"moving", FLOATS}, {"nodes", FLOATS}},
           .outputs = {{"result", FLOATS}});
    const ks_pass pass = {&kernel, .inputs = {level->reference, level->moving, level->nodes},
                          .cpu_nanoseconds = 1.5};
    level->cells =
        add_pass(level, pass, level->params.is_last ? KS_CELL_JUDGED_PLANES : KS_CELL_PLANES);
}

static void fit_on_gl(ks_gl_pass *pass)
{
    const ks_flow_params *params = pass->params;
    add_step(pass, (ks_step){.compute = "flow/fit.comp",
                             .uniforms = {KS_UNIFORM("radius", params->radius),
                                          KS_UNIFORM("start", params->start[0], params->start[1]),
                                          KS_UNIFORM("most_shrink", params->most_shrink)}});
}

void ks_flow_refine(ks_flow_level *level, bool is_last)
{
    KERNEL(fit, .inputs = {{"nodes", FLOATS}, {"cells", FLOATS}}, .outputs = {{"result", FLOATS}});
    level->params.is_last = is_last;
    measure(level);
    const ks_pass pass = {&kernel, .inputs = {level->nodes, level->cells}, .cpu_nanoseconds = 2};
    level->nodes = add_pass(level, pass, is_last ? KS_NODE_JUDGED_PLANES : KS_NODE_PLANES);
}

static void judge_on_gl(ks_gl_pass *pass)
{
    const ks_flow_params *params = pass->params;
    const ks_step step = {
        .compute = "flow/judge.comp",
        .uniforms = {KS_UNIFORM("start", params->start[0], params->start[1]),
                     KS_UNIFORM("reach", params->reach), KS_UNIFORM("radius", params->radius)},
    };
    add_step(pass, step);
}

void ks_flow_judge(ks_flow_level *level)
{
    KERNEL(judge, .inputs = {{"nodes", FLOATS}, {"cells", FLOATS}},
           .outputs = {{"result", FLOATS}});
    const ks_pass pass = {&kernel, .inputs = {level->nodes, level->cells}, .cpu_nanoseconds = 0.3};
    level->nodes = add_pass(level, pass, KS_NODE_JUDGED_PLANES);
}

static void confirm_on_gl(ks_gl_pass *pass)
{
    const ks_flow_params *params = pass->params;
    add_step(pass, (ks_step){.compute = "flow/confirm.comp",
                             .uniforms = {KS_UNIFORM("radius", params->radius)}});
}

void ks_flow_confirm(ks_flow_level *level)
{
    KERNEL(confirm, .inputs = {{"nodes", FLOATS}}, .outputs = {{"result", FLOATS}});
    const ks_pass pass = {&kernel, .inputs = {level->nodes}, .cpu_nanoseconds = 0.3};
    level->nodes = add_pass(level, pass, KS_NODE_JUDGED_PLANES);
}

static void divide_on_gl(ks_gl_pass *pass)
{
    const ks_flow_params *params = pass->params;
    const ks_flow_grid grid = params->grid;
    add_step(pass, (ks_step){.compute = "flow/divide.comp",
                             .uniforms = {KS_UNIFORM("min_confidence", params->min_confidence)},
                             .group = {32, 1, 4},
                             .invocations = {grid.columns, grid.rows, grid.cell * grid.cell}});
}

void ks_flow_divide(ks_flow_level *level)
{
    KERNEL(divide, .inputs = {{"reference", FLOATS}, {"moving", FLOATS}, {"nodes", FLOATS}},
           .outputs = {{"result", FLOATS}});
    const ks_pass pass = {&kernel, .inputs = {level->reference, level->moving, level->nodes},
                          .cpu_nanoseconds = 0.5};
    level->sides = add_pass(level, pass, KS_FLOW_BLOCK * KS_FLOW_BLOCK);
}

static void sample_on_gl(ks_gl_pass *pass)
{
    const ks_flow_params *params = pass->params;
    const float(*m)[3] = params->to_output;
    const ks_step step = {
        .compute = "flow/sample.comp",
        .defines = {{"FINITE_STRAIN", params->finite_strain}},
        .uniforms = {KS_UNIFORM("min_confidence", params->min_confidence),
                     KS_UNIFORM("corner", params->corner[0], params->corner[1]),
                     KS_UNIFORM("spacing", params->step),
                     KS_UNIFORM("to_output", m[0][0], m[0][1], m[0][2], m[1][0], m[1][1], m[1][2])},
        KS_FOR_EACH_PIXEL(pass->outputs[0].shape),
    };
    add_step(pass, step);
}

void ks_flow_sample(const ks_flow_level *level, int width, int height, ks_resource results[])
{
    KERNEL(sample, .inputs = {{"nodes", FLOATS}, {"plane", FLOATS}, {"sides", FLOATS, true}},
           .outputs = {{"vectors", FLOATS},
                       {"confidence", FLOATS, true},
                       {"uncertainty", FLOATS, true},
                       {"strain", FLOATS, true}});
    static const int channels[] = {2, 1, 1, 4};
    ks_pass pass = {&kernel, .inputs = {level->nodes, level->plane, level->sides},
                    .params = &level->params, .cpu_nanoseconds = 2.0 * width * height};
    for (int i = 0; i < KS_COUNT(channels); i++) {
        const ks_shape shape = {width, height, channels[i], KS_F32, ks_meaning_of(false, false)};
        results[i] = pass.outputs[i] = ks_graph_image(level->graph, kernel.outputs[i].name, shape);
    }
    ks_graph_add_pass(level->graph, &pass);
}
