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

#endif
