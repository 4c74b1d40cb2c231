#ifndef KS_CORE_HIGHEST_H
#define KS_CORE_HIGHEST_H

#include <math.h>
#include <stddef.h>

static inline float ks_highest_of(const float *values, size_t count)
{
    float highest = -INFINITY;
#pragma omp simd reduction(max : highest)
    for (size_t i = 0; i < count; i++)
        highest = values[i] > highest ? values[i] : highest;
    return highest;
}

#endif
