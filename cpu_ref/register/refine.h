/* The kernels of one round of refinement: `blocks` measures what shift is left in each block of the
 * overlap, and `fit` corrects the estimate by them. `soften` prepares images of
 * different scales for them. Pairs of numbers are x, then y. */
#ifndef KS_CPU_REF_REGISTER_REFINE_H
#define KS_CPU_REF_REGISTER_REFINE_H

#include "cpu_ref/register/result.h"

enum {
    KS_LARGEST_BLOCK = 128,
    KS_SMALLEST_BLOCK = 32,
    KS_CELL = 8, /* coherence is measured over squares of this many bins a side */
};

/* blocks: reference planes, moving planes, estimates, x table, y table -> measurements
 * fit: measurements, estimates -> optional estimates, optional results (kasane/register.h) */
typedef struct ks_refine_params {
    ks_planes reference, moving;
    int unknowns;        /* 2: a shift; 3: and an angle; 4: and a scale */
    ks_fft_axis axes[2]; /* of a block: powers of two */
    int grid[2];         /* the most blocks that an overlap gets */
    float taper;
    float doubt; /* how far off the estimate may be, in pixels */
    int steps;   /* of Newton's method */
    float
        settled; /* the round is skipped where the last correction times 1 - correlation is less */
    /* The next round's pixels are `enlargement` times finer, and its centre lies `recentring`
     * further on. */
    float enlargement[2], recentring[2];
    ks_result_params result; /* in those pixels */
} ks_refine_params;

typedef struct ks_measurement {
    float x, y;       /* the block's middle, from the middle of the overlap, in its RMS radii */
    float dx, dy;     /* the shift that is left, along the reference's axes */
    float xx, xy, yy; /* the inverse of its covariance; zero for a block that is not used */
    float unused;
} ks_measurement;

/* A cell's phase is less certain than its coherence says, by two terms that grow with its
 * frequency k, counted in quarters of a cycle per pixel. Aliasing adds KS_ALIASING k^8 to the
 * variance. What leaks from the window counts as noise of KS_LEAKAGE k^2 times the mean power. */
#define KS_ALIASING 4.5e-5f
#define KS_LEAKAGE 0.03f

/* Blocks may scatter by this many times their variance, and by these pixels, with no residual. */
#define KS_BLOCK_SCATTER 1.2f
#define KS_BLOCK_RESOLUTION 0.08f

#define KS_BLOCK_NANOSECONDS 1.4 /* on one core, for each pixel of a block */

/* soften: planes, estimates -> planes */
typedef struct ks_soften_params {
    ks_planes planes;
    bool moving;
} ks_soften_params;

#define KS_SOFTEN_RADIUS 6
/* In square pixels: the binomial, the second difference, and a pixel's own area. */
#define KS_DETAIL_VARIANCE 1.3f
#define KS_SAMPLING_VARIANCE (1.0f / 6)

KS_CPU_DECLARE(soften);
KS_CPU_DECLARE(blocks);
KS_CPU_DECLARE(fit);

#endif
