#ifndef KS_OPS_FLOW_RECIPE_H
#define KS_OPS_FLOW_RECIPE_H

#include "ops/flow/passes.h"

#define KS_FLOW_LEAST_MEASURED 0.02 /* of a field that is to be trusted */

/* The coarsest level for a reference of this size, where a pixel is 2^level of its own. */
int ks_flow_top_level(ks_shape reference, const ks_flow_options *options);

/* How far the motions that are looked for lie from the start. */
int ks_flow_reach(int top_level, const ks_flow_options *options);

/* The finest level, with nodes that have been judged. `start` is the motion to search around.
 * A field that is known to be smooth takes less time. */
ks_flow_level ks_flow_solve(ks_graph *graph, ks_resource reference, ks_resource moving,
                            const double start[2], int top_level, bool is_smooth,
                            const ks_flow_options *options);

#endif
