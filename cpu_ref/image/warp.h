/* The resampling of kasane/warp.h: (source, mask?, matrix?, map?) -> result, mask?. */
#ifndef KS_CPU_REF_IMAGE_WARP_H
#define KS_CPU_REF_IMAGE_WARP_H

#include "cpu_ref/job.h"

#define KS_WARP_NANOSECONDS_PER_SAMPLE 1.5

typedef struct ks_warp_params {
    int taps;    /* along each axis: 1 for the nearest pixel, 2 for linear, 4 for cubic */
    double fill; /* as the type holds it */
    /* Where the two lie in the whole images, which the positions refer to. */
    int source_corner[2], result_corner[2];
    /* Where the matrix's row holds the three numbers of a homography's last row. For a place of
     * 0, the number is the identity's. */
    int last_row[3];
} ks_warp_params;

KS_CPU_DECLARE(warp);

#endif
