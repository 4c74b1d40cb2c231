/* Inputs for the witnesses of the stereo kernels. */
#ifndef TESTS_SUPPORT_STEREO_INPUTS_H
#define TESTS_SUPPORT_STEREO_INPUTS_H

#include "ops/stereo/passes.h"
#include "tests/oracles/stereo.h"
#include "tests/support/witness.h"

/* Several strips and bands, and rows longer than a run of the gain or a row's work group. */
#define STEREO_SIZES                                  \
    {                                                 \
        {1, 1}, {3, 5}, {64, 1}, {1, 37}, {257, 131}, \
        {                                             \
            601, 203                                  \
        }                                             \
    }

static inline ks_image one_number(double value)
{
    return noise_image((ks_shape){1, 1, 1, KS_F32}, value, value, 0);
}

static inline ks_image whole_levels(witness_size size, double low, double high, uint32_t seed)
{
    const ks_image levels =
        noise_image((ks_shape){size.width, size.height, 1, KS_F32}, low, high, seed);
    EACH_PIXEL (&levels, x, y)
        set_sample(&levels, x, y, 0, rint(level_at(&levels, x, y)));
    return levels;
}

/* Single pixels and one block of them. */
static inline void punch_holes(const ks_image *image, double share, uint32_t seed)
{
    EACH_PIXEL (image, x, y)
        if (next_random(&seed) < share || (x >= 20 && x < 45 && y >= 10 && y < 22))
            set_sample(image, x, y, 0, NAN);
}

/* Slanted terraces with noise, in sixteenths so that floats hold them exactly. */
static inline ks_image terraces(witness_size size, double outliers)
{
    const ks_image map = test_image((ks_shape){size.width, size.height, 1, KS_F32});
    uint32_t seed = 1;
    EACH_PIXEL (&map, x, y) {
        const int terrace = (x / 70 + y / 11) % 4;
        const double value = next_random(&seed) < outliers
                                 ? 40 * next_random(&seed)
                                 : 9 * terrace + x % 70 * 0.06 + 0.6 * next_random(&seed);
        set_sample(&map, x, y, 0, rint(16 * value) / 16);
    }
    return map;
}

static inline ks_image random_votes(witness_size size, uint32_t seed)
{
    const ks_image votes = whole_levels(size, 0, 2, seed);
    EACH_PIXEL (&votes, x, y)
        set_sample(&votes, x, y, 0, fmax(level_at(&votes, x, y), KS_HOLE_VOTE));
    return votes;
}

/* Their indices are below 20. */
static inline ks_image random_matches(witness_size size, uint32_t seed)
{
    const ks_image matches = test_image((ks_shape){size.width, size.height, 2, KS_U32});
    EACH_PIXEL (&matches, x, y) {
        int r[6];
        for (int i = 0; i < KS_COUNT(r); i++)
            r[i] = (int)(20 * next_random(&seed));
        ((ks_match *)ks_image_row(&matches, y))[x] = (ks_match){
            r[0] + r[1] / 3, r[0], r[0] + r[2] / 3, r[0] + 9 * r[3], r[4], (int16_t)(r[5] % 5 - 2)};
    }
    return matches;
}

/* The size of the largest is that of an image's cells. */
#define CELL_SIZES                        \
    {                                     \
        {1, 1}, {3, 5}, {64, 1}, {1, 37}, \
        {                                 \
            257, 131                      \
        }                                 \
    }

#endif
