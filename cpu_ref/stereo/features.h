/* The kernels that turn an image into what the matchers compare. Unless it says otherwise, a
 * kernel repeats the edge of an image, and NaN marks a missing pixel. */
#ifndef KS_CPU_REF_STEREO_FEATURES_H
#define KS_CPU_REF_STEREO_FEATURES_H

#include "cpu_ref/job.h"

/* Values this large are undeclared nodata, such as -3.4e38; their squares would overflow. */
#define KS_LARGEST_GREY 1e15f

/* (image, mask?) -> grey: the mean of the valid pixels in each block of `factor` x `factor`. */
typedef struct ks_grey_params {
    int factor;
    bool whole; /* round to integers */
} ks_grey_params;

KS_CPU_DECLARE(stereo_grey);

/* (grey) -> patched: a missing pixel becomes the mean of the valid ones around it, if there are
 * any, so that windows near a hole see neither its values nor an edge. Takes ks_grey_params. */
enum {
    KS_PATCH_RADIUS = 2
};

KS_CPU_DECLARE(stereo_patch);

/* (image, mask?) -> gain, 1x1: the reciprocal of the geometric mean of the steps between
 * horizontal neighbours, zeros apart; 0 if there are none. Thresholds on brightness are in units of
 * this typical step, so 8-bit, 16-bit and float data need no tuning. It samples KS_GAIN_ROWS runs
 * of KS_GAIN_RUN pixels: run i starts at the fraction (11 i mod rows) / (rows - 1) of the way. */
enum {
    KS_GAIN_ROWS = 32,
    KS_GAIN_RUN = 512,
    KS_GAIN_STAGGER = 11
};

KS_CPU_DECLARE(stereo_gain);

/* (patched, grey, gain) -> signatures of radius 2 to 5, in 1, 2 or 4 words. The lowest byte is the
 * horizontal gradient, 128 + KS_GRADIENT_SCALE * gain * (right - left) within 1..255, or 0 where
 * there is nothing to compare: the pixel is missing, or it equals the window's corners and no
 * neighbour is darker. The bits above say which neighbours, in reading order, are darker than the
 * centre. */
#define KS_GRADIENT_SCALE 6.0f

typedef struct ks_window_params {
    int radius;
} ks_window_params;

static inline int ks_census_words(int radius)
{
    return radius <= 2 ? 1 : radius == 3 ? 2 : 4;
}

KS_CPU_DECLARE(census);

/* (patched, grey) -> moments of each window of n pixels: its sum; 1 / sqrt(n sum(I^2) - sum(I)^2),
 * or NaN where the window is flat or incomplete; and, in the third of four channels, what
 * rounding the sum to a float lost. Takes ks_window_params. */
#define KS_FLAT_SPREAD 1e-13 /* of n sum(I^2): below this, the spread is rounding error */

KS_CPU_DECLARE(window_moments);

/* (grey, gain, image?) -> a guide for the filters: gain times the mean of each block of `factor` x
 * `factor`, which is NaN if any of its pixels is missing. With an image, that is taken of its red,
 * green and blue, as three planes one below the other. Takes ks_grey_params; `factor` is 1 or 2. */
KS_CPU_DECLARE(stereo_guide);

/* (guide) -> the penalties, in two bytes, for a jump in disparity from the pixel on the left and
 * from the pixel above: max(step, jump / (1 + the largest difference in a plane / edge)), rounded
 * down. Depth tends to jump where brightness does. */
typedef struct ks_penalties {
    int step, jumps[2]; /* along a row, and along a column */
    float edge;
} ks_penalties;

KS_CPU_DECLARE(jump_penalties);

#endif
