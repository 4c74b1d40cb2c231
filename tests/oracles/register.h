/* The formulas of registration's stages, and scenes whose motion is known exactly. */
#ifndef TESTS_ORACLES_REGISTER_H
#define TESTS_ORACLES_REGISTER_H

#include "cpu_ref/register/camera.h"
#include "cpu_ref/register/evidence.h"
#include "cpu_ref/register/refine.h"

/* As in kasane/register.h. */
typedef struct motion {
    double dx, dy, angle, scale;
} motion;

#define STILL ((motion){0, 0, 0, 1})

/* Gaussian spots, with values around 100, drawn after `moved` about the centre of a reference of
 * the given size. Nothing is resampled. `spot` is their least sigma. */
typedef struct scene {
    int width, height;
    uint32_t seed;
    double spot;
} scene;

void draw_scene(const scene *spots, motion moved, const ks_image *image);

/* Each fills a float64 image that has the shape of the stage's output. */
void expect_detail(const ks_image *source, const ks_detail_params *params,
                   const ks_image *expected);
void expect_amplitude(const ks_image *source, const ks_spectrum_params *params,
                      const ks_image *expected);
void expect_peaks(const ks_image planes[2], const ks_spectrum_params *params, ks_shift_range range,
                  const ks_image *expected);
void expect_polar(const ks_image *amplitude, const ks_polar_params *params,
                  const ks_image *expected);
void expect_turned(const ks_image *plane, motion guess, const int border[2],
                   const ks_image *expected);
void expect_softened(const ks_image *plane, double variance, const ks_image *expected);
void expect_compared(const ks_image planes[2], const ks_estimate *z,
                     const ks_compare_params *params, const ks_image *expected);
void expect_followed(const ks_image *plane, const ks_estimate *z, const ks_compare_params *params,
                     const ks_image *expected);
void expect_without_fill(const ks_image *image, const ks_grey_params *params,
                         const ks_image *expected);
void expect_edges(const ks_image *image, const ks_image *expected);
void expect_despiked(const ks_image images[2], const ks_image expected[2]);
void expect_muted(const ks_image planes[2], const ks_image expected[2]);

/* Of the cell with this left, top, width and height, on a shift by whole pixels. */
ks_vote expected_vote(const ks_image planes[4], const int cell[4], int row_step,
                      const int shift[2]);

#endif
