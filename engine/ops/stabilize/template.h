/* What noisy frames have shown so far. In each bin k of its spectrum, a frame is
 *
 *     frame = scene exp(-2 pi i k . shift) + pattern + noise
 *
 * where the pattern stays with the camera: a glow, dirt, or the sensor's offsets. The three are
 * taken to be Gaussian, with powers that depend on |k| alone. A few sums over the frames then give
 * those powers, and the Wiener estimates of the scene and the pattern. Matching a frame against
 * these is a matched filter, which finds the most likely shift.
 *
 * A frame must not be in the sums while it is matched, or it would lock onto its own noise. Shifts
 * are in pixels of the band's picture, and wrap around. */
#ifndef KS_OPS_STABILIZE_TEMPLATE_H
#define KS_OPS_STABILIZE_TEMPLATE_H

#include "ops/stabilize/spectra.h"

enum {
    KS_RINGS = 16
};

/* Over the frames f, with e = exp(-2 pi i k . shift). The first three are spectra. */
typedef struct ks_sums {
    float *aligned; /* f / e; the block that holds them all */
    float *plain;   /* f */
    float *phases;  /* e */
    float *power;   /* |f|^2 */
    int frames;
} ks_sums;

typedef struct ks_template {
    ks_passband band;
    ks_sums sums, older; /* the second is the part that is forgotten next */
    uint8_t *rings;      /* of each bin; KS_RINGS for one that is not used */
    /* For each bin: the powers of the scene and the pattern over that of the noise, and 1 / that.
     */
    float *scene_power, *pattern_power, *precision;
    /* The latest comparison: the scene, and the frame less the pattern, both in units of the noise;
     * and the spectrum of their correlation. */
    float *scene, *rest, *cross;
    float *ramp; /* the cosines and the sines of a row */
} ks_template;

/* The template starts zeroed. It must be released even if this fails. */
ks_status ks_template_start(ks_context *context, const ks_passband *band, ks_template *template);
void ks_template_release(ks_template *template);

void ks_template_clear(ks_template *template);

/* A `count` of -1 takes the frame out again. */
void ks_template_add(ks_template *template, const float *frame, const double shift[2], int count);

/* Drops the frames that were there already at the call before. */
void ks_template_forget(ks_template *template);

/* Sets the powers from the frames' own spectra, while their shifts are not known. `white` is the
 * power of the sensor's pattern. */
void ks_template_guess(ks_template *template, double white);

/* Sets them from how well the frames agree, which takes three or more. */
void ks_template_learn(ks_template *template, double white);

/* Of the frames' shifts, as a logarithm. */
double ks_template_likelihood(const ks_template *template);

/* The scene's own changes, such as cells that light up. They count as noise, but are not Gaussian,
 * and last from one frame to the next. */
typedef struct ks_activity {
    double bins;  /* of all the frames, that they take up */
    double share; /* of the frames' power */
} ks_activity;

ks_activity ks_template_activity(const ks_template *template);

typedef struct ks_comparison {
    double energy, squared_energy; /* sums of |scene|^2 and |scene|^4 */
    double sharpness[3];           /* of |scene|^2 times kx^2, kx ky and ky^2, in radians */
    double cross_energy;           /* of |cross|^2 */
} ks_comparison;

ks_comparison ks_template_compare(ks_template *template, const float *frame);

/* The correlation of the latest comparison at a shift, with its derivatives. */
typedef struct ks_slope {
    double height, gradient[2], curvature[3];
} ks_slope;

ks_slope ks_template_slope(const ks_template *template, const double shift[2]);

/* The slope of the logarithm of the area that a frame at this shift shares with the template. It
 * tilts the correlation towards the frames that came before. */
double ks_template_tilt(const ks_template *template, const double shift[2], int axis);

/* Shifts the scene of the latest comparison. */
void ks_template_move_scene(const ks_template *template, const double shift[2]);

#endif
