/* The stages that weigh an estimate, and refine an affine map or a homography. */
#include "ops/register/stages.h"

enum {
    CELL_TEAM = 64
};

/* What shaders/register/overlay.glsl needs. */
#define OVERLAY_UNIFORMS(params)                                                                   \
    KS_UNIFORM("scaling", (params)->enlargement[0], (params)->enlargement[1], (params)->origin[0], \
               (params)->origin[1]),                                                               \
        KS_UNIFORM("grid", (params)->cells[0], (params)->cells[1], (params)->cell[0],              \
                   (params)->cell[1])

/* Adds what shaders/register/weigh.glsl needs, and the step. */
static void add_weighing(ks_gl_pass *pass, const ks_gl_pass *weigh, ks_step step)
{
    const ks_weigh_params *params = weigh->params;
    const ks_step own = {
        .bindings = {{"again", weigh->inputs[2], KS_READ},
                     {"next", weigh->outputs[KS_ESTIMATES], KS_WRITE},
                     {"results", weigh->outputs[KS_RESULTS], KS_WRITE}},
        .defines = {{"WEIGHS", 1}, {"FINISHES", params->finishes}},
        .uniforms = {KS_UNIFORM("unknowns", params->unknowns),
                     KS_UNIFORM("freedom", params->freedom),
                     KS_UNIFORM("helpful", KS_CLEAN_CORRELATION, KS_UNSETTLED),
                     KS_UNIFORM("least", params->least_features, KS_LEAST_DOMINANCE,
                                KS_MOST_DISSENT, params->compared.row_step),
                     KS_UNIFORM("constants", ks_weighing.blank, ks_weighing.chance,
                                ks_weighing.aliased, ks_weighing.noise_gradient, ks_weighing.spread,
                                ks_weighing.significant, ks_weighing.few_cells,
                                ks_weighing.resolution, ks_weighing.scatter, ks_weighing.even,
                                ks_weighing.even_enough),
                     KS_RESULT_UNIFORMS(&params->result)},
    };
    ks_step_extend(&step, &own);
    ks_gl_add_step(pass, &step);
}

void ks_compare_step(ks_gl_pass *pass, const ks_gl_pass *compare, ks_resource finished)
{
    const ks_compare_params *params = compare->params;
    const ks_step step = {
        .name = compare->next ? "compare, weigh" : "compare",
        .compute = "register/compare.comp",
        .bindings = {{"reference", compare->inputs[0], KS_READ},
                     {"moving", compare->inputs[1], KS_READ},
                     {"estimates", compare->inputs[2], KS_READ},
                     {"cells", compare->outputs[0], compare->next ? KS_UPDATE : KS_WRITE},
                     {"finished", compare->next ? finished : KS_NO_RESOURCE, KS_UPDATE}},
        .uniforms = {OVERLAY_UNIFORMS(params),
                     KS_UNIFORM("planes", KS_PLANES_VALUES(params->reference),
                                KS_PLANES_VALUES(params->moving)),
                     KS_UNIFORM("sampling", params->row_step, params->inset)},
        .group = {CELL_TEAM},
        .invocations = {CELL_TEAM * params->cells[0], params->cells[1], params->moving.count},
    };
    if (compare->next)
        add_weighing(pass, compare->next, step);
    else
        ks_gl_add_step(pass, &step);
}

static void compare_on_gl(ks_gl_pass *pass)
{
    ks_compare_step(pass, pass, KS_NO_RESOURCE);
}

static const ks_kernel compare_kernel = {
    .name = "compare",
    .inputs = {{"reference", KS_FLOATS}, {"moving", KS_FLOATS}, {"estimates", KS_FLOATS}},
    .outputs = {{"cells", KS_FLOATS}},
    .params_size = sizeof(ks_compare_params),
    .cpu = KS_CPU_VARIANTS(compare),
    .gl = compare_on_gl,
};

ks_resource ks_stage_compare(ks_graph *graph, const ks_resource planes[2], ks_resource estimates,
                             const ks_compare_params *params)
{
    const size_t bytes = sizeof(ks_cell) * params->cells[0] * params->cells[1];
    const ks_pass pass = {
        .kernel = &compare_kernel,
        .label = "evidence",
        .inputs = {planes[0], planes[1], estimates},
        .outputs = {ks_graph_records(graph, "cells", bytes, params->moving.count)},
        .params = params,
        .cpu_nanoseconds = ks_compare_nanoseconds(params),
    };
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[0];
}

static void weigh_on_gl(ks_gl_pass *pass)
{
    const ks_compare_params *compared = &((const ks_weigh_params *)pass->params)->compared;
    const ks_step step = {
        .name = "weigh",
        .compute = "register/weigh.comp",
        .bindings = {{"cells", pass->inputs[0], KS_READ}, {"estimates", pass->inputs[1], KS_READ}},
        .uniforms = {OVERLAY_UNIFORMS(compared)},
        .group = {CELL_TEAM},
        .invocations = {CELL_TEAM * compared->moving.count},
    };
    add_weighing(pass, pass, step);
}

static const ks_kernel weigh_kernel = {
    .name = "weigh",
    .inputs = {{"cells", KS_FLOATS}, {"estimates", KS_FLOATS}, {"again", KS_FLOATS, true}},
    .outputs = {{"next", KS_FLOATS, true}, {"results", KS_FLOATS, true}},
    .params_size = sizeof(ks_weigh_params),
    .cpu = KS_CPU_VARIANTS(weigh),
    .gl = weigh_on_gl,
};

ks_resource ks_stage_weigh(ks_graph *graph, ks_resource cells, ks_resource estimates,
                           ks_resource again, const ks_weigh_params *params, ks_fit_form form)
{
    const ks_compare_params *compared = &params->compared;
    const int pairs = compared->moving.count;
    ks_pass pass = {
        .kernel = &weigh_kernel,
        .label = "evidence",
        .inputs = {cells, estimates, again},
        .params = params,
        .cpu_nanoseconds = KS_WEIGH_NANOSECONDS * compared->cells[0] * compared->cells[1] * pairs,
    };
    pass.outputs[form] = ks_graph_fitted(graph, form, pairs);
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[form];
}

static void follow_on_gl(ks_gl_pass *pass)
{
    const ks_compare_params *params = pass->params;
    const ks_planes planes = params->reference;
    const ks_step step = {
        .compute = "register/follow.comp",
        .uniforms = {KS_UNIFORM("scaling", params->enlargement[0], params->enlargement[1],
                                params->origin[0], params->origin[1]),
                     KS_UNIFORM("planes", KS_PLANES_VALUES(planes),
                                KS_PLANES_VALUES(params->moving))},
        .group = {16, 16},
        .invocations = {planes.width, planes.height, planes.count},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel follow_kernel = {
    .name = "follow",
    .inputs = {{"moving", KS_FLOATS}, {"estimates", KS_FLOATS}},
    .outputs = {{"followed", KS_FLOATS}},
    .params_size = sizeof(ks_compare_params),
    .cpu = KS_CPU_VARIANTS(follow),
    .gl = follow_on_gl,
};

ks_resource ks_stage_follow(ks_graph *graph, ks_resource moving, ks_resource estimates,
                            const ks_compare_params *params)
{
    const ks_pass pass = {
        .kernel = &follow_kernel,
        .label = "evidence",
        .inputs = {moving, estimates},
        .params = params,
        .cpu_nanoseconds = ks_planes_pixels(params->reference) * KS_RESAMPLE_NANOSECONDS,
    };
    return ks_graph_apply(graph, &pass, ks_planes_shape(params->reference));
}
