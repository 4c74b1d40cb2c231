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
 * above the other belong to one region if they differ by at most `step`. */
typedef struct ks_speckle_params {
    int size; /* at least 2 */
    float step;
} ks_speckle_params;

KS_CPU_DECLARE(remove_speckles);

/* (disparity) -> the same with each hole in a row filled. If the two sides differ by less than
 * 1 + `bridge_slope` a pixel, they are one surface, and a line joins them. Otherwise the hole is
 * an occlusion, and the farther side continues across it. With `slanted`, a side that runs to the
 * edge of the image continues along the line fitted to its next KS_SLANT_PIXELS, up to the first
 * step over KS_SLANT_STEP, if half of them are there and lie within KS_SLANT_SCATTER (RMS). An
 * empty row is filled from the nearest that is not; of two, the upper. */
enum {
    KS_SLANT_PIXELS = 40
};
#define KS_SLANT_STEP 1.5f
#define KS_SLANT_SCATTER 0.4f

typedef struct ks_fill_params {
    bool slanted;
    float lowest, highest; /* what the ends of a row are clamped to */
    float bridge_slope;
} ks_fill_params;

KS_CPU_DECLARE(fill_holes);

/* (dense disparity, known?) -> the median of 5x5; NaN where `known` is. */
KS_CPU_DECLARE(median);

/* (dense disparity, guide, votes?) -> the same with its edges moved onto the image's. Of 5x5
 * neighbours, `spacing` apart, each weighs floor(256 t^4 v), with t = max(0, 1 - the largest
 * difference in a plane of the guide / KS_GUIDE_STEPS) and v its vote, at most 1. A pixel further
 * than 1 from their weighted median takes that median, unless it is missing or its vote is above 1.
 */
enum {
    KS_GUIDE_RADIUS = 2
};
#define KS_GUIDE_STEPS 18.0f

typedef struct ks_guide_params {
    int spacing;
} ks_guide_params;

KS_CPU_DECLARE(guided_median);

/* (dense, checked, evidence?, confidence?, shades?) -> known, confidence?: which parts of a dense
 * map the images support.
 *
 * A pixel is matched if `checked` is within KS_SUPPORT_STEP of `dense`, and trusted if also its
 * evidence, if any, exceeds KS_LEAST_EVIDENCE. One that is not matched is a hole, unless it had
 * nothing to match: the shades to its left and right differ by at most KS_PLAIN_STEP.
 *
 * Along its row, and along its column, a pixel is enclosed if `dense` leads from it to a trusted
 * pixel on either side, within KS_SUPPORT_REACH and by no step over KS_SUPPORT_STEP. The pixels
 * between those two are its gap. It is supported if one gap is at most `short_gap` long, or if it
 * has both and at most KS_HOLE_SHARE of each are holes.
 *
 * So a plain wall with a textured border is supported. The sky, which has no border above it, is
 * not; nor is an occlusion, where `dense` jumps; nor an object outside the range, which is full of
 * holes.
 *
 * `known` is `dense` where `extent` takes the pixel in and its confidence is at least
 * `least_confidence`, else NaN. The confidence is 0 unless the pixel is trusted. */
enum {
    KS_SUPPORT_REACH = 127
};
#define KS_LEAST_EVIDENCE 3.0f
#define KS_SUPPORT_STEP 1.5f
#define KS_PLAIN_STEP 1.5f
#define KS_HOLE_SHARE 0.21875f

typedef enum ks_extent {
    KS_TRUSTED,
    KS_SUPPORTED,
    KS_EVERYWHERE,
} ks_extent;

typedef struct ks_support_params {
    ks_extent extent;
    int short_gap;
    float least_confidence;
} ks_support_params;

KS_CPU_DECLARE(find_support);

#endif
