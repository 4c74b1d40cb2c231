/* The stages of the search that work on pixels: detail, polar maps, turned planes, and the choice
 * among the peaks. */
#include "ops/register/stages.h"

static void detail_on_gl(ks_gl_pass *pass)
{
    const ks_detail_params *params = pass->params;
    const ks_step step = {
        .compute = "register/detail.comp",
        .defines = {{"BIN_X", params->bin[0]}, {"BIN_Y", params->bin[1]}},
        .uniforms = {KS_PLANES_UNIFORM("patches", params->patches),
                     KS_PLANES_UNIFORM("planes", params->planes),
                     KS_PAIR_UNIFORM("origin", params->origin),
                     KS_PAIR_UNIFORM("size", params->size)},
        KS_SQUARE_TILES(params->planes),
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel detail_kernel = {
    .name = "detail",
    .inputs = {{"source", KS_ANY_TYPE}, {"mask", KS_TYPE(KS_U8), true}},
    .outputs = {{"detail", KS_FLOATS}},
    .params_size = sizeof(ks_detail_params),
    .cpu = KS_CPU_VARIANTS(detail),
    .gl = detail_on_gl,
};

ks_resource ks_stage_detail(ks_graph *graph, const char *label, ks_resource source,
                            const ks_detail_params *params)
{
    const ks_pass pass = {
        .kernel = &detail_kernel,
        .label = label,
        .inputs = {source, ks_graph_mask(graph, source)},
        .outputs = {ks_graph_image(graph, "detail", ks_planes_shape(params->planes))},
        .params = params,
        .cpu_nanoseconds =
            KS_DETAIL_NANOSECONDS * params->size[0] * params->size[1] * params->planes.count,
    };
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[0];
}

static void polar_on_gl(ks_gl_pass *pass)
{
    const ks_polar_params *params = pass->params;
    const ks_step step = {
        .compute = "register/polar.comp",
        .uniforms = {KS_PLANES_UNIFORM("amplitudes", params->amplitudes),
                     KS_PLANES_UNIFORM("maps", params->maps), KS_PAIR_UNIFORM("size", params->size),
                     KS_UNIFORM("least_radius", params->least_radius),
                     KS_UNIFORM("growth", params->growth)},
        .group = {16, 16},
        .invocations = {params->maps.width, params->maps.height, params->maps.count},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel polar_kernel = {
    .name = "polar",
    .inputs = {{"amplitude", KS_FLOATS}, {"roots", KS_FLOATS}},
    .outputs = {{"map", KS_FLOATS}},
    .params_size = sizeof(ks_polar_params),
    .cpu = KS_CPU_VARIANTS(polar),
    .gl = polar_on_gl,
};

ks_resource ks_stage_polar(ks_graph *graph, const char *label, ks_resource amplitude,
                           const ks_polar_params *params)
{
    const ks_pass pass = {
        .kernel = &polar_kernel,
        .label = label,
        .inputs = {amplitude, ks_graph_roots(graph, 2 * params->maps.height)},
        .outputs = {ks_graph_image(graph, "polar map", ks_planes_shape(params->maps))},
        .params = params,
        .cpu_nanoseconds = ks_planes_pixels(params->maps) * KS_RESAMPLE_NANOSECONDS,
    };
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[0];
}

static void turn_on_gl(ks_gl_pass *pass)
{
    const ks_turn_params *params = pass->params;
    const ks_step step = {
        .compute = "register/turn.comp",
        .uniforms = {KS_PLANES_UNIFORM("planes", params->planes),
                     KS_PLANES_UNIFORM("turned", params->turned),
                     KS_PAIR_UNIFORM("border", params->border),
                     KS_UNIFORM("angle_step", params->angle_step),
                     KS_UNIFORM("growth", params->growth)},
        .group = {16, 16},
        .invocations = {params->turned.width, params->turned.height, params->turned.count},
    };
    ks_gl_add_sole_step(pass, &step);
}

static const ks_kernel turn_kernel = {
    .name = "turn",
    .inputs = {{"source", KS_FLOATS}, {"peaks", KS_FLOATS}, {"other_peaks", KS_FLOATS, true}},
    .outputs = {{"result", KS_FLOATS}, {"guesses", KS_FLOATS}},
    .params_size = sizeof(ks_turn_params),
    .cpu = KS_CPU_VARIANTS(turn),
    .gl = turn_on_gl,
};

ks_resource ks_stage_turn(ks_graph *graph, const char *label, ks_resource planes,
                          const ks_resource peaks[2], const ks_turn_params *params,
                          ks_resource *guesses)
{
    *guesses = ks_graph_records(graph, "guesses", sizeof(ks_estimate), params->turned.count);
    const ks_pass pass = {
        .kernel = &turn_kernel,
        .label = label,
        .inputs = {planes, peaks[0], peaks[1]},
        .outputs = {ks_graph_image(graph, "turned", ks_planes_shape(params->turned)), *guesses},
        .params = params,
        .cpu_nanoseconds = ks_planes_pixels(params->turned) * KS_RESAMPLE_NANOSECONDS,
    };
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[0];
}

static void choose_on_gl(ks_gl_pass *pass)
{
    const ks_choose_params *params = pass->params;
    const int layers = params->reference.count;
    const int candidates = KS_PEAKS * KS_WRAPS;
    const int rows_per_slice = 32;
    const int slices = ks_divide_up(params->reference.height, rows_per_slice);
    const ks_resource sums =
        ks_gl_buffer(pass, "sums", sizeof(float[4][4]) * layers * candidates * slices);
    const ks_step overlaps = {
        .name = "overlaps",
        .compute = "register/choose_overlaps.comp",
        .bindings = {{"reference", pass->inputs[0], KS_READ},
                     {"moving", pass->inputs[1], KS_READ},
                     {"peaks", pass->inputs[2], KS_READ},
                     {"sums", sums, KS_WRITE}},
        .uniforms = {KS_PLANES_UNIFORM("reference_planes", params->reference),
                     KS_PLANES_UNIFORM("moving_planes", params->moving),
                     KS_PAIR_UNIFORM("period", params->period),
                     KS_PAIR_UNIFORM("most", params->range.most)},
        .group = {128},
        .invocations = {128 * slices, candidates, layers},
    };
    const ks_step choose = {
        .name = "choose",
        .compute = "register/choose.comp",
        .bindings = {{"peaks", pass->inputs[2], KS_READ},
                     {"guesses", pass->inputs[3], KS_READ},
                     {"sums", sums, KS_READ},
                     {"estimates", pass->outputs[0], KS_WRITE}},
        .uniforms = {KS_UNIFORM("slices", slices),
                     KS_UNIFORM("prefers_motion", params->prefers_motion),
                     KS_PAIR_UNIFORM("period", params->period),
                     KS_PAIR_UNIFORM("offset", params->border),
                     KS_PAIR_UNIFORM("fallback", params->fallback),
                     KS_UNIFORM("least", KS_LEAST_HEIGHT, KS_LEAST_SIGNIFICANCE, KS_LEAST_LEAD,
                                KS_LEAST_ROUNDNESS),
                     KS_UNIFORM("least_hold", KS_LEAST_HOLD)},
        .group = {candidates, layers / params->moving.count},
        .invocations = {candidates * params->moving.count},
    };
    ks_gl_add_step(pass, &overlaps);
    ks_gl_add_step(pass, &choose);
}

static const ks_kernel choose_kernel = {
    .name = "choose",
    .inputs = {{"reference", KS_FLOATS},
               {"moving", KS_FLOATS},
               {"peaks", KS_FLOATS},
               {"guesses", KS_FLOATS, true}},
    .outputs = {{"estimates", KS_FLOATS}},
    .params_size = sizeof(ks_choose_params),
    .cpu = KS_CPU_VARIANTS(choose),
    .gl = choose_on_gl,
};

ks_resource ks_stage_choose(ks_graph *graph, const char *label, const ks_resource planes[2],
                            ks_resource peaks, ks_resource guesses, const ks_choose_params *params)
{
    const ks_pass pass = {
        .kernel = &choose_kernel,
        .label = label,
        .inputs = {planes[0], planes[1], peaks, guesses},
        .outputs = {ks_graph_records(graph, "estimates", sizeof(ks_estimate),
                                     params->moving.count)},
        .params = params,
        .cpu_nanoseconds = ks_planes_pixels(params->reference) * KS_CHOOSE_NANOSECONDS,
    };
    ks_graph_add_pass(graph, &pass);
    return pass.outputs[0];
}
