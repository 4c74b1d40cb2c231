/* Vectors run along rows, so a kernel would crawl down an image of a few columns. It runs on the
 * transposed image instead, which has a few long rows. */
#ifndef KS_CPU_REF_IMAGE_NARROW_H
#define KS_CPU_REF_IMAGE_NARROW_H

#include "cpu_ref/job.h"

static inline bool ks_is_narrow(ks_shape shape)
{
    return shape.width > 0 && shape.width <= 16 && shape.height >= 256;
}

/* For a kernel that does so little that transposing costs as much. */
static inline bool ks_is_very_narrow(ks_shape shape)
{
    return shape.width <= 4 && ks_is_narrow(shape);
}

static inline ks_shape ks_shape_transposed(ks_shape shape)
{
    const int width = shape.width;
    shape.width = shape.height;
    shape.height = width;
    return shape;
}

/* Runs another kernel, for which each port that is narrow is transposed. */
typedef struct ks_transposed_params {
    ks_cpu_function *kernel;
    const void *params;
} ks_transposed_params;

KS_CPU_DECLARE(transposed);

/* From within a kernel, also while planning. */
#define ks_run_transposed KS_VARIANT(ks_run_transposed)
void ks_run_transposed(ks_job *job, ks_cpu_function *kernel, const void *params);

#endif
