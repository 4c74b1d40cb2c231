/* One attempt at a georeferenced pair: the overlap and a margin are cut from each image, onto grids
 * that are turned like the reference's and as coarse as the coarser image's, and are registered. */
#ifndef KS_OPS_REGISTER_GROUND_CUTS_H
#define KS_OPS_REGISTER_GROUND_CUTS_H

#include "ops/register/ground/match.h"

/* Lengths and boxes are in pixels of the reference. */
typedef struct ks_cuts {
    ks_bounds boxes[2];
    double pixel;  /* of the coarser image */
    double gain;   /* the moving image's pixels in one of the reference's */
    double pixels; /* that are read of both; 0 if there is nothing to compare */
} ks_cuts;

ks_cuts ks_plan_cuts(const ks_placement *placement, double margin);

/* Corrects the match's placement. Its motion gets the verdict, but is still that of the cuts. */
ks_status ks_register_cuts(ks_register_function *method, const ks_plane_pair *pair,
                           const ks_cuts *cuts, ks_register_options options,
                           ks_ground_match *match);

#endif
