/* The two-dimensional discrete wavelet transform. <kasane/dwtn.h> has that along any axes.
 *
 * Coefficients are one image of the input's size and channels, float32 (int32 for the reversible
 * 5/3), in Mallat's layout: each level splits the low band of the one before into
 *
 *     LL HL      HL is high-pass along x, LH along y;
 *     LH HH      the low half of a length n is (n + 1) / 2 long.
 *
 * Every sample is transformed, whatever its mask or alpha says. One that is not finite makes the
 * coefficients whose filters reach it not finite. */
#ifndef KASANE_WAVELET_H
#define KASANE_WAVELET_H

#include <kasane/graph.h>

#define KS_MAX_LEVELS 24
#define KS_MAX_BANDS (3 * KS_MAX_LEVELS + 1)

typedef enum ks_wavelet {
    /* JPEG 2000's, with its scaling: the low band keeps the image's range. */
    KS_WAVELET_CDF97,
    KS_WAVELET_CDF53,
    KS_WAVELET_INT53, /* reversible: integers in, int32 out */
    /* Orthonormal, with the scale and phase of PyWavelets' mode "periodization". */
    KS_WAVELET_HAAR,
    KS_WAVELET_DB1,
    KS_WAVELET_DB2,
    KS_WAVELET_DB3,
    KS_WAVELET_DB4,
    KS_WAVELET_DB5,
    KS_WAVELET_DB6,
    KS_WAVELET_DB7,
    KS_WAVELET_DB8,
    KS_WAVELET_DB9,
    KS_WAVELET_DB10,
    KS_WAVELET_SYM2,
    KS_WAVELET_SYM3,
    KS_WAVELET_SYM4,
    KS_WAVELET_SYM5,
    KS_WAVELET_SYM6,
    KS_WAVELET_SYM7,
    KS_WAVELET_SYM8,
    KS_WAVELET_SYM9,
    KS_WAVELET_SYM10,
    KS_WAVELET_COIF1,
    KS_WAVELET_COIF2,
    KS_WAVELET_COIF3,
    KS_WAVELET_COIF4,
    KS_WAVELET_COIF5,
    /* Biorthogonal, likewise. rbio is bior with analysis and synthesis exchanged. */
    KS_WAVELET_BIOR1_1,
    KS_WAVELET_BIOR1_3,
    KS_WAVELET_BIOR1_5,
    KS_WAVELET_BIOR2_2,
    KS_WAVELET_BIOR2_4,
    KS_WAVELET_BIOR2_6,
    KS_WAVELET_BIOR2_8,
    KS_WAVELET_BIOR3_1,
    KS_WAVELET_BIOR3_3,
    KS_WAVELET_BIOR3_5,
    KS_WAVELET_BIOR3_7,
    KS_WAVELET_BIOR3_9,
    KS_WAVELET_BIOR4_4,
    KS_WAVELET_BIOR5_5,
    KS_WAVELET_BIOR6_8,
    KS_WAVELET_RBIO1_1,
    KS_WAVELET_RBIO1_3,
    KS_WAVELET_RBIO1_5,
    KS_WAVELET_RBIO2_2,
    KS_WAVELET_RBIO2_4,
    KS_WAVELET_RBIO2_6,
    KS_WAVELET_RBIO2_8,
    KS_WAVELET_RBIO3_1,
    KS_WAVELET_RBIO3_3,
    KS_WAVELET_RBIO3_5,
    KS_WAVELET_RBIO3_7,
    KS_WAVELET_RBIO3_9,
    KS_WAVELET_RBIO4_4,
    KS_WAVELET_RBIO5_5,
    KS_WAVELET_RBIO6_8,
    KS_WAVELET_COUNT,
} ks_wavelet;

typedef enum ks_dwt_border {
    KS_DWT_BORDER_AUTO,   /* mirror for the CDF wavelets, periodic for the rest */
    KS_DWT_BORDER_MIRROR, /* about the edge sample; only symmetric filters invert it */
    /* An odd length wraps its first n - 1 samples. The last one, times the low-pass gain, ends the
     * low band. */
    KS_DWT_BORDER_PERIODIC,
} ks_dwt_border;

/* How OpenGL computes the transform. The two forms that draw serve the CDF wavelets only. */
typedef enum ks_dwt_shader {
    KS_DWT_SHADER_AUTO,    /* the fastest that `kasane tune` measured; until then, compute */
    KS_DWT_SHADER_COMPUTE, /* a dispatch a level, with both axes fused in a tile */
    KS_DWT_SHADER_SPLIT,   /* a draw for each band and border; no branch, no lookup */
    KS_DWT_SHADER_LUT,     /* one quad an axis; lookup textures choose the filter and the taps */
} ks_dwt_shader;

typedef struct ks_dwt_options {
    ks_wavelet wavelet;
    int levels; /* KS_AUTO: 3, or as many as fit */
    ks_dwt_border border;
    ks_dwt_shader shader;
} ks_dwt_options;

KS_API const ks_option_table ks_dwt_option_table;
KS_API ks_dwt_options ks_dwt_defaults(void);

/* Of the operations "dwt", "dwt_keep" and "dwt_picture", beside those. */
typedef struct ks_band_options {
    double keep; /* the fraction of ks_dwt_keep() */
    double gain; /* of ks_dwt_picture() */
} ks_band_options;

