/* The shading that explains why two places show the same light at different levels. */
#ifndef KS_OPS_STITCH_SHADING_FIT_H
#define KS_OPS_STITCH_SHADING_FIT_H

#include "ops/stitch/corrections.h"

enum {
    KS_MOST_CELLS = 64
};

typedef struct ks_cell_pair {
    float at[2][2]; /* x and y of each, as in ks_shading */
    float levels[2];
    float error; /* of their ratio, if that is known; else 0 */
} ks_cell_pair;

/* Cells that share a ratio of exposures. */
typedef struct ks_comparison {
    ks_cell_pair cells[KS_MOST_CELLS];
    int count;
    bool unrelated;   /* the ratio may be any, and is not expected near 1 */
    double log_ratio; /* of the first exposure to the second */
} ks_comparison;

typedef struct ks_shading_fit {
    ks_shading shading;
    bool fits_offset;      /* else that of `shading` is kept */
    bool exposures_differ; /* else they are taken to be equal, as far as they seem so */
    double tilt;           /* then: how much of it is plausible, from rim to rim */
    double level;          /* a typical one */
    double noise;          /* of a difference at that level, as a share of it */
} ks_shading_fit;

/* Sets `shading`, which has a mean of about 1, `level` and `noise`, unless there are no cells. */
ks_status ks_fit_shading(ks_context *context, ks_comparison comparisons[], int count, ks_shape tile,
                         ks_shading_fit *fit);

/* Sets the comparison's ratio under that fit, and returns its weight. */
double ks_fit_exposure(const ks_shading_fit *fit, ks_comparison *comparison);

#endif
