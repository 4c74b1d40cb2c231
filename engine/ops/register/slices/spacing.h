/* What the spacing of two volumes' voxels means for their registration. */
#ifndef KS_OPS_REGISTER_SLICES_SPACING_H
#define KS_OPS_REGISTER_SLICES_SPACING_H

#include "ops/register/report.h"

/* The moving volume's slices in one of the reference's: 1 unless both say. */
double ks_z_scale(ks_stack *const stacks[2]);

/* Adds dz, and the shift in the files' unit. */
void ks_report_depth(ks_stack *const stacks[2], ks_register_report *report);

/* A stack without samples, for a result's lineage: the moving one's planes, at the reference's
 * depths. */
ks_status ks_make_aligned_planes(ks_stack *const stacks[2], ks_stack **planes);

#endif
