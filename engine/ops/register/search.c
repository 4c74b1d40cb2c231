/* The stages of the search that work on pixels: detail, polar maps, turned planes, and the choice
 * among the peaks. */
#include "ops/register/stages.h"

#include <string.h>

/* The uniforms of detail.comp, for each of the joined passes. */
typedef struct detail_jobs {
    int count, tiles;
    double first_tiles[KS_MAX_JOINED];
    double patches[KS_MAX_JOINED][4], planes[KS_MAX_JOINED][4], parts[KS_MAX_JOINED][4];
    const ks_gl_pass *passes[KS_MAX_JOINED];
    ks_resource results[KS_MAX_JOINED];
} detail_jobs;

static detail_jobs list_detail_jobs(const ks_gl_pass *pass)
{
    detail_jobs jobs = {0};
    for (; pass; pass = pass->next) {
        const ks_detail_params *params = pass->params;
        const double values[3][4] = {
            {KS_PLANES_VALUES(params->patches)},
            {KS_PLANES_VALUES(params->planes)},
            {params->origin[0], params->origin[1], params->size[0], params->size[1]},
        };
        const int job = jobs.count++;
        memcpy(jobs.patches[job], values[0], sizeof *values);
        memcpy(jobs.planes[job], values[1], sizeof *values);
        memcpy(jobs.parts[job], values[2], sizeof *values);
        jobs.passes[job] = pass;
        jobs.results[job] = pass->outputs[0];
        jobs.first_tiles[job] = jobs.tiles;
        jobs.tiles += ks_divide_up(params->planes.width, KS_TILE) *
                      ks_divide_up(params->planes.height, KS_TILE);
    }
    return jobs;
}

static void detail_on_gl(ks_gl_pass *pass)
{
    const ks_detail_params *params = pass->params;
    const ks_detail_params *next = ks_other_params(pass);
    const int levels = memcmp(params->bin, next->bin, sizeof params->bin) == 0 ? 1 : 2;
    const detail_jobs jobs = list_detail_jobs(pass);
    const ks_gl_pass *other = jobs.passes[levels];
    /* An image is read once for each level. */
    const double pixels[2] = {levels * ks_shape_pixels(pass->inputs->shape),
                              other ? levels * ks_shape_pixels(other->inputs->shape) : 0};
    const ks_step step = {
        .name = "detail",
        .compute = "register/detail.comp",
        .bindings = {{"source", pass->inputs[0], KS_READ, pixels[0]},
                     {"mask", pass->inputs[1], KS_READ, pixels[0]},
                     {"other_source", other ? other->inputs[0] : KS_NO_RESOURCE, KS_READ,
                      pixels[1]},
                     {"other_mask", other ? other->inputs[1] : KS_NO_RESOURCE, KS_READ, pixels[1]},
                     {"detail_0", jobs.results[0], KS_WRITE},
                     {"detail_1", jobs.results[1], KS_WRITE},
                     {"detail_2", jobs.results[2], KS_WRITE},
                     {"detail_3", jobs.results[3], KS_WRITE}},
        .defines = {{"JOBS", jobs.count},
                    {"LEVELS", levels},
                    {"BIN_X", params->bin[0]},
                    {"BIN_Y", params->bin[1]},
                    {"NEXT_BIN_X", next->bin[0]},
                    {"NEXT_BIN_Y", next->bin[1]}},
        .uniforms = {{"first_tiles", jobs.first_tiles, jobs.count},
                     {"patches", jobs.patches[0], 4 * jobs.count},
                     {"planes", jobs.planes[0], 4 * jobs.count},
                     {"parts", jobs.parts[0], 4 * jobs.count}},
        .group = {KS_TILE, KS_TILE_GROUP_HEIGHT},
        .invocations = {KS_TILE, KS_TILE_GROUP_HEIGHT * jobs.tiles, params->planes.count},
    };
    ks_gl_add_step(pass, &step);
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
        .params = params,
        .cpu_nanoseconds =
            KS_DETAIL_NANOSECONDS * params->size[0] * params->size[1] * params->planes.count,
    };
    return ks_graph_apply(graph, &pass, ks_planes_shape(params->planes));
}

static void polar_on_gl(ks_gl_pass *pass)
{
    const ks_polar_params *params = pass->params;
    const ks_step step = {
        .compute = "register/polar.comp",
        .bindings = {{"other_amplitude", KS_OTHER_SIDE(pass, inputs[0]), KS_READ},
                     {"other_map", KS_OTHER_SIDE(pass, outputs[0]), KS_WRITE}},
        .defines = {{"SIDES", ks_sides(pass)}},
        .uniforms = {KS_UNIFORM("first_planes", params->maps.count),
                     KS_PLANES_UNIFORM("amplitudes", params->amplitudes),
                     KS_PLANES_UNIFORM("maps", params->maps), KS_PAIR_UNIFORM("size", params->size),
                     KS_UNIFORM("least_radius", params->least_radius),
                     KS_UNIFORM("growth", params->growth)},
        .group = {16, 16},
        .invocations = {params->maps.width, params->maps.height,
                        ks_sides(pass) * params->maps.count},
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
        .params = params,
        .cpu_nanoseconds = ks_planes_pixels(params->maps) * KS_RESAMPLE_NANOSECONDS,
    };
    return ks_graph_apply(graph, &pass, ks_planes_shape(params->maps));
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
    const int slice_group = 256;
    const int guesses = layers / params->moving.count;
    const int choosing_group = guesses == 1 ? candidates : 128;
    _Static_assert(KS_GUESSES * KS_PEAKS * KS_WRAPS <= 128, "an invocation for each candidate");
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
        .group = {slice_group},
        .invocations = {slice_group * slices, candidates, layers},
    };
    const ks_step choose = {
        .name = "choose",
        .compute = "register/choose.comp",
        .bindings = {{"peaks", pass->inputs[2], KS_READ},
                     {"guesses", pass->inputs[3], KS_READ},
                     {"sums", sums, KS_READ},
                     {"estimates", pass->outputs[0], KS_WRITE}},
        .uniforms = {KS_UNIFORM("guess_count", guesses), KS_UNIFORM("slices", slices),
                     KS_UNIFORM("prefers_motion", params->prefers_motion),
                     KS_PAIR_UNIFORM("period", params->period),
                     KS_PAIR_UNIFORM("offset", params->border),
                     KS_PAIR_UNIFORM("fallback", params->fallback),
                     KS_UNIFORM("least", KS_LEAST_HEIGHT, KS_LEAST_SIGNIFICANCE, KS_LEAST_LEAD,
                                KS_LEAST_ROUNDNESS),
                     KS_UNIFORM("limits", KS_LEAST_HOLD, KS_LEAST_RELIEF, KS_CHANCE_DEPTH,
                                KS_MOST_DOMINANCE),
                     KS_UNIFORM("rivalry", KS_LATTICE_LEAD, KS_FIRM, KS_EDGE_CORRELATION),
                     KS_UNIFORM("search_error", KS_SEARCH_ERROR)},
        .group = {choosing_group},
        .invocations = {choosing_group * params->moving.count},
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
