/* Between the planes of a video frame and interleaved pixels. */
#ifndef KS_CPU_REF_VIDEO_YCBCR_H
#define KS_CPU_REF_VIDEO_YCBCR_H

#include "cpu_ref/job.h"

/* In the planes' units. The pixels span the whole range of their type. */
typedef struct ks_ycbcr_params {
    float black, luma_range;
    float neutral, chroma_range;
    float red_weight, blue_weight; /* in luma */
    int shift_x, shift_y;          /* chroma has a sample for each 2^shift pixels */
    /* It lies on the first column or row of its block, not in the middle. Blocks of four are always
     * `left`, and only decoding knows `top`. */
    bool left, top;
} ks_ycbcr_params;

/* Y, Cb, Cr -> RGB; or Y -> grey */
KS_CPU_DECLARE(from_ycbcr);

/* RGB -> Y, Cb, Cr; or grey -> Y, and neutral chroma if there are planes for it */
KS_CPU_DECLARE(to_ycbcr);

#endif
