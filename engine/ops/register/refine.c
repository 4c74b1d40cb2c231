/* The stages of refinement. */
#include "ops/register/stages.h"

enum {
    SMALL_TEAM = 32, /* of a fit: one subgroup of most GPUs, which sums without a barrier */
    LARGE_TEAM = 256,
    BLOCKS_FOR_SMALL_TEAM = 4 * SMALL_TEAM,
};

/* What shaders/register/overlap.glsl needs. */
#define OVERLAP_DEFINES(params)                                                  \
    {"UNKNOWNS", (params)->unknowns}, {"BLOCK_WIDTH", (params)->axes[0].length}, \
    {                                                                            \
        "BLOCK_HEIGHT", (params)->axes[1].length                                 \
    }
#define OVERLAP_UNIFORMS(params)                                                           \
    KS_PLANES_UNIFORM("reference_planes", (params)->reference),                            \
        KS_PLANES_UNIFORM("moving_planes", (params)->moving),                              \
        KS_PAIR_UNIFORM("grid", (params)->grid), KS_UNIFORM("settled", (params)->settled), \
        KS_UNIFORM("doubt", (params)->doubt)

/* What shaders/register/fit.glsl needs besides. */
#define FIT_UNIFORMS(params)                                                      \
    KS_UNIFORM("enlargement", (params)->enlargement[0], (params)->enlargement[1], \
               (params)->recentring[0], (params)->recentring[1]),                 \
        KS_UNIFORM("tolerated", KS_BLOCK_SCATTER, KS_BLOCK_RESOLUTION),           \
        KS_RESULT_UNIFORMS(&(params)->result)

static int fit_team(const ks_refine_params *params)
{
    return params->grid[0] * params->grid[1] <= BLOCKS_FOR_SMALL_TEAM ? SMALL_TEAM : LARGE_TEAM;
}

