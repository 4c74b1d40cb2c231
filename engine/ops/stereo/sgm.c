/* The pass of semi-global matching. On OpenGL every path has a volume of its own, so that all the
 * lines of all the paths run at once. */
#include "ops/stereo/volume.h"

static ks_resource add_paths(const ks_search *search, ks_resource costs, bool vertical)
{
    ks_gl_pass *pass = search->pass;
    const ks_sgm_params *params = pass->params;
    const ks_shape shape = pass->outputs[0].shape;
    const int words = ks_volume_words(params->cost.count);
    const int directions = vertical && !params->upwards ? 1 : 2;
    const int group_size = ks_gl_tuned_size(pass, &ks_knob_stereo_paths).width;
    const ks_resource paths = ks_new_volumes(pass, "paths", params->cost.count, directions);
    ks_step step = {
        .name = vertical ? "vertical paths" : "horizontal paths",
        .compute = "stereo/paths.comp",
        .bindings = {{"volume", costs, KS_READ},
                     {"penalties", pass->inputs[KS_MATCH_GUIDE], KS_READ},
                     {"paths", paths, KS_WRITE}},
        .defines = {{"VERTICAL", vertical},
                    {"DIRECTIONS", directions},
                    {"BAND_ROWS", KS_BAND_ROWS},
                    {"STEP_PENALTY", KS_STEP_PENALTY}},
        .uniforms = {KS_UNIFORM("run_up", params->run_up)},
        .group = {words, ks_max(group_size / words, 1)},
        .invocations = {words, vertical ? shape.width : shape.height,
                        directions * (vertical ? ks_divide_up(shape.height, KS_BAND_ROWS) : 1)},
    };
    (costs.id ? ks_add_search_step : ks_add_comparing_step)(search, &step);
    return paths;
}

static void match_on_gl(ks_gl_pass *pass)
{
    const ks_sgm_params *params = pass->params;
    const ks_block_params whole_range = {params->cost, .rivals = params->rivals};
    const ks_search search = {pass, &whole_range};
    const ks_resource costs = ks_new_cost_volume(pass, &params->cost);
    ks_add_cost_step(&search, costs);
    const ks_resource rows = add_paths(&search, costs, false);
    const ks_resource columns = add_paths(&search, costs, true);
    ks_add_select_step(&search, rows, columns, params->upwards);
}

ks_resource ks_stereo_semi_global_match(ks_graph *graph, const ks_resource inputs[KS_MATCH_INPUTS],
                                        const ks_sgm_params *params)
{
    static const ks_kernel kernel = {
        .name = "semi-global matching",
        KS_MATCHER_PORTS(penalties),
        .params_size = sizeof *params,
        .cpu = KS_CPU_VARIANTS(semi_global_match),
        .gl = match_on_gl,
    };
    return ks_add_matcher(graph, &kernel, inputs, params,
                          10 + (params->upwards ? 0.2 : 0.1) * params->cost.count);
}
