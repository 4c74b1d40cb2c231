/* The kernels that turn matches into a disparity map. NaN marks an unknown disparity. */
#ifndef KS_CPU_REF_STEREO_FILTERS_H
#define KS_CPU_REF_STEREO_FILTERS_H

#include "cpu_ref/stereo/match.h"

/* (matches, left grey?, right grey?) -> disparity: first + index + the tip of the V through the
 * three costs. This is also the left-right check: of the left pixels that claim one right pixel,
 * the cheapest keeps it (of equals, the lowest index), and a match stands if its index is within
 * 1 of that one's. A match is also dropped if its costs are flat, or if either pixel is missing or
 * outside. */
typedef struct ks_check_params {
    int first;

} ks_check_params;

KS_CPU_DECLARE(check_matches);

/* (matches, disparity) -> confidence? = (rival - cost) / (rival + 1), and vertical?; 0 and NaN
 * where the disparity is unknown. */
KS_CPU_DECLARE(describe_matches);

/* (disparity) -> the same without regions of fewer than `size` pixels. Pixels side by side or one
 * above the other belong to one region if they differ by at most KS_SPECKLE_STEP. */
#define KS_SPECKLE_STEP 1.0f

typedef struct ks_speckle_params {
    int size; /* at least 2 */
} ks_speckle_params;

KS_CPU_DECLARE(remove_speckles);

/* (disparity) -> the same with each hole in a row filled. If the two sides differ by less than
 * 1 + KS_BRIDGE_SLOPE a pixel, they are one surface, and a line joins them. Otherwise the hole is
 * an occlusion, and the farther side continues across it. With `slanted`, a side that runs to the
 * edge of the image continues along the line fitted to its next KS_SLANT_PIXELS, up to the first
 * step over KS_SLANT_STEP, if half of them are there and lie within KS_SLANT_SCATTER (RMS). An
 * empty row is filled from the nearest that is not; of two, the upper. */
enum {
    KS_SLANT_PIXELS = 40
};
#define KS_BRIDGE_SLOPE 0.1f
#define KS_SLANT_STEP 1.5f
#define KS_SLANT_SCATTER 0.4f

typedef struct ks_fill_params {
    bool slanted;
    float lowest, highest; /* what the ends of a row are clamped to */
} ks_fill_params;

KS_CPU_DECLARE(fill_holes);

/* (dense disparity, known?) -> the median of 5x5; NaN where `known` is. */
KS_CPU_DECLARE(median);

/* (dense disparity, image, grey, gain) -> the same with its edges moved onto the image's. Of 7x7
 * neighbours, KS_GUIDE_SPACING apart, each weighs floor(256 t^4), with t = max(0, 1 - gain *
 * (largest difference in a colour) / KS_GUIDE_STEPS), or nothing where grey is missing. A pixel
 * further than 1 from their weighted median takes that median. */
enum {
    KS_GUIDE_RADIUS = 3,
    KS_GUIDE_SPACING = 2
};
#define KS_GUIDE_STEPS 18.0f

KS_CPU_DECLARE(guided_median);

#endif
