/* The wavelet transform and what is built on it, as plain formulas in double precision. Results
 * are float64 images. */
#ifndef TESTS_ORACLES_WAVELET_H
#define TESTS_ORACLES_WAVELET_H

#include <kasane/denoise.h>

/* The sample that stands at `position` when a line is mirrored about its ends. */
int reflected(int position, int length);

void dwt_oracle(const ks_image *image, const ks_dwt_options *options, const ks_image *coefficients);
void idwt_oracle(const ks_image *coefficients, const ks_dwt_options *options,
                 const ks_image *image);

/* Band `index` of the table of statistics, as a view; without pixels if there is no such band. */
ks_image oracle_band(const ks_image *coefficients, int index, int levels);

void band_statistics_oracle(const ks_image *coefficients, int levels, const ks_image *table);
void band_picture_oracle(const ks_image *coefficients, int levels, double gain,
                         const ks_image *picture);
/* The least of this fraction of the largest. Sorts the array. */
double rank_oracle(double magnitudes[], size_t count, double fraction);
void keep_oracle(const ks_image *coefficients, double fraction, const ks_dwt_options *options,
                 const ks_image *kept);

/* In a plane, from every `step`th pixel. */
double noise_oracle(const ks_image *image, int plane, int step);

/* The options give the levels. Where they give no sigma, the image is small enough for every pixel
 * to be probed. */
void denoise_oracle(const ks_image *image, const ks_denoise_options *options,
                    const ks_image *result);

#endif
