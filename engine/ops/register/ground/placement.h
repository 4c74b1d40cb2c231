/* Where the reference's pixels lie in the moving image, by way of the ground:
 *
 *     correction -> the reference's geotransform -> projection -> the moving one's, inverted
 *
 * The correction is what a registration measures. It moves points of the reference. */
#ifndef KS_OPS_REGISTER_GROUND_PLACEMENT_H
#define KS_OPS_REGISTER_GROUND_PLACEMENT_H

#include "ops/register/ground/projection.h"

#include <kasane/register.h>

/* Arrays of two are indexed by KS_REGISTER_REFERENCE and KS_REGISTER_MOVING. */
typedef struct ks_placement {
    const ks_stack *files[2]; /* whose georeferencing it is */
    ks_bounds images[2];
    ks_mapping to_map[2], from_map[2];
    ks_projection *projection; /* or NULL; copies share it */
    ks_mapping correction, uncorrection;
} ks_placement;

bool ks_have_georeferencing(ks_stack *const stacks[2]);

/* As the files have it. The caller closes the projection. */
ks_status ks_placement_open(ks_stack *const stacks[2], ks_placement *placement);

/* Pixel upon pixel, as if the moving image had the reference's georeferencing. */
ks_placement ks_placement_of_arrays(ks_stack *const stacks[2]);

ks_placement ks_placement_corrected(ks_placement placement, ks_mapping correction);

/* From the reference to the moving image, and back. NaN where the projection fails. */
ks_xy ks_placement_forward(const ks_placement *placement, ks_xy at);
ks_xy ks_placement_backward(const ks_placement *placement, ks_xy at);

/* The box, in the reference's pixels, of what the moving image shows within `margin` of the
 * reference. It may be empty. */
ks_bounds ks_placement_overlap(const ks_placement *placement, double margin);

/* The overlap, or without one the whole reference. */
ks_bounds ks_placement_focus(const ks_placement *placement);

/* The placement as a matrix. That is exact without a projection, and otherwise fits best over the
 * box. `error`, which may be NULL, gets how far it departs there. */
ks_mapping ks_placement_matrix(const ks_placement *placement, ks_bounds box, double *error);

/* The affine map that the placement is near a point. */
ks_mapping ks_placement_tangent(const ks_placement *placement, ks_xy at);

/* How far `claimed` puts the ground in the middle of the overlap from where the reference does, in
 * the reference's map coordinates. */
ks_xy ks_placement_offset(const ks_placement *claimed, const ks_placement *found);

/* From the moving image's pixels to where they truly lie, in the system of files[1]. For a `shift`,
 * only the origin changes. */
ks_mapping ks_placement_true_grid(const ks_placement *found, bool shift);

#endif
