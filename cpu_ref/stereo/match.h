/* The matchers. Both take the same first four inputs, and give each left pixel a ks_match.
 *
 * The cost of matching left (x, y) with right (x - d, y + dy) is a byte, at most KS_WORST_COST:
 *
 *   census  Hamming distance of the signatures + min(|difference of the gradients|, gradient_cap).
 *           With a radius, the sum of that over the window, times census_scale / 65536.
 *   ZNCC    zncc_scale * sqrt(1 - correlation of the windows), rounded. The root makes the cost
 *           grow in proportion to the error in d, as the sub-pixel fit assumes.
 *
 * Where there is nothing to compare (a pixel is missing or outside, or ZNCC's window is flat) the
 * cost is `neutral`: better than a wrong match and worse than a right one. */
#ifndef KS_CPU_REF_STEREO_MATCH_H
#define KS_CPU_REF_STEREO_MATCH_H

#include "cpu_ref/job.h"

enum {
    KS_WORST_COST = 254,
    KS_NO_COST = 255
};

/* The features are signatures, or patched grey levels with their moments. */
enum {
    KS_LEFT_FEATURES,
    KS_RIGHT_FEATURES,
    KS_LEFT_MOMENTS,
    KS_RIGHT_MOMENTS,
    KS_MATCH_GUIDE, /* block: the ranges, if any; semi-global: the jump penalties */
};

typedef enum ks_measure {
    KS_HAMMING,
    KS_ZNCC_NARROW,   /* whole grey levels up to 255, in 32-bit sums */
    KS_ZNCC_WIDE,     /* levels within +-65536: in doubles, or on OpenGL in 64-bit fixed point */
    KS_ZNCC_FLOATING, /* anything else, in doubles */
} ks_measure;

/* n^2 times the covariance of 8-bit windows fits 31 bits up to here. */
enum {
    KS_NARROW_RADIUS = 9
};

typedef struct ks_cost_params {
    ks_measure measure;
    int radius;
    int first, count; /* the disparities; index i stands for first + i */
    int neutral;
    int gradient_cap, census_scale;
    float zncc_scale;
    bool of_cells; /* left pixel x is column 2 x of the features, which are signatures: see cells.h
                    */
} ks_cost_params;

/* Two words. Of equal costs, the lowest index wins. At an end of the range that was searched, the
 * cost beyond it mirrors the cost within; with one disparity, both are KS_NO_COST. */
typedef struct ks_match {
    uint8_t before, cost, after;
    uint8_t rival; /* the least cost more than one step away; KS_NO_COST unless asked for */
    uint16_t index;
    int16_t vertical;
} ks_match;

/* Block matching. `ranges` has, at half the resolution, the first and the last index for each
 * pixel to search, in the low and the high half of an int32; without it, all are searched. A match
 * there is weak if its cost exceeds `weak_cost` or it lies at an end that is not the whole range's.
 * A sub-stage then searches `widening` further each way, and its match stands if it is better by a
 * quarter, or at all in the second case. Rows 0, -1, +1 ... +vertical are tried in turn. */
typedef struct ks_block_params {
    ks_cost_params cost;
    int vertical;
    int weak_cost, widening;
    bool rivals;
    bool direct;   /* on the CPU: sum each window afresh, to measure what running sums save */
    bool fragment; /* on OpenGL: draw instead of dispatching */
} ks_block_params;

static inline int ks_row_offset(int turn)
{
    return turn % 2 ? -(turn + 1) / 2 : turn / 2;
}

KS_CPU_DECLARE(block_match);

/* (coarse disparity) -> ranges for the next finer level: the indices from 2 * least - margin to
 * 2 * greatest + margin, over the pixels within KS_RANGE_RADIUS. All of them where it is NaN. */
enum {
    KS_RANGE_RADIUS = 4,
    KS_RANGE_MARGIN = 2
};

typedef struct ks_range_params {
    int first, count;
} ks_range_params;

KS_CPU_DECLARE(search_ranges);

/* Semi-global matching. Along each path, with q the previous pixel,
 *
 *   L(p, d) = cost(p, d) + min(L(q, d), L(q, d +- 1) + step, min L(q) + jump) - min L(q)
 *
 * and the match minimises the sum of the paths, which saturates at 255. Paths run right, left, down
 * and, if asked, up. The vertical ones start anew for each band of `band_rows`, `run_up` rows
 * before it, so that bands are independent. */
enum {
    KS_BAND_ROWS = 64 /* of pixels */
};

typedef struct ks_sgm_params {
    ks_cost_params cost;
    int step, largest_jump;
    int band_rows;
    int run_up;
    bool upwards;
    bool rivals;
} ks_sgm_params;

KS_CPU_DECLARE(semi_global_match);

#endif
