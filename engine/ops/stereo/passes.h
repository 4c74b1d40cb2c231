/* The passes that the stereo recipes are made of. Their formulas are in cpu_ref/stereo/. */
#ifndef KS_OPS_STEREO_PASSES_H
#define KS_OPS_STEREO_PASSES_H

#include "cpu_ref/stereo/cells.h"
#include "cpu_ref/stereo/features.h"
#include "cpu_ref/stereo/filters.h"
#include "cpu_ref/stereo/match.h"
#include "graph/gl_pass.h"

#include <kasane/stereo.h>

#include <math.h>

#define FLOATS KS_TYPE(KS_F32)

enum {
    KS_LEFT,
    KS_RIGHT
};

/* Of a float32 map; NaN where its mask is 0. */
static inline float ks_map_at(const ks_image *map, int x, int y)
{
    const bool is_masked = map->mask && !map->mask[y * map->mask_stride + x];
    return is_masked ? NAN : ((const float *)ks_image_row(map, y))[x];
}

/* features.c */

/* One image of the pair, at one scale. */
typedef struct ks_view {
    ks_resource grey, patched, gain;
    bool has_holes; /* it may have missing pixels */
    bool whole;     /* its grey levels are integers up to 255 */
    bool bounded;   /* they come from integers of at most 16 bits */
} ks_view;

ks_resource ks_stereo_gain(ks_graph *graph, ks_resource image);
ks_resource ks_stereo_grey(ks_graph *graph, ks_resource image, int factor, bool whole);
ks_resource ks_stereo_patch(ks_graph *graph, ks_resource grey, bool whole);
ks_resource ks_stereo_census(ks_graph *graph, const ks_view *view, int radius);
ks_resource ks_stereo_moments(ks_graph *graph, const ks_view *view, int radius, ks_measure measure);

typedef struct ks_guide {
    ks_resource planes;
    ks_shape shape; /* of one */
} ks_guide;

/* `colours` is the view's image, or none for a guide of one plane. */
ks_guide ks_stereo_guide(ks_graph *graph, const ks_view *view, ks_resource colours, int factor);
ks_resource ks_stereo_penalties(ks_graph *graph, ks_guide guide, const ks_penalties *params);

ks_resource ks_stereo_row_map(ks_graph *graph, ks_resource cell_offsets, ks_shape size);

/* Adds the defines that shaders/stereo/sums.glsl takes. */
void ks_define_sums(ks_step *step, ks_measure measure, int radius, int lanes);

/* The grey levels if they may be missing, else none: an input that only tells where. */
static inline ks_resource ks_view_holes(const ks_view *view)
{
    return view->has_holes ? view->grey : KS_NO_RESOURCE;
}

/* block.c and sgm.c. `inputs` is in the order of match.h. */

enum {
    KS_MATCH_INPUTS = KS_MATCH_GUIDE + 1
};

ks_resource ks_stereo_ranges(ks_graph *graph, ks_resource coarse, int first, int count);
ks_resource ks_stereo_block_match(ks_graph *graph, const ks_resource inputs[KS_MATCH_INPUTS],
                                  const ks_block_params *params);
ks_resource ks_stereo_semi_global_match(ks_graph *graph, const ks_resource inputs[KS_MATCH_INPUTS],
                                        const ks_sgm_params *params);

/* filters.c */

typedef struct ks_match_traits {
    ks_resource confidence, vertical;
} ks_match_traits;

ks_resource ks_stereo_check(ks_graph *graph, ks_resource matches, const ks_view views[2],
                            int first);
ks_match_traits ks_stereo_describe(ks_graph *graph, ks_resource matches, ks_resource disparity);
ks_resource ks_stereo_fill(ks_graph *graph, ks_resource disparity, const ks_fill_params *params);
ks_resource ks_stereo_median(ks_graph *graph, ks_resource dense, ks_resource known);
ks_resource ks_stereo_despeckle(ks_graph *graph, ks_resource disparity, ks_speckle_params params);
ks_resource ks_stereo_guided_median(ks_graph *graph, ks_resource dense, ks_guide guide,
                                    ks_resource votes, int spacing);

/* A map, and what is known of its matches. Any but the first two may be left out. */
typedef struct ks_surface {
    ks_resource dense, checked, evidence, confidence, shades;
} ks_surface;

typedef struct ks_rated_map {
    ks_resource disparity, confidence;
} ks_rated_map;

ks_rated_map ks_stereo_support(ks_graph *graph, const ks_surface *surface,
                               const ks_support_params *params);

/* cells.c */

typedef struct ks_checked_cells {
    ks_resource disparity, evidence, misfit, confidence;
} ks_checked_cells;

typedef struct ks_bridged_cells {
    ks_resource disparity, votes;
} ks_bridged_cells;

ks_resource ks_cell_census(ks_graph *graph, const ks_view *view);
ks_checked_cells ks_cross_check(ks_graph *graph, const ks_resource matches[2],
                                const ks_resource signatures[2], const ks_cost_params *cost);
ks_bridged_cells ks_bridge_columns(ks_graph *graph, ks_resource disparity, ks_resource misfit);
ks_resource ks_pool_evidence(ks_graph *graph, const ks_surface *surface);
ks_resource ks_smooth_planes(ks_graph *graph, ks_resource dense, ks_guide shades, ks_resource votes,
                             ks_resource evidence, int spacing);
ks_rated_map ks_enlarge_cells(ks_graph *graph, ks_resource dense, ks_rated_map known,
                              ks_guide shades, const ks_view *view);

/* cell_recipe.c */

/* `colours` is the left image if it has colours, else none. */
ks_rated_map ks_match_cells(ks_graph *graph, const ks_view views[2], ks_resource colours,
                            const ks_stereo_options *options);

/* options.c */

#define KS_STEEPEST_MISALIGNMENT 0.1 /* rows for each pixel */

/* Checks the options for images of this size, and replaces every automatic value but an open
 * range and offset. The range is cut to what can overlap. */
ks_status ks_stereo_resolve(ks_context *context, ks_shape size, ks_stereo_options *options);

/* What the options ask of ks_stereo_support(), where a pixel of the map is `cell` pixels wide. */
ks_support_params ks_support_for(const ks_stereo_options *options, int cell);

/* recipe.c */

/* Every `step`th row, with the options' vertical misalignment undone. */
ks_resource ks_stereo_take_rows(ks_graph *graph, ks_resource image, int step,
                                const ks_stereo_options *options);

/* ks_graph_stereo() with resolved options and given gains, which tiles must share. */
ks_stereo_maps ks_stereo_recipe(ks_graph *graph, const ks_resource images[2],
                                const ks_resource gains[2], const ks_stereo_options *options);

/* pair.c */

ks_status ks_stereo_check_sizes(ks_context *context, ks_shape left, ks_shape right);
ks_status ks_stereo_pair_size(ks_context *context, const ks_stereo_pair *pair, ks_shape *size);

/* Adds the rectified images to the graph. */
void ks_stereo_import(ks_graph *graph, const ks_stereo_pair *pair, ks_resource images[2]);

#endif
