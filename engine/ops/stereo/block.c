/* The passes of block matching. */
#include "ops/stereo/volume.h"

static void add_select_step(const ks_search *search, ks_resource volume)
{
    const ks_resource matches = search->pass->outputs[0];
    ks_step step = {
        .name = "select",
        .compute = "stereo/select.comp",
        .bindings = {{"matches", matches, search->vertical ? KS_UPDATE : KS_WRITE}},
        .defines = {{"LATER_ROW", search->vertical != 0}},
        KS_FOR_EACH_PIXEL(matches.shape),
    };
    ks_add_cost_reading_step(search, volume, &step);
}

static void match_on_gl(ks_gl_pass *pass)
{
    const ks_block_params *params = pass->params;
    ks_search search = {pass, params, pass->inputs[KS_MATCH_GUIDE]};
    if (params->fragment) {
        ks_draw_block_matches(&search);
        return;
    }
    const ks_resource volume = ks_new_cost_volume(pass, &params->cost);
    for (int turn = 0; turn <= 2 * params->vertical; turn++) {
        search.vertical = ks_row_offset(turn);
        ks_add_cost_step(&search, volume);
        add_select_step(&search, volume);
    }
}

ks_resource ks_stereo_block_match(ks_graph *graph, const ks_resource inputs[KS_MATCH_INPUTS],
                                  const ks_block_params *params)
{
    static const ks_kernel kernel = {
        .name = "block matching",
        KS_MATCHER_PORTS(ranges),
        .params_size = sizeof *params,
        .cpu = KS_CPU_VARIANTS(block_match),
        .gl = match_on_gl,
    };
    const double per_row = 8 + 0.05 * params->cost.count;
    return ks_add_matcher(graph, &kernel, inputs, &params->cost,
                          per_row * (2 * params->vertical + 1));
}

static void ranges_on_gl(ks_gl_pass *pass)
{
    const ks_range_params *params = pass->params;
    const ks_step step = {
        .compute = "stereo/ranges.comp",
        .defines = {{"RADIUS", KS_RANGE_RADIUS}, {"MARGIN", KS_RANGE_MARGIN}},
        .uniforms = {KS_UNIFORM("first", params->first), KS_UNIFORM("count", params->count)},
    };
    ks_gl_add_sole_step(pass, &step);
}

ks_resource ks_stereo_ranges(ks_graph *graph, ks_resource coarse, int first, int count)
{
    static const ks_kernel kernel = {
        .name = "search ranges",
        .inputs = {{"coarse", KS_TYPE(KS_F32)}},
        .outputs = {{"ranges", KS_TYPE(KS_I32)}},
        .params_size = sizeof(ks_range_params),
        .cpu = KS_CPU_VARIANTS(search_ranges),
        .gl = ranges_on_gl,
    };
    const ks_pass pass = {&kernel, .inputs = {coarse}, .params = &(ks_range_params){first, count}};
    return ks_graph_apply(graph, &pass, ks_shape_as(coarse.shape, 1, KS_I32));
}
