/* Rows of any type in and out of float32, so that no kernel is written once per type. Each works
 * on `count` pixels from (x, y), and touches nothing beyond them. */
#ifndef KS_CPU_REF_IMAGE_SAMPLES_H
#define KS_CPU_REF_IMAGE_SAMPLES_H

#include "cpu_ref/job.h"

#define ks_load_samples KS_VARIANT(ks_load_samples)
#define ks_store_samples KS_VARIANT(ks_store_samples)
#define ks_load_grey KS_VARIANT(ks_load_grey)

/* Every channel, interleaved. Stores to integers round to nearest, clamp, and turn NaN into 0. */
void ks_load_samples(const ks_image *image, int x, int y, int count, float *samples);
void ks_store_samples(const ks_image *image, int x, int y, int count, const float *samples);

/* Rec. 601 luma, exact where red, green and blue are equal; NaN where the pixel is missing. `mask`
 * is a port that may be absent. shaders/common/grey.glsl computes the same bits. */
void ks_load_grey(const ks_image *image, const ks_image *mask, int x, int y, int count,
                  float *grey);

#endif
