/* The default matcher: Hirschmueller's semi-global matching on cells of 2x2 pixels, once from each
 * view. What both views agree on is completed to a surface, and the images say how much of that
 * surface is known. */
#include "ops/stereo/passes.h"

enum {
    STEP_PENALTY = 14,
    WIDEST_SMOOTHING = 16 /* cells */
};

/* A jump costs less along a row than along a column, which keeps a pole that few columns show. */
static const struct effort {
    ks_penalties penalties;
    int run_up; /* rows of cells */
    bool upwards;
} efforts[] = {
    [KS_STEREO_FAST] = {{STEP_PENALTY, {76, 115}, .edge = 4}, .run_up = 4},
    [KS_STEREO_BEST] = {{STEP_PENALTY, {75, 105}, .edge = 6}, .run_up = 32, .upwards = true},
};

/* The right view's disparities are those of the swapped pair, negated. Unrelated cells cost about
 * 36: half of 56 bits, and most of the gradient's cap. */
static ks_sgm_params paths_for(const ks_stereo_options *options, int side)
{
    const struct effort *effort = &efforts[options->quality];
    return (ks_sgm_params){
        .cost = {KS_HAMMING,
                 .first = side == KS_LEFT ? options->min_disparity : -options->max_disparity,
                 .count = options->max_disparity - options->min_disparity + 1, .neutral = 26,
                 .gradient_cap = 12, .of_cells = true},
        .step = STEP_PENALTY,
        .largest_jump = effort->penalties.jumps[1],
        .band_rows = KS_BAND_ROWS / KS_CELL,
        .run_up = effort->run_up,
        .upwards = effort->upwards,
        .rivals = options->confidence && side == KS_LEFT,
    };
}

static ks_resource match_view(ks_graph *graph, int side, const ks_resource signatures[2],
                              ks_guide guide, const ks_stereo_options *options)
{
    const ks_sgm_params paths = paths_for(options, side);
    const ks_resource inputs[KS_MATCH_INPUTS] = {
        signatures[side], signatures[!side],
        [KS_MATCH_GUIDE] = ks_stereo_penalties(graph, guide, &efforts[options->quality].penalties)};
    return ks_stereo_semi_global_match(graph, inputs, &paths);
}

static ks_checked_cells match_both_views(ks_graph *graph, const ks_view views[2], ks_guide guide,
                                         const ks_stereo_options *options)
{
    const ks_resource signatures[] = {ks_cell_census(graph, &views[KS_LEFT]),
                                      ks_cell_census(graph, &views[KS_RIGHT])};
    const ks_guide right_guide = ks_stereo_guide(graph, &views[KS_RIGHT], KS_NO_RESOURCE, KS_CELL);
    ks_resource matches[2];
    matches[KS_RIGHT] = match_view(graph, KS_RIGHT, signatures, right_guide, options);
    matches[KS_LEFT] = match_view(graph, KS_LEFT, signatures, guide, options);
    const ks_cost_params cost = paths_for(options, KS_LEFT).cost;
    ks_checked_cells cells = ks_cross_check(graph, matches, signatures, &cost);
    const ks_speckle_params speckles = {ks_divide_up(options->speckle_size, KS_CELL * KS_CELL),
                                        .step = 2};
    cells.disparity = ks_stereo_despeckle(graph, cells.disparity, speckles);
    cells.confidence = options->confidence ? cells.confidence : KS_NO_RESOURCE;
    return cells;
}

ks_rated_map ks_match_cells(ks_graph *graph, const ks_view views[2], ks_resource colours,
                            const ks_stereo_options *options)
{
    const ks_guide shades = ks_stereo_guide(graph, &views[KS_LEFT], KS_NO_RESOURCE, KS_CELL);
    const ks_guide guide =
        colours.id ? ks_stereo_guide(graph, &views[KS_LEFT], colours, KS_CELL) : shades;
    const ks_checked_cells cells = match_both_views(graph, views, guide, options);

    const ks_bridged_cells bridged = ks_bridge_columns(graph, cells.disparity, cells.misfit);
    const ks_fill_params fill = {.slanted = true,
                                 (float)options->min_disparity,
                                 (float)options->max_disparity,
                                 .bridge_slope = 0.15f};
    ks_surface surface = {ks_stereo_fill(graph, bridged.disparity, &fill), cells.disparity,
                          cells.evidence, cells.confidence, shades.planes};
    for (int spacing = 2; spacing >= 1; spacing--)
        surface.dense =
            ks_stereo_guided_median(graph, surface.dense, guide, bridged.votes, spacing);
    surface.evidence = ks_pool_evidence(graph, &surface);

    surface.dense =
        ks_smooth_planes(graph, surface.dense, shades, bridged.votes, KS_NO_RESOURCE, 1);
    for (int spacing = 2; spacing <= WIDEST_SMOOTHING; spacing *= 2)
        surface.dense = ks_smooth_planes(graph, surface.dense, shades, bridged.votes,
                                         surface.evidence, spacing);
    const ks_support_params support = ks_support_for(options, KS_CELL);
    return ks_enlarge_cells(graph, surface.dense, ks_stereo_support(graph, &surface, &support),
                            shades, &views[KS_LEFT]);
}
