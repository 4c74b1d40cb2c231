/* The formulas of cpu_ref/stereo/, written plainly. Each fills a float64 image. */
#ifndef TESTS_ORACLES_STEREO_H
#define TESTS_ORACLES_STEREO_H

#include "cpu_ref/stereo/cells.h"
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

static inline ks_match match_at(const ks_image *matches, int x, int y)
{
    return ((const ks_match *)ks_image_row(matches, y))[x];
}

/* stereo_features.c */
void oracle_grey(const ks_image *image, int factor, bool whole, const ks_image *grey);
void oracle_patch(const ks_image *grey, const ks_image *patched);
double oracle_gain(const ks_image *image);
void oracle_census(const ks_image *grey, double gain, int radius, const ks_image *signatures);
/* Of one plane if `guide` is as high as a binned image, else of three. */
void oracle_guide(const ks_image *image, double gain, int factor, const ks_image *guide);
/* Between two pixels of a guide whose planes are `height` high; NaN if either is missing. */
double guide_difference(const ks_image *guide, int height, int x, int y, int u, int v);
void oracle_penalties(const ks_image *guide, const ks_penalties *params, const ks_image *penalties);

/* stereo_matching.c. `pair` is signatures or grey levels; `ranges` may be NULL. */
int oracle_hamming_cost(const ks_image pair[2], const ks_cost_params *params, int x, int y, int d,
                        int dy);
void oracle_block_match(const ks_image pair[2], const ks_image *ranges,
                        const ks_block_params *params, const ks_image *matches);
void oracle_semi_global_match(const ks_image pair[2], const ks_image *penalties,
                              const ks_sgm_params *params, const ks_image *matches);
void oracle_ranges(const ks_image *coarse, int first, int count, const ks_image *ranges);

/* stereo_filters.c */
void oracle_check(const ks_image *matches, const ks_image greys[2], int first,
                  const ks_image *disparity);
void oracle_despeckle(const ks_image *map, ks_speckle_params params, const ks_image *result);
void oracle_fill(const ks_image *map, const ks_fill_params *params, const ks_image *result);
void oracle_median(const ks_image *map, const ks_image *known, const ks_image *result);
void oracle_guided_median(const ks_image *map, const ks_image *guide, const ks_image *votes,
                          int spacing, const ks_image *result);
/* `surface` is dense, checked, evidence, confidence and shades; `expected` is known and confidence.
 */
void oracle_support(const ks_image surface[5], const ks_support_params *params,
                    const ks_image expected[2]);

/* stereo_cells.c. The inputs and the outputs are the kernels', in their order. */
void oracle_cell_census(const ks_image *patched, const ks_image *grey, double gain,
                        const ks_image *signatures);
void oracle_cross_check(const ks_image inputs[4], const ks_cost_params *params,
                        const ks_image expected[4]);
void oracle_bridge_columns(const ks_image *map, const ks_image *misfit, const ks_image expected[2]);
void oracle_pool_evidence(const ks_image inputs[3], const ks_image *pooled);
void oracle_smooth_planes(const ks_image inputs[4], int spacing, bool has_evidence,
                          const ks_image *result);
void oracle_enlarge_cells(const ks_image inputs[6], const ks_image expected[2]);

/* The refined disparity, and the correlation. */
void oracle_refine(const ks_image *left, const ks_image *right, const ks_image *disparity,
                   const ks_image expected[2]);

#endif
