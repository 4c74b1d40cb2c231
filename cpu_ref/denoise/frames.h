/* The kernels on several frames or slices in one image, with their rows interleaved: row y of frame
 * k is row y * frames + k. Frame 0 is the one to denoise. */
#ifndef KS_CPU_REF_DENOISE_FRAMES_H
#define KS_CPU_REF_DENOISE_FRAMES_H

#include "cpu_ref/denoise/denoise.h"

enum {
    KS_MOST_FRAMES = 2 * KS_MOST_NEIGHBOURS + 1
};

/* frames -> the first. Its parameter is their number, an int. */
KS_CPU_DECLARE(first_frame);

/* frames, mask -> their weighted sum, with the first frame's alpha. Where another is missing, the
 * first stands in for it. */
typedef struct ks_mix_params {
    int frames;
    float weights[KS_MOST_FRAMES];
} ks_mix_params;

KS_CPU_DECLARE(mix_frames);

/* total, to, from -> total + weight * (to - from), or the total where that is not finite. Its
 * parameter is the weight, a float. */
KS_CPU_DECLARE(add_change);

#endif
