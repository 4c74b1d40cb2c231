#ifndef VIEWER_MODES_REGISTER_CORRELATION_H
#define VIEWER_MODES_REGISTER_CORRELATION_H

#include "viewer/compute/layer.h"

/* Fills a layer with the phase-only correlation of two images, once the angle and the scale of
 * `matrix` are undone. No shift lies in the middle. */
ks_status correlate(invocation *call, const layer *reference, const layer *moving,
                    const double matrix[6], layer *surface);

#endif
