/* (values, disparities) -> values, times `factor` where disparity + offset lies outside low..high.
 * A NaN disparity is not outside. */
#ifndef KS_CPU_REF_STEREO_LIMITS_H
#define KS_CPU_REF_STEREO_LIMITS_H

#include "cpu_ref/job.h"

typedef struct ks_limit_params {
    float offset, low, high, factor;
} ks_limit_params;

KS_CPU_DECLARE(depth_limits);

#endif
