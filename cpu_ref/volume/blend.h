/* Adds a slice to a weighted sum of slices: (slice, mask?) -> floats, mask?. A missing voxel makes
 * the sum NaN, and the mask that is given with the last slice then leaves it out. */
#ifndef KS_CPU_REF_VOLUME_BLEND_H
#define KS_CPU_REF_VOLUME_BLEND_H

#include "cpu_ref/job.h"

typedef struct ks_blend_params {
    float weight;
    bool is_first;
} ks_blend_params;

KS_CPU_DECLARE(blend_slice);

#endif
