/* Coarse to fine. At each level a node inherits a motion, searches around it, takes a neighbour's
 * if that fits better, and refines what it has. */
#include "ops/flow/recipe.h"

#include <math.h>

enum {
    COARSE_WINDOW = 16,
    PATIENT_WINDOW = 24, /* from which each level has a round more, for windows to shrink in */
    LEAST_SIDE = 16,     /* of the coarsest level */
    USUAL_REACH = 256,
    SEARCH_REACH = KS_FLOW_SEARCH_SPAN / 2,
    SEARCH_SPACING = 32,
    LEVELS = 12,
};

/* Of the weights, over the window's side. Their deviation along an axis is then 5% more than that
 * of the square, which taking out the curvature makes up for. */
#define RADIUS 0.745f
#define LEAST_RADIUS 2.25f /* of a window that has shrunk, in cells */

int ks_flow_top_level(ks_shape reference, const ks_flow_options *options)
{
    const double reach = isnan(options->max_shift) ? USUAL_REACH : 1.5 * options->max_shift;
    const int side = ks_min(reference.width, reference.height);
    int level = 0;
    while (level + 1 < LEVELS && side >> (level + 1) >= LEAST_SIDE &&
           (level < 2 || SEARCH_REACH << level < reach))
        level++;
    return level;
}

int ks_flow_reach(int top_level, const ks_flow_options *options)
{
    return isnan(options->max_shift) ? ks_min(2 * SEARCH_REACH << top_level, USUAL_REACH)
                                     : (int)ceil(options->max_shift);
}

/* Neither shading nor contrast changes it. */
static ks_resource detail_of(ks_graph *graph, ks_resource image)
{
    return ks_flow_filtered(graph, ks_flow_filtered(graph, image, KS_FLOW_CENTRE), KS_FLOW_SCALE);
}

static ks_flow_level open_level(ks_graph *graph, const ks_resource pair[2], int window,
                                bool is_smooth)
{
    ks_flow_level level = {graph, .plane = detail_of(graph, pair[0]),
                           .moving = detail_of(graph, pair[1])};
    const int cell = window <= 40 ? 4 : window <= 128 ? 8 : 16;
    level.params.grid = (ks_flow_grid){ks_divide_up(pair[0].shape.width, cell),
                                       ks_divide_up(pair[0].shape.height, cell), cell};
    level.params.radius = RADIUS * (float)window;
    const float spare = level.params.radius / (LEAST_RADIUS * (float)cell);
    level.params.is_smooth = is_smooth;
    level.params.most_shrink = is_smooth ? 1 : fmaxf(spare * spare, 1);
    ks_flow_describe(&level);
    return level;
}

/* Searches lie 32 pixels of the image apart, or as near as the nodes do. The coarsest level adds
 * four around the first, for twice the reach. After each round, motions
 * spread from neighbours half as far away as before. */
static void solve_level(ks_flow_level *level, const ks_flow_level *coarse, int index,
                        bool is_patient)
{
    ks_flow_params *params = &level->params;
    const bool is_wide = params->radius > 4 * (float)params->grid.cell;
    /* The first round takes in every cell, unless too few follow to tell the outliers. */
    params->first_misfit = index == 0 && !is_wide ? 0.1f : 1;
    ks_flow_inherit(level, coarse);
    const int apart = coarse ? ks_max((SEARCH_SPACING >> index) / params->grid.cell, 1) : 1;
    ks_flow_level first = *level;
    ks_flow_choose(level, ks_flow_search(level, apart), 2);
    for (int corner = 0; corner < 4 && !coarse && params->reach >= SEARCH_REACH - 2; corner++) {
        first.params.aside[0] = (corner % 2 * 2 - 1) * (SEARCH_REACH - 1);
        first.params.aside[1] = (corner / 2 * 2 - 1) * (SEARCH_REACH - 1);
        ks_flow_choose(level, ks_flow_search(&first, 1), 1);
    }
    const int strides[] = {4, 2, 1, 1};
    for (int round = !is_wide || params->is_smooth; round < 3 + is_patient; round++) {
        ks_flow_refine(level, false);
        ks_flow_choose(level, KS_NO_RESOURCE, strides[round]);
    }
    ks_flow_refine(level, index == 0);
}

ks_flow_level ks_flow_solve(ks_graph *graph, ks_resource reference, ks_resource moving,
                            const double start[2], int top_level, bool is_smooth,
                            const ks_flow_options *options)
{
    ks_resource pairs[LEVELS][2] = {{reference, moving}};
    for (int i = 1; i <= top_level; i++)
        for (int j = 0; j < 2; j++)
            pairs[i][j] = ks_flow_filtered(graph, pairs[i - 1][j], KS_FLOW_HALVE);

    ks_flow_level level = {0};
    for (int i = top_level; i >= 0; i--) {
        const ks_flow_level coarse = level;
        const int window = i ? ks_max(options->window >> i, COARSE_WINDOW) : options->window;
        level = open_level(graph, pairs[i], window, is_smooth);
        level.params.start[0] = (float)ldexp(start[0], -i);
        level.params.start[1] = (float)ldexp(start[1], -i);
        level.params.reach = (float)ldexp(fmin(options->max_shift, KS_MAX_SIDE), -i);
        solve_level(&level, i < top_level ? &coarse : NULL, i,
                    !is_smooth && options->window >= PATIENT_WINDOW);
    }
    level.params.min_confidence = (float)options->min_confidence;
    ks_flow_judge(&level);
    if (!is_smooth)
        ks_flow_confirm(&level);
    if (!is_smooth && level.params.grid.cell == KS_FLOW_BLOCK)
        ks_flow_divide(&level);
    return level;
}
