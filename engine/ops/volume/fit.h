/* The fraction of a bin between two sets of blocks. */
#ifndef KS_OPS_VOLUME_FIT_H
#define KS_OPS_VOLUME_FIT_H

#include "cpu_ref/volume/align.h"
#include "ops/volume/volume.h"

/* Goes on from `found->shift`, which stays within one bin. All of `found` is in bins, and its
 * variances are infinite if the blocks do not pin the shift down. The params' splines and sums are
 * this function's to set; `scales` bring each volume's detail to about 1. */
ks_status ks_fit_blocks(ks_context *context, ks_align_params params, const double scales[2],
                        ks_volume_shift *found);

#endif
