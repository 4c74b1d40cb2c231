/* The spectra of noisy frames, up to a quarter of a cycle per pixel. A faint scene has nothing
 * above that, so what is there tells of the noise and of the sensor. */
#ifndef KS_OPS_STABILIZE_SPECTRA_H
#define KS_OPS_STABILIZE_SPECTRA_H

#include "ops/stabilize/move.h"

enum {
    KS_TAPER_TERMS = 8 /* frequencies from 0 */
};

/* A spectrum is `count` real parts and then as many imaginary ones, laid out as ks_rfft() does for
 * a picture of width x height. The picture's pixel (x, y) is centred on the frame's point
 * step (x, y) + offset. */
typedef struct ks_passband {
    int width, height;
    int columns, count;
    double step, offset;
    float taper[2][KS_TAPER_TERMS]; /* the power of the frame's taper across, and down */
} ks_passband;

/* In cycles per pixel of the picture. */
static inline float ks_band_across(const ks_passband *band, int column)
{
    return (float)column / band->width;
}

static inline float ks_band_down(const ks_passband *band, int row)
{
    return (float)(2 * row < band->height ? row : row - band->height) / band->height;
}

/* The greater share of a side that lies between two shifts. */
static inline double ks_band_distance(const ks_passband *band, const double a[2], const double b[2])
{
    return fmax(fabs(a[0] - b[0]) / band->width, fabs(a[1] - b[1]) / band->height);
}

typedef struct ks_spectra ks_spectra;

/* Gives NULL for a frame that is too small. Later frames must be like this one. */
ks_status ks_spectra_create(ks_context *context, const ks_image *frame, ks_spectra **spectra);
void ks_spectra_destroy(ks_spectra *spectra); /* accepts NULL */

const ks_passband *ks_spectra_band(const ks_spectra *spectra);

/* The frame has the first one's size, and any type. An image that is taken aside is no frame of the
 * series, and does not count below. */
ks_status ks_spectra_take(ks_spectra *spectra, const ks_image *frame, float *spectrum);
ks_status ks_spectra_take_aside(ks_spectra *spectra, const ks_image *image, float *spectrum);

/* Of the frame last taken: its power at middle frequencies over that at high ones. That is 1 for
 * noise, some 10 for a photograph, and NaN for a blank frame. */
double ks_spectra_slope(const ks_spectra *spectra);

/* The power, in each bin, of the white pattern that the frames so far have had in common; and that
 * as a share of all the power at high frequencies. */
double ks_spectra_pattern(const ks_spectra *spectra);
double ks_spectra_pattern_share(const ks_spectra *spectra);

/* From a spectrum to its picture, with packed rows. */
ks_status ks_spectra_draw(ks_spectra *spectra, const float *spectrum, float *picture);

/* The spectrum of picture(map(p)). */
ks_status ks_spectra_warp(ks_spectra *spectra, const float *spectrum, const ks_move *map,
                          float *warped);

#endif