KS_API const ks_option_table ks_band_option_table;

/* The outputs of "dwt". */
enum {
    KS_DWT_COEFFICIENTS,
    KS_DWT_PICTURE,
    KS_DWT_RESTORED
};

/* The levels that leave a low band of one pixel; at least 1. An axis of length 1 is left alone. */
KS_API int ks_dwt_max_levels(ks_shape shape);

/* What the options come to for an image of this shape. */
KS_API int ks_dwt_levels(ks_shape shape, const ks_dwt_options *options);
KS_API ks_shape ks_dwt_shape(ks_shape shape, const ks_dwt_options *options);
KS_API ks_dwt_options ks_dwt_resolved(ks_shape shape, const ks_dwt_options *options);

/* The note of a file of coefficients starts so. Its options follow, as " wavelet=db4". */
#define KS_DWT_NOTE "kasane dwt"

/* `coefficients` has the shape that ks_dwt_shape() gives. The inverse takes the same options and
 * fills an image of any type, rounding and clamping to an integer one. The two images do not
 * overlap. On OpenGL, an image larger than a texture is transformed in pieces. */
KS_API ks_status ks_dwt(ks_context *context, const ks_image *image, const ks_image *coefficients,
                        const ks_dwt_options *options);
KS_API ks_status ks_idwt(ks_context *context, const ks_image *coefficients, const ks_image *image,
                         const ks_dwt_options *options);

KS_API ks_resource ks_graph_dwt(ks_graph *graph, ks_resource image, const ks_dwt_options *options);
KS_API ks_resource ks_graph_idwt(ks_graph *graph, ks_resource coefficients, ks_type type,
                                 const ks_dwt_options *options);

typedef enum ks_band {
    KS_BAND_LL, /* a band of its own at the last level; before that, all the levels that follow */
    KS_BAND_HL,
    KS_BAND_LH,
    KS_BAND_HH,
} ks_band;

typedef struct ks_band_area {
    int x, y, width, height;
} ks_band_area;

/* Where a band lies, and a view of it. Level 1 is the finest. A band that does not exist, such as
 * LH in an image one row high, is all zero. */
KS_API ks_band_area ks_dwt_band_area(ks_shape shape, int level, ks_band band);
KS_API ks_image ks_dwt_band(const ks_image *coefficients, int level, ks_band band);

/* The rest works on coefficients, and takes the options that made them. */

typedef struct ks_band_energy {
    int level;
    ks_band band;
    double energy; /* the sum of squares of the finite coefficients, in all channels */
    double share;  /* of all the bands', each weighted by what its coefficients add to the image */
} ks_band_energy;

typedef struct ks_dwt_energies {
    int count;
    ks_band_energy bands[KS_MAX_BANDS]; /* those that exist: the finest first, and LL last */
    int64_t unknown;                    /* coefficients that are not finite */
} ks_dwt_energies;

KS_API ks_status ks_dwt_energy(ks_context *context, const ks_image *coefficients,
                               ks_dwt_energies *energies, const ks_dwt_options *options);

/* The columns of ks_graph_dwt_statistics(). The others leave out what the second counts. */
typedef enum ks_band_statistic {
    KS_BAND_SUM_OF_SQUARES,
    KS_BAND_UNKNOWN, /* how many coefficients are not finite */
    KS_BAND_LOWEST,
    KS_BAND_HIGHEST,
    KS_BAND_STATISTICS,
} ks_band_statistic;

/* A float32 table with the coefficients' channels, and a row for HL, LH and HH of level 1, of
 * level 2 ... and then for LL. */
KS_API ks_resource ks_graph_dwt_statistics(ks_graph *graph, ks_resource coefficients,
                                           const ks_dwt_options *options);

/* Keeps this fraction of the coefficients, those that add most to the image, and zeroes the rest.
 * Any that tie with the last one kept stay too, as do those that are not finite. */
KS_API ks_status ks_dwt_keep(ks_context *context, const ks_image *coefficients,
                             const ks_image *kept, double fraction, const ks_dwt_options *options);
KS_API ks_resource ks_graph_dwt_keep(ks_graph *graph, ks_resource coefficients, double fraction,
                                     const ks_dwt_options *options);

/* The bands for people to look at: uint8, grey or RGB. LL is stretched over its range. The others
 * show magnitudes on black, relative to the band's own deviation and times `gain`, for which 1 is
 * usual. Lines part the bands, and what is not finite is mid-grey. */
KS_API ks_shape ks_dwt_picture_shape(ks_shape shape);
KS_API ks_status ks_dwt_picture(ks_context *context, const ks_image *coefficients,
                                const ks_image *picture, double gain,
                                const ks_dwt_options *options);
KS_API ks_resource ks_graph_dwt_picture(ks_graph *graph, ks_resource coefficients, double gain,
                                        const ks_dwt_options *options);

/* The same, shaded by a table such as ks_graph_dwt_statistics() gives rather than by the bands
 * themselves. One table for all the frames of a stream keeps the picture from flickering. */
KS_API ks_resource ks_graph_dwt_shade(ks_graph *graph, ks_resource coefficients,
                                      ks_resource statistics, double gain,
                                      const ks_dwt_options *options);

#endif
