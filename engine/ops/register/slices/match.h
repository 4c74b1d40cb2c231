/* Registering stacks that have slices. The stacks are measured ones, and are not projected. */
#ifndef KS_OPS_REGISTER_SLICES_MATCH_H
#define KS_OPS_REGISTER_SLICES_MATCH_H

#include <kasane/volume.h>

/* The reference's slice z lies at z_scale z + dz of the moving volume. Models other than the shift
 * act in the plane, and alike on every slice. */
ks_status ks_match_volumes(const ks_volume volumes[2], double z_scale,
                           const ks_register_options *options, ks_registration *motion);

/* One side is a single plane. It may be a section of the other, or a projection of it, so it is
 * matched with each slice and with their mean. `slice` is where it lies, or NaN for the mean. */
ks_status ks_match_section(const ks_volume volumes[2], const ks_register_options *options,
                           ks_registration *motion, double *slice);

#endif