static void soften_on_gl(ks_gl_pass *pass)
{
    const ks_soften_params *params = pass->params;
    const ks_soften_params *other = ks_other_params(pass);
    const int height = ks_max(params->planes.height, other->planes.height);
    const ks_step step = {
        .compute = "register/soften.comp",
        .bindings = {{"other_source", KS_OTHER_SIDE(pass, inputs[0]), KS_READ},
                     {"other_result", KS_OTHER_SIDE(pass, outputs[0]), KS_WRITE}},
        .defines = {{"SIDES", ks_sides(pass)}, {"RADIUS", KS_SOFTEN_RADIUS}},
        .uniforms = {KS_UNIFORM("first_planes", params->planes.count),
                     KS_UNIFORM("planes", KS_PLANES_VALUES(params->planes),
                                KS_PLANES_VALUES(other->planes)),
                     KS_UNIFORM("is_moving", params->moving, other->moving),
                     KS_UNIFORM("variances", KS_DETAIL_VARIANCE,
                                KS_DETAIL_VARIANCE + KS_SAMPLING_VARIANCE)},
        .group = {KS_TILE, KS_TILE_GROUP_HEIGHT},
        .invocations = {ks_max(params->planes.width, other->planes.width),
                        ks_divide_up(height, KS_TILE) * KS_TILE_GROUP_HEIGHT,
                        ks_sides(pass) * params->planes.count},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel soften_kernel = {
    .name = "soften",
    .inputs = {{"source", KS_FLOATS}, {"estimates", KS_FLOATS}},
    .outputs = {{"result", KS_FLOATS}},
    .params_size = sizeof(ks_soften_params),
    .cpu = KS_CPU_VARIANTS(soften),
    .gl = soften_on_gl,
};

ks_resource ks_stage_soften(ks_graph *graph, const char *label, ks_resource planes,
                            ks_resource estimates, const ks_soften_params *params)
{
    const ks_pass pass = {
        .kernel = &soften_kernel,
        .label = label,
        .inputs = {planes, estimates},
        .params = params,
        .cpu_nanoseconds = ks_planes_pixels(params->planes) * KS_DETAIL_NANOSECONDS,
    };
    return ks_graph_apply(graph, &pass, ks_planes_shape(params->planes));
}

static void cut_blocks(ks_gl_pass *pass, ks_resource strips, ks_resource finished)
{
    const ks_refine_params *params = pass->params;
    const int width = params->axes[0].length;
    const ks_fft_lines pairs =
        ks_register_lines(pass, params->axes[1].length, true, width / 2, sizeof(float));
    const ks_step step = {
        .name = "cut, columns",
        .compute = "register/blocks.comp",
        .bindings = {{"reference", pass->inputs[0], KS_READ},
                     {"moving", pass->inputs[1], KS_READ},
                     {"estimates", pass->inputs[2], KS_READ},
                     {"strips", strips, KS_WRITE},
                     {"finished", finished, KS_WRITE}},
        .defines = {OVERLAP_DEFINES(params)},
        .uniforms = {OVERLAP_UNIFORMS(params), KS_UNIFORM("taper", params->taper)},
        .invocations = {width / 2 / pairs.per_group, 2 * params->grid[0] * params->grid[1],
                        params->moving.count},
    };
    ks_fft_add_step(pass, &pairs, &step);
}

/* With the counters `finished`, this is also the joined fit. */
static void measure_strips(ks_gl_pass *pass, ks_resource strips, ks_resource finished)
{
    const ks_refine_params *params = pass->params;
    const int width = params->axes[0].length;
    const int rows = params->axes[1].length / 4;
    const bool fits = pass->next != NULL;
    /* An invocation has a row of a cell, and a transform gives each as many samples. */
    ks_fft_lines lines = ks_register_lines(pass, width, false, rows, 0);
    lines.invocations = rows * width / 2 / KS_CELL;
    lines.per_group = rows / 2;
    const ks_step step = {
        .name = fits ? "rows, phase plane, fit" : "rows, phase plane",
        .compute = "register/phase_plane.comp",
        .bindings = {{"strips", strips, KS_READ},
                     {"estimates", pass->inputs[2], KS_READ},
                     {"measurements", pass->outputs[0], fits ? KS_UPDATE : KS_WRITE},
                     {"finished", finished, KS_UPDATE},
                     {"next", KS_OTHER_SIDE(pass, outputs[KS_ESTIMATES]), KS_WRITE},
                     {"results", KS_OTHER_SIDE(pass, outputs[KS_RESULTS]), KS_WRITE}},
        .defines = {OVERLAP_DEFINES(params),
                    {"CELL", KS_CELL},
                    {"FITS", fits},
                    {"FIT_TEAM", ks_min(fit_team(params), lines.invocations)}},
        .uniforms = {OVERLAP_UNIFORMS(params), FIT_UNIFORMS(params),
                     KS_UNIFORM("steps", params->steps), KS_UNIFORM("aliasing", KS_ALIASING),
                     KS_UNIFORM("leakage", KS_LEAKAGE)},
        .invocations = {1, params->grid[0] * params->grid[1], params->moving.count},
    };
    ks_fft_add_step(pass, &lines, &step);
}

static void blocks_on_gl(ks_gl_pass *pass)
{
    const ks_refine_params *params = pass->params;
    const size_t pairs = params->moving.count;
    const size_t cut_bytes = ks_strips_bytes(params->axes[0].length, params->axes[1].length / 4);
    const ks_resource strips =
        ks_gl_buffer(pass, "strips", 2 * cut_bytes * params->grid[0] * params->grid[1] * pairs);
    const ks_resource finished =
        pass->next ? ks_gl_buffer(pass, "counters", sizeof(uint32_t) * pairs) : KS_NO_RESOURCE;
    cut_blocks(pass, strips, finished);
    measure_strips(pass, strips, finished);
    if (pass->next && pass->next->next)
        ks_compare_step(pass, pass->next->next, finished);
}

static const ks_kernel blocks_kernel = {
    .name = "blocks",
    .inputs = {{"reference", KS_FLOATS},
               {"moving", KS_FLOATS},
               {"estimates", KS_FLOATS},
               {"x table", KS_FLOATS},
               {"y table", KS_FLOATS}},
    .outputs = {{"measurements", KS_FLOATS}},
    .params_size = sizeof(ks_refine_params),
    .cpu = KS_CPU_VARIANTS(blocks),
    .gl = blocks_on_gl,
};

ks_resource ks_stage_blocks(ks_graph *graph, const char *label, const ks_resource planes[2],
                            ks_resource estimates, const ks_refine_params *params)
{
    const int width = params->axes[0].length;
    const int height = params->axes[1].length;
    const int blocks = params->grid[0] * params->grid[1];
    const int pairs = params->moving.count;
    const ks_pass pass = {
        .kernel = &blocks_kernel,
        .label = label,
        .inputs = {planes[0], planes[1], estimates, ks_graph_roots(graph, width),
                   ks_graph_roots(graph, height)},
        .outputs = {ks_graph_records(graph, "measurements", sizeof(ks_measurement) * blocks,
                                     pairs)},
        .params = params,
        .cpu_nanoseconds = KS_BLOCK_NANOSECONDS * width * height * blocks * pairs,
    };
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[0];
}

static void fit_on_gl(ks_gl_pass *pass)
{
    const ks_refine_params *params = pass->params;
    const int group = fit_team(params);
    const ks_step step = {
        .compute = "register/fit.comp",
        .defines = {OVERLAP_DEFINES(params), {"FIT_TEAM", group}},
        .uniforms = {OVERLAP_UNIFORMS(params), FIT_UNIFORMS(params)},
        .group = {group},
        .invocations = {group * params->moving.count},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel fit_kernel = {
    .name = "fit",
    .inputs = {{"measurements", KS_FLOATS}, {"estimates", KS_FLOATS}},
    .outputs = {{"next", KS_FLOATS, true}, {"results", KS_FLOATS, true}},
    .params_size = sizeof(ks_refine_params),
    .cpu = KS_CPU_VARIANTS(fit),
    .gl = fit_on_gl,
};

ks_resource ks_stage_fit(ks_graph *graph, const char *label, ks_resource measurements,
                         ks_resource estimates, const ks_refine_params *params, ks_fit_form form)
{
    ks_pass pass = {
        .kernel = &fit_kernel,
        .label = label,
        .inputs = {measurements, estimates},
        .params = params,
    };
    pass.outputs[form] = ks_graph_fitted(graph, form, params->moving.count);
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[form];
}
