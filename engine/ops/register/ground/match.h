/* Registering two georeferenced images where they say that they overlap. */
#ifndef KS_OPS_REGISTER_GROUND_MATCH_H
#define KS_OPS_REGISTER_GROUND_MATCH_H

#include "ops/register/attempt.h"
#include "ops/register/ground/placement.h"

typedef struct ks_ground_match {
    ks_placement placement; /* with its correction */
    ks_registration motion; /* between the arrays */
    double matrix_error;    /* of a projection: how far the motion's matrix departs from it */
} ks_ground_match;

/* `max_shift` counts from the claimed placement, and the expected shift is not used. A warning says
 * why there is no match, or that the georeferencing is far off. */
ks_status ks_match_on_ground(const ks_plane_pair *pair, const ks_placement *claimed,
                             const ks_register_options *options, ks_ground_match *match);

#endif
