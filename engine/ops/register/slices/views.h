/* Views of a stack's slices, which are computed as they are read. What they are given by pointer is
 * borrowed. */
#ifndef KS_OPS_REGISTER_SLICES_VIEWS_H
#define KS_OPS_REGISTER_SLICES_VIEWS_H

#include <kasane/volume.h>

/* Slice z of `slices` lies at step z + first of a source. */
typedef struct ks_slicing {
    int slices;
    double step, first;
} ks_slicing;

/* As ks_stack_shifted(). Only `first` may change afterwards. */
ks_status ks_stack_resliced(ks_stack *source, const ks_slicing *slicing,
                            const ks_warp_options *options, ks_stack **view);

/* Each slice of a measured stack, moved onto a reference of this size, in float32. */
ks_status ks_stack_moved_back(ks_stack *source, const ks_registration *motion, int width,
                              int height, ks_stack **view);

#endif
