/* Hot pixels, dust and the rim of a round field stay where they are while the scene moves. If they
 * are the stronger they match at no motion, or drown the match. So a registration that finds next
 * to no motion, or no match, is done again without them. */
#ifndef KS_OPS_REGISTER_SECOND_LOOK_H
#define KS_OPS_REGISTER_SECOND_LOOK_H

#include "ops/register/stages.h"

#include <kasane/register.h>

bool ks_needs_second_look(const ks_registration *first, ks_shape reference, ks_shape moving,
                          const ks_register_options *options);

/* As ks_graph_register(), for two images of one size. `votes` gets a ks_vote for each cell. */
ks_resource ks_graph_second_look(ks_graph *graph, const ks_resource images[2],
                                 const ks_register_options *options, ks_resource *votes);

/* Which of the two looks to believe. */
ks_registration ks_weigh_looks(ks_registration first, ks_registration second, ks_shape shape,
                               const ks_register_options *options, const ks_image *votes);

/* What a tracker would find: ks_register() without its look for a turn under the shift model. */
ks_status ks_register_as_tracked(ks_context *context, const ks_image *reference,
                                 const ks_image *moving, const ks_register_options *options,
                                 ks_registration *result);

#endif
