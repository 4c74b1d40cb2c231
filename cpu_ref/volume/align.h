/* How far two blocks are from being aligned. Both are sampled through a B-spline, each moved half
 * the way towards the other, so that they are smoothed alike and no sample reaches past a block.
 * The mean of each column along z, which holds whatever the camera adds, and the mean of each layer
 * are removed. With r and m what is left, the sums over the samples are
 *
 *     pull      = (r grad m - m grad r) / 2
 *     stiffness = grad r grad m^T, made symmetric
 *     scatter   = (m - a r)^2 (a grad r + grad m) (a grad r + grad m)^T / (4 a^2)
 *
 * with a the ratio of their RMS. The moving block lies stiffness^-1 pull further on, whatever the
 * gain. Only products of r with m enter that, so noise does not bias it. The scatter is the
 * variance of the pull, if the samples are independent. */
#ifndef KS_CPU_REF_VOLUME_ALIGN_H
#define KS_CPU_REF_VOLUME_ALIGN_H

#include "cpu_ref/volume/gather.h"

enum {
    KS_SPLINE_TAPS = 8,
    KS_BLOCK_SIDE = 16,  /* samples in x and y, every second voxel */
    KS_BLOCK_LAYERS = 8, /* and in z */
    KS_BLOCK_SLACK = 64, /* floats that may be read past the last block */
};

/* Of the value, and of its first two derivatives. Taps that are not used are 0. */
typedef struct ks_spline {
    float weights[3][KS_SPLINE_TAPS];
} ks_spline;

typedef struct ks_block_sums {
    double shared;  /* r m */
    double tilt[3]; /* the pull, with the layers weighted by a ramp whose RMS is 1 */
    double pull[3], stiffness[3][3], scatter[3][3];
} ks_block_sums;

typedef struct ks_align_params {
    const ks_windows *blocks[2]; /* the reference's, and the moving volume's */
    int samples[3], taps[3], strides[3];
    ks_spline splines[2][3];
    ks_block_sums *sums; /* for each block */
} ks_align_params;

KS_CPU_DECLARE(align_blocks);

#endif
