#ifndef KS_GEO_MEDIAN_H
#define KS_GEO_MEDIAN_H

#include <math.h>
#include <stdlib.h>

static inline int ks_compare_floats(const void *a, const void *b)
{
    const float one = *(const float *)a;
    const float other = *(const float *)b;
    return (one > other) - (one < other);
}

/* Sorts the values, of which none is NaN. NaN if there are none. */
static inline float ks_median(float values[], int count)
{
    qsort(values, count, sizeof *values, ks_compare_floats);
    return count > 0 ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

#endif
