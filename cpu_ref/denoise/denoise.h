/* The kernels of denoising. They work on planes: one for each band, with luma and two chromas in
 * the place of colour. */
#ifndef KS_CPU_REF_DENOISE_DENOISE_H
#define KS_CPU_REF_DENOISE_DENOISE_H

#include "cpu_ref/denoise/model.h"
#include "cpu_ref/wavelet/bands.h"
#include "cpu_ref/wavelet/transform.h"

#include <kasane/denoise.h>

static inline bool ks_is_colour_plane(ks_shape shape, int plane)
{
    return plane < 3 && ks_shape_is_colour(shape);
}

static inline bool ks_may_have_holes(ks_shape shape, bool masked)
{
    return ks_type_is_float(shape.type) || ks_shape_has_alpha(shape) || masked;
}

/* The colour planes' axes in RGB. They are orthonormal, so white noise stays white and keeps its
 * size. shaders/wavelet/planes.glsl has the same. */
static const float ks_plane_axes[3][3] = {
    {0.57735027f, 0.57735027f, 0.57735027f},
    {0.70710678f, 0, -0.70710678f},
    {0.40824829f, -0.81649658f, 0.40824829f},
};

/* image, mask -> on a grid, a magnitude whose median is the noise's deviation; the planes' grids
 * one below the other */
typedef struct ks_probe_params {
    int step;
} ks_probe_params;

KS_CPU_DECLARE(noise_probe);

/* image, mask -> one plane, with its holes filled and mirrored margins */
typedef struct ks_plane_params {
    int plane;
    int left, top; /* the margins there */
    int frames;    /* whose rows are interleaved in both */
} ks_plane_params;

KS_CPU_DECLARE(denoise_plane);

/* coefficients, noise model, band statistics or none -> what thresholding removes */
typedef struct ks_shrink_params {
    ks_denoise_method method;
    ks_denoise_threshold threshold;
    int levels;
    int plane;
    float universal;           /* VisuShrink's threshold, in sigmas */
    float gains[KS_MAX_BANDS]; /* of each band, on white noise */
} ks_shrink_params;

KS_CPU_DECLARE(denoise_shrink);

/* up to four spins, the total so far or none -> total + weight * the spins, each from its origin */
enum {
    KS_SPINS_AT_ONCE = 4
};

typedef struct ks_average_params {
    float weight;
    int origins[KS_SPINS_AT_ONCE][2];
} ks_average_params;

KS_CPU_DECLARE(denoise_average);

/* image, mask, the noise in each plane -> the image without it */
KS_CPU_DECLARE(denoise_subtract);

/* image, mask, noise model -> the image without its noise, by the stages above */
enum {
    KS_MOST_SPINS = 64
};

typedef struct ks_denoise_params {
    ks_shape padded; /* a plane with its margins */
    int left, top;   /* the margins there */
    ks_shape window; /* the part of that which a spin transforms */
    int spins;
    int shifts[KS_MOST_SPINS][2]; /* where each spin's window starts */
    ks_transform forward, inverse;
    ks_shrink_params shrink; /* for any plane */
} ks_denoise_params;

KS_CPU_DECLARE(denoise);

#endif
