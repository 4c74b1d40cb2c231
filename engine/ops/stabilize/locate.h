/* Where a noisy frame lies on a template, and how sure that is. */
#ifndef KS_OPS_STABILIZE_LOCATE_H
#define KS_OPS_STABILIZE_LOCATE_H

#include "ops/stabilize/template.h"

/* The template's point p lies at turn(p + shift) in the frame's picture. */
typedef struct ks_location {
    double shift[2];
    ks_move turn;        /* the rest of the model, about the picture's middle */
    double significance; /* the correlation's peak, in standard deviations of what chance gives */
    double runner_up;    /* the next peak, as a share of that */
    double uncertainty;  /* in pixels of the picture */
    double misfit;       /* of the model, likewise; 0 unless it was measured */
    double correlation;
    double bias[2]; /* of the peak, which has been taken off the shift */
    double gain;    /* of the frame over the template */
} ks_location;

#define KS_NO_LOCATION ((ks_location){.turn = KS_AT_REST})

typedef struct ks_locator {
    ks_spectra *spectra;
    ks_template template;
    ks_model model;
    float *straight; /* a spectrum */
    float *pictures[3];
} ks_locator;

/* Completes a zeroed locator that has its spectra and its model. Releasing destroys the spectra. */
ks_status ks_locator_start(ks_context *context, ks_locator *locator);
void ks_locator_release(ks_locator *locator);

/* Searches within `reach` of the location's shift, which may be infinite, and replaces it. With a
 * reach of 0 it only refines. */
ks_status ks_locate(ks_locator *locator, const float *frame, double reach, ks_location *location);

/* Of a frame that has been located: how far from there a richer model takes it, beyond doubt. */
ks_status ks_measure_misfit(ks_locator *locator, const float *frame, ks_location *location);

/* About how many blobs the template's scene is worth, compared with any frame. */
ks_status ks_count_features(ks_locator *locator, const float *frame, double *count);

/* As ks_template_add(). */
ks_status ks_locator_add(ks_locator *locator, const float *frame, const ks_location *location,
                         int count);

/* turn.c: one step of Gauss-Newton on the turn, from the latest comparison, which it overwrites. It
 * sets the uncertainty, and `moved` to how far the step took a typical point. */
ks_status ks_refine_turn(ks_locator *locator, ks_location *location, double *moved);

#endif
