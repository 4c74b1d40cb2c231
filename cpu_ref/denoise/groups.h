/* The kernels of collaborative filtering, after Dabov, Foi, Katkovnik and Egiazarian, "Image
 * Denoising by Sparse 3-D Transform-Domain Collaborative Filtering".
 *
 * They work on a padded plane, which holds one frame or several, as in frames.h. The reference
 * blocks cover the first, and around those lies a mirrored margin of the search's radius. */
#ifndef KS_CPU_REF_DENOISE_GROUPS_H
#define KS_CPU_REF_DENOISE_GROUPS_H

#include "cpu_ref/denoise/denoise.h"

enum {
    KS_MOST_RADIUS = 12
};

typedef struct ks_group_params {
    int plane; /* the model's column */
    int frames, radius;
    int columns, rows; /* of references */
} ks_group_params;

/* A block in another frame is passed over if it is nearer than this share of what noise alone would
 * give, since it then has the same noise: a codec has copied it. So are all of a frame that, at the
 * reference's place, is such a copy of the first frame or of the one before it. One at the
 * reference's own place counts as this much nearer, or chance would put others before it. */
#define KS_COPY_DISTANCE 0.3f
#define KS_IN_PLACE_FACTOR 0.6f

/* padded plane, model -> each group's members: the least sums of squared differences */
KS_CPU_DECLARE(match_blocks);

/* A group is transformed by a basis along x and y, and by Haar's along its members. Without a pilot
 * the basis is Haar's too, and coefficients below the threshold are noise. With one it is the DCT,
 * and their noise is the share v / (pilot^2 + v), with v a part of its variance. A block adds its
 * noise to a pixel with the weight window(x) window(y) / (the group's sum of squared gains). */
#define KS_HARD_THRESHOLD 2.7f /* deviations */
#define KS_WIENER_VARIANCE 0.75f

static const float ks_block_window[KS_BLOCK_SIDE] = {0.5f, 0.75f, 0.91f, 1, 1, 0.91f, 0.75f, 0.5f};

// clang-format off
#define E 0.35355339f
#define R 0.70710678f
static const float ks_block_haar[KS_BLOCK_SIDE][KS_BLOCK_SIDE] = {
    {E, E, E, E, E, E, E, E},
    {E, E, E, E, -E, -E, -E, -E},
    {0.5f, 0.5f, -0.5f, -0.5f, 0, 0, 0, 0},
    {0, 0, 0, 0, 0.5f, 0.5f, -0.5f, -0.5f},
    {R, -R, 0, 0, 0, 0, 0, 0},
    {0, 0, R, -R, 0, 0, 0, 0},
    {0, 0, 0, 0, R, -R, 0, 0},
    {0, 0, 0, 0, 0, 0, R, -R},
};

#define C1 0.49039264f /* cos(k pi / 16) / 2 */
#define C2 0.46193977f
#define C3 0.41573481f
#define C5 0.27778512f
#define C6 0.19134172f
#define C7 0.09754516f
static const float ks_block_dct[KS_BLOCK_SIDE][KS_BLOCK_SIDE] = {
    {E,   E,   E,   E,   E,   E,   E,   E},
    {C1,  C3,  C5,  C7, -C7, -C5, -C3, -C1},
    {C2,  C6, -C6, -C2, -C2, -C6,  C6,  C2},
    {C3, -C7, -C1, -C5,  C5,  C1,  C7, -C3},
    {E,  -E,  -E,   E,   E,  -E,  -E,   E},
    {C5, -C1,  C7,  C3, -C3, -C7,  C1, -C5},
    {C6, -C2,  C2, -C6, -C6,  C2, -C2,  C6},
    {C7, -C5,  C3, -C1,  C1, -C3,  C5, -C7},
};
// clang-format on
#undef E
#undef R
#undef C1
#undef C2
#undef C3
#undef C5
#undef C6
#undef C7

/* padded plane, model, members -> the pilot: the plane less its noise, wherever a member lies
 * padded plane, model, members, pilot -> the noise in frame 0, without the margins */
KS_CPU_DECLARE(filter_groups);

#endif
