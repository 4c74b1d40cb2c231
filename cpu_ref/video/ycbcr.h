/* Between the planes of a video frame and interleaved pixels. */
#ifndef KS_CPU_REF_VIDEO_YCBCR_H
#define KS_CPU_REF_VIDEO_YCBCR_H

#include "cpu_ref/job.h"

/* In the planes' units. The pixels span the whole range of their type. */
typedef struct ks_ycbcr_params {
    float black, luma_range;
    float neutral, chroma_range;
    int shift_x, shift_y; /* chroma has a sample for each 2^shift pixels */
} ks_ycbcr_params;

/* Y, Cb, Cr -> RGB; or Y -> grey */
KS_CPU_DECLARE(from_ycbcr);

/* RGB -> Y, Cb, Cr; or grey -> Y */
KS_CPU_DECLARE(to_ycbcr);

#endif
