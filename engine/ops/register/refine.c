/* The stages of refinement. */
#include "ops/register/stages.h"

#include <kasane/register.h>

/* What shaders/register/overlap.glsl needs. */
#define OVERLAP_DEFINES(params)                                                  \
    {"UNKNOWNS", (params)->unknowns}, {"BLOCK_WIDTH", (params)->axes[0].length}, \
    {                                                                            \
        "BLOCK_HEIGHT", (params)->axes[1].length                                 \
    }
#define OVERLAP_UNIFORMS(params)                                \
    KS_PLANES_UNIFORM("reference_planes", (params)->reference), \
        KS_PLANES_UNIFORM("moving_planes", (params)->moving),   \
        KS_PAIR_UNIFORM("grid", (params)->grid), KS_UNIFORM("settled", (params)->settled)

static void soften_on_gl(ks_gl_pass *pass)
{
    const ks_soften_params *params = pass->params;
    const ks_step step = {
        .compute = "register/soften.comp",
        .defines = {{"RADIUS", KS_SOFTEN_RADIUS}},
        .uniforms = {KS_PLANES_UNIFORM("planes", params->planes),
                     KS_UNIFORM("moving", params->moving),
                     KS_UNIFORM("variances", KS_DETAIL_VARIANCE,
                                KS_DETAIL_VARIANCE + KS_SAMPLING_VARIANCE)},
        KS_SQUARE_TILES(params->planes),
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
        .outputs = {ks_graph_image(graph, "softened", ks_planes_shape(params->planes))},
        .params = params,
        .cpu_nanoseconds = ks_planes_pixels(params->planes) * KS_DETAIL_NANOSECONDS,
    };
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[0];
}

/* `energies` has `groups` sums for each cut. */
static void measure_strips(ks_gl_pass *pass, ks_resource strips, ks_resource energies, int groups)
{
    const ks_refine_params *params = pass->params;
    const ks_fft_axis *x = &params->axes[0];
    const int blocks = params->grid[0] * params->grid[1];
    const int rows = params->axes[1].length / 4;
    const int lines = ks_fft_lines_per_group(x->length, rows, KS_REGISTER_SHARED_SAMPLES);
    /* An invocation for each row of each cell. */
    const int group = ks_max(rows * x->length / 2 / KS_CELL, 16);
    const ks_step measure = {
        .name = "rows, phase plane",
        .compute = "register/phase_plane.comp",
        .bindings = {{"strips", strips, KS_READ},
                     {"energies", energies, KS_READ},
                     {"estimates", pass->inputs[2], KS_READ},
                     {"roots", pass->inputs[3], KS_READ},
                     {"measurements", pass->outputs[0], KS_WRITE}},
        .defines = {KS_FFT_DEFINES(x, lines),
                    OVERLAP_DEFINES(params),
                    {"CELL", KS_CELL},
                    {"ENERGIES", groups}},
        .uniforms = {OVERLAP_UNIFORMS(params), KS_UNIFORM("doubt", params->doubt),
                     KS_UNIFORM("steps", params->steps), KS_UNIFORM("aliasing", KS_ALIASING),
                     KS_UNIFORM("leakage", KS_LEAKAGE)},
        .group = {group},
        .invocations = {group, blocks, params->moving.count},
    };
    ks_gl_add_step(pass, &measure);
}

static void blocks_on_gl(ks_gl_pass *pass)
{
    const ks_refine_params *params = pass->params;
    const ks_fft_axis *x = &params->axes[0];
    const ks_fft_axis *y = &params->axes[1];
    const int blocks = params->grid[0] * params->grid[1];
    const size_t cuts = (size_t)2 * blocks * params->moving.count;
    const int rows = y->length / 4;
    const int pairs = ks_fft_lines_per_group(y->length, x->length / 2, KS_REGISTER_SHARED_SAMPLES);
    const int groups = x->length / (2 * pairs);
    const ks_resource strips =
        ks_gl_buffer(pass, "strips", sizeof(ks_complex) * cuts * rows * x->length);
    const ks_resource energies = ks_gl_buffer(pass, "energies", sizeof(float) * cuts * groups);
    const ks_step cut = {
        .name = "cut, columns",
        .compute = "register/blocks.comp",
        .bindings = {{"reference", pass->inputs[0], KS_READ},
                     {"moving", pass->inputs[1], KS_READ},
                     {"estimates", pass->inputs[2], KS_READ},
                     {"roots", pass->inputs[4], KS_READ},
                     {"strips", strips, KS_WRITE},
                     {"energies", energies, KS_WRITE}},
        .defines = {KS_FFT_DEFINES(y, pairs), OVERLAP_DEFINES(params)},
        .uniforms = {OVERLAP_UNIFORMS(params), KS_UNIFORM("taper", params->taper)},
        .group = {KS_FFT_GROUP},
        .invocations = {groups * KS_FFT_GROUP, 2 * blocks, params->moving.count},
    };
    ks_gl_add_step(pass, &cut);
    measure_strips(pass, strips, energies, groups);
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
    const int group = 64;
    const ks_step step = {
        .compute = "register/fit.comp",
        .defines = {OVERLAP_DEFINES(params)},
        .uniforms = {OVERLAP_UNIFORMS(params), KS_UNIFORM("doubt", params->doubt),
                     KS_UNIFORM("enlargement", params->enlargement[0], params->enlargement[1],
                                params->recentring[0], params->recentring[1]),
                     KS_PAIR_UNIFORM("origin_shift", params->origin_shift),
                     KS_PAIR_UNIFORM("expected", params->expected),
                     KS_UNIFORM("max_shift", params->max_shift),
                     KS_UNIFORM("min_confidence", params->min_confidence),
                     KS_UNIFORM("most_uncertainty", KS_MOST_UNCERTAINTY)},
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
    const ks_shape results = {KS_REGISTRATION_VALUES, params->moving.count, 1, KS_F32};
    ks_pass pass = {
        .kernel = &fit_kernel,
        .label = label,
        .inputs = {measurements, estimates},
        .params = params,
    };
    pass.outputs[form] = form == KS_RESULTS ? ks_graph_image(graph, "registration", results)
                                            : ks_graph_records(graph, "estimates",
                                                               sizeof(ks_estimate), results.height);
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[form];
}
