/* The passes of one attempt at a pair, or at a grid of patches. */
#ifndef KS_OPS_REGISTER_RECIPE_H
#define KS_OPS_REGISTER_RECIPE_H

#include "ops/register/layout.h"

/* The detail of both images, at the sizes that a match asks for. */
typedef struct ks_details {
    const ks_resource *images;
    ks_resource fine[2], coarse[2]; /* the same ones, unless the search bins */
    ks_resource unmuted[2];         /* and fine */
} ks_details;

ks_details ks_take_details(ks_graph *graph, const ks_register_layout *layout,
                           const ks_resource images[2]);

/* Returns the results. */
ks_resource ks_match_details(ks_graph *graph, const ks_register_layout *layout,
                             const ks_details *both);

#endif
