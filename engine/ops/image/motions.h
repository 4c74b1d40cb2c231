/* How the operation "warp" follows a table of motions. */
#ifndef KS_OPS_IMAGE_MOTIONS_H
#define KS_OPS_IMAGE_MOTIONS_H

#include "ops/image/warp.h"

/* What its survey finds. */
typedef struct ks_warp_findings {
    float matrix[9];
    int slices; /* of the result; 0 unless slices are moved in z */
    double dz;  /* of the selected plane */
} ks_warp_findings;

/* Puts a view in the source's place, if its slices are to be moved. */
ks_status ks_start_motions(ks_task *task);

/* Has the selected frame's motion follow the matrix that was found, and sets the size. */
ks_status ks_follow_motions(ks_task *task, float matrix[9]);

ks_status ks_judge_motions(ks_task *task);
void ks_end_motions(ks_task *task);

#endif
