/* The sizes in a registration: which part of each image is used, and how the search bins it. */
#ifndef KS_OPS_REGISTER_LAYOUT_H
#define KS_OPS_REGISTER_LAYOUT_H

#include "ops/register/stages.h"

#include <kasane/register.h>

enum {
    KS_REFERENCE,
    KS_MOVING
};

typedef struct ks_register_layout {
    ks_register_options options;
    bool second_look;
    ks_detail_params fine[2], coarse[2]; /* of the reference and of the moving image */
    ks_fft_axis axes[2];                 /* of the search */
} ks_register_layout;

/* Completes a layout that has its first two fields. False, with the graph failed, if the options
 * leave the images no overlap. */
bool ks_register_lay_out(ks_graph *graph, const ks_planes patches[2], ks_register_layout *layout);

/* The parameters of the stages. */
ks_polar_params ks_layout_polar(const ks_register_layout *layout);
ks_turn_params ks_layout_turn(const ks_register_layout *layout);
ks_choose_params ks_layout_choose(const ks_register_layout *layout, ks_planes reference);
ks_vote_params ks_layout_vote(const ks_register_layout *layout);
/* A round on `level`, the fine or the coarse one, whose estimates are for `next_level`. */
ks_refine_params ks_layout_refine(const ks_register_layout *layout, const ks_detail_params level[2],
                                  const ks_detail_params next_level[2]);

#endif
