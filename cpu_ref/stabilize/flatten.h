/* The kernel that prepares a noisy frame for its spectrum. It runs on the CPU alone. */
#ifndef KS_CPU_REF_STABILIZE_FLATTEN_H
#define KS_CPU_REF_STABILIZE_FLATTEN_H

#include "cpu_ref/job.h"

#include <math.h>

/* flatten: frame, optional mask -> floats, at least as large as the binned frame and zero beyond */
typedef struct ks_flatten_params {
    int bin;
} ks_flatten_params;

static inline float ks_flatten_taper(int place, int size)
{
    const float length = fminf(size / 8.0f, 32);
    const float inside = (ks_min(place, size - 1 - place) + 0.5f) / length;
    return inside < 1 ? 0.5f - 0.5f * cosf((float)M_PI * inside) : 1;
}

KS_CPU_DECLARE(flatten);

#endif
