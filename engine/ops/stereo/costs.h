/* What each choice of cost and method means to the matchers. */
#ifndef KS_OPS_STEREO_COSTS_H
#define KS_OPS_STEREO_COSTS_H

#include "ops/stereo/passes.h"

typedef struct ks_cost_model {
    ks_cost_params params;
    ks_resource inputs[KS_MATCH_INPUTS]; /* all but the guide */
    int weak_cost;                       /* above this, a block is searched again */

} ks_cost_model;

/* Adds the passes that make the features. */
ks_cost_model ks_stereo_costs(ks_graph *graph, const ks_view views[2],
                              const ks_stereo_options *options);

#endif
