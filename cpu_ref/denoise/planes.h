/* Reads the planes of denoise.h from an image of any type. */
#ifndef KS_CPU_REF_DENOISE_PLANES_H
#define KS_CPU_REF_DENOISE_PLANES_H

#include "cpu_ref/denoise/denoise.h"

#define ks_load_known KS_VARIANT(ks_load_known)
#define ks_load_plane KS_VARIANT(ks_load_plane)

static inline bool ks_job_may_have_holes(const ks_job *job)
{
    return ks_may_have_holes(job->inputs[0].shape, ks_present(&job->inputs[1]));
}

/* `count` pixels from (x, y) of the job's first input, whose mask is the second; NaN where they are
 * missing. */
void ks_load_plane(const ks_job *job, int plane, int x, int y, int count, float *values);

/* The same for a band, and for a plane of colour a cheaper value with the same holes. */
void ks_load_known(const ks_job *job, int plane, int x, int y, int count, float *values);

#endif
