/* target = source, rounded and clamped to the target's type. */
#ifndef KS_CPU_REF_IMAGE_CONVERT_H
#define KS_CPU_REF_IMAGE_CONVERT_H

#include "cpu_ref/job.h"

static inline double ks_convert_nanoseconds(ks_shape shape)
{
    return 0.2 * ks_shape_pixels(shape) * shape.channels;
}

KS_CPU_DECLARE(convert);

#endif
