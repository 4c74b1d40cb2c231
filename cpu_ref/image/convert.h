/* target = source, rounded and clamped to the target's type. */
#ifndef KS_CPU_REF_IMAGE_CONVERT_H
#define KS_CPU_REF_IMAGE_CONVERT_H

#include "cpu_ref/job.h"

#define KS_CONVERT_NANOSECONDS_PER_SAMPLE 0.2

KS_CPU_DECLARE(convert);

#endif
