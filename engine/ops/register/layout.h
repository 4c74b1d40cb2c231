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
    bool mutes;
    int least_bin; /* of all the planes; 0 is 1 */
    /* Of the reference and of the moving image: as the results count, as they are refined last, and
     * as they are searched. */
    ks_detail_params full[2], fine[2], coarse[2];
    ks_fft_axis axes[2]; /* of the search */
} ks_register_layout;

/* Completes a layout that has its first three fields. False, with the graph failed, if the options
 * leave the images no overlap. */
bool ks_register_lay_out(ks_graph *graph, const ks_planes patches[2], ks_register_layout *layout);

/* For an affine map or a homography: the layouts of the search for the similarity that it starts
 * from, and of the search for a shift once the moving planes have followed it. */
ks_register_layout ks_layout_start(const ks_register_layout *layout);
ks_register_layout ks_layout_in_place(const ks_register_layout *layout);

/* The parameters of the stages. */
ks_polar_params ks_layout_polar(const ks_register_layout *layout);
ks_turn_params ks_layout_turn(const ks_register_layout *layout);
ks_choose_params ks_layout_choose(const ks_register_layout *layout, ks_planes reference);
ks_vote_params ks_layout_vote(const ks_register_layout *layout);
/* A round on `level`, the fine or the coarse one, whose estimates are for `next_level`. */
ks_refine_params ks_layout_refine(const ks_register_layout *layout, const ks_detail_params level[2],
                                  const ks_detail_params next_level[2]);
/* A comparison on `level`, of estimates for the fine one; for the full one if it finishes them. */
ks_weigh_params ks_layout_weigh(const ks_register_layout *layout, const ks_detail_params level[2]);

/* The most that the search bins two whole images of this shape by. */
int ks_search_bin(ks_shape shape, const ks_register_options *options);

/* The images' parts, binned by `bin`. */
void ks_layout_level(const ks_register_layout *layout, int bin, ks_detail_params level[2]);

#endif
