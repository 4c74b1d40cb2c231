/* The figures of the operation "register". */
#ifndef KS_OPS_REGISTER_REPORT_H
#define KS_OPS_REGISTER_REPORT_H

#include <kasane/operation.h>
#include <kasane/register.h>

/* What does not apply is NaN, and is left out. */
typedef struct ks_register_report {
    ks_registration motion; /* first, since <kasane/register.h> says that the figures are one */
    double matrix[9];       /* only a homography has the last row */
    double stretch;

    double map_dx, map_dy;
    double matrix_error;
    double geotransform[6];

    double dz, z_scale;
    double best_slice;  /* of a stack, where a single plane lies */
    double physical[3]; /* dx, dy and dz */
    char unit[32];      /* of those, or of the map */
} ks_register_report;

enum {
    KS_REGISTER_FIGURES = 22
};

extern const ks_figure ks_register_figures[KS_REGISTER_FIGURES];

/* Starts a new report, with the motion in the plane. */
void ks_report_motion(ks_task *task, const ks_registration *motion);

#endif
