/* The one rule for whether a sample holds the nodata value. It is GDAL's: real numbers match within
 * a few steps of float32, since the value is stored as text that is often rounded. Where their sum
 * overflows they match too, so that -3.40282e+38, and even -3.4e+38, find the lowest float32. */
#ifndef KS_CORE_NODATA_H
#define KS_CORE_NODATA_H

#include <kasane/image.h>

#include <float.h>
#include <math.h>

static inline bool ks_float_is_nodata(float sample, float nodata)
{
    return (sample == nodata) |
           (fabsf(sample - nodata) < 2 * FLT_EPSILON * fabsf(sample + nodata)) |
           (isnan(sample) & isnan(nodata));
}

static inline bool ks_double_is_nodata(double sample, double nodata)
{
    return (sample == nodata) | (fabs(sample - nodata) < 2 * FLT_EPSILON * fabs(sample + nodata)) |
           (isnan(sample) & isnan(nodata));
}

/* For a sample of that type. */
static inline bool ks_is_nodata(ks_type type, double sample, double nodata)
{
    return type == KS_F32   ? ks_float_is_nodata((float)sample, (float)nodata)
           : type == KS_F64 ? ks_double_is_nodata(sample, nodata)
                            : sample == nodata;
}

#endif
