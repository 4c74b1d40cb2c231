/* The kernels that match cells of 2x2 pixels. A cell is compared at every whole disparity, so only
 * the paths and the filters are coarser than the image. That takes a quarter of the time, and a
 * cell's signature sees through more noise than a pixel's. Edges repeat, and NaN is missing. */
#ifndef KS_CPU_REF_STEREO_CELLS_H
#define KS_CPU_REF_STEREO_CELLS_H

#include "cpu_ref/stereo/match.h"

enum {
    KS_CELL = 2
};

/* (patched) -> boxes, blurred. Each has every column, and a row for each row of cells: the mean of
 * the 2x2 pixels from (x, 2 y), and that filtered by (1 2 1) / 4 along both of its axes. */
KS_CPU_DECLARE(cell_levels);

/* (patched, grey, boxes, blurred, gain) -> signatures of two words, for a cell at every column. The
 * lowest byte is 128 + KS_CELL_GRADIENT * gain * (right box - left box) within 1..255, or 0 if the
 * cell's first pixel is missing. Each other byte says which of eight neighbours are darker than a
 * centre, in reading order. The first word lies within two pixels of the cell. */
#define KS_CELL_GRADIENT 4.0f

typedef enum ks_census_level {
    KS_PIXELS,
    KS_BOXES,
    KS_BLURRED,
} ks_census_level;

/* f(byte, level, the centre's x and y in the cell, whether the neighbours are a knight's move away
 * rather than a king's, the length of a step in columns, and in rows of that level) */
// clang-format off
#define KS_EACH_CENSUS_BYTE(f)      \
    f(1, KS_PIXELS,  0, 0, 0, 1, 1) \
    f(2, KS_PIXELS,  1, 1, 0, 1, 1) \
    f(3, KS_PIXELS,  1, 0, 1, 1, 1) \
    f(4, KS_PIXELS,  0, 1, 0, 2, 2) \
    f(5, KS_BOXES,   0, 0, 0, 2, 1) \
    f(6, KS_BOXES,   0, 0, 1, 2, 1) \
    f(7, KS_BLURRED, 0, 0, 1, 2, 1)
// clang-format on

KS_CPU_DECLARE(cell_census);

/* (left matches, right matches, left signatures, right signatures) -> disparity, evidence, misfit,
 * confidence?. The right view's matches are those of the swapped pair, over the negated range.
 *
 * A match stands if its sums are not flat, both pixels are there, and one of the two right cells
 * nearest to its partner has the same disparity to within 1. With C(k) the cell's own cost, k steps
 * from its match:
 *
 *   disparity   the tip of the V through C(-1), C(0) and C(1), whose rise counts as KS_LEAST_RISE
 *               at least, within half a pixel and the range. The paths' sums would lean to whole
 *               pixels. NaN unless the match stands.
 *   evidence    (C(-2) + C(2)) / 2 - C(0), which is near 0 where there is only noise
 *   misfit      the part of C(0) that comes from the first word
 *   confidence  (rival - cost) / (rival + 1), of the sums
 *
 * The last three are 0 unless the match stands. */
enum {
    KS_LEAST_RISE = 4
};

KS_CPU_DECLARE(cross_check); /* takes ks_cost_params */

/* (disparity, misfit) -> bridged, votes.
 *
 * A hole between two known cells of its column, each at most KS_COLUMN_REACH away, that differ by
 * less than 1 + KS_COLUMN_SLOPE for each row, takes the line between them.
 *
 * A hole has KS_HOLE_VOTE of a vote in the filters that follow, and a known cell 1. It is
 * KS_ANCHORED, which keeps a thin pole, if the misfits of the five cells of its column add up to
 * less than KS_ANCHOR_MISFIT. A hole's misfit counts as KS_HOLE_MISFIT. */
enum {
    KS_COLUMN_REACH = 4,
    KS_ANCHOR_MISFIT = 40,
    KS_HOLE_MISFIT = 22
};
#define KS_COLUMN_SLOPE 0.8f
#define KS_HOLE_VOTE 0.625f
#define KS_ANCHORED 2.0f

KS_CPU_DECLARE(bridge_columns);

/* (dense, checked, evidence) -> the mean of the evidence over 5x5 cells. It counts as 0 where
 * `checked` is unknown, or further than 1 from `dense`. */
enum {
    KS_POOL_RADIUS = 2
};

KS_CPU_DECLARE(pool_evidence);

/* (dense, shades, votes, evidence?) -> one level of a smoothing that keeps planes and edges. A cell
 * has four pairs of opposite neighbours, `spacing` away. On a plane each pair's mean is the cell's
 * own value, so e = mean - own is noise. Pairs that leave the image are left out. With
 *
 *   w = max(0, 1 - KS_SHADE_FALL * the larger difference in shade - KS_BEND_FALL * |e|)^2
 *       * the lesser vote, at most 1
 *
 * the cell moves by sum(w e) / (its own vote, at most 1, + sum(w)). Between KS_FIRM_EVIDENCE and
 * KS_FIXED_EVIDENCE the move shrinks to nothing, so that relief that is well seen stays. */
#define KS_SHADE_FALL 0.03f
#define KS_BEND_FALL 0.25f
#define KS_FIRM_EVIDENCE 8.0f
#define KS_FIXED_EVIDENCE 14.0f

typedef struct ks_smoothing_params {
    int spacing;
} ks_smoothing_params;

KS_CPU_DECLARE(smooth_planes);

/* (dense, known, confidence?, shades, grey, gain) -> disparity, confidence?, for each pixel. Of the
 * four cells nearest to it, a pixel takes the one with the least |gain * grey - shade| + the number
 * of axes along which it is not the pixel's own cell; of equals, the first in the order own,
 * beside, above or below, diagonal. Its disparity is the bilinear mean of those within
 * KS_SAME_CELLS of that one. It is NaN, with a confidence of 0, if the pixel is missing or `known`
 * is NaN at that cell. */
#define KS_SAME_CELLS 1.5f

KS_CPU_DECLARE(enlarge_cells);

#endif
