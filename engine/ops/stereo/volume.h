/* What the two matchers share on OpenGL: the steps' parameters, and a volume of costs. See
 * shaders/stereo/volume.glsl. */
#ifndef KS_OPS_STEREO_VOLUME_H
#define KS_OPS_STEREO_VOLUME_H

#include "ops/stereo/passes.h"

#define KS_MATCHER_PORTS(guide)                              \
    .inputs = {{"left", KS_TYPE(KS_U32) | KS_TYPE(KS_F32)},  \
               {"right", KS_TYPE(KS_U32) | KS_TYPE(KS_F32)}, \
               {"left_moments", KS_TYPE(KS_F32), true},      \
               {"right_moments", KS_TYPE(KS_F32), true},     \
               {#guide, KS_ANY_TYPE, true}},                 \
    .outputs = {{"matches", KS_TYPE(KS_U32)}}

/* Adds a matcher's pass, and returns the matches. The kernel's parameters begin with `params`. */
ks_resource ks_add_matcher(ks_graph *graph, const ks_kernel *kernel, const ks_resource inputs[],
                           const ks_cost_params *params, double nanoseconds_per_pixel);

/* One search of one row offset. Semi-global matching is a search with no ranges. */
typedef struct ks_search {
    ks_gl_pass *pass;
    const ks_block_params *params;
    ks_resource ranges;
    int vertical;
} ks_search;

/* The disparities that a shader sums at once. Where doubles are emulated, four of them spill. */
static inline int ks_sum_lanes(const ks_cost_params *cost)
{
    return cost->measure == KS_ZNCC_FLOATING ? 1 : 4;
}

/* These add the step with what search.glsl takes; and with what costs.glsl takes as well. */
void ks_add_search_step(const ks_search *search, ks_step *step);
void ks_add_comparing_step(const ks_search *search, ks_step *step);

/* Costs that need no window have no volume and no step: their readers work them out. */
ks_resource ks_new_cost_volume(ks_gl_pass *pass, const ks_cost_params *cost);
void ks_add_cost_step(const ks_search *search, ks_resource volume);

/* Adds a step that reads the volume or, if there is none, compares the features itself. */
void ks_add_cost_reading_step(const ks_search *search, ks_resource volume, ks_step *step);

/* block_fragment.c */
void ks_draw_block_matches(ks_search *search);

extern const ks_knob ks_knob_stereo_tile, ks_knob_stereo_paths;

#endif
