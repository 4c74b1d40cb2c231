#include "core/quantile.h"

#include <math.h>
#include <stdlib.h>

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

float ks_quantile(float values[], int count, double share)
{
    qsort(values, count, sizeof *values, compare_floats);
    return count ? values[(int)(share * count)] : 0;
}

double ks_quantile_of_doubles(double values[], int count, double share)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return count ? values[(int)(share * count)] : 0;
}

float ks_median(float values[], int count)
{
    const float upper = ks_quantile(values, count, 0.5);
    return count > 0 ? (values[(count - 1) / 2] + upper) / 2 : NAN;
}
