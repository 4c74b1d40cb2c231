/* The pass of semi-global matching. On OpenGL every path has a volume of its own, so that all the
 * lines of all the paths run at once. */
#include "ops/stereo/volume.h"

enum {
    SHORT_SPAN = 8, /* the disparities of an invocation */
    LONG_SPAN = 16,
    SELECT_GROUP = KS_MAX_DISPARITIES / LONG_SPAN, /* the largest team */
    STEPS = 3, /* rows, columns and the selection, which take about as long as each other */
};

/* For each pixel of a path's volume: whole sectors of 32 bytes. */
static int words_of(const ks_cost_params *cost)
{
    return 8 * ks_divide_up(cost->count, 32);
}

/* The invocations that share a pixel's words. */
static int team_of(const ks_cost_params *cost, int span)
{
    int team = 1;
    while (team * span < 4 * words_of(cost))
        team *= 2;
    return team;
}

/* What an invocation of paths.comp holds: `span` disparities of `run` pixels. */
typedef struct work_share {
    int span, run;
} work_share;

/* A short span makes each serial step quicker. Rows take a long one if it keeps the team within a
 * subgroup, where it needs no barrier; columns are enough to hide one. Runs are as long as the
 * registers allow. */
static work_share choose_share(const ks_gl_pass *pass, bool vertical, bool has_volume,
                               int tuned_span)
{
    const ks_sgm_params *params = pass->params;
    const int signature_words = pass->inputs[KS_LEFT_FEATURES].shape.channels;
    if (has_volume)
        return (work_share){SHORT_SPAN, 4};
    if (vertical || signature_words > 1)
        return (work_share){SHORT_SPAN, 4 / signature_words};
    if (tuned_span == LONG_SPAN || team_of(&params->cost, LONG_SPAN) == pass->subgroup_size)
        return (work_share){LONG_SPAN, 2};
    return (work_share){SHORT_SPAN, 4};
}

static ks_resource add_paths(const ks_search *search, ks_resource costs, bool vertical)
{
    ks_gl_pass *pass = search->pass;
    const ks_sgm_params *params = pass->params;
    const ks_shape shape = pass->outputs[0].shape;
    const ks_gl_size tuned = ks_gl_tuned_size(pass, &ks_knob_stereo_paths);
    const work_share share = choose_share(pass, vertical, costs.id, tuned.height);
    const int team = team_of(&params->cost, share.span);
    const int words = words_of(&params->cost);
    const int directions = vertical && !params->upwards ? 1 : 2;
    const ks_resource paths = ks_gl_buffer(
        pass, "paths", sizeof(uint32_t) * words * directions * shape.width * shape.height);
    ks_step step = {
        .name = vertical ? "vertical paths" : "horizontal paths",
        .compute = "stereo/paths.comp",
        .bindings = {{"penalties", pass->inputs[KS_MATCH_GUIDE], KS_READ},
                     {"paths", paths, KS_WRITE}},
        .defines = {{"VERTICAL", vertical},
                    {"WORDS", words},
                    {"TEAM", team},
                    {"SPAN", share.span},
                    {"RUN", share.run},
                    {"SPACING", 1 << params->cost.of_cells},
                    {"BAND_ROWS", params->band_rows},
                    {"STEP_PENALTY", params->step},
                    {"JUMP_PENALTY", params->largest_jump}},
        .uniforms = {KS_UNIFORM("size", shape.width, shape.height),
                     KS_UNIFORM("columns", pass->inputs[KS_LEFT_FEATURES].shape.width),
                     KS_UNIFORM("run_up", params->run_up)},
        .group = {ks_max(tuned.width, team)},
        .invocations = {team * (vertical ? ks_divide_up(shape.width, share.run) : shape.height),
                        vertical ? ks_divide_up(shape.height, params->band_rows) : 1, directions},
        .cpu_nanoseconds = pass->cpu_nanoseconds / STEPS,
    };
    ks_add_cost_reading_step(search, costs, &step);
    return paths;
}

static void add_select_step(const ks_search *search, ks_resource rows, ks_resource columns)
{
    const ks_sgm_params *params = search->pass->params;
    const ks_resource matches = search->pass->outputs[0];
    const int team = team_of(&params->cost, LONG_SPAN);
    ks_step step = {
        .name = "select",
        .compute = "stereo/select_sums.comp",
        .bindings = {{"rows", rows, KS_READ},
                     {"columns", columns, KS_READ},
                     {"matches", matches, KS_WRITE}},
        .defines = {{"WORDS", words_of(&params->cost)},
                    {"TEAM", team},
                    {"UPWARDS", params->upwards}},
        .uniforms = {KS_UNIFORM("size", matches.shape.width, matches.shape.height)},
        .group = {SELECT_GROUP},
        .invocations = {team * matches.shape.width, matches.shape.height},
        .cpu_nanoseconds = search->pass->cpu_nanoseconds / STEPS,
    };
    ks_add_search_step(search, &step);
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
    add_select_step(&search, rows, columns);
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
    return ks_add_matcher(graph, &kernel, inputs, &params->cost,
                          10 + (params->upwards ? 0.2 : 0.1) * params->cost.count);
}
