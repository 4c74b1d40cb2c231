/* Removes white noise, shot noise and grain. Stacks go through the operation "denoise", which at
 * the best quality draws on neighbouring slices or frames.
 *
 * Colour is handled as luma and two chromas, and any other band on its own, each with its own
 * noise. Alpha is copied. A pixel is missing where its mask or its alpha is 0, and a band or a
 * colour where it is not finite: that is copied too, and has no effect on the rest. */
#ifndef KASANE_DENOISE_H
#define KASANE_DENOISE_H

#include <kasane/wavelet.h>

#define KS_MOST_NEIGHBOURS 7

typedef enum ks_noise_kind {
    KS_NOISE_AUTO,     /* either of these, and measured at each scale */
    KS_NOISE_GAUSSIAN, /* white, and of one strength */
    KS_NOISE_POISSON,  /* the variance is gain * (value - offset) + read_noise^2 */
} ks_noise_kind;

typedef enum ks_denoise_quality {
    KS_DENOISE_FAST, /* shrinks wavelet coefficients; `method` to `levels` are its options */
    KS_DENOISE_BEST, /* thresholds groups of similar blocks, and then Wiener-filters them */
} ks_denoise_quality;

/* Where the threshold comes from. */
typedef enum ks_denoise_method {
    KS_DENOISE_ADAPTIVE, /* BayesShrink, from the 7x7 coefficients around each one */
    KS_DENOISE_BAYES,    /* BayesShrink, from the whole band */
    KS_DENOISE_VISU,     /* VisuShrink: sigma * sqrt(2 ln pixels) */
} ks_denoise_method;

typedef enum ks_denoise_threshold {
    KS_DENOISE_SOFT, /* coefficients above it shrink by it */
    KS_DENOISE_HARD, /* they stay as they are */
} ks_denoise_threshold;

typedef struct ks_denoise_options {
    double sigma; /* the noise's deviation in each channel, in the samples' units; NaN: estimated */
    ks_denoise_method method;
    ks_denoise_threshold threshold;
    int spins; /* shifted copies to average: cycle spinning */
    ks_wavelet wavelet;
    int levels; /* or KS_AUTO */
    ks_noise_kind noise;
    ks_denoise_quality quality;
    int neighbours; /* slices or frames on each side, or KS_AUTO */
    double gain;    /* above 0, these three give the shot noise; else it is estimated */
    double offset, read_noise;
} ks_denoise_options;

KS_API const ks_option_table ks_denoise_option_table;
KS_API ks_denoise_options ks_denoise_defaults(void);

/* `result` has the image's size and channels, and any type: an integer one rounds and clamps. */
KS_API ks_status ks_denoise(ks_context *context, const ks_image *image, const ks_image *result,
                            const ks_denoise_options *options);
KS_API ks_resource ks_graph_denoise(ks_graph *graph, ks_resource image, ks_type type,
                                    const ks_denoise_options *options);

/* The deviation of the noise as KS_NOISE_GAUSSIAN estimates it: in each band, with luma and the two
 * chromas in the place of colour. The colour axes are orthonormal, so noise of deviation s in each
 * of R, G and B has s in all. */
typedef struct ks_noise {
    int planes;
    double sigma[KS_MAX_CHANNELS];
} ks_noise;

KS_API ks_status ks_estimate_noise(ks_context *context, const ks_image *image, ks_noise *noise);

#endif
