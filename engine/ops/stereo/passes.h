/* The passes that the stereo recipes are made of. Their formulas are in cpu_ref/stereo/. */
#ifndef KS_OPS_STEREO_PASSES_H
#define KS_OPS_STEREO_PASSES_H

#include "cpu_ref/stereo/features.h"
#include "cpu_ref/stereo/filters.h"
#include "cpu_ref/stereo/match.h"
#include "graph/gl_pass.h"

#include <kasane/stereo.h>

enum {
    KS_LEFT,
    KS_RIGHT
};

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
ks_resource ks_stereo_penalties(ks_graph *graph, const ks_view *view);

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
ks_resource ks_stereo_guided_median(ks_graph *graph, ks_resource dense, ks_resource image,
                                    const ks_view *view);

/* depth.c */

ks_resource ks_stereo_row_map(ks_graph *graph, ks_resource cell_offsets, ks_shape size);

/* options.c */

#define KS_STEEPEST_MISALIGNMENT 0.1 /* rows for each pixel */

/* Checks the options for images of this size, and replaces every automatic value but an open
 * range and offset. The range is cut to what can overlap. */
ks_status ks_stereo_settle(ks_context *context, ks_shape size, ks_stereo_options *options);

/* recipe.c */

/* ks_graph_stereo() with settled options and given gains, which tiles must share. */
ks_stereo_maps ks_stereo_recipe(ks_graph *graph, const ks_resource images[2],
                                const ks_resource gains[2], const ks_stereo_options *options);

/* pair.c */

ks_status ks_stereo_check_sizes(ks_context *context, ks_shape left, ks_shape right);
ks_status ks_stereo_pair_size(ks_context *context, const ks_stereo_pair *pair, ks_shape *size);

/* Adds the rectified images to the graph. */
void ks_stereo_import(ks_graph *graph, const ks_stereo_pair *pair, ks_resource images[2]);

#endif
