/* The kernels that tell the scene from what belongs to the camera: hot pixels, dust, the rim of a
 * round field, fill, and the kind of contrast. What lies at the same place in both images takes the
 * two together. A kernel's source file gives its formula. */
#ifndef KS_CPU_REF_REGISTER_CAMERA_H
#define KS_CPU_REF_REGISTER_CAMERA_H

#include "cpu_ref/register/search.h"

/* despike: reference, optional mask, moving, optional mask -> both in grey, NaN where missing */
#define KS_SPIKE_HEIGHT 4.0f /* in units of the neighbours' spread */

/* mute: the detail of both -> the same */
#define KS_MUTE_RADIUS 3
#define KS_MUTE_UNLIKENESS 0.15f /* detail that differs this much is left as it is */

/* vote: the detail of both, the same muted, results -> a row of ks_vote for each of cells */
typedef struct ks_vote_params {
    int cells[2];
    int row_step;
} ks_vote_params;

enum {
    KS_MOST_CELLS = 8 /* along an axis */
};

/* Each significance is a correlation times the root of the pixels that it was taken over. */
typedef struct ks_vote {
    float alike;        /* the planes, as they lie */
    float still, moved; /* the muted planes, where the motion keeps them in view */
    float muted;        /* no significance: the share of the cell that is in view and was muted */
} ks_vote;

/* grey: image, optional mask -> grey, NaN where missing
 * edges: the same -> the strength of its edges */
typedef struct ks_grey_params {
    float fill; /* that stands for no data; or NaN */
    float gain;
} ks_grey_params;

#define KS_FILL_REACH 2
#define KS_RIDGE_WEIGHT 1.5f

KS_CPU_DECLARE(grey);
KS_CPU_DECLARE(edges);
KS_CPU_DECLARE(despike);
KS_CPU_DECLARE(mute);
KS_CPU_DECLARE(vote);

#endif
