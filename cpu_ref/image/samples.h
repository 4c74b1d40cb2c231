/* Rows of any type in and out of float32, so that no kernel is written once per type. Each works
 * on `count` pixels from (x, y), and touches nothing beyond them. */
#ifndef KS_CPU_REF_IMAGE_SAMPLES_H
#define KS_CPU_REF_IMAGE_SAMPLES_H

#include "cpu_ref/job.h"

#include <math.h>

/* f(type, element, lowest, highest) for every sample type. Floats have no range to clamp to. */
#define KS_EACH_TYPE(f)                                                                 \
    f(KS_U8, uint8_t, 0, UINT8_MAX) f(KS_I8, int8_t, INT8_MIN, INT8_MAX)                \
        f(KS_U16, uint16_t, 0, UINT16_MAX) f(KS_I16, int16_t, INT16_MIN, INT16_MAX)     \
            f(KS_U32, uint32_t, 0, UINT32_MAX) f(KS_I32, int32_t, INT32_MIN, INT32_MAX) \
                f(KS_F32, float, 0, 0) f(KS_F64, double, 0, 0)

/* The value as a sample of the type would hold it. */
static inline double ks_saturate(double value, ks_type type, double lowest, double highest)
{
    if (ks_type_is_float(type))
        return value;
    return isnan(value) ? 0 : rint(value < lowest ? lowest : value > highest ? highest : value);
}

#define ks_prefetch_samples KS_VARIANT(ks_prefetch_samples)
#define ks_load_samples KS_VARIANT(ks_load_samples)
#define ks_store_samples KS_VARIANT(ks_store_samples)
#define ks_load_grey KS_VARIANT(ks_load_grey)

void ks_prefetch_samples(const ks_image *image, int x, int y, int count);

/* Every channel, interleaved. Stores to integers round to nearest, clamp, and turn NaN into 0. */
void ks_load_samples(const ks_image *image, int x, int y, int count, float *samples);
void ks_store_samples(const ks_image *image, int x, int y, int count, const float *samples);

/* The measured channel, else Rec. 601 luma or the mean of the bands, exact where those are equal;
 * NaN where the pixel is missing. `mask` is a port that may be absent. shaders/common/grey.glsl
 * computes the same bits. */
void ks_load_grey(const ks_image *image, const ks_image *mask, int x, int y, int count,
                  float *grey);

#endif
