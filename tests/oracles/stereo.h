/* The formulas of cpu_ref/stereo/, written plainly. Each fills a float64 image. */
#ifndef TESTS_ORACLES_STEREO_H
#define TESTS_ORACLES_STEREO_H

#include "cpu_ref/stereo/features.h"
#include "cpu_ref/stereo/filters.h"
#include "tests/oracles/samples.h"

#include <math.h>

static inline bool is_inside(const ks_image *image, int x, int y)
{
    return x >= 0 && y >= 0 && x < image->shape.width && y < image->shape.height;
}

/* Of a float32 image with one channel, whose edge repeats. */
static inline double level_at(const ks_image *image, int x, int y)
{
    const float *row = ks_image_row(image, ks_clamp(y, 0, image->shape.height - 1));
    return row[ks_clamp(x, 0, image->shape.width - 1)];
}

/* stereo_features.c */
void oracle_grey(const ks_image *image, int factor, bool whole, const ks_image *grey);
void oracle_patch(const ks_image *grey, const ks_image *patched);
double oracle_gain(const ks_image *image);
void oracle_census(const ks_image *grey, double gain, int radius, const ks_image *signatures);
void oracle_penalties(const ks_image *grey, double gain, const ks_image *penalties);

/* stereo_matching.c. `pair` is signatures or grey levels; `ranges` may be NULL. */
void oracle_block_match(const ks_image pair[2], const ks_image *ranges,
                        const ks_block_params *params, const ks_image *matches);
void oracle_semi_global_match(const ks_image pair[2], const ks_image *penalties,
                              const ks_sgm_params *params, const ks_image *matches);
void oracle_ranges(const ks_image *coarse, int first, int count, const ks_image *ranges);

/* stereo_filters.c */
void oracle_check(const ks_image *matches, const ks_image greys[2], int first,
                  const ks_image *disparity);
void oracle_despeckle(const ks_image *map, int size, const ks_image *result);
void oracle_fill(const ks_image *map, const ks_fill_params *params, const ks_image *result);
void oracle_median(const ks_image *map, const ks_image *known, const ks_image *result);
void oracle_guided_median(const ks_image *map, const ks_image *image, double gain,
                          const ks_image *result);

/* The refined disparity, and the correlation. */
void oracle_refine(const ks_image *left, const ks_image *right, const ks_image *disparity,
                   const ks_image expected[2]);

#endif
