/* Refining a disparity map d by least squares, in two passes over float32 images. Windows repeat
 * the image's edge, and NaN is missing.
 *
 * Follow: s(p) is the mean of d over the pixels of the 5x5 around p that lie within KS_SAME_SURFACE
 * of d(p), and W(p) = right(x - s(p), y) by Catmull-Rom.
 *
 * Correct: over the pixels of the 7x7 around p whose s lies within KS_SAME_SURFACE of s(p), with
 * L the left image, G its central difference along x, and a = sqrt(var L / var W),
 *
 *     correlation = cov(L, W) / sqrt(var L var W)
 *     disparity = s + clamp(cov(G, a W - L) / (var G + KS_CAUTION (1 - correlation) var L), -1, 1)
 *
 * The second term below the line stands for noise, and keeps a faint window near s. Both are NaN
 * where p is missing, where fewer than KS_LEAST_SUPPORT pixels count, or where a variance is 0. */
#ifndef KS_CPU_REF_STEREO_REFINE_H
#define KS_CPU_REF_STEREO_REFINE_H

#include "cpu_ref/job.h"

#define KS_SAME_SURFACE 2.0f /* pixels of disparity */
#define KS_CAUTION 5.0f      /* anything from 3 to 8 does as well, on rendered and real terrain */

enum {
    KS_FOLLOW_RADIUS = 2,
    KS_CORRECT_RADIUS = 3,
    KS_LEAST_SUPPORT = 12,
};

KS_CPU_DECLARE(follow_disparity);  /* d, right -> s, W */
KS_CPU_DECLARE(correct_disparity); /* s, W, left -> disparity, correlation */

#endif
